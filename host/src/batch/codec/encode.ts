import { asBytes, childrenOf, LARGEST_BUFFER, NO_BYTES, tooLarge } from "../layout.ts";
import type { Column } from "../types.ts";
import { encodeShared } from "./document.ts";

const NIL = 0xc0;
const BIN32 = 0xc6;
const ARRAY32 = 0xdd;
const TAG_AND_LENGTH = 5;

/** Writes batches for a plugin into one buffer, so each result is good only until the next call. */
export class BatchEncoder {
  private memory = NO_BYTES;

  encode(header: object, columns: readonly Column[]): Uint8Array {
    const buffers: Uint8Array[] = [];
    for (const column of columns) listBuffers(column, buffers);
    return writeDocument(header, buffers, (size) => {
      if (size > this.memory.length) this.memory = new Uint8Array(Math.min(Math.ceil(size * 1.5), LARGEST_BUFFER));
      return this.memory.subarray(0, size);
    });
  }
}

export function listBuffers(column: Column, buffers: Uint8Array[]): void {
  const { validity, offsets, values, scales, length } = column;
  buffers.push(validity ?? NO_BYTES);
  if (offsets) buffers.push(asBytes(offsets));
  if (values) buffers.push(offsets && values.length > offsets[length] ? values.subarray(0, offsets[length]) : values);
  if (scales) buffers.push(scales);
  for (const child of childrenOf(column)) listBuffers(child, buffers);
}

/** Writes `header` with `buffers` as its last key, over every byte that `provide` returns. */
export function writeDocument(
  header: object,
  buffers: readonly Uint8Array[],
  provide: (size: number) => Uint8Array,
): Uint8Array {
  // The list takes the place of this nil, which is the last byte.
  const head = encodeShared({ ...header, buffers: null });
  const listAt = head.length - 1;
  let size = listAt + TAG_AND_LENGTH;
  for (const buffer of buffers) size += padding(size, buffer) + TAG_AND_LENGTH + buffer.length;
  if (size > LARGEST_BUFFER) throw tooLarge(LARGEST_BUFFER);

  const document = provide(size);
  document.set(head);
  let at = listAt + TAG_AND_LENGTH;
  let items = buffers.length;
  for (const buffer of buffers) {
    for (let nils = padding(at, buffer); nils > 0; nils--, items++) document[at++] = NIL;
    writeTag(document, at, BIN32, buffer.length);
    document.set(buffer, at + TAG_AND_LENGTH);
    at += TAG_AND_LENGTH + buffer.length;
  }
  writeTag(document, listAt, ARRAY32, items);
  return document;
}

function padding(at: number, buffer: Uint8Array): number {
  return buffer.length === 0 ? 0 : -(at + TAG_AND_LENGTH) & 7;
}

function writeTag(document: Uint8Array, at: number, tag: number, length: number): void {
  document[at] = tag;
  document[at + 1] = length >>> 24;
  document[at + 2] = length >>> 16;
  document[at + 3] = length >>> 8;
  document[at + 4] = length;
}
