// The part of a step that computes, on a worker thread.
import type { BatchData } from "../batch/types.ts";
import type { SpillFile } from "../capabilities/storage/spill-file.ts";
import type { Mode } from "../contract/documents.ts";
import type { Emitter, Payload } from "./payload.ts";

/** The plain data that each operator is made from, by its name. `registry/operators.ts` fills it in. */
// biome-ignore lint/suspicious/noEmptyInterface: a type alias cannot be added to from a later layer.
export interface OperatorSpecs {}

/** Which operator a worker is to make. */
export type OperatorChoice = {
  [Name in keyof OperatorSpecs]: { operator: Name; spec: OperatorSpecs[Name] };
}[keyof OperatorSpecs];

/** Work on a worker thread. */
export type OperatorPart = OperatorChoice & OperatorFacts;

export interface OperatorFacts {
  mode: Mode;
  /** It waits on the host, so it gets threads of its own. */
  waits?: boolean;
  /** It needs `Emitter.first`. */
  rowNumbers?: boolean;
  /** It needs `OperatorContext.awaitTurn`. */
  takesTurns?: boolean;
  /** Gives its `instances` the file that they spill to, at `path` if checkpoints must keep it. */
  spill?(instances: number, path?: string): SpillFile;
  /** In real time, before each call: what a run may use up only once is allowed afresh. */
  renew?(): void;
}

/** What the worker tells an operator's factory about the run. */
export interface OperatorContext {
  step: string;
  /** Names the run, and stays the same when it resumes. */
  run: string;
  batchRows: number;
  /** How often to repeat a call that may succeed later. */
  retries: number;
  /** Blocks the worker for a while. Throws once the run has failed or been cancelled. */
  pause(milliseconds: number): void;
  /** Blocks until every earlier payload has been through the whole stage. Later ones then wait for this one. */
  awaitTurn(): void;
}

/** One instance of an operator part. Calls are synchronous. A batch is never empty, and good only during its call. */
export interface Operator {
  gather?(input: string, batch: BatchData): void;
  gathered?(input: string, rows: number): void;
  /** Before the first payload, on one instance. */
  start?(emitter: Emitter): void;
  process?(payload: Payload, emitter: Emitter): void;
  drain?(): Uint8Array | undefined;
  merge?(piece: Uint8Array): void;
  /**
   * After the last payload, on one instance, until it returns false. A number asks for a pause of
   * that many milliseconds before the next call. A source does all its work here.
   */
  finish?(emitter: Emitter): boolean | number;
  /** Delivers what it has accepted and returns the state to resume from. */
  snapshot?(): Uint8Array;
  restore?(state: Uint8Array): void;
  /** Bytes of plugin memory. */
  memory?(): number;
  close?(): void;
}
