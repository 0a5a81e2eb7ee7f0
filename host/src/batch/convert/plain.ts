// Conversions from text into bool, bytes and JSON, and from bool into numbers.
import { flattenJson, skipSpace } from "../json.ts";
import {
  allocate,
  allocateInts,
  asBuffer,
  asBytes,
  bitBytes,
  getBit,
  isValid,
  offsetsOf,
  setBit,
  valuesOf,
} from "../layout.ts";
import { TextBuilder } from "../text-builder.ts";
import type { Column } from "../types.ts";
import { ConversionResult, type Converted } from "./conversion.ts";
import { spellings } from "./spelling.ts";

const TRUE = /^(true|t|yes|y|1)$/i;
const FALSE = /^(false|f|no|n|0)$/i;

/** Whether the bytes are `word`, which is in lower-case letters, in any letter case. */
export function spells(bytes: Uint8Array, start: number, end: number, word: string): boolean {
  if (end - start !== word.length) return false;
  for (let at = start; at < end; at++) if ((bytes[at] | 32) !== word.charCodeAt(at - start)) return false;
  return true;
}

export function textToBool(column: Column): Converted {
  const { length, validity } = column;
  const offsets = offsetsOf(column);
  const bytes = valuesOf(column);
  const values = allocate(bitBytes(length));
  const outcome = new ConversionResult(column);
  const spelling = spellings(column);
  for (let row = 0; row < length; row++) {
    if (!isValid(validity, row) || spells(bytes, offsets[row], offsets[row + 1], "false")) continue;
    const text = spells(bytes, offsets[row], offsets[row + 1], "true") ? undefined : spelling(row);
    if (text === undefined || TRUE.test(text)) setBit(values, row);
    else if (text === "") outcome.setNull(row);
    else if (!FALSE.test(text)) outcome.fail(row, "is not a bool; use true or false, yes or no, or 1 or 0");
  }
  return outcome.finish({ type: { kind: "bool" }, length, values });
}

export function boolToInt(column: Column): Converted {
  const { length, validity } = column;
  const values = allocateInts(length);
  for (let row = 0; row < length; row++) values[row] = getBit(valuesOf(column), row) ? 1 : 0;
  return { column: { type: { kind: "int32" }, length, validity, values: asBytes(values) }, failures: [] };
}

export function textToBytes(column: Column): Converted {
  const offsets = offsetsOf(column);
  const buffer = asBuffer(valuesOf(column));
  const out = new TextBuilder(column.length, buffer.length);
  const outcome = new ConversionResult(column);
  for (let row = 0; row < column.length; row++) {
    if (isValid(column.validity, row)) {
      const text = buffer.toString("latin1", offsets[row], offsets[row + 1]).trim();
      // Node skips what is not base64, so only text that it would write back is taken.
      const decoded = Buffer.from(text, "base64");
      if (decoded.toString("base64") === text) out.copy(decoded, 0, decoded.length);
      else outcome.fail(row, "is not bytes in base64");
    }
    out.endRow(row);
  }
  return outcome.finish(out.finish({ kind: "bytes" }, undefined));
}

export function parseJsonText(column: Column): Converted {
  const offsets = offsetsOf(column);
  // A copy, because the check writes over line breaks.
  const values = new Uint8Array(valuesOf(column));
  const outcome = new ConversionResult(column);
  for (let row = 0; row < column.length; row++) {
    if (!isValid(column.validity, row) || flattenJson(values, offsets[row], offsets[row + 1])) continue;
    if (skipSpace(values, offsets[row], offsets[row + 1]) === offsets[row + 1]) outcome.setNull(row);
    else outcome.fail(row, "is not JSON");
  }
  return outcome.finish({ type: { kind: "json" }, length: column.length, offsets, values });
}
