import { isUtf8 } from "node:buffer";
import { Batch } from "../../batch/batch.ts";
import { parseType } from "../../batch/schema.ts";
import { TextBuilder } from "../../batch/text-builder.ts";
import type { Column, Schema } from "../../batch/types.ts";
import { columnFromValues } from "../../batch/values.ts";
import type { BatchPage, BatchReader } from "../api/actors.ts";
import type { SourceContext } from "../api/source.ts";
import { type Cluster, recordsDeleted } from "./cluster.ts";
import { NEWLINE } from "./operators.ts";
import type { KafkaRecord } from "./record-batches.ts";
import { type Positions, type Progress, Subscription, type SubscriptionOptions } from "./subscription.ts";

export const DESCRIPTION = parseType(
  "struct<partition: int32, offset: int64, timestamp: timestamp(ms, UTC), key: text>",
);

/** What the workers parse. */
const RECORDS: Schema = [
  { name: "value", type: { kind: "bytes" } },
  { name: "record", type: DESCRIPTION },
];

const NO_RECORDS = Batch.fromRows([], RECORDS);

export interface Reading extends Omit<SubscriptionOptions, "bytes"> {
  cluster: Cluster;
  endless: boolean;
  text: boolean;
  described: boolean;
}

export interface Position extends Progress {
  /** Without --follow it reads what was there when it began. */
  ends: Positions;
  /** While it reads again for a sink that replaces: how far earlier runs had come. */
  delivered?: Positions;
}

export function topicReader(reading: Reading, context: SourceContext<Position>): BatchReader<Position> {
  const position = startingPoint(context);
  const subscription = new Subscription(reading.cluster, { ...reading, bytes: context.batchBytes }, context, position);
  const pages = pagesOf(subscription, reading, position, !context.following);
  return {
    read: async () => (await pages.next()).value,
    checkpoint: () => structuredClone(position),
    commit: reading.group ? ({ positions }) => subscription.commit(positions) : undefined,
    close: () => subscription.close(),
  };
}

/** At each page, `position` is just past it. */
async function* pagesOf(
  subscription: Subscription,
  reading: Reading,
  position: Position,
  bounded: boolean,
): AsyncGenerator<BatchPage, undefined> {
  const { positions } = position;
  const ends = reading.endless ? {} : position.ends;
  const page = (partition: number, records: KafkaRecord[], old: boolean): BatchPage => {
    const kept = records.filter(({ value }) => value);
    positions[partition] = Math.max(positions[partition], records[records.length - 1].offset + 1);
    const rows = kept.length > 0 ? recordBatch(reading, partition, kept) : NO_RECORDS;
    return { rows, old, skipped: records.length - kept.length };
  };
  for (let more = true; more; ) {
    more = !bounded;
    const fetched = await subscription.poll();
    for (const { partition, end } of fetched) {
      const delivered = position.delivered?.[partition];
      if (ends[partition] === undefined && positions[partition] > (delivered ?? positions[partition]))
        throw recordsDeleted(reading.cluster.topic);
      if (bounded) ends[partition] ??= Math.max(end, positions[partition]);
    }
    for (const { partition, records, next } of fetched) {
      const limit = ends[partition] ?? Number.POSITIVE_INFINITY;
      const within = records.filter(({ offset }) => offset < limit);
      const old = within.filter(({ offset }) => offset < (position.delivered?.[partition] ?? 0));
      if (old.length > 0) yield page(partition, old, true);
      if (within.length > old.length) yield page(partition, within.slice(old.length), false);
      positions[partition] = Math.max(positions[partition], Math.min(next, limit));
      more ||= next < limit;
    }
    // A silent topic must not hold up checkpoints.
    yield { rows: NO_RECORDS };
  }
}

function startingPoint({ position, resumed, previous, resend }: SourceContext<Position>): Position {
  if (position) return structuredClone(resumed ? position : { ...position, ends: {}, delivered: undefined });
  return structuredClone({ ...previous, positions: {}, ends: {}, delivered: resend ? previous?.positions : undefined });
}

function recordBatch({ cluster, text, described }: Reading, partition: number, records: KafkaRecord[]): Batch {
  const firstLine = records[0].offset;
  const describe = ({ offset, timestamp, key }: KafkaRecord): object => ({
    ...{ partition, offset, key: key && (isUtf8(key) ? key.toString() : `\\x${key.toString("hex")}`) },
    timestamp: timestamp < 0 ? null : new Date(timestamp),
  });
  return new Batch(RECORDS, {
    rows: records.length,
    columns: [valueColumn(records, text), described ? columnFromValues(DESCRIPTION, records.map(describe)) : null],
    origin: {
      file: `${cluster.topic}/${partition}`,
      firstLine,
      lines: Int32Array.from(records, ({ offset }) => offset - firstLine),
    },
  });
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
