// What a Thread and its worker say to each other.
import type { MessagePort } from "node:worker_threads";
import { type Problem, SluicewayError } from "../support/errors.ts";

export interface Wiring {
  /** See deadline.ts. */
  sharedDeadline: SharedArrayBuffer;
  /** Carries all that the worker says. The host posts the answer to a question here, then sets `answered`. */
  answers: MessagePort;
  answered: Int32Array;
}

/** Cloning would drop a SluicewayError's class and fields, so it crosses as its problems. */
export type CallResult = { value: unknown } | { problems: readonly [Problem, ...Problem[]] } | { error: unknown };

/** Replies come in the order of their requests, so they need no numbers. */
export type FromWorker = { reply: CallResult } | { ask: unknown } | { tell: unknown };

export function failed(error: unknown): CallResult {
  return error instanceof SluicewayError ? { problems: error.problems } : { error };
}

export function unwrap(outcome: CallResult): unknown {
  if ("value" in outcome) return outcome.value;
  throw "problems" in outcome ? new SluicewayError(outcome.problems) : outcome.error;
}
