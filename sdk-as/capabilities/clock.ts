import { clockElapsed, clockNow } from "./imports.abi";

/** Tests can fix it. */
export class Clock {
  /** Milliseconds since 1970-01-01 UTC. */
  static now(): i64 {
    return clockNow();
  }

  /** Milliseconds from an arbitrary start. It never goes back. */
  static elapsed(): i64 {
    return clockElapsed();
  }
}
