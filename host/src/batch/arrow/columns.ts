// One Arrow array as a column. Encodings that columns lack are expanded, and narrow numbers widened.
import * as arrow from "@uwdata/flechette";
import { scaledText } from "../convert/numbers.ts";
import { findFault } from "../faults.ts";
import { writeBig, writeSmall } from "../integers.ts";
import {
  allocate,
  allocateInts,
  asBytes,
  asInts,
  bitBytes,
  childTypes,
  holdsBytes,
  isValid,
  LARGEST_BUFFER,
  NO_BYTES,
  widthOf,
} from "../layout.ts";
import { concatColumns, nullColumn, sliceColumn, takeColumn } from "../select.ts";
import { TextBuilder } from "../text-builder.ts";
import type { Column, Type } from "../types.ts";
import { columnFromValues } from "../values.ts";

const { Type: Id } = arrow;
const MILLIS_PER_DAY = 86_400_000;
const VIEW_BYTES = 16;
const LONGEST_INLINE_VIEW = 12;
/** Arrays of nulls and runs take no bytes a row, so the size of a file does not bound their length. */
const MOST_ROWS = 2 ** 28;

/** flechette's batch, with the parts that only some of its subclasses declare. */
type Source = arrow.Batch<unknown> & { dictionary?: arrow.Column<unknown>; data?: Uint8Array[] };

const dictionaries = new WeakMap<object, Column>();

export function columnFromArrow(source: Source, type: Type): Column {
  const { length } = source;
  if (!(length >= 0 && length <= MOST_ROWS)) throw new RangeError(`a batch has more than ${MOST_ROWS} rows`);
  if (source.type.typeId === Id.Null) return nullColumn(type, length);
  if (source.type.typeId === Id.RunEndEncoded) return expandRuns(source, type);
  const validity = source.nullCount > 0 && source.validity ? cut(source.validity, 0, bitBytes(length)) : undefined;
  if (source.dictionary) return expandDictionary(source, source.dictionary, type, validity);
  const column = { type, length, validity, ...buffersOf(source, type, validity) };
  // The check writes over line breaks in JSON, and the bytes may be the caller's.
  if (type.kind === "json" && column.values) column.values = new Uint8Array(column.values);
  const fault = findFault(column);
  if (fault) throw new RangeError(fault);
  return column;
}

function buffersOf(source: Source, type: Type, validity: Uint8Array | undefined): Partial<Column> {
  const { length, type: from } = source;
  const bytes = source.values ? asBytes(source.values) : NO_BYTES;
  switch (from.typeId) {
    case Id.Bool:
      return { values: cut(bytes, 0, bitBytes(length)) };
    case Id.Struct:
      return { children: childTypes(type).map((child, index) => part(source.children[index], child, 0, length)) };
    case Id.Utf8View:
    case Id.BinaryView:
      return expandViews(source, cut(bytes, 0, length * VIEW_BYTES), type, validity);
    case Id.ListView:
    case Id.LargeListView:
      return expandListViews(source, type, validity);
    case Id.Union:
    case Id.Interval:
      return columnFromValues(type, Array.from(source, plainValue));
    case Id.FixedSizeBinary:
    case Id.FixedSizeList:
      if (length * from.stride > LARGEST_BUFFER) throw new RangeError("a buffer is larger than 2 GiB");
      return spans(source, type, (row) => row * from.stride);
    default:
      if (from.typeId === Id.Decimal && type.kind === "text") return longDecimals(source, from.scale);
      if (widthOf(type) > 0) return { values: fixedValues(source, type, bytes, validity) };
      return spans(source, type, (row) => (length === 0 ? 0 : Number(source.offsets[row])));
  }
}

/** Text, bytes, lists and maps, whose offsets may be 64-bit and need not start at 0. */
function spans(source: Source, type: Type, offsetAt: (row: number) => number): Partial<Column> {
  const { length } = source;
  const start = offsetAt(0);
  const end = offsetAt(length);
  const given = source.offsets;
  const fits = given instanceof Int32Array && start === 0 && given.length > length;
  if (Number.isNaN(end)) throw new RangeError("a buffer is too short");
  const offsets = fits ? given.subarray(0, length + 1) : allocateInts(length + 1).map((_, at) => offsetAt(at) - start);
  if (holdsBytes(type)) return { offsets, values: cut(asBytes(source.values), start, end) };
  const items = type.kind === "map" ? source.children[0].children : source.children;
  return { offsets, children: childTypes(type).map((child, index) => part(items[index], child, start, end)) };
}

function fixedValues(source: Source, type: Type, bytes: Uint8Array, validity: Uint8Array | undefined): Uint8Array {
  const { length, type: from } = source;
  const width = widthOf(type);
  const factor = from.typeId === Id.Time ? 1000 ** (arrow.TimeUnit.NANOSECOND - from.unit) : 1;
  const fromWidth = from.typeId === Id.Decimal ? from.bitWidth / 8 : source.values.BYTES_PER_ELEMENT;
  const whole = cut(bytes, 0, length * fromWidth);
  if (fromWidth === width && factor === 1) return whole;
  if (from.typeId === Id.Float) return asBytes(Float32Array.from({ length }, (_, row) => Number(source.value(row))));

  const values = allocate(length * width);
  const words = asInts(values);
  const size = width >>> 2;
  for (let row = 0; row < length; row++) {
    if (!isValid(validity, row)) continue;
    const value = (from.typeId === Id.Decimal ? source.value(row) : source.values[row]) as number | bigint;
    if (from.typeId === Id.Date) words[row] = Math.floor(Number(value) / MILLIS_PER_DAY);
    else if (Number.isSafeInteger(Number(value) * factor)) {
      writeSmall(words, row * size, size, Number(value) * factor);
    } else writeBig(words, row * size, size, BigInt(value) * BigInt(factor));
  }
  return values;
}

function longDecimals(source: Source, scale: number): Column {
  const texts = Array.from(source, (value) => (value === null ? null : scaledText(BigInt(value as bigint), scale)));
  return columnFromValues({ kind: "text" }, texts);
}

/** flechette gives an interval as a typed array of its parts. */
function plainValue(value: unknown): unknown {
  return value instanceof Int32Array || value instanceof Float64Array ? Array.from(value) : value;
}

function expandViews(source: Source, views: Uint8Array, type: Type, validity: Uint8Array | undefined): Column {
  const words = asInts(views);
  const out = new TextBuilder(source.length, views.length);
  for (let row = 0; row < source.length; row++) {
    const size = isValid(validity, row) ? words[row * 4] : 0;
    const inline = size <= LONGEST_INLINE_VIEW;
    const bytes = inline ? views : (source.data?.[words[row * 4 + 2]] ?? NO_BYTES);
    const start = inline ? row * VIEW_BYTES + 4 : words[row * 4 + 3];
    checkRange(start, start + size, bytes.length);
    out.copy(bytes, start, start + size);
    out.endRow(row);
  }
  return out.finish(type, validity);
}

function expandListViews(source: Source, type: Type, validity: Uint8Array | undefined): Partial<Column> {
  const items = columnFromArrow(source.children[0], childTypes(type)[0]);
  const offsets = allocateInts(source.length + 1);
  for (let row = 0; row < source.length; row++) {
    const size = isValid(validity, row) ? Number(source.sizes[row]) : 0;
    if (size !== 0) checkRange(Number(source.offsets[row]), Number(source.offsets[row]) + size, items.length);
    checkRange(0, offsets[row] + size, MOST_ROWS);
    offsets[row + 1] = offsets[row] + size;
  }
  const rows = allocateInts(offsets[source.length]);
  for (let row = 0; row < source.length; row++) {
    for (let at = offsets[row]; at < offsets[row + 1]; at++) rows[at] = Number(source.offsets[row]) + at - offsets[row];
  }
  return { offsets, children: [takeColumn(items, rows)] };
}

function expandDictionary(
  source: Source,
  dictionary: arrow.Column<unknown>,
  type: Type,
  validity: Uint8Array | undefined,
): Column {
  const entries =
    dictionaries.get(dictionary) ??
    concatColumns(
      type,
      dictionary.data.map((batch) => columnFromArrow(batch, type)),
    );
  dictionaries.set(dictionary, entries);
  const rows = allocateInts(source.length).fill(-1);
  for (let row = 0; row < rows.length; row++) {
    if (!isValid(validity, row)) continue;
    const key = Number(source.values[row]);
    checkRange(key, key + 1, entries.length);
    rows[row] = key;
  }
  return takeColumn(entries, rows);
}

function expandRuns(source: Source, type: Type): Column {
  const [ends, values] = source.children;
  const rows = allocateInts(source.length).fill(-1);
  checkRange(0, ends.length, Math.min(values.length, ends.values.length));
  for (let run = 0, start = 0; run < ends.length; run++) {
    const end = Number(ends.values[run]);
    checkRange(start, end, MOST_ROWS);
    rows.fill(run, start, end);
    start = end;
  }
  return takeColumn(columnFromArrow(values, type), rows);
}

function part(source: Source, type: Type, start: number, end: number): Column {
  checkRange(start, end, source.length);
  return sliceColumn(columnFromArrow(source, type), start, end);
}

function cut(bytes: Uint8Array, start: number, end: number): Uint8Array {
  checkRange(start, end, bytes.length);
  return asBytes(bytes.subarray(start, end));
}

function checkRange(start: number, end: number, length: number): void {
  if (!(start >= 0 && start <= end && end <= length)) throw new RangeError("it points outside a buffer");
}
