// The one interface behind every step, sandboxed or not. A step configures itself on the main thread
// and hands the engine a chain of parts: operators, which run on workers, and actors, which do I/O.
import type { BatchData, Field, Schema } from "../batch/types.ts";
import type { FormState, Issue, Kind, Manifest, Mode, Properties, Role } from "../contract/documents.ts";
import type { PluginAccess } from "./plugin/access.ts";

/** Bytes on their way to a parser or from an exporter. */
export interface Block<Note = unknown> {
  bytes: Uint8Array;
  /** Plain data that the two parts of a step have agreed on. */
  note: Note;
}

export type Parcel = BatchData | Block;

export function isBatch(parcel: Parcel): parcel is BatchData {
  return "columns" in parcel;
}

export interface StepType {
  manifest: Manifest;
  kind: Kind;
  /** Set where it takes inputs of any name, or properties that `configure` checks itself. */
  open?: { inputs?: boolean; properties?: boolean };
  configure(context: StepContext): Promise<Configured>;
}

export interface StepContext {
  id: string;
  /** Checked against the manifest, with defaults filled in and column names made exact. */
  properties: Properties;
  /** What the user gave besides, for a step with open properties. */
  otherProperties: Record<string, unknown>;
  /** The connected data inputs. */
  inputs: Record<string, Schema>;
  /** Relative paths start here. */
  folder: string;
  purpose: "run" | "validate" | "preview" | "form";
  /** The run goes on as more input arrives. */
  follow: boolean;
  /** Loads and configures a plugin that this step uses, under that plugin's grant. */
  plugins: PluginAccess;
  /** Runs a chain of parts now, for a step that must see its data to know its columns. */
  scan(parts: Part[], each: (parcel: Parcel) => void): Promise<void>;
}

/** An output column, and where its values come from. */
export interface OutputField extends Field {
  /** The input column that it is, unchanged. */
  carries?: ColumnRef;
  /** The input columns that it is made from. By default all that the step needs. */
  madeFrom?: ColumnRef[];
}

export interface ColumnRef {
  input: string;
  index: number;
}

export interface Configured {
  issues?: Issue[];
  /** The schema of each data output but `errors`. */
  outputs?: Record<string, OutputField[]>;
  /** The columns of a rejected row, before `_error`. By default those of the first input. */
  rejects?: OutputField[];
  /** Indexes of the columns that the step reads, by input. */
  needs?: Record<string, number[]>;
  protects?: ColumnRef[];
  gather?: Record<string, "only" | "first">;
  /** It gives nothing until its input has ended. */
  blocking?: boolean;
  endless?: boolean;
  /** Absolute paths, so that no run overwrites its own input. */
  reads?: string[];
  writes?: string[];
  /** What the step decided for itself, such as a CSV's separator. */
  found?: Properties;
  /** For a form: properties and ports beyond the manifest's, and their live state. */
  role?: Role;
  form?: Record<string, FormState>;
  complete?: boolean;
  /** Absent when there are issues. Each part's `out` feeds the next; the last has the step's outputs. */
  parts?(usage: Usage): Part[] | Promise<Part[]>;
}

/** What the rest of the pipeline makes of a step. */
export interface Usage {
  /** For each port that something reads, which of its columns are read. Others may be null. */
  live: Record<string, boolean[]>;
  /** Names of the step's input columns (a source's own columns) whose values no message may quote. */
  sensitive: string[];
}

export type Part = OperatorPart | ActorPart;

/** Work on a worker thread. */
export interface OperatorPart {
  /** A name in `steps/operators.ts`. */
  operator: string;
  /** Plain data for that operator's factory. */
  spec: unknown;
  mode: Mode;
  /** It waits on the host, so it gets threads of its own. */
  waits?: boolean;
  /** It needs `Turn.first`. */
  rowNumbers?: boolean;
}

/** Work on the main thread, which must never block. */
export interface ActorPart {
  actor(context: ActorContext): Actor | Promise<Actor>;
}

/** What an operator or actor is told with each parcel, and how it answers. */
export interface Turn<Sent = void> {
  input: string;
  /** Rises from parcel to parcel. */
  order: number;
  /** Rows that this input had before. */
  first: number;
  emit(port: string, parcel: Parcel): Sent;
  /** Turns rows away. `errors` are in the order of the batch's rows, one each. */
  reject(batch: BatchData, errors: Rejection[]): Sent;
  /** Counts empty records that were left out. */
  skip(records: number): void;
}

export interface Rejection {
  code: string;
  message: string;
  column?: string;
  /** The text of a record that could not be parsed. */
  record?: string;
}

/** One instance of an operator part. Calls are synchronous; batches are never empty. */
export interface Operator {
  gather?(input: string, batch: BatchData): void;
  gathered?(input: string, rows: number): void;
  /** Before the first parcel, on one instance. */
  start?(turn: Turn): void;
  process?(parcel: Parcel, turn: Turn): void;
  drain?(): Uint8Array | undefined;
  merge?(piece: Uint8Array): void;
  /**
   * After the last parcel, on one instance, until it returns false. A number asks for a pause of
   * that many milliseconds before the next call. A source does all its work here.
   */
  finish?(turn: Turn): boolean | number;
  /** Delivers what it has accepted and returns the state to resume from. */
  snapshot?(): Uint8Array;
  restore?(state: Uint8Array): void;
  close?(): void;
}

export interface ActorContext {
  /** Aborts when the run fails or is cancelled. */
  signal: AbortSignal;
  /** Aborts when an endless run is asked to finish what is in flight and end. */
  stopping: AbortSignal;
  workers: number;
  /** Bytes of text and rows to aim for in a batch. */
  batchBytes: number;
  batchRows: number;
  /** A folder of the run's own, removed when it ends. */
  scratch(): string;
  progress(done: number, total?: number): void;
  /** Set when the run keeps checkpoints. `saved` is this actor's snapshot at the last one. */
  state?: { folder: string; run: string; checkpoint: number; saved?: unknown };
}

/** The engine awaits each call before the next, and an actor awaits each `emit`: that bounds the queues. */
export interface Actor {
  process?(parcel: Parcel, turn: Turn<Promise<void>>): Promise<void> | void;
  /**
   * After the last parcel. A source does all its work here, and awaits `rest` wherever it could resume
   * (also while idle): checkpoints are taken there.
   */
  finish?(turn: Turn<Promise<void>>, rest: () => Promise<void>): Promise<void>;
  /** Makes what it has accepted durable, and returns plain data to resume from. */
  snapshot?(checkpoint: number): unknown;
  /** The checkpoint is stored. */
  checkpointed?(checkpoint: number): Promise<void>;
  /** Every step has finished: make the output visible. */
  commit?(): Promise<void>;
  /** Always the last call. Undoes what was neither committed nor checkpointed. */
  close?(): Promise<void>;
}
