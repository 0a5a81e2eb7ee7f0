// Spells values as PostgreSQL reads them, where that differs from how a text file has them.

import { converter } from "../../batch/convert/index.ts";
import { asBuffer, childrenOf, isValid, MOST_DIGITS, offsetsOf, valuesOf } from "../../batch/layout.ts";
import { textsOf } from "../../batch/texts.ts";
import type { Column, Type } from "../../batch/types.ts";
import { columnFromValues } from "../../batch/values.ts";
import { type Bounds, checkBounds, type Refuse } from "./bounds.ts";

const TEXT: Type = { kind: "text" };
const [ZERO, NINE, MINUS, POINT] = Buffer.from("09-.");
/** An escaped NUL in JSON, as against a backslash that is followed by these letters. */
const JSON_NUL = /(?<!\\)(\\\\)*\\u0000/;

const WHOLE_DIGITS: Partial<Record<Type["kind"], number>> = { int32: 9, int64: 18, number: MOST_DIGITS };

/** A column of text. `refuse` hears of each value that the server cannot hold. */
export function literals(column: Column, bounds: Bounds, refuse: Refuse): Column {
  const { type } = column;
  if (type.kind === "list") return arrays(column, bounds, refuse);
  if (type.kind === "bytes") return hex(column);
  const text = converter(type, TEXT)(column).column;
  const bytes = asBuffer(valuesOf(text));
  const check = (isBad: (value: string) => boolean, reason: string): void => {
    for (const [row, value] of textsOf(text).entries()) if (value !== null && isBad(value)) refuse(row, reason);
  };
  if (bytes.includes(0) || (type.kind === "json" && bytes.includes("\\u0000")))
    check(
      (value) => value.includes("\0") || (type.kind === "json" && JSON_NUL.test(value)),
      "has a NUL character, which PostgreSQL cannot store. Remove it first.",
    );
  if ((type.kind === "time" || (type.kind === "timestamp" && type.unit === "ns")) && bytes.includes("."))
    check(
      (value) => /\.\d{6}0*[1-9]/.test(value),
      "has nanoseconds, and PostgreSQL keeps microseconds. Cast a timestamp to timestamp(us) first.",
    );
  checkBounds(text, bounds, refuse);
  return (type.kind === "date" || type.kind === "timestamp") && hasFarYears(text) ? withEras(text) : text;
}

/** Whether text already spells numbers that `type` holds as they are, so that it can be sent unconverted. */
export function arePlainNumbers(text: Column, type: Type): boolean {
  const whole = type.kind === "decimal" ? type.precision - type.scale : WHOLE_DIGITS[type.kind];
  if (text.type.kind !== "text" || whole === undefined) return false;
  const scale = type.kind === "decimal" ? type.scale : type.kind === "number" ? MOST_DIGITS : 0;
  const [bytes, offsets] = [valuesOf(text), offsetsOf(text)];
  for (let row = 0; row < text.length; row++) {
    if (!isValid(text.validity, row)) continue;
    const end = offsets[row + 1];
    const start = offsets[row] + Number(bytes[offsets[row]] === MINUS);
    let point = end;
    for (let at = start; at < end; at++) {
      const byte = bytes[at];
      if (byte >= ZERO && byte <= NINE) continue;
      if (byte !== POINT || point !== end || at + 1 === end) return false;
      point = at;
    }
    if (point <= start || point - start > whole || end - point - 1 > scale) return false;
  }
  return true;
}

function hex(column: Column): Column {
  const [bytes, offsets] = [asBuffer(valuesOf(column)), offsetsOf(column)];
  return spelled(column, (row) => `\\x${bytes.toString("hex", offsets[row], offsets[row + 1])}`);
}

function arrays(column: Column, bounds: Bounds, refuse: Refuse): Column {
  const offsets = offsetsOf(column);
  const reasons = new Map<number, string>();
  const items = textsOf(literals(childrenOf(column)[0], bounds, (item, reason) => reasons.set(item, reason)));
  return spelled(column, (row) => {
    const quoted = items.slice(offsets[row], offsets[row + 1]).map((item, at) => {
      const reason = reasons.get(offsets[row] + at);
      if (reason) refuse(row, reason);
      return item === null ? "NULL" : `"${item.replace(/["\\]/g, "\\$&")}"`;
    });
    return `{${quoted.join(",")}}`;
  });
}

/** Whether a year may have a sign or be 0. */
function hasFarYears(text: Column): boolean {
  const [bytes, offsets] = [valuesOf(text), offsetsOf(text)];
  for (let row = 0; row < text.length; row++) {
    const first = bytes[offsets[row]];
    if (first <= ZERO || first > NINE) return true;
  }
  return false;
}

/** ISO 8601's year 0 is 1 BC. */
function withEras(text: Column): Column {
  const values = textsOf(text);
  return spelled(text, (row) => {
    const [, digits, rest] = /^([+-]?\d+)(.*)/.exec(values[row] ?? "") ?? [];
    const year = Number(digits);
    return `${String(year > 0 ? year : 1 - year).padStart(4, "0")}${rest}${year > 0 ? "" : " BC"}`;
  });
}

function spelled({ length, validity }: Column, spell: (row: number) => string): Column {
  return columnFromValues(
    TEXT,
    Array.from({ length }, (_, row) => (isValid(validity, row) ? spell(row) : null)),
  );
}
