// Runs a source's reader or a sink's writer as an actor. Every connector, ours or a user's, meets the engine here.
import { setTimeout as sleep, setImmediate as yieldToEvents } from "node:timers/promises";
import { Batch } from "../../batch/batch.ts";
import { takeBatch } from "../../batch/select.ts";
import type { BatchData, Schema } from "../../batch/types.ts";
import type { Actor, ActorContext, ActorPart } from "../../step-api/actor.ts";
import type { Emitter } from "../../step-api/payload.ts";
import { runError, usageError } from "../../support/errors.ts";
import type { OpenContext } from "./connector.ts";
import type { RejectedRow, SinkContext, SinkWriter } from "./sink.ts";
import type { SourceContext, SourcePage, SourcePlan, SourceReader } from "./source.ts";

/** Milliseconds between safe points while a source has nothing. */
const IDLE = 100;

/** Rows with the columns that the step's next part takes, which may be an operator that decodes them. */
export type BatchPage = SourcePage & { rows: Batch };

export interface BatchReader<Position> extends SourceReader<Position> {
  read(): Promise<BatchPage | undefined>;
}

export interface SourceFacts<Position> extends Pick<SourcePlan<Position>, "incremental" | "pollInterval" | "resends"> {
  endless?: boolean;
  open(context: SourceContext<Position>): BatchReader<Position> | Promise<BatchReader<Position>>;
}

export function sourcePart<Position>(source: SourceFacts<Position>): ActorPart {
  return {
    actor: async (context) => new SourceActor(await source.open(sourceContext(source, context)), source, context),
  };
}

function openContext({ name, signal, retries, state, scratch }: ActorContext): OpenContext {
  return { id: name, signal, retries, checkpoints: state !== undefined, folder: () => state?.folder ?? scratch() };
}

function sourceContext<Position>(source: SourceFacts<Position>, context: ActorContext): SourceContext<Position> {
  const { state, batchRows, batchBytes, catchUp } = context;
  const resend = state?.resending !== undefined;
  if (resend && !source.resends)
    throw usageError(
      "would-repeat",
      "one step after it wants all its rows, and another only the new ones. Give the two a source step each.",
    );
  const previous = source.incremental ? (state?.previous as Position | undefined) : undefined;
  const continues = source.endless || (state?.onlyNew && !resend);
  return {
    ...openContext(context),
    ...{ previous, resend, batchRows, batchBytes },
    position: (state?.saved as Position | undefined) ?? (continues ? previous : undefined),
    resumed: state?.saved !== undefined,
    following: source.endless === true && !catchUp,
    allowRepeats: state?.allowRepeats === true,
  };
}

class SourceActor<Position> implements Actor {
  /** The positions that the reader has not yet been told to commit, by checkpoint. */
  private readonly uncommitted = new Map<number, Position>();

  constructor(
    private readonly reader: BatchReader<Position>,
    private readonly source: SourceFacts<Position>,
    private readonly context: ActorContext,
  ) {}

  async finish(emitter: Emitter<Promise<void>>, safePoint: () => Promise<void>): Promise<void> {
    const { state, signal, stopping, catchUp } = this.context;
    const { endless, pollInterval } = this.source;
    // With no position to store, a checkpoint would let the sinks keep rows that a resumed run reads again.
    const resumable = this.reader.checkpoint || endless || !state;
    for (let resending = false; ; ) {
      const page = await this.reader.read();
      signal.throwIfAborted();
      if (!page) {
        if (!endless || catchUp || pollInterval === undefined) return;
        await idle(pollInterval, safePoint);
        continue;
      }
      const { rows, old = false, skipped = 0 } = page;
      emitter.skip(skipped);
      if (rows.length > 0) {
        if (old !== resending) await state?.resending?.(old);
        resending = old;
        await emitter.emit("out", rows.data);
      }
      // A reader that never waits would keep signals and timers from being heard.
      await yieldToEvents();
      if (resumable) await safePoint();
      else if (stopping.aborted) throw runError("stopped", "The run was stopped. The same command starts it again.");
    }
  }

  async snapshot(checkpoint: number): Promise<Position | undefined> {
    const position = await this.reader.checkpoint?.();
    // A run with an end may still be given up and started again, so it acknowledges nothing before that end.
    if (this.source.endless && this.reader.commit) this.uncommitted.set(checkpoint, position as Position);
    return position;
  }

  async delivered(checkpoint: number): Promise<void> {
    if (this.uncommitted.has(checkpoint)) await this.reader.commit?.(this.uncommitted.get(checkpoint) as Position);
    for (const earlier of this.uncommitted.keys()) if (earlier <= checkpoint) this.uncommitted.delete(earlier);
  }

  async commit(): Promise<void> {
    await this.reader.commit?.((await this.reader.checkpoint?.()) as Position);
  }

  async close(): Promise<void> {
    await this.reader.close?.();
  }
}

async function idle(milliseconds: number, safePoint: () => Promise<void>): Promise<void> {
  const until = performance.now() + milliseconds;
  do {
    await sleep(Math.max(0, Math.min(IDLE, until - performance.now())));
    await safePoint();
  } while (performance.now() < until);
}

export interface SinkFacts<Prepared> {
  open(context: SinkContext<Prepared>): Promise<SinkWriter<Prepared>>;
  /** Of the batches that reach the writer. */
  columns: Schema;
  /** Nothing becomes visible before the whole run has succeeded. */
  commitsAtEnd?: boolean;
}

export function sinkPart<Prepared>(sink: SinkFacts<Prepared>): ActorPart {
  return { actor: (context) => sinkActor(sink, context) };
}

async function sinkActor<Prepared>(sink: SinkFacts<Prepared>, context: ActorContext): Promise<Actor> {
  const { state } = context;
  const saved = state?.saved as Prepared | undefined;
  const writer = await sink.open({
    ...openContext(context),
    prepared: saved,
    lastCheckpoint: state?.checkpoint ?? 0,
    isRerun: state?.previous !== undefined,
  });
  let pending = saved === undefined ? undefined : { prepared: saved as Prepared };
  let last = false;
  const prepare = async (number: number): Promise<Prepared> => {
    pending = { prepared: (await writer.checkpoint?.({ number, last })) as Prepared };
    return pending.prepared;
  };
  const commit = async (): Promise<void> => {
    if (pending) await writer.commit?.(pending.prepared);
    pending = undefined;
  };
  const close = async (): Promise<void> => void (await writer.close?.());
  try {
    if (state && !writer.checkpoint && (writer.commit || sink.commitsAtEnd))
      throw usageError("cannot-resume", "this sink has no `checkpoint` method, so a crash would lose rows. Add one.");
    if (!sink.commitsAtEnd) await commit();
  } catch (error) {
    await close().catch(() => {});
    throw error;
  }
  return {
    async process(payload, emitter) {
      const batch = payload as BatchData;
      const result = await writer.write(new Batch(sink.columns, batch));
      if (result?.rejected?.length) await reject(batch, result.rejected, emitter);
    },
    async finish() {
      last = true;
      if (!state) await prepare(1);
    },
    snapshot: prepare,
    checkpointed: sink.commitsAtEnd ? undefined : commit,
    commit,
    close,
  };
}

function reject(batch: BatchData, rejected: readonly RejectedRow[], emitter: Emitter<Promise<void>>): Promise<void> {
  const byRow = new Map(rejected.toSorted((a, b) => a.row - b.row).map((each) => [each.row, each]));
  if (rejected.some(({ row }) => !Number.isInteger(row) || row < 0 || row >= batch.rows))
    throw runError("bad-connector", `\`write\` rejected a row that is not among the batch's ${batch.rows}.`);
  const reasons = [...byRow.values()].map(({ message, column }) => ({ code: "not-storable", message, column }));
  return emitter.reject(takeBatch(batch, Int32Array.from(byRow.keys())), reasons);
}
