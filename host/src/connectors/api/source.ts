import type { Batch, SchemaInput } from "../../batch/batch.ts";
import type { Awaitable, ConfigureContext, ConnectorManifest, ConnectorProperties, OpenContext } from "./connector.ts";

export interface SourceDefinition<Declared extends ConnectorProperties, Position> extends ConnectorManifest<Declared> {
  /**
   * Called for every plan, also by `validate`, previews and forms, so it must change nothing.
   * An error is shown as a problem of the step, and nothing runs.
   */
  configure(context: ConfigureContext<Declared>): Awaitable<SourcePlan<Position>>;
}

export interface SourcePlan<Position> {
  /** Such as `{ id: "int64", name: "text" }`. */
  columns: SchemaInput;
  /** A position holds from run to run, so a rerun gives a sink that appends only the rows after it. */
  incremental?: boolean;
  /** With `--follow`, `read` is asked again this many milliseconds after it had nothing. By default it is not. */
  pollInterval?: number;
  /** It can honour `SourceContext.resend`. Otherwise a rerun that would need that is refused. */
  resends?: boolean;
  /** Called once in each run or preview, and again when a run resumes. If it throws, `close` is not called. */
  open(context: SourceContext<Position>): Awaitable<SourceReader<Position>>;
}

export interface SourceContext<Position> extends OpenContext {
  /** Give the rows after this one, which `checkpoint` returned. Without it, give all rows. */
  position?: Position;
  /** `position` is from this same run, which was interrupted. Otherwise it is `previous`. */
  resumed: boolean;
  /** Where the last finished run of an incremental source ended. */
  previous?: Position;
  /** A sink that replaces wants all rows, and one that appends only the new: mark those up to `previous` as `old`. */
  resend: boolean;
  /** The run waits for more rows until it is stopped. False with `--catch-up`. */
  following: boolean;
  /** The operator accepts that a sink which appends gets some rows again. */
  allowRepeats: boolean;
  /** The size to aim for in one `read`. */
  batchRows: number;
  batchBytes: number;
}

/** Objects by column name, where a missing key is null and an undeclared one is ignored, or a `Batch`. */
export type SourceRows = Batch | readonly object[];

export interface SourcePage {
  rows: SourceRows;
  /** With `resend`: an earlier run delivered these rows. */
  old?: boolean;
  /** Empty records that were left out, for the summary. */
  skipped?: number;
}

/**
 * The order is `read` again and again, with `checkpoint` and `commit` in between, and `close` last. No call overlaps
 * another. A call that throws an error with `retryable: true` is repeated after a pause; any other error fails the run.
 */
export interface SourceReader<Position> {
  /**
   * The next rows, or undefined when there are no more for now. It is not called again until the pipeline has room.
   * Checkpoints and a stop wait for it, so end a long wait with no rows, `[]`, and it is called again at once.
   */
  read(): Awaitable<SourceRows | SourcePage | undefined>;
  /** JSON that says which rows `read` has returned. Without this method, an interrupted run starts again. */
  checkpoint?(): Awaitable<Position>;
  /**
   * The sinks have delivered every row up to `position`, so those rows may be acknowledged: at the end of a run,
   * or after checkpoints while it follows. It may be told the same position twice, and a preview never calls it.
   */
  commit?(position: Position): Awaitable<unknown>;
  /** Always called, and after a failure or a cancel even while a `read` is under way. An error fails nothing. */
  close?(): Awaitable<unknown>;
}

export interface Source {
  readonly kind: "source";
  /** @internal */
  readonly definition: SourceDefinition<ConnectorProperties, unknown>;
}

/** Makes a step that brings rows in, for `createHost({ steps })`. It is trusted code, run on the main thread. */
export function defineSource<const Declared extends ConnectorProperties = Record<never, never>, Position = unknown>(
  definition: SourceDefinition<Declared, Position>,
): Source {
  return { kind: "source", definition: definition as unknown as Source["definition"] };
}
