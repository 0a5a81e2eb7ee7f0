import type { Batch } from "../../batch/batch.ts";
import type { Schema } from "../../batch/types.ts";
import type { Awaitable, ConfigureContext, ConnectorManifest, ConnectorProperties, OpenContext } from "./connector.ts";

export interface SinkDefinition<Declared extends ConnectorProperties, Prepared> extends ConnectorManifest<Declared> {
  /**
   * Called for every plan with the input's `columns`, also by `validate`, previews and forms, so it must change
   * nothing. An error is shown as a problem of the step, and nothing runs.
   */
  configure(context: ConfigureContext<Declared> & { columns: Schema }): Awaitable<SinkPlan<Prepared>>;
}

export interface SinkPlan<Prepared> {
  /**
   * By default `append`: a rerun gives it only new rows. With `merge` a row may come twice without harm.
   * With `replace` it gets all rows in every run, and one `commit` at the end.
   */
  delivery?: "append" | "merge" | "replace";
  /** Called once in each run, and again when a run resumes. If it throws, `close` is not called. */
  open(context: SinkContext): Awaitable<SinkWriter<Prepared>>;
}

/** To give `prepared` a type, annotate the parameter of `open` with this. */
export interface SinkContext<Prepared = unknown> extends OpenContext {
  /** When the run resumes: what `checkpoint` last returned. Rows written after that come again, so discard them. */
  prepared?: Prepared;
  /** The number of that checkpoint, or 0. */
  lastCheckpoint: number;
  /** An earlier run with the same state has finished, and had this sink. */
  isRerun: boolean;
}

export interface Checkpoint {
  /** Rises by one, from 1. With `id`, it names the rows since the checkpoint before. */
  number: number;
  /** The input has ended. A run that follows is stopped without such a checkpoint. */
  last: boolean;
}

export interface RejectedRow {
  /** Its index in the batch. */
  row: number;
  message: string;
  column?: string;
}

/**
 * A two-phase commit: any number of `write`s, then `checkpoint`, then `commit`, over and over, and `close` last.
 * No call overlaps another. A call that throws an error with `retryable: true` is repeated after a pause, with the
 * same argument; any other error fails the run.
 */
export interface SinkWriter<Prepared> {
  /** Takes rows, and may return those that it refuses, which go to the step's `errors`. The pipeline waits for it. */
  // biome-ignore lint/suspicious/noConfusingVoidType: most writers return nothing
  write(batch: Batch): Awaitable<void | { rejected: readonly RejectedRow[] }>;
  /**
   * Makes the rows so far durable but not yet visible, and returns JSON by which `commit` finds them.
   * A run without checkpoints calls it once, at the end. Without this method, rows may come twice after a crash.
   */
  checkpoint?(checkpoint: Checkpoint): Awaitable<Prepared>;
  /**
   * The checkpoint is stored: make its rows visible. A resumed run cannot know whether that was done, and calls it
   * again, so a second call must change nothing. If it fails, the run does, and the next one begins with this call.
   */
  commit?(prepared: Prepared): Awaitable<unknown>;
  /** Always called. It must keep what `checkpoint` prepared, if the run has `checkpoints`. An error fails nothing. */
  close?(): Awaitable<unknown>;
}

export interface Sink {
  readonly kind: "sink";
  /** @internal */
  readonly definition: SinkDefinition<ConnectorProperties, unknown>;
}

/** Makes a step that sends rows out, for `createHost({ steps })`. It is trusted code, run on the main thread. */
export function defineSink<const Declared extends ConnectorProperties = Record<never, never>, Prepared = unknown>(
  definition: SinkDefinition<Declared, Prepared>,
): Sink {
  return { kind: "sink", definition: definition as unknown as Sink["definition"] };
}
