// Turns a reply's buffers into columns, trusting nothing about them.
import { isAscii, isUtf8 } from "node:buffer";
import { readBig, readSmall } from "../integers.ts";
import { flattenJson } from "../json.ts";
import {
  aligned,
  asInts,
  bitBytes,
  childrenOf,
  childTypes,
  hasNulls,
  holdsBytes,
  isValid,
  NANOS_PER_DAY,
  offsetsOf,
  valuesOf,
  widthOf,
} from "../layout.ts";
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
  const { type } = column;
  if (column.length > MOST_VALUES) throw badReply(`a column has more than ${MOST_VALUES} values`);
  if (column.offsets && !rises(column.offsets)) throw badReply("offsets must start at 0 and never fall");
  if (type.kind === "text" || type.kind === "json") checkUtf8(valuesOf(column), offsetsOf(column));
  if (type.kind === "json") checkJson(column);
  else if (type.kind === "decimal") checkDigits(column, type.precision);
  else if (type.kind === "time") checkTimes(column);
  else if (type.kind === "file" || type.kind === "number") throw badReply(`a plugin cannot make a ${type.kind} column`);
  else if (type.kind === "map") checkKeys(childrenOf(column)[0]);
  if (column.children) for (const child of column.children) checkColumn(child);
}

/** Any negative offset or step sets the sign bit. Four a turn, because this sees every value of every reply. */
function rises(offsets: Int32Array): boolean {
  const count = offsets.length;
  let signs = 0;
  let last = 0;
  let at = 0;
  for (; at + 3 < count; at += 4) {
    const a = offsets[at];
    const b = offsets[at + 1];
    const c = offsets[at + 2];
    const d = offsets[at + 3];
    signs |= a | b | c | d | (a - last) | (b - a) | (c - b) | (d - c);
    last = d;
  }
  for (; at < count; at++) {
    signs |= offsets[at] | (offsets[at] - last);
    last = offsets[at];
  }
  return offsets[0] === 0 && signs >= 0;
}

function checkUtf8(values: Uint8Array, offsets: Int32Array): void {
  if (isAscii(values)) return;
  if (!isUtf8(values)) throw badReply("text is not UTF-8");
  for (let row = 0; row < offsets.length && offsets[row] < values.length; row++) {
    if ((values[offsets[row]] & 0xc0) === 0x80) throw badReply("a text value starts inside a character");
  }
}

function checkJson(column: Column): void {
  const offsets = offsetsOf(column);
  const values = valuesOf(column);
  for (let row = 0; row < column.length; row++) {
    if (isValid(column.validity, row) && !flattenJson(values, offsets[row], offsets[row + 1])) {
      throw badReply(`the json value in row ${row} is not JSON`);
    }
  }
}

function checkDigits(column: Column, precision: number): void {
  const words = asInts(valuesOf(column));
  const limit = 10n ** BigInt(precision);
  const smallLimit = Number(limit);
  for (let row = 0; row < column.length; row++) {
    if (Math.abs(readSmall(words, row * 4, 4)) < smallLimit || !isValid(column.validity, row)) continue;
    const value = readBig(words, row * 4, 4);
    if (value >= limit || value <= -limit) throw badReply(`the decimal in row ${row} has over ${precision} digits`);
  }
}

function checkTimes(column: Column): void {
  const words = asInts(valuesOf(column));
  for (let row = 0; row < column.length; row++) {
    const nanos = readSmall(words, row * 2, 2);
    if (nanos >= 0 && nanos < NANOS_PER_DAY) continue;
    if (isValid(column.validity, row)) throw badReply(`the time in row ${row} is not within a day`);
  }
}

function checkKeys(keys: Column): void {
  if (hasNulls(keys.validity, keys.length)) throw badReply("a map has a null key");
}
