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
export type Source = arrow.Batch<unknown> & { dictionary?: arrow.Column<unknown>; data?: Uint8Array[] };

/** The rows to convert, which are all of an array that is not encoded. `validity` starts at the first of them. */
interface Rows {
  start: number;
  length: number;
  validity: Uint8Array | undefined;
}

const LISTED: number[] = [Id.List, Id.LargeList, Id.FixedSizeList, Id.Map, Id.Struct];
const ENCODED: number[] = [
  Id.Null,
  Id.Dictionary,
  Id.RunEndEncoded,
  Id.Utf8View,
  Id.BinaryView,
  Id.ListView,
  Id.LargeListView,
];

/** Whole arrays, of which several batches take their rows. */
const converted = new WeakMap<object, Column>();

/** Whether a column of this type may be far larger than its bytes in the file. */
export function isEncoded(type: arrow.DataType): boolean {
  if (ENCODED.includes(type.typeId)) return true;
  return LISTED.includes(type.typeId) && "children" in type && type.children.some((child) => isEncoded(child.type));
}

export function checkLength(length: number): void {
  if (!(length >= 0 && length <= MOST_ROWS)) throw new RangeError(`a batch has more than ${MOST_ROWS} rows`);
}

/** The rows from `start` to `end`. Of an encoded array, no others are expanded. */
export function columnFromArrow(source: Source, type: Type, start = 0, end = source.length): Column {
  checkLength(source.length);
  checkRange(start, end, source.length);
  const length = end - start;
  if (length < source.length && !isEncoded(source.type))
    return sliceColumn(
      once(source, () => columnFromArrow(source, type)),
      start,
      end,
    );
  if (source.type.typeId === Id.Null) return nullColumn(type, length);
  if (source.type.typeId === Id.RunEndEncoded) return expandRuns(source, type, start, end);
  const validity = validityOf(source, start, end);
  if (source.dictionary) return expandDictionary(source, type, { start, length, validity });
  const column = { type, length, validity, ...buffersOf(source, type, { start, length, validity }) };
  // The check writes over line breaks in JSON, and the bytes may be the caller's.
  if (type.kind === "json" && column.values) column.values = new Uint8Array(column.values);
  const fault = findFault(column);
  if (fault) throw new RangeError(fault);
  return column;
}

/** The entries of a dictionary, the values of runs, or the items of list views. */
export function entriesOf({ dictionary, children }: Source, type: Type): Column {
  const batches = dictionary?.data ?? children.slice(-1);
  return once(dictionary ?? batches[0], () =>
    concatColumns(
      type,
      batches.map((batch) => columnFromArrow(batch, type)),
    ),
  );
}

/** The arrays of a struct's fields, a list's items, or a map's keys and values. */
export function itemsOf(source: Source, type: Type): Source[] {
  return type.kind === "map" ? source.children[0].children : source.children;
}

export function offsetAt({ type, length, offsets }: Source, row: number): number {
  return "stride" in type ? row * type.stride : length === 0 ? 0 : Number(offsets[row]);
}

/** Four numbers a row, of which the first is its size. */
export function viewsOf(source: Source): Int32Array {
  return asInts(cut(source.values ? asBytes(source.values) : NO_BYTES, 0, source.length * VIEW_BYTES));
}

/** Each run that has rows from `start` to `end`, with the bounds of those rows. */
export function* runsIn(source: Source, start: number, end: number): Iterable<[run: number, from: number, to: number]> {
  const [ends, values] = source.children;
  checkRange(0, ends.length, Math.min(values.length, ends.values.length));
  let run = 0;
  for (let beyond = ends.length; run < beyond; ) {
    const middle = (run + beyond) >>> 1;
    if (Number(ends.values[middle]) > start) beyond = middle;
    else run = middle + 1;
  }
  for (let from = start; run < ends.length && from < end; run++) {
    const to = Number(ends.values[run]);
    checkRange(from, to, MOST_ROWS);
    yield [run, from, Math.min(to, end)];
    from = to;
  }
}

function once(key: object, convert: () => Column): Column {
  const column = converted.get(key) ?? convert();
  converted.set(key, column);
  return column;
}

function validityOf({ nullCount, validity, length }: Source, start: number, end: number): Uint8Array | undefined {
  if (!(nullCount > 0 && validity)) return undefined;
  const values = cut(validity, 0, bitBytes(length));
  return sliceColumn({ type: { kind: "bool" }, length, values }, start, end).values;
}

function buffersOf(source: Source, type: Type, rows: Rows): Partial<Column> {
  const { start, length, validity } = rows;
  const from = source.type;
  const bytes = source.values ? asBytes(source.values) : NO_BYTES;
  switch (from.typeId) {
    case Id.Bool:
      return { values: cut(bytes, 0, bitBytes(length)) };
    case Id.Struct:
      return {
        children: childTypes(type).map((child, index) =>
          columnFromArrow(source.children[index], child, start, start + length),
        ),
      };
    case Id.Utf8View:
    case Id.BinaryView:
      return expandViews(source, type, rows);
    case Id.ListView:
    case Id.LargeListView:
      return expandListViews(source, type, rows);
    case Id.Union:
    case Id.Interval:
      return columnFromValues(type, Array.from(source, plainValue));
    case Id.FixedSizeBinary:
    case Id.FixedSizeList:
      if (length * from.stride > LARGEST_BUFFER) throw new RangeError("a buffer is larger than 2 GiB");
      return spans(source, type, rows);
    default:
      if (from.typeId === Id.Decimal && type.kind === "text") return longDecimals(source, from.scale);
      if (widthOf(type) > 0) return { values: fixedValues(source, type, bytes, validity) };
      return spans(source, type, rows);
  }
}

/** Text, bytes, lists and maps, whose offsets may be 64-bit and need not start at 0. */
function spans(source: Source, type: Type, { start: first, length }: Rows): Partial<Column> {
  const start = offsetAt(source, first);
  const end = offsetAt(source, first + length);
  const given = source.offsets;
  const fits = given instanceof Int32Array && start === 0 && given.length > first + length;
  if (Number.isNaN(end)) throw new RangeError("a buffer is too short");
  const offsets = fits
    ? given.subarray(first, first + length + 1)
    : allocateInts(length + 1).map((_, at) => offsetAt(source, first + at) - start);
  if (holdsBytes(type)) return { offsets, values: cut(asBytes(source.values), start, end) };
  const items = itemsOf(source, type);
  return {
    offsets,
    children: childTypes(type).map((child, index) => columnFromArrow(items[index], child, start, end)),
  };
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

function expandViews(source: Source, type: Type, { start: first, length, validity }: Rows): Column {
  const words = viewsOf(source).subarray(first * 4);
  const views = asBytes(words);
  const out = new TextBuilder(length, length * VIEW_BYTES);
  for (let row = 0; row < length; row++) {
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

function expandListViews(source: Source, type: Type, { start, length, validity }: Rows): Partial<Column> {
  const items = entriesOf(source, childTypes(type)[0]);
  const firstOf = (row: number): number => Number(source.offsets[start + row]);
  const offsets = allocateInts(length + 1);
  for (let row = 0; row < length; row++) {
    const size = isValid(validity, row) ? Number(source.sizes[start + row]) : 0;
    if (size !== 0) checkRange(firstOf(row), firstOf(row) + size, items.length);
    checkRange(0, offsets[row] + size, MOST_ROWS);
    offsets[row + 1] = offsets[row] + size;
  }
  const rows = allocateInts(offsets[length]);
  for (let row = 0; row < length; row++) {
    for (let at = offsets[row]; at < offsets[row + 1]; at++) rows[at] = firstOf(row) + at - offsets[row];
  }
  return { offsets, children: [takeColumn(items, rows)] };
}

function expandDictionary(source: Source, type: Type, { start, length, validity }: Rows): Column {
  const entries = entriesOf(source, type);
  const rows = allocateInts(length).fill(-1);
  for (let row = 0; row < length; row++) {
    if (!isValid(validity, row)) continue;
    const key = Number(source.values[start + row]);
    checkRange(key, key + 1, entries.length);
    rows[row] = key;
  }
  return takeColumn(entries, rows);
}

function expandRuns(source: Source, type: Type, start: number, end: number): Column {
  const rows = allocateInts(end - start).fill(-1);
  for (const [run, from, to] of runsIn(source, start, end)) rows.fill(run, from - start, to - start);
  return takeColumn(entriesOf(source, type), rows);
}

function cut(bytes: Uint8Array, start: number, end: number): Uint8Array {
  checkRange(start, end, bytes.length);
  return asBytes(bytes.subarray(start, end));
}

function checkRange(start: number, end: number, length: number): void {
  if (!(start >= 0 && start <= end && end <= length)) throw new RangeError("it points outside a buffer");
}
