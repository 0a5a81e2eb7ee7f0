// With checkpoints, records wait in a spool until their checkpoint is stored, with the position that they will be
// sent from. After a crash they are sent again from that position, and the brokers drop those that they have.
import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Batch } from "../../batch/batch.ts";
import { asBuffer, isValid, offsetsOf, valuesOf } from "../../batch/layout.ts";
import type { BatchData, Column, Schema } from "../../batch/types.ts";
import { columnAt } from "../../step-api/rejections.ts";
import { Spool } from "../../step-api/spool.ts";
import type { Checkpoint, SinkContext, SinkWriter } from "../api/sink.ts";
import type { Appender, Outgoing, ProducerPosition } from "./appender.ts";

/** What the workers make of rows. */
export const RECORDS: Schema = ["value", "key"].map((name) => ({ name, type: { kind: "bytes" } }));

/** Absent from a checkpoint that has no new records. */
export interface Saved {
  /** The checkpoint before, which names the spool. */
  after: number;
  length: number;
  position: ProducerPosition;
}

export class TopicWriter implements SinkWriter<Saved | undefined> {
  private spool?: Spool;
  private lastCheckpoint: number;

  private constructor(
    private readonly appender: Appender,
    private readonly context: SinkContext<Saved | undefined>,
  ) {
    this.lastCheckpoint = context.lastCheckpoint;
  }

  static async open(appender: Appender, context: SinkContext<Saved | undefined>): Promise<TopicWriter> {
    const writer = new TopicWriter(appender, context);
    const saved = context.prepared;
    // A spool is removed once all of it has been confirmed.
    if (!saved || !existsSync(writer.spoolPath(saved.after))) return writer;
    try {
      const spool = await Spool.open(writer.spoolPath(saved.after), saved.length);
      writer.spool = spool;
      await appender.repeat(saved.position, () => writer.send(spool));
      await writer.discard(spool);
      return writer;
    } catch (error) {
      await writer.close();
      throw error;
    }
  }

  async write({ data: batch }: Batch): Promise<void> {
    if (!this.context.checkpoints) return this.appender.append(recordsOf(batch));
    this.spool ??= await Spool.open(this.spoolPath(this.lastCheckpoint));
    await this.spool.append(batch);
  }

  async checkpoint({ number }: Checkpoint): Promise<Saved | undefined> {
    const after = this.lastCheckpoint;
    this.lastCheckpoint = number;
    return this.spool && { after, length: await this.spool.sync(), position: await this.appender.position() };
  }

  async commit(): Promise<void> {
    if (!this.spool) return;
    await this.send(this.spool);
    await this.discard(this.spool);
  }

  async close(): Promise<void> {
    await this.spool?.close();
    await this.appender.close();
  }

  private async send(spool: Spool): Promise<void> {
    for await (const batch of spool.batches()) await this.appender.append(recordsOf(batch));
  }

  private async discard(spool: Spool): Promise<void> {
    this.spool = undefined;
    await spool.close();
    await rm(spool.path);
  }

  private spoolPath(after: number): string {
    return join(this.context.folder(), `${this.context.id}.${after}.records`);
  }
}

function recordsOf(batch: BatchData): Outgoing[] {
  const [value, key] = [columnAt(batch, [0]), batch.columns[1]].map((column) => column && valueReader(column));
  return Array.from({ length: batch.rows }, (_, row) => ({ value: value?.(row), key: key?.(row) }));
}

function valueReader(column: Column): (row: number) => Buffer | undefined {
  const [bytes, offsets] = [asBuffer(valuesOf(column)), offsetsOf(column)];
  return (row) => (isValid(column.validity, row) ? bytes.subarray(offsets[row], offsets[row + 1]) : undefined);
}
