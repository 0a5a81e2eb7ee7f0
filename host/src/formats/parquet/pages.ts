// What the library does not look at before it decodes a column chunk: checksums, and how large its values may get.
// The field numbers are those of parquet.thrift.
import { brotliDecompressSync, crc32, gunzipSync } from "node:zlib";
import { decompress as decompressZstd } from "fzstd";
import { CompressionCodecs, ParquetTypes } from "hyparquet/src/constants.js";
import { snappyUncompress } from "hyparquet/src/snappy.js";
import { deserializeTCompactProtocol } from "hyparquet/src/thrift.js";
import { asDataView } from "../../batch/layout.ts";
import type { ParquetBytes } from "./bytes.ts";

/** Enough for a page's header, unless it has long statistics. */
const USUAL_HEADER = 1024;
/** A larger dictionary is not unpacked twice, and counts as one value. */
const LARGEST_MEASURED = 16 << 20;

export interface RowGroup {
  rows: number;
  /** One for each leaf. */
  chunks: Chunk[];
}

export interface Chunk {
  name: string;
  start: number;
  end: number;
  codec: string;
  isVariable: boolean;
  /** More than the rows, in a list. */
  values: number;
  /** Before compression. */
  bytes: number;
  /** Of its strings before encoding, where the writer has recorded that. */
  decoded?: number;
}

interface Page {
  start: number;
  end: number;
  bytes: number;
  checksum?: number;
  /** Of a dictionary. */
  entries?: number;
}

type Struct = ReturnType<typeof deserializeTCompactProtocol>;

export function rowGroupsOf(file: ParquetBytes): RowGroup[] {
  const { size } = file.blob;
  const footer = deserializeTCompactProtocol({ view: new DataView(file.footer()), offset: 0 });
  return footer.field_4.map((group: Struct) => ({
    rows: Number(group.field_3),
    chunks: group.field_1.map(({ field_3: chunk }: Struct): Chunk => {
      const start = Number(chunk.field_11 || chunk.field_9);
      return {
        name: chunk.field_3.map((part: Uint8Array) => Buffer.from(part).toString()).join("."),
        start,
        end: Math.min(size, start + Number(chunk.field_7)),
        codec: CompressionCodecs[chunk.field_4],
        isVariable: ParquetTypes[chunk.field_1] === "BYTE_ARRAY",
        values: Number(chunk.field_5),
        bytes: Number(chunk.field_6),
        decoded: chunk.field_16?.field_1 === undefined ? undefined : Number(chunk.field_16.field_1),
      };
    }),
  }));
}

/**
 * Checks the chunk's checksums, and returns a bound on the bytes of one entry of its dictionary. The bound is exact
 * where a rough one would be over `harmless`.
 */
export function inspect(file: ParquetBytes, chunk: Chunk, harmless: number): number {
  if (chunk.values === 0) return 0;
  const first = pageAt(file, chunk.start, chunk);
  // A writer gives a checksum to all pages or to none.
  for (let page = first; page.checksum !== undefined; page = pageAt(file, page.end, chunk)) {
    if (crc32(new Uint8Array(file.range(page.start, page.end))) !== page.checksum >>> 0)
      throw new RangeError(`a page of column "${chunk.name}" does not match its checksum`);
    if (page.end === chunk.end) break;
  }
  if (!first.entries) return 0;
  if (!chunk.isVariable) return first.bytes / first.entries;
  const plain = first.bytes > harmless && first.bytes <= LARGEST_MEASURED && unpacked(file, first, chunk.codec);
  return plain ? longestEntry(plain) : first.bytes;
}

function pageAt(file: ParquetBytes, at: number, chunk: Chunk, size = USUAL_HEADER): Page {
  const reader = { view: new DataView(file.range(at, Math.min(at + size, chunk.end))), offset: 0 };
  let header: Struct;
  try {
    header = deserializeTCompactProtocol(reader);
  } catch (error) {
    if (at + size >= chunk.end || reader.view.byteLength < size) throw error;
    return pageAt(file, at, chunk, size * 16);
  }
  const start = at + reader.offset;
  const end = start + header.field_3;
  if (!(end >= start && end <= chunk.end)) throw new RangeError(`a page runs past the end of column "${chunk.name}"`);
  return { start, end, bytes: header.field_2, checksum: header.field_4, entries: header.field_7?.field_1 };
}

/** Undefined for the rarer codecs. */
function unpacked(file: ParquetBytes, { start, end, bytes }: Page, codec: string): Uint8Array | undefined {
  const stored = new Uint8Array(file.range(start, end));
  if (codec === "UNCOMPRESSED") return stored;
  if (codec === "GZIP") return gunzipSync(stored, { maxOutputLength: bytes });
  if (codec === "BROTLI") return brotliDecompressSync(stored, { maxOutputLength: bytes });
  const plain = new Uint8Array(bytes);
  if (codec === "ZSTD") return decompressZstd(stored, plain);
  if (codec !== "SNAPPY") return undefined;
  snappyUncompress(stored, plain);
  return plain;
}

function longestEntry(plain: Uint8Array): number {
  const view = asDataView(plain);
  let longest = 0;
  for (let at = 0; at + 4 <= plain.length; at += 4 + view.getUint32(at, true))
    longest = Math.max(longest, view.getUint32(at, true));
  return longest;
}
