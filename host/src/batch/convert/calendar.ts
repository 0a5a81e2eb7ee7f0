// The proleptic Gregorian calendar by arithmetic, since Date is slow and covers fewer years than the types do.
import { readBig, readSmall } from "../integers.ts";
import { asInts, valuesOf } from "../layout.ts";
import type { Column, TimeUnit } from "../types.ts";

export const SECONDS_PER_DAY = 86_400;
export const UNITS_PER_SECOND: Record<TimeUnit, number> = { s: 1, ms: 1e3, us: 1e6, ns: 1e9 };

const DAYS_PER_400_YEARS = 146_097;
/** From 1 March of year 0 to 1970. Years that start in March have their leap day last. */
const DAYS_BEFORE_EPOCH = 719_468;
const MONTH_LENGTHS = [0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

/** A date, a time of day or both. One is reused for all the rows of a column. */
export class Moment {
  /** Since 1970-01-01, or NaN for a time alone. */
  days = Number.NaN;
  /** Since midnight, or -1 for a date alone. */
  seconds = -1;
  nanos = 0;
  /** Seconds ahead of UTC, or NaN for a wall clock in no stated zone. */
  offset = Number.NaN;

  clear(): void {
    this.days = Number.NaN;
    this.seconds = -1;
    this.nanos = 0;
    this.offset = Number.NaN;
  }

  /** Returns false if there is no such day. */
  setDate(year: number, month: number, day: number): boolean {
    if (!(month >= 1 && month <= 12 && day >= 1)) return false;
    const leapDay = month === 2 && day === 29 && year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
    if (day > MONTH_LENGTHS[month] && !leapDay) return false;
    const marchYear = month <= 2 ? year - 1 : year;
    const era = Math.floor(marchYear / 400);
    const dayOfEra = daysBeforeYear((marchYear - era * 400) | 0) + daysBeforeMonth((month + 9) % 12) + day - 1;
    this.days = era * DAYS_PER_400_YEARS + dayOfEra - DAYS_BEFORE_EPOCH;
    return true;
  }

  /** Returns false if there is no such time. */
  setTime(hour: number, minute: number, second: number): boolean {
    this.seconds = hour * 3600 + minute * 60 + second;
    return hour >= 0 && hour < 24 && minute >= 0 && minute < 60 && second >= 0 && second < 60;
  }

  epochSeconds(): number {
    return this.days * SECONDS_PER_DAY + this.seconds;
  }

  /** The same instant on a clock that is `offset` seconds ahead of UTC. */
  moveTo(offset: number): void {
    const seconds = this.seconds + offset - this.offset;
    const days = Math.floor(seconds / SECONDS_PER_DAY);
    this.days += days;
    this.seconds = (seconds - days * SECONDS_PER_DAY) | 0;
    this.offset = offset;
  }
}

function daysBeforeYear(yearOfEra: number): number {
  return yearOfEra * 365 + (yearOfEra >> 2) - ((yearOfEra / 100) | 0);
}

function daysBeforeMonth(monthFromMarch: number): number {
  return ((153 * monthFromMarch + 2) / 5) | 0;
}

export function civilDate(days: number): { year: number; month: number; day: number } {
  const era = Math.floor((days + DAYS_BEFORE_EPOCH) / DAYS_PER_400_YEARS);
  const dayOfEra = (days + DAYS_BEFORE_EPOCH - era * DAYS_PER_400_YEARS) | 0;
  let yearOfEra = Math.min((dayOfEra / 365) | 0, 399);
  if (daysBeforeYear(yearOfEra) > dayOfEra) yearOfEra--;
  const dayOfYear = dayOfEra - daysBeforeYear(yearOfEra);
  const fromMarch = ((5 * dayOfYear + 2) / 153) | 0;
  return {
    year: era * 400 + yearOfEra + (fromMarch >= 10 ? 1 : 0),
    month: ((fromMarch + 2) % 12) + 1,
    day: dayOfYear - daysBeforeMonth(fromMarch) + 1,
  };
}

/** Reads the rows of a date, time or timestamp column. An instant comes in UTC. */
export function momentReader(column: Column): (row: number) => Moment {
  const { type } = column;
  const words = asInts(valuesOf(column));
  const moment = new Moment();
  if (type.kind === "date") {
    return (row) => {
      moment.clear();
      moment.days = words[row];
      return moment;
    };
  }
  const perSecond = type.kind === "timestamp" ? UNITS_PER_SECOND[type.unit] : UNITS_PER_SECOND.ns;
  const perDay = perSecond * SECONDS_PER_DAY;
  const offset = type.kind === "timestamp" && type.zone ? 0 : Number.NaN;
  return (row) => {
    const small = readSmall(words, row * 2, 2);
    let days = Math.trunc(small / perDay);
    let units = small - days * perDay;
    if (Number.isNaN(small)) {
      const big = readBig(words, row * 2, 2);
      days = Number(big / BigInt(perDay));
      units = Number(big % BigInt(perDay));
    }
    if (units < 0) {
      days--;
      units += perDay;
    }
    moment.days = type.kind === "time" ? Number.NaN : days;
    moment.seconds = (units / perSecond) | 0;
    moment.nanos = ((units - moment.seconds * perSecond) * (1e9 / perSecond)) | 0;
    moment.offset = offset;
    return moment;
  };
}
