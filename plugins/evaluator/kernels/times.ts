// A timestamp is in microseconds here, and a time of day in nanoseconds.
import { Text, Writer } from "sluiceway/sdk";
import {
  boundariesBetween,
  CivilDate,
  checkTimeFormat,
  clockOf,
  dateOf,
  dayOfYear,
  daysInMonth,
  floorDivide,
  isoWeek,
  isoWeekday,
  isoYear,
  MICROS_A_DAY,
  MICROS_A_SECOND,
  makeDate,
  monthsOf,
  OUT_OF_RANGE,
  timeAt,
  Unit,
  writeTime,
  Zone,
} from "sluiceway/sdk/std";
import { Arguments, binary, nothing, overflow, refuse, ternary, unary, variadic } from "../kernel";
import { Interval } from "../slots";
import { arena } from "../window";
import { add, multiply, nearestInteger, subtract } from "./numbers";

const FARTHEST_YEAR = 290000;
/** Monday 2000-01-03, and January 2000. */
const BUCKET_ORIGIN: i64 = 10959 * MICROS_A_DAY;
const BUCKET_ORIGIN_MONTHS = 2000 * 12;

const civil = new CivilDate();
/** Slots keep nothing alive, so this does. */
const zones: Zone[] = [];

export function defineTimes(): void {
  // A wall clock behaves as UTC does.
  unary<Text, Zone>("zone", (name) => zones[zones.push(new Zone(name.isEmpty ? "UTC" : name.toString())) - 1]);
  binary<i64, Zone, i64>("wall clock", (time, zone) => add(time, zone.offsetAt(time)));

  unary<i64, i64>("year", (time) => civil.set(dateOf(time)).year);
  unary<i64, i64>("quarter", (time) => (civil.set(dateOf(time)).month + 2) / 3);
  unary<i64, i64>("month", (time) => civil.set(dateOf(time)).month);
  unary<i64, i64>("day", (time) => civil.set(dateOf(time)).day);
  unary<i64, i64>("week", (time) => isoWeek(dateOf(time)));
  unary<i64, i64>("isoyear", (time) => isoYear(dateOf(time)));
  unary<i64, i64>("dayofyear", (time) => dayOfYear(dateOf(time)));
  unary<i64, i64>("dayofweek", (time) => isoWeekday(dateOf(time)) % 7);
  unary<i64, i64>("isodow", (time) => isoWeekday(dateOf(time)));
  unary<i64, i64>("hour", (time) => secondsOf(time) / 3600);
  unary<i64, i64>("minute", (time) => (secondsOf(time) / 60) % 60);
  unary<i64, i64>("second", (time) => secondsOf(time) % 60);
  unary<i64, i64>("millisecond", (time) => (clockOf(time) / 1000) % 60000);
  unary<i64, i64>("microsecond", (time) => clockOf(time) % (60 * MICROS_A_SECOND));
  unary<i64, f64>("epoch", (time) => <f64>time / 1e6);
  unary<i64, i64>("epoch_ms", (time) => floorDivide(time, 1000));
  unary<i64, i64>("date:timestamp", (time) => dateOf(time));
  unary<i64, i64>("last_day", (time) => makeDate(civil.set(dateOf(time)).year, civil.month + 1, 0));

  ternary<i64, i64, i64, i64>("make_date", (year, month, day) => {
    if (year < -FARTHEST_YEAR || year > FARTHEST_YEAR) return overflow<i64>();
    const exists = month >= 1 && month <= 12 && day >= 1 && day <= daysInMonth(<i32>year, <i32>month);
    return exists ? makeDate(year, month, day) : refuse<i64>("there is no such date");
  });
  ternary<u64, u64, f64, i64>("make_time", (hour, minute, seconds) => {
    const micros = Math.round(seconds * 1e6);
    if (hour > 23 || minute > 59 || !(micros >= 0 && micros < 6e7)) return refuse<i64>("there is no such time of day");
    return (<i64>(hour * 60 + minute) * 60 * MICROS_A_SECOND + <i64>micros) * 1000;
  });
  unary<f64, i64>("to_timestamp", (seconds) => nearestInteger(seconds * 1e6));

  ternary<i64, i32, Zone, i64>("date_trunc", (time, unit, zone) => inRange(zone.truncate(time, unit)));
  variadic<i64>("date_diff", difference);
  ternary<Interval, i64, Zone, i64>("time_bucket", bucket);
  unary<Text, Text>("time format", (format) => {
    const problem = checkTimeFormat(format.toString());
    return problem === "" ? format : refuse<Text>(problem);
  });
  ternary<i64, Text, Zone, Writer>("strftime", (time, format, zone) =>
    writeTime(zone.toWallClock(time), format, arena, zone.offsetAt(time)),
  );

  binary<i64, i64, i64>("date+days", (date, days) => narrow(add(date, days)));
  binary<i64, i64, i64>("date+time", (date, time) => inRange(timeAt(date, time / 1000)));
  binary<i64, Interval, i64>(
    "time+interval",
    (time, step) => (time + clockOf(step.micros) * 1000) % (MICROS_A_DAY * 1000),
  );
  ternary<i64, Interval, Zone, i64>("timestamp+interval", (time, step, zone) =>
    add(inRange(zone.add(time, step.months, step.days)), step.micros),
  );
  binary<i64, i64, Interval>("timestamp-timestamp", (end, start) => {
    const micros = subtract(end, start);
    return Interval.of(0, <i32>(micros / MICROS_A_DAY), micros % MICROS_A_DAY);
  });
  binary<Interval, Interval, Interval>("+:interval", (a, b) =>
    Interval.of(narrow(<i64>a.months + b.months), narrow(<i64>a.days + b.days), add(a.micros, b.micros)),
  );
  binary<Interval, i64, Interval>("*:interval", (a, count) =>
    Interval.of(narrow(multiply(a.months, count)), narrow(multiply(a.days, count)), multiply(a.micros, count)),
  );
  // A year counts as 365.25 days, and a month beyond whole years as 30.
  unary<Interval, f64>(
    "epoch:interval",
    (a) => (<f64>(a.months / 12) * 365.25 + <f64>((a.months % 12) * 30) + <f64>a.days) * 86400 + <f64>a.micros / 1e6,
  );
}

function secondsOf(time: i64): i32 {
  return <i32>(<f64>clockOf(time) / 1e6);
}

function inRange(time: i64): i64 {
  return time === OUT_OF_RANGE ? overflow<i64>() : time;
}

function narrow(value: i64): i32 {
  return <i64>(<i32>value) === value ? <i32>value : overflow<i32>();
}

/** Its arguments are the start, the end, the unit and the zone. */
function difference(args: Arguments): i64 {
  if (args.isNull(0) || args.isNull(1)) return nothing<i64>();
  const start = args.get<i64>(0);
  const end = args.get<i64>(1);
  const unit = args.get<i32>(2);
  const zone = args.get<Zone>(3);
  if (unit === Unit.Microsecond) return subtract(end, start);
  // Hours are counted as they passed, also when the clocks changed in between.
  return boundariesBetween(zone.toWallClock(start), end + zone.offsetAt(unit < Unit.Day ? start : end), unit);
}

function bucket(width: Interval, time: i64, zone: Zone): i64 {
  const micros = add(multiply(width.days, MICROS_A_DAY), width.micros);
  const months = <i64>width.months;
  if (months < 0 || micros < 0 || months > 0 === micros > 0)
    return refuse<i64>("the width must be above zero, and either months or days and less");
  const offset = zone.offsetAt(time);
  if (months > 0) {
    const month = floorDivide(monthsOf(dateOf(time + offset)) - BUCKET_ORIGIN_MONTHS, months) * months;
    return inRange(zone.toInstant(timeAt(makeDate(2000, month + 1, 1))));
  }
  const start = multiply(floorDivide(subtract(time + offset, BUCKET_ORIGIN), micros), micros) + BUCKET_ORIGIN;
  return width.days === 0 ? start - offset : zone.toInstant(start);
}
