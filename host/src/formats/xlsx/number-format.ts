// A workbook stores dates and times as numbers of days; only a cell's format tells them from other numbers.
import { type Mask, readMasks } from "./code-format.ts";

export type NumberFormat =
  | { shows: "number" | "date" | "time" | "timestamp" }
  /** Hours that go on past 24. */
  | { shows: "elapsed" }
  /** Digits that are no quantity, as in a postcode formatted `00000-0000`. */
  | { shows: "code"; masks: Mask[] };

export const MILLIS_PER_DAY = 86_400_000;
/** The number that stands for 1970-01-01. */
export const EPOCH_SERIAL = 25_569;
/** Spreadsheets count a 29 February 1900, so only later numbers mean the same day in all of them. */
export const FIRST_SAFE_SERIAL = 61;
/** 10000-01-01. */
export const END_SERIAL = 2_958_466;

/** Ids below 164 have no code in the file. Those from 27 on are East Asian and Thai. */
const BUILT_IN: [first: number, last: number, shows: Exclude<NumberFormat["shows"], "code">][] = [
  [14, 17, "date"],
  [18, 21, "time"],
  [22, 22, "timestamp"],
  [27, 31, "date"],
  [32, 35, "time"],
  [36, 36, "date"],
  [45, 45, "time"],
  [46, 46, "elapsed"],
  [47, 47, "time"],
  [50, 58, "date"],
  [71, 74, "date"],
  [75, 76, "time"],
  [77, 77, "timestamp"],
  [81, 81, "date"],
];

export function builtInFormat(id: number): NumberFormat {
  return { shows: BUILT_IN.find(([first, last]) => id >= first && id <= last)?.[2] ?? "number" };
}

export function readFormat(code: string): NumberFormat {
  const masks = readMasks(code.slice(0, 255));
  if (masks) return { shows: "code", masks };
  const bare = code.slice(0, 255).replace(/"[^"]*"|[\\_*]./g, "");
  if (/\[(h+|m+|s+)\]/i.test(bare)) return { shows: "elapsed" };
  const [letters] = bare.replace(/\[[^\]]*\]|general|am\/pm/gi, "").split(";");
  const hasTime = /[hs]/i.test(letters);
  // An m is the minute beside hours or seconds, and otherwise the month.
  const hasDate = /[yd]/i.test(letters) || (!hasTime && /m/i.test(letters));
  return { shows: hasDate ? (hasTime ? "timestamp" : "date") : hasTime ? "time" : "number" };
}
