// Putting the values of any column in order, for a step that keeps the lowest or highest of each group.
import { Decimal } from "../values/decimal";
import { Reader } from "../values/reader";
import { Text } from "../values/text";
import { Writer } from "../values/writer";

/** Takes a number, a `Text` or a `Decimal`. */
export function writeRank<T>(rank: T, out: Writer): void {
  if (rank instanceof Text) out.sized(rank);
  else if (rank instanceof Decimal) out.put(rank.low).put(rank.high).put(rank.scale);
  else out.put<T>(rank);
}

export function readRank<T>(saved: Reader): T {
  if (!isReference<T>()) return saved.get<T>();
  else if (idof<T>() === idof<Text>()) return <T>saved.sized();
  else return <T>Decimal.fromBits(saved.get<u64>(), saved.get<i64>(), saved.get<i32>());
}

/** About what the heap spends on a text that outlives its call. Dead ones linger, so its bytes count half as much again. */
export function keptBytes(text: Text | null): i32 {
  return text ? 80 + text.length + (text.length >> 1) : 0;
}

/** About the memory that keeping a rank in an array takes. */
export function rankBytes<T>(rank: T): i32 {
  if (rank instanceof Text) return keptBytes(rank);
  else return isReference<T>() ? 28 : <i32>sizeof<T>();
}
