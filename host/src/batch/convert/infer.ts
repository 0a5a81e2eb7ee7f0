// `types: infer`: the type of a text column that is spelled like a quantity, and converts with nothing lost.
import { MOST_DIGITS } from "../layout.ts";
import type { Type } from "../types.ts";
import type { DecimalMark } from "./locale.ts";
import { ANY_TIMESTAMP, type Digits, type Findings, Seen, staysText } from "./survey.ts";

/** The most digits that Parquet and databases store in 64 bits. */
const NARROW_DIGITS = 18;

/** The decimal mark that some values prove and none contradicts. */
export function provenMark({ seen }: Findings): DecimalMark | undefined {
  const proofs = seen & (Seen.POINT | Seen.COMMA);
  return proofs === Seen.POINT ? "." : proofs === Seen.COMMA ? "," : undefined;
}

/** In a column of numbers that proves no decimal mark: the mark that could be one, or could part thousands. */
export function doubtedMark(found: Findings): DecimalMark | undefined {
  if (staysText(found) || found.seen & (Seen.POINT | Seen.COMMA)) return undefined;
  return found.seen & Seen.EITHER_POINT ? "." : found.seen & Seen.EITHER_COMMA ? "," : undefined;
}

/** Undefined if the column stays text, as one without any value does. */
export function inferredType(found: Findings, { timeZone }: { timeZone?: string } = {}): Type | undefined {
  const { seen } = found;
  const has = (bits: number): boolean => (seen & bits) === bits;
  if (staysText(found)) return undefined;
  if (has(Seen.BOOL)) return { kind: "bool" };
  if (has(Seen.TIME)) return { kind: "time" };
  if (has(Seen.NUMBER)) return has(Seen.POINT | Seen.COMMA) || doubtedMark(found) ? undefined : quantityType(found);
  if (!(seen & ANY_TIMESTAMP) || (has(Seen.UNCLEAR_IN_ZONE) && !isDates(seen))) return undefined;
  if (has(Seen.EITHER_ORDER) || has(Seen.DAY_FIRST | Seen.MONTH_FIRST) || has(Seen.NANOS | Seen.BEYOND_NANOS))
    return undefined;
  return !timeZone && has(Seen.INSTANT) && seen & (Seen.DATE | Seen.WALL_CLOCK)
    ? undefined
    : momentType(found, timeZone);
}

/** What untyped text can be read as. A moment is a date or a timestamp. */
export type Family = "number" | "moment" | "time" | "bool";

/**
 * Undefined for text. That takes more words than numbers and times, and not all the same word, so no one row
 * turns a column into text: on the way there, the odd values stop the query.
 */
export function familyOf(found: Findings | undefined): Family | undefined {
  if (!found) return undefined;
  const { seen, numbers, moments, words, wordHashes } = found;
  if (numbers + moments === 0) return seen & Seen.BOOL && !(seen & Seen.WORD) ? "bool" : undefined;
  if (words > numbers + moments && wordHashes[0] !== wordHashes[1]) return undefined;
  if (numbers >= moments) return "number";
  return seen & Seen.TIME && !(seen & ANY_TIMESTAMP) ? "time" : "moment";
}

/** For a column that is known to hold numbers, however they are spelled. */
export function numberType(found: Findings): Type {
  const digits = digitsOf(found);
  return digits.whole + digits.scale <= MOST_DIGITS ? exactType(digits) : { kind: "float64" };
}

/** The type that holds all of a column's dates and timestamps. */
export function momentType({ seen }: Findings, timeZone: string | undefined): Type {
  if (isDates(seen)) return { kind: "date" };
  const zone = timeZone ?? (seen & Seen.INSTANT ? "UTC" : undefined);
  return { kind: "timestamp", unit: seen & Seen.NANOS ? "ns" : "us", ...(zone && { zone }) };
}

/** The exact type that holds numbers of these digits, which must be no more than a decimal has. */
function exactType({ whole, scale }: Digits): Type {
  if (scale === 0 && whole <= NARROW_DIGITS) return { kind: "int64" };
  return { kind: "decimal", precision: whole + scale > NARROW_DIGITS ? MOST_DIGITS : NARROW_DIGITS, scale };
}

export function digitsOf(found: Findings): Digits {
  return found[provenMark(found) ?? "."];
}

function isDates(seen: number): boolean {
  return (seen & ANY_TIMESTAMP) === Seen.DATE;
}

function quantityType(found: Findings): Type | undefined {
  const { seen } = found;
  const digits = digitsOf(found);
  if (!hasOneSpelling(digits) || (seen & Seen.LOOSE_GROUPS && digits.scale === 0)) return undefined;
  if (!(seen & Seen.EXPONENT) && digits.whole + digits.scale <= MOST_DIGITS) return exactType(digits);
  return seen & Seen.BEYOND_FLOAT ? undefined : { kind: "float64" };
}

/**
 * All at one scale, or all at their shortest: otherwise `1.1` and `1.10` may be two things.
 * Where no number is bare, `2.0` is the shortest spelling, as Python and Java write it.
 */
function hasOneSpelling({ scales, padded }: Digits): boolean {
  return (scales & (scales - 1)) === 0 || padded === 0 || (padded === 1 << 1 && (scales & 1) === 0);
}
