// Writes values of every type as text or as JSON.
import { POWERS_OF_TEN, readBig, readSmall } from "../integers.ts";
import { CLOSE_ARRAY, CLOSE_OBJECT, COLON, COMMA, OPEN_ARRAY, OPEN_OBJECT, QUOTE } from "../json.ts";
import {
  asBuffer,
  asFloats,
  asInts,
  childrenOf,
  childTypes,
  getBit,
  isValid,
  offsetsOf,
  valuesOf,
  widthOf,
} from "../layout.ts";
import { TextBuilder } from "../text-builder.ts";
import type { Column, Field, Type } from "../types.ts";
import { civilDate, type Moment, momentReader } from "./calendar.ts";
import { shortestFloat32 } from "./number-spelling.ts";
import { isFloat, isScaled, scaledText } from "./numbers.ts";
import { isTemporal } from "./times.ts";
import { findZone, type Zone } from "./zone.ts";

/** Appends the value of a row that is not null. */
type Write = (row: number) => void;
type Writer = (column: Column, out: TextBuilder) => Write;

const DASH = 0x2d;
const POINT = 0x2e;

export function formatter(from: Type, to: Type, timeZone?: string): (column: Column) => Column {
  const writer = to.kind === "json" ? jsonWriter(from, timeZone) : textWriter(from, timeZone);
  const bytesPerRow = isTemporal(from) ? 24 : 8;
  return (column) => {
    const { length, validity } = column;
    const out = new TextBuilder(length, length * bytesPerRow + (column.offsets ? valuesOf(column).length : 0));
    const write = writer(column, out);
    for (let row = 0; row < length; row++) {
      if (isValid(validity, row)) write(row);
      out.endRow(row);
    }
    return out.finish(to, validity);
  };
}

function textWriter(type: Type, timeZone: string | undefined): Writer {
  if (isScaled(type)) return writeScaled;
  if (isFloat(type)) return (column, out) => writeFloats(column, out, "");
  if (isTemporal(type)) return timeWriter(type, timeZone);
  switch (type.kind) {
    case "bool":
      return (column, out) => (row) => out.string(getBit(valuesOf(column), row) ? "true" : "false");
    case "bytes":
      return (column, out) => {
        const buffer = asBuffer(valuesOf(column));
        const offsets = offsetsOf(column);
        return (row) => out.string(buffer.toString("base64", offsets[row], offsets[row + 1]));
      };
    case "struct":
      return structWriter(type.fields, timeZone);
    case "list":
    case "map":
      return itemsWriter(type, timeZone);
    default:
      return (column, out) => (row) => out.copy(valuesOf(column), offsetsOf(column)[row], offsetsOf(column)[row + 1]);
  }
}

function jsonWriter(type: Type, timeZone: string | undefined): Writer {
  if (type.kind === "text" || type.kind === "file") return writeQuoted;
  // JSON has no number for NaN or infinity, so they become strings.
  if (isFloat(type)) return (column, out) => writeFloats(column, out, '"');
  const writer = textWriter(type, timeZone);
  if (type.kind !== "bytes" && !isTemporal(type)) return writer;
  return (column, out) => {
    const write = writer(column, out);
    return (row) => {
      out.byte(QUOTE);
      write(row);
      out.byte(QUOTE);
    };
  };
}

function memberWriter(type: Type, timeZone: string | undefined): Writer {
  const writer = jsonWriter(type, timeZone);
  return (column, out) => {
    const write = writer(column, out);
    return (row) => (isValid(column.validity, row) ? write(row) : out.string("null"));
  };
}

function writeQuoted(column: Column, out: TextBuilder): Write {
  const bytes = valuesOf(column);
  const offsets = offsetsOf(column);
  return (row) => out.quoted(bytes, offsets[row], offsets[row + 1]);
}

function structWriter(fields: Field[], timeZone: string | undefined): Writer {
  const writers = fields.map((field) => memberWriter(field.type, timeZone));
  const labels = fields.map((field, index) => Buffer.from(`${index > 0 ? "," : ""}${JSON.stringify(field.name)}:`));
  return (column, out) => {
    const writes = childrenOf(column).map((child, index) => writers[index](child, out));
    return (row) => {
      out.byte(OPEN_OBJECT);
      for (let index = 0; index < writes.length; index++) {
        out.copy(labels[index], 0, labels[index].length);
        writes[index](row);
      }
      out.byte(CLOSE_OBJECT);
    };
  };
}

/** A list is an array, and a map an object whose keys are its keys as text. */
function itemsWriter(type: Type, timeZone: string | undefined): Writer {
  const itemAt = type.kind === "map" ? 1 : 0;
  const itemWriter = memberWriter(childTypes(type)[itemAt], timeZone);
  const formatKeys = type.kind === "map" ? formatter(type.key, { kind: "text" }, timeZone) : undefined;
  return (column, out) => {
    const offsets = offsetsOf(column);
    const writeItem = itemWriter(childrenOf(column)[itemAt], out);
    const writeKey = formatKeys && writeQuoted(formatKeys(childrenOf(column)[0]), out);
    return (row) => {
      out.byte(writeKey ? OPEN_OBJECT : OPEN_ARRAY);
      for (let item = offsets[row]; item < offsets[row + 1]; item++) {
        if (item > offsets[row]) out.byte(COMMA);
        if (writeKey) {
          writeKey(item);
          out.byte(COLON);
        }
        writeItem(item);
      }
      out.byte(writeKey ? CLOSE_OBJECT : CLOSE_ARRAY);
    };
  };
}

function writeScaled(column: Column, out: TextBuilder): Write {
  const { type, scales } = column;
  const words = asInts(valuesOf(column));
  const size = widthOf(type) >>> 2;
  const fixedScale = type.kind === "decimal" ? type.scale : 0;
  return (row) => {
    const scale = scales ? scales[row] : fixedScale;
    const small = readSmall(words, row * size, size);
    if (Number.isNaN(small)) out.string(scaledText(readBig(words, row * size, size), scale));
    else out.scaled(small, scale);
  };
}

function writeFloats(column: Column, out: TextBuilder, nonFiniteQuote: string): Write {
  const floats = asFloats(valuesOf(column), column.type);
  const single = column.type.kind === "float32";
  // Below these sizes no two decimals share a float, so the first that gives it back is its shortest spelling.
  const limit = single ? 1e6 : 1e15;
  return (row) => {
    const value = floats[row];
    if (Object.is(value, -0)) return out.string("-0");
    for (let scale = 0; scale <= 6; scale++) {
      const digits = Math.round(value * POWERS_OF_TEN[scale]);
      const back = digits / POWERS_OF_TEN[scale];
      if (Math.abs(digits) < limit && (single ? Math.fround(back) : back) === value) return out.scaled(digits, scale);
    }
    if (!Number.isFinite(value)) return out.string(nonFiniteQuote + value + nonFiniteQuote);
    return out.string(String(single ? shortestFloat32(value) : value));
  };
}

function timeWriter(type: Type, timeZone: string | undefined): Writer {
  const zone = type.kind === "timestamp" && type.zone ? findZone(timeZone ?? type.zone) : undefined;
  return (column, out) => {
    const read = momentReader(column);
    return (row) => writeMoment(read(row), zone, out);
  };
}

function writeMoment(moment: Moment, zone: Zone | undefined, out: TextBuilder): void {
  if (zone) {
    // ISO 8601 has no seconds in an offset, as local mean times need, so those instants are written in UTC.
    const offset = zone(moment.epochSeconds());
    if (offset % 60 === 0) moment.moveTo(offset);
  }
  const hasDate = !Number.isNaN(moment.days);
  if (hasDate) writeDate(moment.days, out);
  if (moment.seconds < 0) return;
  if (hasDate) out.byte(0x54);
  writeHoursAndMinutes(moment.seconds, out);
  out.byte(COLON);
  out.digits(moment.seconds % 60, 2);
  if (moment.nanos > 0) {
    const width = moment.nanos % 1e6 === 0 ? 3 : moment.nanos % 1e3 === 0 ? 6 : 9;
    out.byte(POINT);
    out.digits(moment.nanos / POWERS_OF_TEN[9 - width], width);
  }
  if (!zone) return;
  out.string(moment.offset === 0 ? "Z" : moment.offset < 0 ? "-" : "+");
  if (moment.offset !== 0) writeHoursAndMinutes(Math.abs(moment.offset), out);
}

function writeDate(days: number, out: TextBuilder): void {
  const { year, month, day } = civilDate(days);
  if (year >= 0 && year <= 9999) out.digits(year, 4);
  else out.string((year < 0 ? "-" : "+") + String(Math.abs(year)).padStart(6, "0"));
  out.byte(DASH);
  out.digits(month, 2);
  out.byte(DASH);
  out.digits(day, 2);
}

function writeHoursAndMinutes(seconds: number, out: TextBuilder): void {
  out.digits(seconds / 3600, 2);
  out.byte(COLON);
  out.digits((seconds % 3600) / 60, 2);
}
