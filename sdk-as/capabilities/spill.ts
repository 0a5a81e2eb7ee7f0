import { Bytes } from "../values/text";
import { Writer } from "../values/writer";
import { spillAppend, spillBudget, spillRead } from "./imports.abi";
import { landAt } from "./landing";
import { ANSWER, accepted, answeredNumber } from "./refusal";

/** A file that a step's instances share and only add to. Positions stay good in pieces and snapshots. */
export class Spill {
  /** The bytes of state that this instance should hold before it spills. */
  static budget(): i32 {
    spillBudget(ANSWER);
    return answeredNumber();
  }

  /** Returns the position of the bytes, or -1 after a refusal. */
  static append(bytes: Bytes): i64 {
    spillAppend(bytes.start, bytes.length, ANSWER);
    return accepted(8) ? load<i64>(ANSWER, 8) : -1;
  }

  /** Appends `length` bytes to `out`, or after a refusal nothing. */
  static read(position: i64, length: i32, out: Writer): void {
    landAt(out.reserve(length), length);
    spillRead(position, length, ANSWER);
    landAt(0, 0);
    if (accepted()) out.length += length;
  }
}
