// Reads dates and times as people write them, and never picks one of two meanings.
import { type Moment, SECONDS_PER_DAY } from "./calendar.ts";
import type { ConvertOptions } from "./conversion.ts";
import { type DateOrder, type DateWords, dateWords } from "./locale.ts";
import { digitScanner, type Scan } from "./time-digits.ts";
import { scanIso } from "./time-iso.ts";
import { compilePattern, type TimeParts } from "./time-pattern.ts";
import { readOffset } from "./zone.ts";

const HALF = String.raw`(?: ?(?<half>[ap]\.? ?m\b\.?))?`;
const FRACTION = String.raw`(?:[.,](?<fraction>\d{1,9})0*)?`;
const OFFSET = String.raw`(?: ?(?<offset>(?:UTC|GMT)?[+-]\d[\d:]{0,7}|Z|UTC|GMT))?`;
const CLOCK = new RegExp(
  String.raw`(?:^|[T ,_]|(?<=\d{4}):)(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d)${FRACTION})?${HALF}${OFFSET}(?= |$)`,
  "i",
);
const COMPACT = new RegExp(
  String.raw`^(?<year>[1-9]\d{3})(?<month>\d\d)(?<day>\d\d)(?:T(?<hour>\d\d)(?<minute>\d\d)(?:(?<second>\d\d)${FRACTION})?${OFFSET})?$`,
);
const YEAR_FIRST = /^([+-]\d{4,12}|\d{4}) ?([-/.]) ?(\d\d?) ?\2 ?(\d\d?)\.?$/;
const YEAR_LAST = /^(\d\d?) ?([-/.]) ?(\d\d?) ?\2 ?(\d{4}|\d\d)\.?$/;

/** As in POSIX, a pattern's two-digit year is from 1969 to 2068. */
const FIRST_SHORT_YEAR = 69;
export const NO_SUCH_DAY = "names a day that does not exist";
export const EITHER_ORDER = 'could have the day or the month first; set "locale", such as en-GB or en-US, or "pattern"';
export const SHORT_YEAR = 'has a two-digit year; set "pattern", such as dd/MM/yy';

export class TimeReader {
  /** The orders that values have shown by themselves, as `13/04/2024` does. */
  readonly ordersSeen = new Set<DateOrder>();
  private readonly pattern: RegExp | undefined;
  private readonly quick: Scan | undefined;
  private readonly language: DateWords;
  private readonly unknown: string;

  constructor(noun: string, { locale, pattern, dateOrder }: ConvertOptions) {
    this.pattern = pattern === undefined ? undefined : compilePattern(pattern);
    this.quick = pattern === undefined ? scanIso : digitScanner(pattern);
    this.language = dateWords(locale);
    this.language.order ??= dateOrder;
    const advice = pattern === undefined ? 'use ISO 8601, or set "pattern" or "locale"' : 'it does not fit "pattern"';
    this.unknown = `is not a ${noun}; ${advice}`;
  }

  /** The quick way, for ISO 8601 or a pattern of digits. A pattern comes first, as it may put the day before the month. */
  scan(bytes: Uint8Array, start: number, end: number, moment: Moment): boolean {
    return this.quick?.(bytes, start, end, moment) ?? false;
  }

  /** Returns the reason if `text` is no date or time. */
  read(text: string, moment: Moment): string | undefined {
    moment.clear();
    const parts = this.pattern ? this.pattern.exec(text)?.groups : this.split(text);
    if (parts) return typeof parts === "string" ? parts : this.assemble(parts, moment);
    // One pattern serves all of a step's columns, and some of them may be in ISO 8601.
    const bytes = Buffer.from(text);
    return scanIso(bytes, 0, bytes.length, moment) ? undefined : this.unknown;
  }

  private split(text: string): TimeParts | string {
    const compact = COMPACT.exec(text)?.groups;
    if (compact) return compact;
    const clock = CLOCK.exec(text);
    const rest = clock ? `${text.slice(0, clock.index)} ${text.slice(clock.index + clock[0].length)}` : text;
    const dateText = rest.trim().replace(/,$/, "");
    const date = dateText === "" && clock ? {} : this.splitDate(dateText);
    if (typeof date === "string" || !clock?.groups) return date;
    const { hour, minute, second, fraction, half, offset } = clock.groups;
    return { year: date.year, month: date.month, day: date.day, hour, minute, second, fraction, half, offset };
  }

  private splitDate(text: string): TimeParts | string {
    const yearFirst = YEAR_FIRST.exec(text);
    if (yearFirst) return { year: yearFirst[1], month: yearFirst[3], day: yearFirst[4] };
    const yearLast = YEAR_LAST.exec(text);
    if (!yearLast) return this.splitWords(text);
    const [, first, , second, year] = yearLast;
    if (year.length === 2) return SHORT_YEAR;
    const order = this.language.order ?? this.orderShown(Number(first), Number(second));
    if (!order) return EITHER_ORDER;
    const [day, month] = order === "day-first" ? [first, second] : [second, first];
    if (this.language.order && Number(month) > 12) return `is not a date in this "locale", which is ${order}`;
    return { year, month, day };
  }

  private orderShown(first: number, second: number): DateOrder | undefined {
    if (first === second) return "day-first";
    if (first <= 12 && second <= 12) return undefined;
    const order = first > 12 ? "day-first" : "month-first";
    this.ordersSeen.add(order);
    return order;
  }

  private splitWords(text: string): TimeParts | string {
    if (/[^\p{L}\p{M}\d ,./'’॰-]/u.test(text)) return this.unknown;
    const numbers = text.match(/\d+/g) ?? [];
    let month = 0;
    for (const word of text.match(/[\p{L}\p{M}]+/gu) ?? []) {
      const meaning = this.language.words.get(word.toLowerCase());
      if (meaning === undefined) return this.unknown;
      // The last one wins, because a weekday comes first and may look like a month, as Spanish "mar" does.
      month = meaning || month;
    }
    const [first = "", second = "", third] = numbers;
    if (month === 0 && numbers.length === 3 && /^\d{4} ?[年년]/.test(text)) {
      return { year: first, month: second, day: third };
    }
    if (month === 0 || numbers.length !== 2) return this.unknown;
    const [year, day] = first.length === 4 ? [first, second] : [second, first];
    if (day.length > 2) return this.unknown;
    return year.length === 4 ? { year, month: String(month), day } : year.length === 2 ? SHORT_YEAR : this.unknown;
  }

  private assemble(parts: TimeParts, moment: Moment): string | undefined {
    const { year, shortYear, month, monthName, day, hour, epochSeconds, epochMillis } = parts;
    if (epochSeconds || epochMillis) {
      setEpochMillis(moment, epochSeconds ? Number(epochSeconds) * 1000 : Number(epochMillis));
      return undefined;
    }
    if (day !== undefined) {
      const century = Number(shortYear) < FIRST_SHORT_YEAR ? 2000 : 1900;
      const monthNumber = monthName ? this.language.words.get(monthName.replace(".", "").toLowerCase()) : Number(month);
      if (monthName && !monthNumber) return this.unknown;
      const fullYear = shortYear ? century + Number(shortYear) : Number(year);
      if (!moment.setDate(fullYear, monthNumber ?? 0, Number(day))) return NO_SUCH_DAY;
    }
    return hour === undefined ? undefined : setClock(parts, moment);
  }
}

function setClock({ hour, minute, second, fraction, half, offset }: TimeParts, moment: Moment): string | undefined {
  const shown = Number(hour);
  const hours = half ? (shown % 12) + (/^p/i.test(half) ? 12 : 0) : shown;
  if ((half && shown > 12) || !moment.setTime(hours, Number(minute ?? 0), Number(second ?? 0))) {
    return "names a time of day that does not exist";
  }
  if (fraction) moment.nanos = Number(fraction.padEnd(9, "0"));
  if (offset === undefined) return undefined;
  moment.offset = readOffset(offset.replace(/^[a-z]+/i, "") || "+0");
  return Number.isNaN(moment.offset) ? "has an offset from UTC that does not exist" : undefined;
}

function setEpochMillis(moment: Moment, millis: number): void {
  const seconds = Math.floor(millis / 1000);
  moment.days = Math.floor(seconds / SECONDS_PER_DAY);
  moment.seconds = seconds - moment.days * SECONDS_PER_DAY;
  moment.nanos = (millis - seconds * 1000) * 1e6;
  moment.offset = 0;
}
