// Reads Arrow IPC into columns: as views where the layouts agree, and checked, since nothing vouches for a file.
import * as arrow from "@uwdata/flechette";
import { decompress as decompressZstd } from "fzstd";
import { decompress as decompressLz4 } from "lz4js";
import { aligned, LARGEST_BUFFER } from "../layout.ts";
import type { BatchData, Field } from "../types.ts";
import { columnFromArrow } from "./columns.ts";
import { fieldsFromArrow, omittedFromArrow } from "./fields.ts";
import { checkFraming } from "./framing.ts";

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

/**
 * `ipc` is a file, a stream, or the messages of a stream. Columns that are not `wanted` are null.
 * Damaged input throws a plain error, whose message says what is wrong.
 */
export function decodeArrow(ipc: Uint8Array | Uint8Array[], wanted?: readonly number[]): ArrowData {
  const source = Array.isArray(ipc) ? ipc.map((message) => aligned(message, 8)) : aligned(ipc, 8);
  for (const part of [source].flat()) checkFraming(part);
  const table = arrow.tableFromIPC(source, { useBigInt: true, useDecimalInt: true, useBigIntTimestamp: true });
  if (table.schema.version === undefined) throw new RangeError("it has no schema");
  if (table.schema.endianness === arrow.Endianness.Big) throw new RangeError("it is big-endian");
  const schema = fieldsFromArrow(table.schema.fields);
  const isWanted = new Set(wanted ?? schema.keys());
  const batches = (table.children[0]?.data ?? []).map(({ length: rows }, index) => ({
    rows,
    columns: table.children.map(({ data }, at) => {
      if (data[index].length !== rows) throw new RangeError("its columns differ in length");
      return isWanted.has(at) ? columnFromArrow(data[index], schema[at].type) : null;
    }),
  }));
  return { schema, omitted: omittedFromArrow(table.schema.metadata), batches };
}
