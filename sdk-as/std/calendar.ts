// The Gregorian calendar. A date is days since 1970, and a time is microseconds since then on a wall clock.

export const MICROS_A_SECOND: i64 = 1000000;
export const MICROS_A_DAY: i64 = 86400 * MICROS_A_SECOND;
/** Stands for a time that 64 bits cannot hold. */
export const OUT_OF_RANGE: i64 = i64.MIN_VALUE;
const FARTHEST_DAY: i64 = i64.MAX_VALUE / MICROS_A_DAY - 1;
const DAYS_IN_400_YEARS = 146097;
/** From the first of March of the year 0. A year that starts in March has its leap day last. */
const DAYS_TO_1970 = 719468;
/** Enough to make every date's count positive. */
const ERAS_BACK = 1000;

export enum Unit {
  Microsecond,
  Millisecond,
  Second,
  Minute,
  Hour,
  Day,
  Week,
  Month,
  Quarter,
  Year,
}

/** The length of each unit up to a day. */
const UNIT_MICROS: StaticArray<i64> = [1, 1000, 1000000, 60000000, 3600000000, 86400000000];

export function floorDivide(value: i64, divisor: i64): i64 {
  const quotient = value / divisor;
  return quotient - i64(quotient * divisor > value);
}

export function dateOf(time: i64): i32 {
  return <i32>floorDivide(time, MICROS_A_DAY);
}

/** Microseconds since midnight. */
export function clockOf(time: i64): i64 {
  return time - <i64>dateOf(time) * MICROS_A_DAY;
}

/** The time, or `OUT_OF_RANGE`. */
export function timeAt(date: i64, clock: i64 = 0): i64 {
  return abs(date) > FARTHEST_DAY ? OUT_OF_RANGE : date * MICROS_A_DAY + clock;
}

/** A month outside 1 to 12 runs into other years, and a day outside the month into other months. */
export function makeDate(year: i64, month: i64, day: i64): i64 {
  const months = (year + 400 * ERAS_BACK) * 12 + month - 3;
  const years = months / 12;
  const days = years * 365 + (years >> 2) - years / 100 + years / 400 + (153 * (months - years * 12) + 2) / 5;
  return days + day - 1 - <i64>DAYS_IN_400_YEARS * ERAS_BACK - DAYS_TO_1970;
}

export function daysInMonth(year: i32, month: i32): i32 {
  if (month !== 2) return 30 + ((month + (month >> 3)) & 1);
  return 28 + i32(year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0));
}

/** The parts of a date. `set` changes it in place, so one serves any number of rows. */
@final
export class CivilDate {
  year: i32 = 1970;
  month: i32 = 1;
  day: i32 = 1;

  /** For dates within about 290,000 years of 1970, as all times are. */
  set(date: i32): CivilDate {
    const quarters = 4 * <u32>(date + DAYS_TO_1970 + DAYS_IN_400_YEARS * ERAS_BACK) + 3;
    const inCentury = (quarters % <u32>DAYS_IN_400_YEARS) | 3;
    const inYear = (inCentury % 1461) >> 2;
    const fromMarch = (5 * inYear + 2) / 153;
    const years = (quarters / <u32>DAYS_IN_400_YEARS) * 100 + inCentury / 1461;
    this.year = <i32>years - 400 * ERAS_BACK + i32(fromMarch >= 10);
    this.month = fromMarch < 10 ? fromMarch + 3 : fromMarch - 9;
    this.day = inYear - (153 * fromMarch + 2) / 5 + 1;
    return this;
  }
}

const civil = new CivilDate();

/** 1 for Monday to 7 for Sunday. */
export function isoWeekday(date: i32): i32 {
  return (((date % 7) + 10) % 7) + 1;
}

export function dayOfYear(date: i32): i32 {
  return date - <i32>makeDate(civil.set(date).year, 1, 0);
}

/** A week belongs to the year that its Thursday is in. */
export function isoYear(date: i32): i32 {
  return civil.set(date - isoWeekday(date) + 4).year;
}

export function isoWeek(date: i32): i32 {
  return (dayOfYear(date - isoWeekday(date) + 4) + 6) / 7;
}

/** Months since the start of the year 0. */
export function monthsOf(date: i32): i32 {
  return civil.set(date).year * 12 + civil.month - 1;
}

/** Adds months and then days. The 31st becomes the last day of a shorter month. May give `OUT_OF_RANGE`. */
export function addToCalendar(time: i64, months: i32, days: i32): i64 {
  let date = <i64>dateOf(time);
  if (months !== 0) {
    const month = <i64>monthsOf(<i32>date) + months;
    if (abs(month) > 12 * 300000) return OUT_OF_RANGE;
    date = min(makeDate(0, month + 1, civil.day), makeDate(0, month + 2, 0));
  }
  return timeAt(date + days, clockOf(time));
}

/** The start of the unit that the time is in. Weeks start on Monday. */
export function truncate(time: i64, unit: Unit): i64 {
  if (unit <= Unit.Day) return floorDivide(time, UNIT_MICROS[unit]) * UNIT_MICROS[unit];
  const date = dateOf(time);
  if (unit === Unit.Week) return timeAt(date - isoWeekday(date) + 1);
  const month = civil.set(date).month;
  return timeAt(makeDate(civil.year, month - ((month - 1) % monthsIn(unit)), 1));
}

/** How many boundaries of the unit lie between two times. For weeks, how many whole spans of seven days. */
export function boundariesBetween(start: i64, end: i64, unit: Unit): i64 {
  if (unit <= Unit.Day) return floorDivide(end, UNIT_MICROS[unit]) - floorDivide(start, UNIT_MICROS[unit]);
  if (unit === Unit.Week) return (dateOf(end) - dateOf(start)) / 7;
  return floorDivide(monthsOf(dateOf(end)), monthsIn(unit)) - floorDivide(monthsOf(dateOf(start)), monthsIn(unit));
}

function monthsIn(unit: Unit): i32 {
  return unit === Unit.Year ? 12 : unit === Unit.Quarter ? 3 : 1;
}
