// The one interface behind every step, sandboxed or not. A step configures itself on the main thread
// and hands the engine a chain of parts: operators, which run on workers, and actors, which do I/O.
import type { Findings } from "../batch/convert/survey.ts";
import type { BatchData, Field } from "../batch/types.ts";
import type { SpillFile } from "../capabilities/storage/spill-file.ts";
import type { FormState, Issue, Kind, Manifest, Mode, Properties, Role, WriterOptions } from "../contract/documents.ts";
import type { PluginAccess } from "./plugin/access.ts";
import type { Listed } from "./read/listing.ts";

/** Bytes on their way to a parser or from an exporter. */
export interface Block<Note = unknown> {
  bytes: Uint8Array;
  /** The input that they came from, for messages. */
  file?: string;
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
  /** The pipeline's parameters, for `$name` in an expression. */
  params: Record<string, { type: string; text: string }>;
  /** The input columns that the properties name. */
  namedColumns: ColumnRef[];
  /** The connected data inputs. */
  inputs: Record<string, readonly InputField[]>;
  /** A sink's `writer` options, with exact column names. */
  writer?: WriterOptions;
  /** Relative paths start here. */
  folder: string;
  /** No path may lead out of this folder, so a step resolves each with `resolvePath`. */
  confine?: string;
  purpose: "run" | "validate" | "preview" | "form";
  /** The run goes on as more input arrives. */
  follow: boolean;
  /** With `follow`: an endless source returns from `finish` once it has nothing new. */
  catchUp: boolean;
  /** Loads and configures a plugin that this step uses, under that plugin's grant. */
  plugins: PluginAccess;
  /** Runs a chain of parts now, for a step that must see its data to know its columns. */
  scan(parts: Part[], each: (parcel: Parcel) => void): Promise<void>;
  /**
   * Reads an input through once, and tells how each of its untyped columns is spelled, as far as it takes to infer
   * a type; or `only` those at these indexes, to their end. The list is empty where the input cannot be read twice.
   */
  inferTypes(input: string, only?: readonly number[]): Promise<(Findings | undefined)[]>;
  /** There is enough input to keep every worker busy, so they can start while the plan is made. */
  expectWork(): void;
  /** A folder of the run's own, removed when it ends. */
  scratch(): string;
  /** Aborts when the plan is no longer wanted: its call was cancelled or has ended. */
  signal: AbortSignal;
  /** Tells the operator something that fails nothing. */
  warn(message: string): void;
  /** The value of a secret given as `{ env }` or `{ file }`. From then on, messages and plugins are kept from it. */
  secret(name: string, given: unknown): string | undefined;
  /** Set when the run follows its input. */
  followed?: FollowMemory;
  /** The caller's own bytes in place of standard input, and its own list in place of standard output. */
  standard?: { input?: Uint8Array; output?: Uint8Array[] };
}

export interface FollowMemory {
  /** The files but for those that kept failing. */
  admit(step: string, files: Listed[]): Listed[];
  /** What the step took from its first file, once the run has begun. */
  recall(step: string): FirstFile | undefined;
  /** Holds from now on, if the plan proves right. */
  propose(step: string, first: FirstFile): void;
}

/** Enough to plan again when the file is gone. */
export interface FirstFile {
  path: string;
  columns: Field[];
  streams?: boolean;
}

/** How untyped text spells numbers and times, as the step that read it was told. */
export interface Spelling {
  locale?: string;
  /** What the column proves, or `unknown` where a point may mark thousands. A locale overrules it. */
  decimalMark?: "." | "," | "unknown";
  timeZone?: string;
  pattern?: string;
}

export interface InputField extends Field {
  /** Every name that it had or was made from, so that a denial follows it. */
  aliases: string[];
  spelling?: Spelling;
}

/** An output column, and where its values come from. */
export interface OutputField extends Field {
  spelling?: Spelling;
  /** The input column that it is, unchanged. */
  carries?: ColumnRef;
  /** The input columns that it is made from. By default all that the step needs. */
  madeFrom?: ColumnRef[];
  /** Those of them whose values can be read in it, as in a concatenation. */
  copies?: ColumnRef[];
  /** Those of them whose values it may give away. By default all; a digest or a count gives away none. */
  reveals?: ColumnRef[];
}

export interface ColumnRef {
  input: string;
  index: number;
}

/** `path` leads from the step's `with` to the value at fault, where `property` is not enough. */
export type StepIssue = Issue & { path?: (string | number)[] };

export interface Configured {
  issues?: StepIssue[];
  /** The schema of each data output but `errors`. */
  outputs?: Record<string, OutputField[]>;
  /** The columns of a rejected row, before `_error`. By default those of the first input. */
  rejects?: OutputField[];
  /** It may reject a record that it could not parse, whose text `_error` then holds. */
  parses?: boolean;
  /** Indexes of the columns that the step reads, by input. */
  needs?: Record<string, number[]>;
  protects?: ColumnRef[];
  /** A source's files and the columns of each, where they can differ. */
  files?: { name: string; columns: readonly Field[] }[];
  /** It passes on the rows of all its inputs in any order, each column being those that it is made from. */
  merges?: boolean;
  /** If it runs, the run fails and nothing may be committed. */
  aborts?: boolean;
  /** Answers a later step's `inferTypes` for the port `out`, where that is cheaper than running this step twice. */
  survey?(only?: readonly number[]): Promise<(Findings | undefined)[]>;
  gather?: Record<string, "only" | "first">;
  /** It gives nothing until its input has ended. */
  blocking?: boolean;
  endless?: boolean;
  /** What a sink does with what its destination holds. By default `append`, where a row sent twice is there twice. */
  delivery?: "append" | "merge" | "replace";
  /** A source that can leave out what an earlier run delivered: see `ActorState.previous`. */
  incremental?: boolean;
  /** Those of `reads` that a source knows by their content. Its position in them outlasts an edit of the step. */
  tracked?: string[];
  /** Running it a second time would give other rows, or repeat a side effect. */
  once?: boolean;
  /** The name of a stream, such as standard input, that it uses up. */
  consumes?: string;
  /** Absolute paths, so that no run overwrites its own input. */
  reads?: string[];
  writes?: string[];
  /** Whether a file written at this path would become its input while the run goes on. */
  watches?(path: string): boolean;
  /** What the step decided for itself, such as a CSV's separator. */
  found?: Properties;
  /** For a form: properties and ports beyond the manifest's, and their live state. */
  role?: Role;
  form?: Record<string, FormState>;
  complete?: boolean;
  /**
   * Absent when there are issues. Each part's `out` feeds the next, and the last has the step's outputs.
   * Only the first operator may reject rows, or the last part where there is no operator.
   */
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
  /** It needs `OperatorContext.awaitTurn`. */
  takesTurns?: boolean;
  /** Gives its `instances` the file that they spill to, at `path` if checkpoints must keep it. */
  spill?(instances: number, path?: string): SpillFile;
  /** In real time, before each call: what a run may use up only once is allowed afresh. */
  renew?(): void;
}

export function isOperatorPart(part: Part): part is OperatorPart {
  return "operator" in part;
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
  /** Blocks until every earlier parcel has been through the whole stage. Later ones then wait for this one. */
  awaitTurn(): void;
}

/** Work on the main thread, which must never block. */
export interface ActorPart {
  /** It keeps nothing of a batch once `process` has resolved, so the batch's buffer can be used again. */
  borrows?: boolean;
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
  /** Counts rejected rows in place of `reject`, and returns true, if neither they nor the reasons would be read. */
  discard?(rows: number): boolean;
  /** Counts empty records that were left out. */
  skip(records: number): void;
}

export interface Rejection {
  code: string;
  message: string;
  column?: string;
  /** Shown below the message when the row stops the run, such as the stack of a trap. */
  detail?: string;
  /** The text of a record that could not be parsed. */
  record?: string;
}

/** One instance of an operator part. Calls are synchronous. A batch is never empty, and good only during its call. */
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
  /** Bytes of plugin memory. */
  memory?(): number;
  close?(): void;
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
  litter(path: string): Promise<void>;
}

/** The engine awaits each call before the next, and an actor awaits each `emit`: that bounds the queues. */
export interface Actor {
  gather?(input: string, batch: BatchData): Promise<void> | void;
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
  /** The last checkpoint whose rows are all visible at the destination, if this actor still holds back later ones. */
  visibleUpTo?(): number | undefined;
  /** Every sink has made visible all rows up to this checkpoint. For a source that must tell another system. */
  delivered?(checkpoint: number): Promise<void>;
  /** Every step has finished: make the output visible. A source is called after the sinks that it feeds directly. */
  commit?(): Promise<void>;
  /** Always the last call. Undoes what was neither committed nor checkpointed. */
  close?(): Promise<void>;
}
