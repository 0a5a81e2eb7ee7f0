// What the library does not look at before it decodes a column chunk: checksums, and how large its values may get.
// Sizes come from the pages, as a footer may understate them. The field numbers are those of parquet.thrift.
import { brotliDecompressSync, crc32, gunzipSync } from "node:zlib";
import { decompress as decompressZstd } from "fzstd";
import { CompressionCodecs, Encodings, ParquetTypes } from "hyparquet/src/constants.js";
import { deltaBinaryUnpack } from "hyparquet/src/delta.js";
import { snappyUncompress } from "hyparquet/src/snappy.js";
import { deserializeTCompactProtocol, readVarInt } from "hyparquet/src/thrift.js";
import { asDataView } from "../../batch/layout.ts";
import type { ParquetBytes } from "./bytes.ts";

/** Enough for a page's header, unless it has long statistics. */
const USUAL_HEADER = 1024;
/** A larger page is not unpacked twice, and counts as one value. */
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
  /** How many of repetition and definition levels its pages start with. */
  levels: number;
}

export interface ChunkSize {
  /** More than the rows, in a list. */
  values: number;
  /** Before compression. */
  bytes: number;
  /** Bounds on what one value copies from the dictionary, and from the value before it. */
  entry: number;
  prefix: number;
}

interface Page {
  start: number;
  end: number;
  bytes: number;
  checksum?: number;
  /** It has one of these headers. */
  dictionary?: Struct;
  v1?: Struct;
  v2?: Struct;
}

type Struct = ReturnType<typeof deserializeTCompactProtocol>;

export function rowGroupsOf(file: ParquetBytes): RowGroup[] {
  const { size } = file.blob;
  const footer = deserializeTCompactProtocol({ view: new DataView(file.footer()), offset: 0 });
  const levels = levelsOf(footer.field_2);
  return footer.field_4.map((group: Struct) => ({
    rows: Number(group.field_3),
    chunks: group.field_1.map(({ field_3: chunk }: Struct, leaf: number): Chunk => {
      const start = Number(chunk.field_11 || chunk.field_9);
      return {
        name: chunk.field_3.map((part: Uint8Array) => Buffer.from(part).toString()).join("."),
        start,
        end: Math.min(size, start + Number(chunk.field_7)),
        codec: CompressionCodecs[chunk.field_4],
        isVariable: ParquetTypes[chunk.field_1] === "BYTE_ARRAY",
        levels: levels[leaf],
      };
    }),
  }));
}

/** For each leaf of a schema, whose elements are listed depth first. */
function levelsOf([root, ...elements]: Struct[]): number[] {
  // REQUIRED, OPTIONAL and REPEATED are 0, 1 and 2, which is also how many kinds of level each calls for.
  const coming: number[] = Array(Math.min(root.field_5 ?? 0, elements.length)).fill(0);
  return elements.flatMap(({ field_1: type, field_3: repetition = 0, field_5: children }) => {
    const levels = Math.max(coming.pop() ?? 0, repetition);
    for (let child = 0; child < Math.min(children, elements.length); child++) coming.push(levels);
    return children || type === undefined ? [] : [levels];
  });
}

/** Checks the chunk's checksums, and measures it. A bound is exact where a rough one would be over `harmless`. */
export function inspect(file: ParquetBytes, chunk: Chunk, harmless: (values: number) => number): ChunkSize {
  const size = { values: 0, bytes: 0, entry: 0, prefix: 0 };
  const copying: Page[] = [];
  for (let at = chunk.start; at < chunk.end; ) {
    const page = pageAt(file, at, chunk);
    if (page.checksum !== undefined && crc32(new Uint8Array(file.range(page.start, page.end))) !== page.checksum >>> 0)
      throw new RangeError(`a page of column "${chunk.name}" does not match its checksum`);
    size.values += Math.max(0, (page.v1 ?? page.v2)?.field_1 ?? 0);
    size.bytes += Math.max(0, page.bytes);
    if (page.dictionary?.field_1 > 0 || Encodings[page.v1?.field_2 ?? page.v2?.field_4] === "DELTA_BYTE_ARRAY")
      copying.push(page);
    at = page.end;
  }
  for (const page of copying) {
    const isMeasured = page.bytes > harmless(size.values) && page.bytes <= LARGEST_MEASURED;
    if (page.dictionary) {
      const plain = chunk.isVariable && isMeasured && unpacked(file, page, chunk.codec);
      const rough = chunk.isVariable ? page.bytes : page.bytes / page.dictionary.field_1;
      size.entry = Math.max(size.entry, plain ? longestEntry(plain) : rough);
    } else {
      const values = isMeasured ? valuesOf(file, page, chunk) : undefined;
      size.prefix = Math.max(size.prefix, (values && longestPrefix(values)) ?? page.bytes);
    }
  }
  return size;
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
  const { field_4: checksum, field_5: v1, field_7: dictionary, field_8: v2 } = header;
  // The library holds only a compressed page to the size that it states.
  const bytes = chunk.codec === "UNCOMPRESSED" || v2?.field_7 === false ? end - start : header.field_2;
  return { start, end, bytes, checksum, dictionary, v1, v2 };
}

/** A data page without its levels. Undefined for the rarer codecs and encodings of levels. */
function valuesOf(file: ParquetBytes, page: Page, { codec, levels }: Chunk): Uint8Array | undefined {
  const { v1, v2 } = page;
  if (v2) {
    const skipped = v2.field_5 + v2.field_6;
    const rest = { ...page, start: page.start + skipped, bytes: page.bytes - skipped };
    return unpacked(file, rest, v2.field_7 === false ? "UNCOMPRESSED" : codec);
  }
  if ([v1?.field_3, v1?.field_4].slice(0, levels).some((encoding) => Encodings[encoding] !== "RLE")) return undefined;
  let plain = unpacked(file, page, codec);
  for (let kind = 0; plain && kind < levels; kind++) plain = plain.subarray(4 + asDataView(plain).getUint32(0, true));
  return plain;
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

/** Values in DELTA_BYTE_ARRAY start with the lengths of the prefixes that they share with the value before. */
function longestPrefix(values: Uint8Array): number | undefined {
  if (values.length === 0) return 0;
  const view = asDataView(values);
  const header = { view, offset: 0 };
  const [, , count] = [readVarInt(header), readVarInt(header), readVarInt(header)];
  if (count < 0 || count > LARGEST_MEASURED) return undefined;
  const lengths = new Int32Array(count);
  deltaBinaryUnpack({ view, offset: 0 }, count, lengths);
  return lengths.reduce((longest, length) => Math.max(longest, length), 0);
}
