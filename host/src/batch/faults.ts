// Checks the contents of buffers that came from outside, whose lengths are already known to be right.
import { isAscii, isUtf8 } from "node:buffer";
import { readBig, readSmall } from "./integers.ts";
import { flattenJson } from "./json.ts";
import { asInts, childrenOf, hasNulls, isValid, NANOS_PER_DAY, offsetsOf, valuesOf } from "./layout.ts";
import type { Column } from "./types.ts";

/** What is wrong with the column, leaving its children aside. Line breaks in JSON become spaces, in place. */
export function findFault(column: Column): string | undefined {
  const { type } = column;
  if (column.offsets && (column.offsets[0] !== 0 || signsOf(column.offsets) < 0))
    return "offsets must start at 0 and never fall";
  switch (type.kind) {
    case "text":
      return textFault(column);
    case "json":
      return textFault(column) ?? jsonFault(column);
    case "decimal":
      return decimalFault(column, type.precision);
    case "time":
      return timeFault(column);
    case "map": {
      const [keys] = childrenOf(column);
      return hasNulls(keys.validity, keys.length) ? "a map has a null key" : undefined;
    }
    default:
      return undefined;
  }
}

/** Any negative offset or step sets the sign bit. Four a turn, because this sees every value of every reply. */
function signsOf(offsets: Int32Array): number {
  const count = offsets.length;
  let signs = 0;
  let last = 0;
  // The odd ones go first: code after the long loop would be compiled before it had ever run, and thrown away.
  let at = 0;
  for (; at < count % 4; at++) {
    signs |= offsets[at] | (offsets[at] - last);
    last = offsets[at];
  }
  for (; at < count; at += 4) {
    const a = offsets[at];
    const b = offsets[at + 1];
    const c = offsets[at + 2];
    const d = offsets[at + 3];
    signs |= a | b | c | d | (a - last) | (b - a) | (c - b) | (d - c);
    last = d;
  }
  return signs;
}

function textFault(column: Column): string | undefined {
  const offsets = offsetsOf(column);
  const values = valuesOf(column);
  if (isAscii(values)) return undefined;
  if (!isUtf8(values)) return "text is not UTF-8";
  for (let row = 0; row < offsets.length && offsets[row] < values.length; row++) {
    if ((values[offsets[row]] & 0xc0) === 0x80) return "a text value starts inside a character";
  }
  return undefined;
}

function jsonFault(column: Column): string | undefined {
  const offsets = offsetsOf(column);
  const values = valuesOf(column);
  for (let row = 0; row < column.length; row++) {
    if (isValid(column.validity, row) && !flattenJson(values, offsets[row], offsets[row + 1])) {
      return `the json value in row ${row} is not JSON`;
    }
  }
  return undefined;
}

function decimalFault(column: Column, precision: number): string | undefined {
  const words = asInts(valuesOf(column));
  const limit = 10n ** BigInt(precision);
  const smallLimit = Number(limit);
  for (let row = 0; row < column.length; row++) {
    if (Math.abs(readSmall(words, row * 4, 4)) < smallLimit || !isValid(column.validity, row)) continue;
    const value = readBig(words, row * 4, 4);
    if (value >= limit || value <= -limit) return `the decimal in row ${row} has over ${precision} digits`;
  }
  return undefined;
}

function timeFault(column: Column): string | undefined {
  const words = asInts(valuesOf(column));
  for (let row = 0; row < column.length; row++) {
    const nanos = readSmall(words, row * 2, 2);
    const inDay = nanos >= 0 && nanos < NANOS_PER_DAY;
    if (!inDay && isValid(column.validity, row)) return `the time in row ${row} is not within a day`;
  }
  return undefined;
}
