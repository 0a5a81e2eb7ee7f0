// One Parquet file on the library's thread, read a row group at a time.
import { dictionary, Type } from "@uwdata/flechette";
import { ParquetFile, type RecordBatch } from "parquet-wasm/node";
import { checkRowBytes } from "../../batch/arrow/row-limit.ts";
import { ParquetBytes, type Source } from "./bytes.ts";
import { hintTypes, type Leaf, leavesOf } from "./hint.ts";
import { askForMicroseconds, int96Columns } from "./int96.ts";
import { inspect, type RowGroup, rowGroupsOf } from "./pages.ts";

/** What the library may make of one column in one batch. */
const LARGEST_BATCH = 16 << 20;
/** A list's item takes about this much, with its levels, however few bits the file spends on it. */
const ITEM_BYTES = 8;

export interface Opened {
  schema: Uint8Array;
  rows: number;
  /** Before compression. */
  bytes: number;
  /** The columns that hold INT96 timestamps. */
  int96: number[];
}

export interface Reading {
  /** The columns to decode, and their names unless that is all of them. */
  chosen: number[];
  columns?: string[];
  batchSize: number;
}

export class Reader {
  private batches?: AsyncGenerator<RecordBatch>;

  private constructor(
    private readonly bytes: ParquetBytes,
    private file: ParquetFile,
    private readonly int96: number[],
  ) {}

  static async open(source: Source, coarse: number[]): Promise<Reader> {
    const bytes = new ParquetBytes(source);
    const file = await ParquetFile.fromFile(bytes.blob);
    const schema = file.schema().intoIPCStream();
    const reader = new Reader(bytes, file, int96Columns(bytes, schema));
    if (coarse.length === 0) return reader;
    askForMicroseconds(bytes, schema, coarse);
    await reader.reopen();
    return reader;
  }

  describe(): Opened {
    const metadata = this.file.metadata();
    const opened = { schema: this.schema(), rows: 0, bytes: 0, int96: this.int96 };
    for (const group of metadata.rowGroups()) {
      opened.rows += group.numRows();
      opened.bytes += group.totalByteSize();
      group.free();
    }
    metadata.free();
    return opened;
  }

  start(reading: Reading): void {
    this.batches = this.read(reading);
  }

  async next(): Promise<Uint8Array | undefined> {
    return (await this.batches?.next())?.value?.intoIPCStream();
  }

  async close(): Promise<void> {
    await this.batches?.return(undefined);
    this.file.free();
    this.bytes.close();
  }

  private async *read({ chosen, columns, batchSize }: Reading): AsyncGenerator<RecordBatch> {
    const leaves = leavesOf(this.schema());
    const isChosen = new Set(chosen);
    const wanted = leaves.flatMap(({ column }, leaf) => (isChosen.has(column) ? [leaf] : []));
    for (const [index, group] of rowGroupsOf(this.bytes).entries()) {
      if (group.rows === 0) continue;
      const fitting = await this.prepare(group, leaves, wanted, batchSize);
      yield* await this.file.stream({ columns, batchSize: fitting, rowGroups: [index] });
    }
  }

  /**
   * Checks a row group, and returns how many of its rows fit a batch. The library would copy a long dictionary entry
   * into each row, so it is asked to keep such a dictionary, which the host expands a few rows at a time.
   */
  private async prepare(group: RowGroup, leaves: Leaf[], wanted: number[], batchSize: number): Promise<number> {
    const kept = new Set<number>();
    let widest = 0;
    for (const leaf of wanted) {
      const chunk = group.chunks[leaf];
      const harmless = (values: number): number =>
        LARGEST_BATCH / (Math.max(values / group.rows, 1) * Math.min(batchSize, group.rows));
      const { values, bytes, entry, prefix } = inspect(this.bytes, chunk, harmless);
      const { type } = leaves[leaf];
      if (entry > harmless(values) && chunk.isVariable && isString(type.typeId)) kept.add(leaf);
      const isKept = kept.has(leaf) || type.typeId === Type.Dictionary;
      const valueBytes = Math.max(isKept ? 0 : entry, prefix, ITEM_BYTES);
      const rowBytes = Math.max(bytes, values * valueBytes) / Math.max(1, Math.min(group.rows, values));
      checkRowBytes(rowBytes);
      widest = Math.max(widest, rowBytes);
    }
    if (kept.size > 0) {
      hintTypes(this.bytes, this.schema(), (type, leaf) => (kept.has(leaf) ? dictionary(type) : type));
      await this.reopen();
      for (const leaf of kept) leaves[leaf].type = dictionary(leaves[leaf].type);
    }
    return Math.max(1, Math.min(batchSize, Math.floor(LARGEST_BATCH / widest)));
  }

  private schema(): Uint8Array {
    return this.file.schema().intoIPCStream();
  }

  private async reopen(): Promise<void> {
    this.file.free();
    this.file = await ParquetFile.fromFile(this.bytes.blob);
  }
}

function isString(id: number): boolean {
  const ids: number[] = [Type.Utf8, Type.LargeUtf8, Type.Binary, Type.LargeBinary];
  return ids.includes(id);
}
