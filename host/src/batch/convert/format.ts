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
import { labelOf, TextBuilder } from "../text-builder.ts";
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
const [TRUE, FALSE, NULL] = ["true", "false", "null"].map(labelOf);

export function formatter(from: Type, to: Type, timeZone?: string): (column: Column) => Column {
  const writer = to.kind === "json" ? jsonWriter(from, timeZone) : textWriter(from, timeZone);
  return (column) => {
    const { length, validity } = column;
    const out = new TextBuilder(length, expectedBytes(column));
    const write = writer(column, out);
    for (let row = 0; row < length; row++) {
      if (isValid(validity, row)) write(row);
      out.endRow(row);
    }
    return out.finish(to, validity);
  };
}

function expectedBytes(column: Column): number {
  const { type, length, offsets } = column;
  const keys = type.kind === "struct" ? type.fields.reduce((sum, { name }) => sum + name.length, 0) : 0;
  const own = length * (keys + (isTemporal(type) ? 24 : 8)) + (offsets ? valuesOf(column).length : 0);
  return childrenOf(column).reduce((sum, child) => sum + expectedBytes(child), own);
}

function textWriter(type: Type, timeZone: string | undefined): Writer {
  if (isScaled(type)) return writeScaled;
  if (isFloat(type)) return (column, out) => writeFloats(column, out, "");
  if (isTemporal(type)) return timeWriter(type, timeZone);
  switch (type.kind) {
    case "bool":
      return (column, out) => (row) => out.label(getBit(valuesOf(column), row) ? TRUE : FALSE);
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
    const { validity } = column;
    return validity ? (row) => (getBit(validity, row) ? write(row) : out.label(NULL)) : write;
  };
}

function writeQuoted(column: Column, out: TextBuilder): Write {
  const bytes = valuesOf(column);
  const offsets = offsetsOf(column);
  return (row) => out.quoted(bytes, offsets[row], offsets[row + 1]);
}

function structWriter(fields: Field[], timeZone: string | undefined): Writer {
  const writers = fields.map((field) => memberWriter(field.type, timeZone));
  const labels = fields.map((field, index) => labelOf(`${index > 0 ? "," : ""}${JSON.stringify(field.name)}:`));
  return (column, out) => {
    const writes = childrenOf(column).map((child, index) => writers[index](child, out));
    return (row) => {
      out.byte(OPEN_OBJECT);
      for (let index = 0; index < writes.length; index++) {
        out.label(labels[index]);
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
  return (row) => {
    const value = single ? shortestFloat32(floats[row]) : floats[row];
    if (writeShortFloat(value, out)) return;
    if (Number.isFinite(value)) out.string(Object.is(value, -0) ? "-0" : String(value));
    else out.string(nonFiniteQuote + value + nonFiniteQuote);
  };
}

/** Most floats in data have a few decimals. No two numbers of 15 digits share a double, so these are its shortest. */
function writeShortFloat(value: number, out: TextBuilder): boolean {
  const size = Math.abs(value);
  const millionths = Math.floor(size * 1e6 + 0.5);
  if (!(size < 1e9) || millionths / 1e6 !== size || (size === 0 && 1 / value < 0)) return false;
  const whole = size | 0;
  let fraction = (millionths - whole * 1e6) | 0;
  if (value < 0) out.byte(DASH);
  out.whole(whole);
  if (fraction === 0) return true;
  let width = 6;
  for (; fraction % 10 === 0; width--) fraction = (fraction / 10) | 0;
  out.byte(POINT);
  out.digits(fraction, width);
  return true;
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
  const hours = (moment.seconds / 3600) | 0;
  if (hasDate) out.pair(0x54, hours);
  else out.digits(hours, 2);
  out.pair(COLON, ((moment.seconds / 60) | 0) % 60);
  out.pair(COLON, moment.seconds % 60);
  if (moment.nanos > 0) {
    const width = moment.nanos % 1e6 === 0 ? 3 : moment.nanos % 1e3 === 0 ? 6 : 9;
    out.byte(POINT);
    out.digits(moment.nanos / POWERS_OF_TEN[9 - width], width);
  }
  if (!zone) return;
  const minutes = Math.abs(moment.offset / 60) | 0;
  if (minutes === 0) out.byte(0x5a);
  else {
    out.pair(moment.offset < 0 ? DASH : 0x2b, (minutes / 60) | 0);
    out.pair(COLON, minutes % 60);
  }
}

function writeDate(days: number, out: TextBuilder): void {
  const { year, month, day } = civilDate(days);
  if (year >= 0 && year <= 9999) out.digits(year, 4);
  else out.string((year < 0 ? "-" : "+") + String(Math.abs(year)).padStart(6, "0"));
  out.pair(DASH, month);
  out.pair(DASH, day);
}
