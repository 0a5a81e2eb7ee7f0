import { isAscii } from "node:buffer";
import { formatter } from "../convert/format.ts";
import { asBigInts, asBuffer, asFloats, asInts, childrenOf, getBit, isValid, offsetsOf, valuesOf } from "../layout.ts";
import type { Column } from "../types.ts";
import { parseJson } from "./json-values.ts";
import { makeRecords } from "./records.ts";

/** Text is decoded this much at a time and cut up, which is many times faster than decoding each value. */
const BLOCK_BYTES = 1 << 16;

export function columnToValues(column: Column): unknown[] {
  const values = valuesWithoutNulls(column);
  const { validity, length } = column;
  if (validity) for (let row = 0; row < length; row++) if (!getBit(validity, row)) values[row] = null;
  return values;
}

function valuesWithoutNulls(column: Column): unknown[] {
  const { type, length } = column;
  const bytes = valuesOf(column);
  const offsets = offsetsOf(column);
  switch (type.kind) {
    case "text":
    case "file":
      return strings(column);
    case "int32":
      return copyOf(asInts(bytes));
    case "int64":
      return copyOf(asBigInts(bytes));
    case "float32":
    case "float64":
      return copyOf(asFloats(bytes, type));
    case "bool":
      return eachRow(length, (row) => getBit(bytes, row));
    case "bytes":
      return eachRow(length, (row) => new Uint8Array(bytes.subarray(offsets[row], offsets[row + 1])));
    case "json":
      return strings(column).map((text, row) => (isValid(column.validity, row) ? parseJson(text) : null));
    case "struct":
      return makeRecords(type.fields, childrenOf(column).map(columnToValues), length);
    case "list": {
      const items = columnToValues(childrenOf(column)[0]);
      return eachRow(length, (row) => items.slice(offsets[row], offsets[row + 1]));
    }
    case "map": {
      const [keys, items] = childrenOf(column).map(columnToValues);
      const entries = keys.map((key, index) => [key, items[index]] as const);
      return eachRow(length, (row) => new Map(entries.slice(offsets[row], offsets[row + 1])));
    }
    default:
      return strings(formatter(type, { kind: "text" })(column));
  }
}

function copyOf(source: ArrayLike<unknown>): unknown[] {
  const values = new Array<unknown>(source.length);
  for (let row = 0; row < values.length; row++) values[row] = source[row];
  return values;
}

function eachRow(length: number, value: (row: number) => unknown): unknown[] {
  const values = new Array<unknown>(length);
  for (let row = 0; row < length; row++) values[row] = value(row);
  return values;
}

function strings(column: Column): string[] {
  const { length } = column;
  const offsets = offsetsOf(column);
  const buffer = asBuffer(valuesOf(column));
  const ascii = isAscii(buffer);
  const values = new Array<string>(length);
  for (let row = 0; row < length; ) {
    const start = offsets[row];
    let last = row + 1;
    while (last < length && offsets[last + 1] - start <= BLOCK_BYTES) last++;
    const block = buffer.toString(ascii ? "latin1" : "utf8", start, offsets[last]);
    for (let at = 0; row < last; row++) {
      const size = ascii ? offsets[row + 1] - offsets[row] : utf16Length(buffer, offsets[row], offsets[row + 1]);
      values[row] = block.substring(at, at + size);
      at += size;
    }
  }
  return values;
}

function utf16Length(bytes: Uint8Array, start: number, end: number): number {
  let units = 0;
  for (let at = start; at < end; at++) if ((bytes[at] & 0xc0) !== 0x80) units += bytes[at] >= 0xf0 ? 2 : 1;
  return units;
}
