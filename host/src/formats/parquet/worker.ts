// The thread on which parquet-wasm turns Parquet into Arrow IPC and back. It is a thread of its own because the
// library computes for long stretches, and because a damaged file can make it panic, which nothing can catch.
import {
  Compression,
  EnabledStatistics,
  type RecordBatch,
  Table,
  transformParquetStream,
  WriterPropertiesBuilder,
} from "parquet-wasm/node";
import { serve } from "../../sandbox/port.ts";
import type { Source } from "./bytes.ts";
import { type Opened, Reader, type Reading } from "./reader.ts";

export type Codec = "snappy" | "zstd" | "gzip" | "none";

export type Request =
  /** `coarse` lists the columns whose INT96 timestamps are to be read as microseconds. */
  | { open: Source; coarse: number[] }
  | { start: Reading }
  | { next: true }
  | { close: true }
  | { writer: number; codec: Codec; ipc: Uint8Array; last: boolean }
  | { discard: number };

const CODECS = {
  snappy: Compression.SNAPPY,
  zstd: Compression.ZSTD,
  gzip: Compression.GZIP,
  none: Compression.UNCOMPRESSED,
};
const ROW_GROUP_ROWS = 122_880;
const ROW_GROUP_BYTES = 32 << 20;
/**
 * A column with more distinct values than fill its dictionary is stored plainly. Large dictionaries can halve a file
 * but double the time, so they go with the codecs that are chosen for size.
 */
const DICTIONARY_BYTES = { snappy: 8 << 10, none: 8 << 10, zstd: 2 << 20, gzip: 2 << 20 };

class Writer {
  private readonly input: WritableStreamDefaultWriter<RecordBatch>;
  private readonly written: Uint8Array[] = [];
  private readonly finished: Promise<void>;

  constructor(codec: Codec) {
    const properties = new WriterPropertiesBuilder()
      .setCompression(CODECS[codec])
      .setStatisticsEnabled(EnabledStatistics.Chunk)
      .setDictionaryPageSizeLimit(DICTIONARY_BYTES[codec])
      .setMaxRowGroupSize(ROW_GROUP_ROWS)
      .setMaxRowGroupBytes(ROW_GROUP_BYTES)
      .build();
    const { readable, writable } = new TransformStream<RecordBatch, RecordBatch>();
    this.input = writable.getWriter();
    this.finished = transformParquetStream(readable, properties).then(async (output) => {
      for await (const bytes of output) this.written.push(bytes);
    });
    // `add` reports the failure. Waking it this way leaves no promise waiting on `finished` for each batch.
    this.finished.catch((error) => this.onFailure(error));
  }

  private onFailure: (error: unknown) => void = () => undefined;

  /** Returns the bytes of the file that are ready. */
  async add(ipc: Uint8Array, last: boolean): Promise<Uint8Array[]> {
    const table = Table.fromIPCStream(ipc);
    const batches = table.recordBatches();
    table.free();
    await new Promise<unknown>((resolve, reject) => {
      this.onFailure = reject;
      Promise.all(batches.map((batch) => this.input.write(batch))).then(resolve, reject);
    });
    if (last) await this.end();
    return this.written.splice(0);
  }

  async end(): Promise<void> {
    await Promise.all([this.input.close(), this.finished]);
  }
}

/** The thread reads one file at a time. */
let reader: Reader | undefined;
const writers = new Map<number, Writer>();

async function answer(request: Request): Promise<Opened | Uint8Array | Uint8Array[] | undefined> {
  if ("next" in request) return reader?.next();
  if ("open" in request) {
    reader = await Reader.open(request.open, request.coarse);
    return reader.describe();
  }
  if ("writer" in request) {
    const writer = writers.get(request.writer) ?? new Writer(request.codec);
    if (request.last) writers.delete(request.writer);
    else writers.set(request.writer, writer);
    return writer.add(request.ipc, request.last);
  }
  if ("start" in request) reader?.start(request.start);
  else if ("close" in request) await reader?.close();
  else {
    const writer = writers.get(request.discard);
    writers.delete(request.discard);
    await writer?.end();
  }
  return undefined;
}

serve(async (request: Request, transfer) => {
  const result = await answer(request);
  for (const bytes of [result].flat()) if (bytes instanceof Uint8Array) transfer.push(bytes.buffer as ArrayBuffer);
  return result;
});
