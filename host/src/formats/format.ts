// What `read` and `write` need from a format that the host handles itself.
import type { BatchData, Schema } from "../batch/types.ts";
import type { Properties, Property } from "../contract/documents.ts";
import type { StoredObject } from "../store/store.ts";

export interface HostFormat {
  name: string;
  /** In lower case and without the dot, the default first. */
  extensions: string[];
  readProperties: Property[];
  writeProperties: Property[];
  /** Its readers take a `partition-by` column from the folder's name, and refuse a file that has it too. */
  omitsPartitions?: boolean;
  load(): Promise<FormatCodec>;
}

interface FormatCodec {
  /** `file` is no stream. Besides the format's own, `properties` may hold the step's `locale` and `nulls`. */
  probe(file: StoredObject, properties: Properties): Promise<StoredTable>;
  /** A writer will be wanted, so whatever is slow to start can start now. */
  warm?(): void;
  /** A column type that the format cannot hold is a usage error. */
  writer(schema: Schema, properties: Properties, output: Output): Promise<TableWriter>;
}

/** It holds no file open. */
export interface StoredTable {
  schema: Schema;
  /** As `Output` had them. */
  omitted?: Schema;
  /** Where the file says so, for progress. */
  rows?: number;
  /** The tables in the file, of which the `table` property picks one. */
  tables?: string[];
  /** Property values that were taken from the file. */
  found?: Properties;
  /** Batches of the whole schema, in which columns that are not `wanted` may be null. Each has its origin. */
  read(wanted: readonly number[], size: BatchSize): AsyncIterable<StoredBatch>;
}

export interface BatchSize {
  batchRows: number;
  batchBytes: number;
}

export interface StoredBatch extends BatchData {
  /** Empty rows that were left out. A batch may have these and no rows. */
  skipped?: number;
}

export interface Output {
  /** The name that the file will have. */
  file: string;
  /** The columns that its folders hold, whose types and tags it is to record. */
  omitted?: Schema;
  /** Calls do not overlap, and the bytes are not changed afterwards. */
  write(bytes: Uint8Array): Promise<void>;
}

/** Await each call before the next. */
export interface TableWriter {
  /** Every column must be there. The batch is good only until this resolves. */
  add(batch: BatchData): Promise<void>;
  /** Writes the rest of the file. */
  end(): Promise<void>;
  /** Always the last call, also after a failure. */
  close(): Promise<void>;
}
