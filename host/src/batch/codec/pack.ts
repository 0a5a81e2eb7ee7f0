// Batches that the host sends to its own threads and files. Unlike a plugin's, they describe themselves.
import { runError } from "../../support/errors.ts";
import { asBytes } from "../layout.ts";
import type { BatchData, Type } from "../types.ts";
import { decodeTrusted } from "./document.ts";
import { BufferDocument, listBuffers } from "./encode.ts";
import { BufferReader } from "./read.ts";

const VERSION = 1;

interface Header {
  version: number;
  rows: number;
  /** JSON, which is quicker than MessagePack for this: each column's type, or null. */
  types: string;
  /** Indexes of the columns whose styles follow the columns' buffers. */
  styled?: number[];
  /** With `lines`, they are the last buffer. */
  origin?: { file?: string; firstLine: number; lines: boolean };
}

/** Not zeroed first, as every byte is written. */
const ownBuffer = (size: number): Uint8Array => asBytes(Buffer.allocUnsafeSlow(size));

/** By default the result has an ArrayBuffer of its own, so it can be transferred. */
export function packBatch({ rows, columns, origin }: BatchData, provide = ownBuffer): Uint8Array {
  const header: Header = { version: VERSION, rows, types: JSON.stringify(columns.map((column) => column?.type)) };
  const buffers: Uint8Array[] = [];
  for (const column of columns) if (column) listBuffers(column, buffers);
  columns.forEach((column, index) => {
    if (!column?.styles) return;
    header.styled ??= [];
    header.styled.push(index);
    buffers.push(column.styles);
  });
  if (origin) header.origin = { file: origin.file, firstLine: origin.firstLine, lines: origin.lines !== undefined };
  if (origin?.lines) buffers.push(asBytes(origin.lines));
  const document = new BufferDocument(header, buffers);
  return document.writeInto(provide(document.byteLength));
}

/** The columns are views of `bytes`. */
export function unpackBatch(bytes: Uint8Array): BatchData {
  const { version, rows, types, styled, origin, buffers } = decodeTrusted(bytes) as Header & { buffers: unknown };
  if (version !== VERSION) {
    throw runError("batch-version", `A stored batch has format ${version}, but this release reads format ${VERSION}.`);
  }
  const reader = new BufferReader(buffers);
  const columns = (JSON.parse(types) as (Type | null)[]).map((type) => type && reader.column(type, rows));
  for (const index of styled ?? []) {
    const column = columns[index];
    if (column) column.styles = reader.bytes(rows, "styles");
  }
  if (!origin) return { rows, columns };
  return { rows, columns, origin: { ...origin, lines: origin.lines ? reader.ints(rows, "lines") : undefined } };
}
