// Conversions into dates, times and timestamps.
import { writeBig, writeSmall } from "../integers.ts";
import { allocate, asInts, isValid, offsetsOf, valuesOf, widthOf } from "../layout.ts";
import { formatType } from "../schema.ts";
import type { Type } from "../types.ts";
import { Moment, momentReader, SECONDS_PER_DAY, UNITS_PER_SECOND } from "./calendar.ts";
import { ConversionResult, type Convert, type ConvertOptions } from "./conversion.ts";
import { spellings } from "./spelling.ts";
import { TimeReader } from "./time-spelling.ts";
import { findZone, offsetOfWallClock, type Zone } from "./zone.ts";

/** Stores a moment, which it may change, or returns the reason why it cannot. */
type Store = (moment: Moment, words: Int32Array, row: number) => string | undefined;

export function isTemporal({ kind }: Type): boolean {
  return kind === "date" || kind === "time" || kind === "timestamp";
}

export function textToTime(to: Type, options: ConvertOptions): Convert {
  const reader = new TimeReader(to.kind, options);
  // Text that has more in it than the type asked for is more likely a mistake than a wish to drop it.
  const store = storeFor(to, findZone(options.timeZone ?? zoneOf(to) ?? "UTC"), options.exact, true);
  const moment = new Moment();
  return (column) => {
    const { length, validity } = column;
    const offsets = offsetsOf(column);
    const bytes = valuesOf(column);
    const values = allocate(length * widthOf(to));
    const words = asInts(values);
    const outcome = new ConversionResult(column);
    const spelling = spellings(column);
    for (let row = 0; row < length; row++) {
      if (!isValid(validity, row)) continue;
      const text = reader.scan(bytes, offsets[row], offsets[row + 1], moment) ? undefined : spelling(row);
      if (text === "") {
        outcome.setNull(row);
        continue;
      }
      const reason = (text && reader.read(text, moment)) ?? store(moment, words, row);
      if (reason) outcome.fail(row, reason);
    }
    return outcome.finish({ type: to, length, values });
  };
}

export function timeToTime(from: Type, to: Type, { timeZone, exact }: ConvertOptions): Convert {
  const store = storeFor(to, findZone(timeZone ?? zoneOf(to) ?? zoneOf(from) ?? "UTC"), exact, exact);
  return (column) => {
    const { length, validity } = column;
    const read = momentReader(column);
    const values = allocate(length * widthOf(to));
    const words = asInts(values);
    const outcome = new ConversionResult(column);
    for (let row = 0; row < length; row++) {
      const reason = isValid(validity, row) && store(read(row), words, row);
      if (reason) outcome.fail(row, reason);
    }
    return outcome.finish({ type: to, length, values });
  };
}

function zoneOf(type: Type): string | undefined {
  return type.kind === "timestamp" ? type.zone : undefined;
}

/** `exact` keeps every fraction of a second; `whole` keeps the date and the time of day. */
function storeFor(type: Type, zone: Zone, exact = false, whole = false): Store {
  if (type.kind === "timestamp") return timestampStore(type, zone, exact);
  if (type.kind === "date") {
    return (moment, words, row) => {
      if (Number.isNaN(moment.days)) return "has no date";
      toWallClock(moment, zone);
      if (whole && (moment.seconds > 0 || moment.nanos > 0)) return "has a time of day; use the type timestamp";
      words[row] = moment.days;
      return words[row] === moment.days ? undefined : "is outside the range of date";
    };
  }
  return (moment, words, row) => {
    if (moment.seconds < 0) return "has no time of day";
    if (Number.isNaN(moment.days)) {
      if (!Number.isNaN(moment.offset)) return "has an offset from UTC, which the type time cannot hold";
    } else if (whole) return "has a date; use the type timestamp";
    toWallClock(moment, zone);
    writeSmall(words, row * 2, 2, moment.seconds * 1e9 + moment.nanos);
    return undefined;
  };
}

function timestampStore(type: Type & { kind: "timestamp" }, zone: Zone, exact: boolean): Store {
  const perSecond = UNITS_PER_SECOND[type.unit];
  const nanosPerUnit = 1e9 / perSecond;
  const isInstant = type.zone !== undefined;
  return (moment, words, row) => {
    if (Number.isNaN(moment.days)) return "has no date";
    if (moment.seconds < 0) moment.seconds = 0;
    let offset: number | string = 0;
    if (!isInstant) toWallClock(moment, zone);
    else offset = Number.isNaN(moment.offset) ? offsetOfWallClock(zone, moment.epochSeconds()) : moment.offset;
    if (typeof offset === "string") return offset;

    const units = Math.floor(moment.nanos / nanosPerUnit);
    if (exact && units * nanosPerUnit !== moment.nanos) return `is finer than ${formatType(type)} holds`;
    const inDay = (moment.seconds - offset) * perSecond + units;
    const beforeDay = moment.days * SECONDS_PER_DAY * perSecond;
    if (Math.abs(beforeDay) + Math.abs(inDay) < Number.MAX_SAFE_INTEGER) {
      writeSmall(words, row * 2, 2, beforeDay + inDay);
      return undefined;
    }
    const value = BigInt(moment.days) * BigInt(SECONDS_PER_DAY * perSecond) + BigInt(inDay);
    if (BigInt.asIntN(64, value) !== value) return `is outside the range of ${formatType(type)}`;
    writeBig(words, row * 2, 2, value);
    return undefined;
  };
}

function toWallClock(moment: Moment, zone: Zone): void {
  if (!Number.isNaN(moment.offset)) moment.moveTo(zone(moment.epochSeconds() - moment.offset));
}
