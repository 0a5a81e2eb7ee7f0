// The one interface behind every step, sandboxed or not. A step configures itself on the main thread
// and hands the engine a chain of parts: operators, which run on workers, and actors, which do I/O.
import type { Findings } from "../batch/convert/survey.ts";
import type { Field } from "../batch/types.ts";
import type { Kind, Manifest, Properties, WriterOptions } from "../contract/documents.ts";
import type { ByteStore, StoredObject } from "../store/store.ts";
import type { ColumnRef, InputField } from "./columns.ts";
import type { Configured, Part } from "./configured.ts";
import type { Payload } from "./payload.ts";

export interface StepType<Context extends StepContext = StepContext> {
  manifest: Manifest;
  kind: Kind;
  /** Set where it takes inputs of any name, or properties that `configure` checks itself. */
  open?: { inputs?: boolean; properties?: boolean };
  configure(context: Context): Promise<Configured>;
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
  /** Runs a chain of parts now, for a step that must see its data to know its columns. */
  scan(parts: Part[], each: (payload: Payload) => void): Promise<void>;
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
  /** The operator's `--retries`. */
  retries: number;
  /** Tells the operator something that fails nothing. */
  warn(message: string): void;
  /** The value of a secret given as `{ env }` or `{ file }`. From then on, messages and plugins are kept from it. */
  secret(name: string, given: unknown): string | undefined;
  /** Set when the run follows its input. */
  followed?: FollowMemory;
  /** The caller's own store, in place of local files and of standard input and output. */
  store?: ByteStore;
}

export interface FollowMemory {
  /** The files but for those that kept failing. */
  admit(step: string, files: StoredObject[]): StoredObject[];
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
