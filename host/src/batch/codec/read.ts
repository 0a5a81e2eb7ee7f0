// Turns a reply's buffers into columns, trusting nothing about them.
import { findFault } from "../faults.ts";
import { aligned, asInts, bitBytes, childTypes, holdsBytes, widthOf } from "../layout.ts";
import type { Column, Type } from "../types.ts";
import { badReply } from "./document.ts";

/** Structs without fields take no bytes, so the size of a reply does not bound their number. */
const MOST_VALUES = 2 ** 26;

/** Hands out a document's buffers in order, checking their lengths but not their contents. */
export class BufferReader {
  private readonly buffers: readonly unknown[];
  private at = 0;

  constructor(buffers: unknown) {
    if (!Array.isArray(buffers)) throw badReply("its buffers are not a list");
    this.buffers = buffers;
  }

  column(type: Type, length: number): Column {
    if (!Number.isInteger(length) || length < 0) throw badReply("a count of values is not a whole number");
    const validity = this.next();
    if (validity.length > 0) expectLength(validity, bitBytes(length), "validity");
    const column: Column = { type, length, validity: validity.length > 0 ? validity : undefined };
    const width = widthOf(type);
    if (width > 0) {
      column.values = aligned(this.bytes(length * width, type.kind), 8);
      if (type.kind === "number") column.scales = this.bytes(length, "scales");
    } else if (type.kind === "bool") {
      column.values = this.bytes(bitBytes(length), "bool");
    } else if (type.kind === "struct") {
      column.children = childTypes(type).map((child) => this.column(child, length));
    } else {
      column.offsets = this.ints(length + 1, "offsets");
      const end = column.offsets[length];
      if (holdsBytes(type)) column.values = this.bytes(end, type.kind);
      else column.children = childTypes(type).map((child) => this.column(child, end));
    }
    return column;
  }

  bytes(length: number, what: string): Uint8Array {
    return expectLength(this.next(), length, what);
  }

  ints(length: number, what: string): Int32Array {
    return asInts(aligned(this.bytes(length * 4, what), 4));
  }

  end(): void {
    this.skipPadding();
    if (this.at < this.buffers.length) throw badReply("it has more buffers than its columns need");
  }

  private next(): Uint8Array {
    this.skipPadding();
    const buffer = this.buffers[this.at++];
    if (buffer instanceof Uint8Array) return buffer;
    throw badReply(buffer === undefined ? "it has fewer buffers than its columns need" : "a buffer is not a bin");
  }

  private skipPadding(): void {
    while (this.at < this.buffers.length && this.buffers[this.at] === null) this.at++;
  }
}

function expectLength(buffer: Uint8Array, length: number, what: string): Uint8Array {
  if (buffer.length === length) return buffer;
  throw badReply(`a buffer of ${what} has ${buffer.length} bytes where ${length} are needed`);
}

/** The columns are views of `buffers`, which the caller must own. */
export function readColumns(buffers: unknown, types: readonly Type[], rows: number): Column[] {
  const reader = new BufferReader(buffers ?? []);
  const columns = types.map((type) => reader.column(type, rows));
  reader.end();
  for (const column of columns) checkColumn(column);
  return columns;
}

/** One buffer of `count` int32 values, each at least 0 and less than `below`. */
export function readIndexes(buffers: unknown, count: number, below: number): Int32Array {
  const reader = new BufferReader(buffers);
  const indexes = reader.ints(count, "row numbers");
  reader.end();
  for (let at = 0; at < indexes.length; at++) {
    const index = indexes[at];
    if (index < 0 || index >= below) throw badReply(`it names row ${index} where there are ${below}`);
  }
  return indexes;
}

function checkColumn(column: Column): void {
  const { kind } = column.type;
  const fault = kind === "file" || kind === "number" ? `a plugin cannot make a ${kind} column` : findFault(column);
  if (fault) throw badReply(fault);
  if (column.length > MOST_VALUES) throw badReply(`a column has more than ${MOST_VALUES} values`);
  if (column.children) for (const child of column.children) checkColumn(child);
}
