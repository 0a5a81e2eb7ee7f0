// Reads Arrow IPC into columns: as views where the layouts agree, and checked, since nothing vouches for a file.
import * as arrow from "@uwdata/flechette";
import { decompress as decompressZstd } from "fzstd";
import { decompress as decompressLz4 } from "lz4js";
import { aligned, LARGEST_BUFFER } from "../layout.ts";
import type { BatchData, Field } from "../types.ts";
import { checkLength, columnFromArrow, type Source } from "./columns.ts";
import { expandedBytes } from "./expansion.ts";
import { fieldsFromArrow, omittedFromArrow } from "./fields.ts";
import { checkFraming } from "./framing.ts";
import { checkRowBytes } from "./row-limit.ts";

const LARGEST_EXPANSION = 8 << 20;

export interface ArrowData {
  schema: Field[];
  /** Columns that the names of its folders hold. */
  omitted?: Field[];
  batches: BatchData[];
}

function decoderOf(decompress: (bytes: Uint8Array, size: number) => Uint8Array): arrow.Codec {
  return {
    decode(bytes, size = 0) {
      if (size > LARGEST_BUFFER) throw new RangeError("a buffer is larger than 2 GiB when decompressed");
      return aligned(decompress(bytes, size), 8);
    },
    // flechette stores a buffer as it is when its codec cannot make it smaller.
    encode: (bytes) => bytes,
  };
}

arrow.setCompressionCodec(arrow.CompressionType.LZ4_FRAME, decoderOf(decompressLz4));
arrow.setCompressionCodec(
  arrow.CompressionType.ZSTD,
  decoderOf((bytes, size) => decompressZstd(bytes, new Uint8Array(size))),
);

/** `ipc` is a file, a stream, or the messages of a stream. Damaged input throws a plain error that says what is wrong. */
export function decodeArrow(ipc: Uint8Array | Uint8Array[]): ArrowData {
  const table = tableOf(ipc);
  const schema = fieldsFromArrow(table.schema.fields);
  const batches = recordBatches(table).map((sources) => ({
    rows: sources[0].length,
    columns: sources.map((source, at) => columnFromArrow(source, schema[at].type)),
  }));
  return { schema, omitted: omittedFromArrow(table.schema.metadata), batches };
}

/** The same batches one by one, cut where they would expand too far. Columns that are not `wanted` are null. */
export function* arrowBatches(ipc: Uint8Array | Uint8Array[], wanted?: readonly number[]): Iterable<BatchData> {
  const table = tableOf(ipc);
  const types = fieldsFromArrow(table.schema.fields).map(({ type }) => type);
  const isWanted = new Set(wanted ?? types.keys());
  function* cut(sources: Source[], start: number, end: number): Iterable<BatchData> {
    const bytes = [...isWanted].reduce((sum, at) => sum + expandedBytes(sources[at], types[at], start, end), 0);
    const step = Math.ceil((end - start) / Math.ceil(bytes / LARGEST_EXPANSION));
    if (step < end - start) {
      for (let from = start; from < end; from += step) yield* cut(sources, from, Math.min(end, from + step));
      return;
    }
    checkRowBytes(bytes);
    const columns = types.map((type, at) => (isWanted.has(at) ? columnFromArrow(sources[at], type, start, end) : null));
    yield { rows: end - start, columns };
  }
  for (const sources of recordBatches(table)) yield* cut(sources, 0, sources[0].length);
}

function tableOf(ipc: Uint8Array | Uint8Array[]): arrow.Table {
  const source = Array.isArray(ipc) ? ipc.map((message) => aligned(message, 8)) : aligned(ipc, 8);
  for (const part of [source].flat()) checkFraming(part);
  const table = arrow.tableFromIPC(source, { useBigInt: true, useDecimalInt: true, useBigIntTimestamp: true });
  if (table.schema.version === undefined) throw new RangeError("it has no schema");
  if (table.schema.endianness === arrow.Endianness.Big) throw new RangeError("it is big-endian");
  return table;
}

/** The arrays of each record batch. */
function recordBatches({ children }: arrow.Table): Source[][] {
  return (children[0]?.data ?? []).map(({ length }, index) =>
    children.map(({ data }) => {
      if (data[index].length !== length) throw new RangeError("its columns differ in length");
      checkLength(length);
      return data[index];
    }),
  );
}
