import type { LazyBytes } from "../../support/lazy-bytes.ts";
import { asBytes, childrenOf, copyBytes, LARGEST_BUFFER, NO_BYTES, tooLarge } from "../layout.ts";
import type { Column } from "../types.ts";
import { encodeShared } from "./document.ts";

const NIL = 0xc0;
const BIN32 = 0xc6;
const ARRAY32 = 0xdd;
const TAG_AND_LENGTH = 5;

/** A batch for a plugin. The columns must stay as they are until it has been written. */
export function encodeBatch(header: object, columns: readonly Column[]): LazyBytes {
  const buffers: Uint8Array[] = [];
  for (const column of columns) listBuffers(column, buffers);
  return new BufferDocument(header, buffers);
}

export function listBuffers(column: Column, buffers: Uint8Array[]): void {
  const { validity, offsets, values, scales, length } = column;
  buffers.push(validity ?? NO_BYTES);
  if (offsets) buffers.push(asBytes(offsets));
  if (values) buffers.push(offsets && values.length > offsets[length] ? values.subarray(0, offsets[length]) : values);
  if (scales) buffers.push(scales);
  for (const child of childrenOf(column)) listBuffers(child, buffers);
}

/** `header`, with `buffers` as its last key. */
export class BufferDocument implements LazyBytes {
  readonly byteLength: number;
  private readonly head: Uint8Array;

  constructor(
    header: object,
    private readonly buffers: readonly Uint8Array[],
    /** Puts it last in an outer document. */
    enclose = (inner: object): object => inner,
  ) {
    // The list takes the place of this nil, which is the last byte.
    this.head = encodeShared(enclose({ ...header, buffers: null }));
    let size = this.head.length - 1 + TAG_AND_LENGTH;
    for (const buffer of buffers) size += padding(size, buffer) + TAG_AND_LENGTH + buffer.length;
    if (size > LARGEST_BUFFER) throw tooLarge(LARGEST_BUFFER);
    this.byteLength = size;
  }

  writeInto(document: Uint8Array): Uint8Array {
    const { head, buffers } = this;
    const listAt = head.length - 1;
    document.set(head);
    let at = listAt + TAG_AND_LENGTH;
    let items = buffers.length;
    for (const buffer of buffers) {
      for (let nils = padding(at, buffer); nils > 0; nils--, items++) document[at++] = NIL;
      writeTag(document, at, BIN32, buffer.length);
      copyBytes(buffer, document, at + TAG_AND_LENGTH);
      at += TAG_AND_LENGTH + buffer.length;
    }
    writeTag(document, listAt, ARRAY32, items);
    return document;
  }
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
