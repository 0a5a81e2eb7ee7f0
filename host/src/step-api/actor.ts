// The part of a step that does I/O, on the main thread.
import type { BatchData } from "../batch/types.ts";
import type { Emitter, Payload } from "./payload.ts";

/** Work on the main thread, which must never block. */
export interface ActorPart {
  /** It keeps nothing of a batch once `process` has resolved, so the batch's buffer can be used again. */
  borrows?: boolean;
  actor(context: ActorContext): Actor | Promise<Actor>;
}

export interface ActorContext {
  /** Aborts when the run fails or is cancelled. */
  signal: AbortSignal;
  /** Aborts when an endless run is asked to finish what is in flight and end. */
  stopping: AbortSignal;
  /** An endless source returns from `finish` once it has nothing new. */
  catchUp: boolean;
  /** For a source: resolves when every step has worked off all that it has emitted. */
  drain(): Promise<void>;
  workers: number;
  /** Bytes of text and rows to aim for in a batch. */
  batchBytes: number;
  batchRows: number;
  /** A folder of the run's own, removed when it ends. */
  scratch(): string;
  progress(done: number, total?: number): void;
  /** How often to repeat work that may succeed later. */
  retries: number;
  /** Names this actor in this run, in letters and digits. It is the same when the run resumes. */
  name: string;
  /** Whether the run reads the file with this real path. */
  isInput(path: string): boolean;
  /** Set when the run keeps checkpoints. */
  state?: ActorState;
}

export interface ActorState {
  folder: string;
  /** The number of the last checkpoint, from 1, and this actor's snapshot there. */
  checkpoint: number;
  saved?: unknown;
  /** Its last snapshot in the finished run that this one succeeds. */
  previous?: unknown;
  /** For a source: its rows reach a sink that appends. For a sink: it gets only rows that no earlier run had. */
  onlyNew: boolean;
  /**
   * Set for a source with `onlyNew` whose rows are also wanted whole, as by a sink that replaces. It may then emit
   * what earlier runs delivered, after saying so: until it says otherwise, its rows stay away from sinks that append.
   */
  resending?(old: boolean): Promise<void>;
  /** The operator accepts that a sink which appends gets some rows again. */
  allowRepeats: boolean;
  /** A later process may resume from the checkpoints. */
  lasting: boolean;
  /** Names a file outside the folder, before it is made, that must go when the run is given up. */
  addTemporary(path: string): Promise<void>;
}

/** The engine awaits each call before the next, and an actor awaits each `emit`: that bounds the queues. */
export interface Actor {
  gather?(input: string, batch: BatchData): Promise<void> | void;
  process?(payload: Payload, emitter: Emitter<Promise<void>>): Promise<void> | void;
  /**
   * After the last payload. A source does all its work here, and awaits `safePoint` wherever it could resume
   * (also while idle): checkpoints are taken there.
   */
  finish?(emitter: Emitter<Promise<void>>, safePoint: () => Promise<void>): Promise<void>;
  /** Makes what it has accepted durable, and returns plain data to resume from. */
  snapshot?(checkpoint: number): unknown;
  /** The checkpoint is stored. */
  checkpointed?(checkpoint: number): Promise<void>;
  /** The last checkpoint whose rows are all visible at the destination, if this actor still holds back later ones. */
  visibleUpTo?(): number | undefined;
  /** Every sink has made visible all rows up to this checkpoint. For a source that must tell another system. */
  delivered?(checkpoint: number): Promise<void>;
  /** Every step has finished: make the output visible. A source is called last, if the whole run succeeded. */
  commit?(): Promise<void>;
  /** Always the last call. Undoes what was neither committed nor checkpointed. */
  close?(): Promise<void>;
}
