// What a locale settles. Intl is slow to start, so nothing here runs unless a locale is given.
import { usageError } from "../../support/errors.ts";

export type DecimalMark = "." | ",";
export type DateOrder = "day-first" | "month-first";

export interface DateWords {
  /** Absent where the year comes first, which says nothing about `03/04/2024`. */
  order?: DateOrder;
  /** In lower case: a month from 1 to 12, or 0 for a word that carries nothing, such as a weekday. */
  words: Map<string, number>;
}

const MONTHS = "january february march april may june july august september october november december".split(" ");
const WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split(" ");
const FILLERS = "st nd rd th of at tues thur thurs 年 月 日 년 월 일".split(" ");
const FIXED = { calendar: "gregory", numberingSystem: "latn", timeZone: "UTC" };

export function decimalMark(locale: string | undefined): DecimalMark | undefined {
  if (locale === undefined) return undefined;
  return new Intl.NumberFormat(knownLocale(locale), FIXED).format(1.5).includes(",") ? "," : ".";
}

/** The decimal mark, if the locale or the column settles it. */
export function knownMark(options: {
  locale?: string;
  decimalMark?: DecimalMark | "unknown";
}): DecimalMark | undefined {
  return decimalMark(options.locale) ?? (options.decimalMark === "unknown" ? undefined : options.decimalMark);
}

/** English names are known in every locale. */
export function dateWords(locale: string | undefined): DateWords {
  const words = new Map<string, number>([["sept", 9]]);
  for (const filler of FILLERS) words.set(filler, 0);
  for (const name of WEEKDAYS) words.set(name, 0).set(name.slice(0, 3), 0);
  for (const [index, name] of MONTHS.entries()) words.set(name, index + 1).set(name.slice(0, 3), index + 1);
  if (locale === undefined) return { words };

  const tag = knownLocale(locale);
  for (const [word, month] of localWords(tag)) if (month > 0 || !words.get(word)) words.set(word, month);
  const first = new Intl.DateTimeFormat(tag, FIXED).formatToParts(0).find((part) => part.type !== "literal")?.type;
  return { words, order: first === "day" ? "day-first" : first === "month" ? "month-first" : undefined };
}

function localWords(tag: string): Map<string, number> {
  const words = new Map<string, number>();
  const monthsOf = new Map<string, Set<number>>();
  // Many languages inflect a month's name in a date, so both forms are asked for.
  const forms = (["long", "short"] as const).flatMap((width): Intl.DateTimeFormatOptions[] => [
    { month: width },
    { month: width, day: "numeric", year: "numeric", weekday: width },
  ]);
  for (const form of forms) {
    const format = new Intl.DateTimeFormat(tag, { ...FIXED, ...form });
    for (let month = 1; month <= 12; month++) {
      // The first days of a year's months fall on every day of the week.
      for (const { type, value } of format.formatToParts(Date.UTC(2023, month - 1, 1))) {
        for (const word of value
          .normalize()
          .toLowerCase()
          .match(/[\p{L}\p{M}]+/gu) ?? []) {
          words.set(word, 0);
          if (type === "month") monthsOf.set(word, (monthsOf.get(word) ?? new Set<number>()).add(month));
        }
      }
    }
  }
  // A word in several months' names, such as Catalan "de", names none of them.
  for (const [word, months] of monthsOf) if (months.size === 1) words.set(word, [...months][0]);
  return words;
}

/** Intl would answer for an unknown locale with the machine's own. */
function knownLocale(locale: string): string {
  try {
    const [tag] = Intl.DateTimeFormat.supportedLocalesOf(locale.replaceAll("_", "-"));
    if (tag) return tag;
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
  const message = `"${locale}" is not a known locale. Use a tag such as en-US, en-GB or de-DE.`;
  throw usageError("bad-locale", message, { property: "locale" });
}
