import { Bytes } from "../values/text";
import { randomBytes } from "./imports.abi";
import { ANSWER, textAt } from "./refusal";

/** Fit for keys and tokens. Tests can fix it with a seed. */
export class Random {
  /** At most 1 MiB. */
  static bytes(count: i32): Bytes {
    randomBytes(count, ANSWER);
    return textAt(ANSWER);
  }

  /** Each call goes to the host: for many numbers, seed a generator with this one. */
  static bits(): u64 {
    return load<u64>(Random.bytes(8).start);
  }
}
