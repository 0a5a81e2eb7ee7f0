import { encodeArrow } from "../../batch/arrow/encode.ts";
import { type Convert, converter } from "../../batch/convert/index.ts";
import { nullColumn } from "../../batch/select.ts";
import type { BatchData, Schema, Type } from "../../batch/types.ts";
import type { Properties } from "../../contract/documents.ts";
import { runError, usageError } from "../../support/errors.ts";
import type { Output, TableWriter } from "../format.ts";
import { Backlog } from "../stored.ts";
import { ahead, Lease } from "./threads.ts";
import type { Codec } from "./worker.ts";

const MESSAGE_BYTES = 512 << 10;
/** Messages in flight, which let the rest of the run go on while a row group is finished. */
const MOST_AHEAD = 4;

// All writers share a thread, as `partition-by` may open hundreds.
let shared: { lease: Lease; writers: number } | undefined;
let lastId = 0;

export async function writer(schema: Schema, properties: Properties, output: Output): Promise<TableWriter> {
  if (schema.length === 0) throw usageError("no-columns", "A Parquet file needs at least one column.");
  return new ParquetWriter(schema, (properties.compression ?? "snappy") as Codec, output);
}

class ParquetWriter implements TableWriter {
  private readonly id = ++lastId;
  private readonly schema: Schema;
  private readonly converts: Convert[];
  private readonly thread: NonNullable<typeof shared>;
  private readonly backlog = new Backlog(MESSAGE_BYTES);
  private readonly answers: Promise<Uint8Array[]>[] = [];

  constructor(
    given: Schema,
    private readonly codec: Codec,
    private readonly output: Output,
  ) {
    this.schema = given.map((field) => ({ ...field, type: storedType(field.type) }));
    this.converts = given.map((field, index) => converter(field.type, this.schema[index].type));
    if (!shared?.lease.alive || shared.writers === 0) shared = { lease: new Lease(), writers: 0 };
    this.thread = shared;
    this.thread.writers++;
  }

  async add({ rows, columns }: BatchData): Promise<void> {
    const stored = columns.map((given, index) => {
      const { column, failures } = this.converts[index](given ?? nullColumn(this.schema[index].type, rows));
      if (failures.length === 0) return column;
      throw runError("bad-value", `A value ${failures[0].reason}.`, { column: this.schema[index].name });
    });
    if (!this.backlog.add({ rows, columns: stored })) return;
    this.send(false);
    await this.receive(MOST_AHEAD);
  }

  async end(): Promise<void> {
    // The library takes the schema from the first batch, so a file without rows needs one too.
    this.backlog.add({ rows: 0, columns: [] });
    this.send(true);
    await this.receive(0);
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.thread.lease.ask({ discard: this.id })]);
    if (--this.thread.writers === 0) this.thread.lease.release();
  }

  private send(last: boolean): void {
    const ipc = encodeArrow(this.schema, this.backlog.take(), "stream", this.output.omitted);
    this.answers.push(ahead(this.thread.lease.ask({ writer: this.id, codec: this.codec, ipc, last })));
  }

  private async receive(mostLeft: number): Promise<void> {
    while (this.answers.length > mostLeft) {
      const parts = await this.answers.shift()?.catch((error: Error) => {
        throw runError("parquet-failed", `Cannot write Parquet: ${error.message}`, { file: this.output.file });
      });
      for (const bytes of parts ?? []) await this.output.write(bytes);
    }
  }
}

/** Parquet has no timestamp in seconds, and no group without fields, so those become milliseconds and JSON. */
function storedType(type: Type): Type {
  switch (type.kind) {
    case "timestamp":
      return type.unit === "s" ? { ...type, unit: "ms" } : type;
    case "list":
      return { ...type, item: storedType(type.item) };
    case "map":
      return { ...type, key: storedType(type.key), value: storedType(type.value) };
    case "struct":
      if (type.fields.length === 0) return { kind: "json" };
      return { ...type, fields: type.fields.map((field) => ({ ...field, type: storedType(field.type) })) };
    default:
      return type;
  }
}
