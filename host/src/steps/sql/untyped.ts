// Untyped text goes into DuckDB as it was written. This decides what it is read as where a query needs its value.
import type { ConvertOptions } from "../../batch/convert/conversion.ts";
import { digitsOf, type Family, momentType, numberType } from "../../batch/convert/infer.ts";
import { type Findings, mergeFindings, noFindings, Seen, Surveyor } from "../../batch/convert/survey.ts";
import type { Type } from "../../batch/types.ts";
import { columnFromValues } from "../../batch/values.ts";
import type { Spelling } from "../../step-api/columns.ts";
import { commonSpelling } from "../../step-api/spelling.ts";
import { settled } from "../../step-api/typing.ts";
import { usageError } from "../../support/errors.ts";
import type { TableColumn } from "./messages.ts";

/** Where an expression's untyped text is from: columns, and texts in the query, as in `coalesce(n, '0')`. */
export interface Origin {
  columns: TableColumn[];
  texts: string[];
}

/** How other text is spelled, and the columns that it is made from. */
export interface Spelled {
  spelling: Spelling;
  columns: TableColumn[];
}

export interface Reading {
  to: Type;
  options: ConvertOptions;
  /** Every value is spelled so that DuckDB's own cast reads it rightly. */
  plain: boolean;
}

/** Numbers with an exponent are exact up to this scale, which leaves a decimal room for products. */
const FINEST_EXACT = 9;
const MOST_EXACT = 18;

/** Undefined until all the columns have been surveyed. */
export function findingsOf({ columns, texts }: Origin): Findings | undefined {
  const all = columns.flatMap(({ findings }) => findings ?? []);
  if (all.length < columns.length) return undefined;
  const surveyor = texts.length > 0 && new Surveyor({ ...spellingOf(columns), thorough: true });
  return all.reduce(
    mergeFindings,
    surveyor ? surveyor.survey(columnFromValues({ kind: "text" }, texts)) : noFindings(),
  );
}

/** Of columns that were read with different properties, only what needs none is safe to read. */
export function spellingOf(columns: TableColumn[]): Spelling {
  return commonSpelling(columns.map(({ spelling = {} }) => spelling));
}

export function readingOf(origin: Origin, family: Family): Reading {
  const found = findingsOf(origin) ?? noFindings();
  const { seen } = found;
  const spelling = settled(spellingOf(origin.columns), found);
  const only = (bits: number): boolean => (seen & ~bits) === 0;
  if (family === "bool") return { to: { kind: "bool" }, options: {}, plain: only(Seen.BOOL) };
  if (family === "time") return { to: { kind: "time" }, options: { ...spelling }, plain: false };
  if (family === "number") {
    const to = typeOfNumbers(found);
    const plain = only(Seen.NUMBER | Seen.POINT) && !spelling?.mixed;
    return { to, options: { ...spelling, exact: to.kind !== "float64" }, plain };
  }
  if (!spelling?.timeZone && seen & Seen.INSTANT && seen & (Seen.DATE | Seen.WALL_CLOCK)) {
    const message = `column "${origin.columns[0].name}" has times with and without an offset. Set "time-zone" where it is read.`;
    throw usageError("ambiguous-time", message, { property: "query" });
  }
  const orders = seen & (Seen.DAY_FIRST | Seen.MONTH_FIRST);
  const dateOrder = orders === Seen.DAY_FIRST ? "day-first" : orders === Seen.MONTH_FIRST ? "month-first" : undefined;
  const to = momentType(found, spelling?.timeZone);
  const plain = only(spelling?.timeZone ? Seen.DATE : Seen.DATE | Seen.WALL_CLOCK);
  return { to, options: { ...spelling, dateOrder }, plain };
}

function typeOfNumbers(found: Findings): Type {
  const { whole, scale } = digitsOf(found);
  const fits = found.seen & Seen.EXPONENT ? scale <= FINEST_EXACT && whole + scale <= MOST_EXACT : true;
  return found.seen & Seen.NUMBER && fits ? numberType(found) : { kind: "float64" };
}
