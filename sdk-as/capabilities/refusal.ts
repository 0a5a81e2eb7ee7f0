// A refused call fails the step, unless the plugin takes the refusal back with `recover`.
import { fail, hasFailed, retry, takeFailure } from "../step/failure";
import { Text } from "../values/text";

export enum Reason {
  /** The grant does not allow it, or the run is a preview. */
  Denied,
  Invalid,
  Missing,
  Limit,
  /** A time-out or a failed connection. It may succeed later. */
  Unavailable,
  Failed,
}

const CODES = ["denied", "invalid-call", "missing", "limit-reached", "unavailable", "call-failed"];

/** Why a call on the host did not go through. */
@final
export class Refusal {
  constructor(
    readonly reason: Reason,
    readonly message: string,
  ) {}

  static at(address: usize): Refusal {
    return new Refusal(load<u8>(address), textAt(address + 4).toString());
  }

  get code(): string {
    return CODES[this.reason];
  }

  /** Fails the step. If it may pass, the host makes the plugin's call again, which must have changed nothing. */
  raise(): void {
    if (this.reason === Reason.Unavailable) retry(this.code, this.message);
    else fail(this.code, this.message);
  }
}

/** Where the host puts the value of a call. */
export const ANSWER = memory.data(48, 8);

let latest: Refusal | null = null;

/** Call it right after a call, or a chain of them, that may be refused: gives the first refusal, and the step goes on. */
export function recover(): Refusal | null {
  const refusal = latest;
  latest = null;
  const failure = refusal ? takeFailure() : null;
  if (!refusal || !failure) return null;
  if (failure.message === refusal.message) return refusal;
  // The refusal was in an earlier call, and this failure is the plugin's own.
  if (failure.retryable) retry(failure.code, failure.message);
  else fail(failure.code, failure.message);
  return null;
}

/** Whether the result in `ANSWER`, whose payload starts at `offset`, is `ok`. If not, the step has failed. */
export function accepted(offset: usize = 4): bool {
  if (load<u8>(ANSWER) === 0) {
    latest = null;
    return true;
  }
  const refusal = Refusal.at(ANSWER + offset);
  if (!hasFailed()) latest = refusal;
  fail(refusal.code, refusal.message);
  return false;
}

/** The string or list of bytes whose address and length are at `address`. */
export function textAt(address: usize): Text {
  return Text.view(load<usize>(address), load<i32>(address, 4));
}

/** The handle or count in an `ok` result; 0, which is no handle, after a refusal. */
export function answeredNumber(): u32 {
  return accepted() ? load<u32>(ANSWER, 4) : 0;
}

/** The bytes in an `ok` result that holds an option. */
export function answeredOption(): Text | null {
  return accepted() && load<u8>(ANSWER, 4) ? textAt(ANSWER + 8) : null;
}
