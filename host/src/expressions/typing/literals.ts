// Constants: numbers and intervals as they are written, and texts converted before the run.
import type { ConvertOptions } from "../../batch/convert/index.ts";
import { converter } from "../../batch/convert/index.ts";
import { scaledText } from "../../batch/convert/numbers.ts";
import { readBig } from "../../batch/integers.ts";
import { asFloats, asInts, getBit, holdsBytes, isValid, valuesOf, widthOf } from "../../batch/layout.ts";
import type { Column, Type } from "../../batch/types.ts";
import type { Value } from "../../contract/documents.ts";
import { suggest } from "../../support/nearest.ts";
import { Mistake } from "../mistake.ts";
import { constant, FLOAT, INTERVAL, integer, isExact, isFloat, type Node, TEXT } from "./node.ts";

type Parts = [months: bigint, days: bigint, micros: bigint];

const UNITS: Record<string, Parts> = {
  year: [12n, 0n, 0n],
  quarter: [3n, 0n, 0n],
  month: [1n, 0n, 0n],
  week: [0n, 7n, 0n],
  day: [0n, 1n, 0n],
  hour: [0n, 0n, 3_600_000_000n],
  minute: [0n, 0n, 60_000_000n],
  second: [0n, 0n, 1_000_000n],
  millisecond: [0n, 0n, 1000n],
  microsecond: [0n, 0n, 1n],
};

export function numberLiteral(text: string): Node {
  const [whole, fraction] = text.replace(/^-?0*/, "").split(".");
  const scale = fraction?.length ?? 0;
  if (/e/i.test(text)) {
    if (Number.isFinite(Number(text))) return constant(FLOAT, Number(text));
    throw new Mistake(`${text.slice(0, 40)} is too large for float64.`);
  }
  if (whole.length + scale > 38) throw new Mistake("a number may have 38 digits. For a float, write an exponent.");
  if (fraction === undefined && BigInt.asIntN(64, BigInt(text)) === BigInt(text)) return integer(BigInt(text));
  return constant({ kind: "decimal", precision: Math.max(whole.length + scale, 1), scale }, text);
}

/** Reads `1 day 2 hours`. */
export function intervalLiteral(text: string): Node {
  const words = text.trim().toLowerCase().split(/\s+/);
  const sum: Parts = [0n, 0n, 0n];
  for (let at = 0; at < words.length; at += 2) {
    if (!/^[+-]?\d{1,19}$/.test(words[at]) || !words[at + 1])
      throw new Mistake("write an interval as whole numbers with units, such as '1 day 2 hours'.");
    const unit = words[at + 1].replace(/s$/, "");
    if (!Object.hasOwn(UNITS, unit)) throw new Mistake(`"${unit}" is no unit. ${suggest(unit, Object.keys(UNITS))}`);
    for (const part of sum.keys()) sum[part] += BigInt(words[at]) * UNITS[unit][part];
  }
  if (sum.some((count, part) => BigInt.asIntN(part < 2 ? 32 : 64, count) !== count))
    throw new Mistake("this interval is too long.");
  return constant(INTERVAL, sum.map(String));
}

/** A text as a constant of a type that is not nested, or the reason why it is none. */
export function convertLiteral(text: string, to: Type, options: ConvertOptions): Node | string {
  const values = Buffer.from(text);
  const source: Column = { type: TEXT, length: 1, offsets: Int32Array.of(0, values.length), values };
  const { column, failures } = converter(TEXT, to, options)(source);
  return failures[0]?.reason ?? constant(to, isValid(column.validity, 0) ? firstValue(column) : null);
}

function firstValue(column: Column): Value {
  const { type } = column;
  const values = valuesOf(column);
  if (holdsBytes(type)) return new Uint8Array(values.subarray(0, column.offsets?.[1]));
  if (type.kind === "bool") return getBit(values, 0) ? "1" : "0";
  if (isFloat(type)) return asFloats(values, type)[0];
  const digits = readBig(asInts(values), 0, widthOf(type) / 4);
  if (!isExact(type)) return String(digits);
  return scaledText(digits, type.kind === "decimal" ? type.scale : (column.scales?.[0] ?? 0));
}
