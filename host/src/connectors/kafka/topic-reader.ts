import { isUtf8 } from "node:buffer";
import { parseType } from "../../batch/schema.ts";
import { TextBuilder } from "../../batch/text-builder.ts";
import type { BatchData, Column } from "../../batch/types.ts";
import { columnFromValues } from "../../batch/values.ts";
import type { Actor, ActorContext } from "../../step-api/actor.ts";
import { type Cluster, recordsDeleted } from "./cluster.ts";
import { NEWLINE } from "./operators.ts";
import type { KafkaRecord } from "./record-batches.ts";
import { type Positions, type Progress, Subscription, type SubscriptionOptions } from "./subscription.ts";

export const DESCRIPTION = parseType(
  "struct<partition: int32, offset: int64, timestamp: timestamp(ms, UTC), key: text>",
);

export interface Reading extends Omit<SubscriptionOptions, "bytes"> {
  cluster: Cluster;
  endless: boolean;
  text: boolean;
  described: boolean;
}

interface Saved extends Progress {
  /** Without --follow it reads what was there when it began. */
  ends: Positions;
  /** While it reads again for a sink that replaces: how far earlier runs had come. */
  delivered?: Positions;
}

export function topicReader(reading: Reading, context: ActorContext): Actor {
  const { state, catchUp } = context;
  const saved = startingPoint(reading, context);
  const { positions } = saved;
  const subscription = new Subscription(reading.cluster, { ...reading, bytes: context.batchBytes }, context, saved);
  const bounded = !reading.endless || catchUp;
  const ends = reading.endless ? {} : saved.ends;
  const uncommitted = new Map<number, Positions>();
  let resending = false;
  return {
    async finish(turn, safePoint) {
      const emit = async (partition: number, records: KafkaRecord[], old: boolean): Promise<void> => {
        const kept = records.filter(({ value }) => value);
        turn.skip(records.length - kept.length);
        if (kept.length === 0) return;
        if (old !== resending) await state?.resending?.(old);
        resending = old;
        await turn.emit("out", recordBatch(reading, partition, kept));
      };
      for (let more = true; more; await safePoint()) {
        more = !bounded;
        for (const { partition, records, next, end } of await subscription.poll()) {
          const delivered = saved.delivered?.[partition];
          if (ends[partition] === undefined && positions[partition] > (delivered ?? positions[partition]))
            throw recordsDeleted(reading.cluster.topic);
          if (bounded) ends[partition] ??= Math.max(end, positions[partition]);
          const limit = ends[partition] ?? Number.POSITIVE_INFINITY;
          const within = records.filter(({ offset }) => offset < limit);
          const old = within.filter(({ offset }) => offset < (delivered ?? 0));
          await emit(partition, old, true);
          await emit(partition, within.slice(old.length), false);
          positions[partition] = Math.max(positions[partition], Math.min(next, limit));
          more ||= next < limit;
        }
      }
    },
    snapshot(checkpoint): Saved {
      if (reading.group) uncommitted.set(checkpoint, { ...positions });
      return structuredClone(saved);
    },
    async delivered(checkpoint) {
      const reached = uncommitted.get(checkpoint);
      if (reached) await subscription.commit(reached);
      for (const earlier of uncommitted.keys()) if (earlier <= checkpoint) uncommitted.delete(earlier);
    },
    close: () => subscription.close(),
  };
}

function startingPoint({ endless }: Reading, { state }: ActorContext): Saved {
  if (state?.saved) return structuredClone(state.saved as Saved);
  const previous = structuredClone(state?.previous as Saved | undefined);
  if (!state || !previous) return { positions: {}, ends: {} };
  if (endless || (state.onlyNew && !state.resending)) return { ...previous, ends: {}, delivered: undefined };
  return { ...previous, positions: {}, ends: {}, delivered: state.onlyNew ? previous.positions : undefined };
}

function recordBatch({ cluster, text, described }: Reading, partition: number, records: KafkaRecord[]): BatchData {
  const firstLine = records[0].offset;
  const describe = ({ offset, timestamp, key }: KafkaRecord): object => ({
    ...{ partition, offset, key: key && (isUtf8(key) ? key.toString() : `\\x${key.toString("hex")}`) },
    timestamp: timestamp < 0 ? null : new Date(timestamp),
  });
  return {
    rows: records.length,
    columns: [valueColumn(records, text), described ? columnFromValues(DESCRIPTION, records.map(describe)) : null],
    origin: {
      file: `${cluster.topic}/${partition}`,
      firstLine,
      lines: Int32Array.from(records, ({ offset }) => offset - firstLine),
    },
  };
}

/** Every record must have a value. */
export function valueColumn(records: KafkaRecord[], text: boolean): Column {
  const values = records.map(({ value }) => value as Buffer);
  const out = new TextBuilder(
    values.length,
    values.reduce((sum, { length }) => sum + length + 1, 0),
  );
  for (const [row, value] of values.entries()) {
    out.copy(value, 0, value.length);
    if (text && value.at(-1) !== NEWLINE) out.byte(NEWLINE);
    out.endRow(row);
  }
  return out.finish({ kind: "bytes" }, undefined);
}
