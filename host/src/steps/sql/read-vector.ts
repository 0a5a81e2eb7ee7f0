// DuckDB's vectors into columns, which own their bytes.
import type { Vector } from "@duckdb/node-bindings";
import { converter } from "../../batch/convert/index.ts";
import {
  allocate,
  asBigInts,
  asInts,
  bitBytes,
  childTypes,
  holdsBytes,
  isValid,
  LARGEST_BUFFER,
  setBit,
  tooLarge,
  widthOf,
  withNull,
} from "../../batch/layout.ts";
import { Spans } from "../../batch/spans.ts";
import type { Column, Type } from "../../batch/types.ts";
import { rowRange } from "../../step-api/rejections.ts";
import { runError } from "../../support/errors.ts";
import { duckdb } from "./bindings.ts";
import { decimalWidth, foreignUnit } from "./types.ts";
import { LONGEST_INLINE, STRING_BYTES } from "./write-vector.ts";

const TEXT: Type = { kind: "text" };
const INFINITY = 2n ** 63n - 1n;
const END_OF_DAY = 86_400_000_000n;
const parseJson = converter(TEXT, { kind: "json" }, { parse: true });

export function readVector(vector: Vector, type: Type, size: number): Column {
  return readRows(vector, type, size, rowRange(size));
}

/** Only `rows` of the vector's `size` are looked at, and -1 is null: the other slots may hold anything. */
function readRows(vector: Vector, type: Type, size: number, wanted: Int32Array): Column {
  const { length } = wanted;
  const bits = (size > 0 && duckdb.vector_get_validity(vector, bitBytes(size))) || undefined;
  const rows = wanted.slice();
  let validity: Uint8Array | undefined;
  for (let at = 0; at < length; at++) {
    if (rows[at] >= 0 && isValid(bits, rows[at])) continue;
    rows[at] = -1;
    validity = withNull(validity, length, at);
  }
  const data = (width: number): Uint8Array => (size > 0 ? duckdb.vector_get_data(vector, size * width) : allocate(0));
  const column = { type, length, validity };
  if (type.kind === "struct") {
    const children = childTypes(type).map((child, index) =>
      readRows(duckdb.struct_vector_get_child(vector, index), child, size, rows),
    );
    return { ...column, children };
  }
  if (type.kind === "list" || type.kind === "map") return { ...column, ...items(vector, type, asInts(data(16)), rows) };
  if (type.kind === "json") return checkedJson({ ...column, type: TEXT, ...strings(data(STRING_BYTES), rows) });
  if (holdsBytes(type)) return { ...column, ...strings(data(STRING_BYTES), rows) };
  if (type.kind === "bool") return { ...column, values: bools(data(1), rows) };
  const width = type.kind === "decimal" ? decimalWidth(type.precision) : widthOf(type);
  const values = widened(data(width), width, widthOf(type), rows);
  refuseBeyondRange(values, type);
  const unit = foreignUnit(type);
  if (unit) asBigInts(values).set(asBigInts(values).map((micros) => (micros * 1000n) / unit));
  return { ...column, values };
}

/** DuckDB keeps `infinity` as the greatest number of the type, and has a time at the very end of the day. */
function refuseBeyondRange(values: Uint8Array, { kind }: Type): void {
  let found = false;
  if (kind === "date") found = asInts(values).includes(2 ** 31 - 1) || asInts(values).includes(1 - 2 ** 31);
  if (kind === "timestamp") found = asBigInts(values).includes(INFINITY) || asBigInts(values).includes(-INFINITY);
  if (kind === "time") found = asBigInts(values).includes(END_OF_DAY);
  if (!found) return;
  const value = kind === "time" ? "24:00:00" : "infinity";
  const message = `the query gives ${value}, which the type ${kind} does not hold. Cast it to varchar, or replace it with nullif.`;
  throw runError("not-convertible", message, { property: "query" });
}

function bools(data: Uint8Array, rows: Int32Array): Uint8Array {
  const bits = allocate(bitBytes(rows.length));
  for (let at = 0; at < rows.length; at++) if (rows[at] >= 0 && data[rows[at]]) setBit(bits, at);
  return bits;
}

/** Values of `from` bytes as values of `to` bytes, keeping their sign. */
function widened(data: Uint8Array, from: number, to: number, rows: Int32Array): Uint8Array {
  const source = from === 2 ? new Int16Array(data.buffer, data.byteOffset, data.length / 2) : asInts(data);
  const [given, size] = [Math.ceil(from / 4), to / 4];
  const values = allocate(rows.length * to);
  const words = asInts(values);
  for (let at = 0; at < rows.length; at++) {
    if (rows[at] < 0) continue;
    for (let word = 0, out = at * size; word < size; word++, out++)
      words[out] = word < given ? source[rows[at] * given + word] : words[out - 1] >> 31;
  }
  return values;
}

/** Running totals of one word in every four. */
function offsetsFrom(words: Int32Array, word: number, rows: Int32Array): Int32Array {
  const offsets = new Int32Array(rows.length + 1);
  for (let at = 0, total = 0; at < rows.length; at++) {
    if (rows[at] >= 0) total += words[rows[at] * 4 + word] >>> 0;
    if (total > LARGEST_BUFFER) throw tooLarge(LARGEST_BUFFER);
    offsets[at + 1] = total;
  }
  return offsets;
}

function strings(data: Uint8Array, rows: Int32Array): Pick<Column, "offsets" | "values"> {
  const words = asInts(data);
  const offsets = offsetsFrom(words, 0, rows);
  const values = allocate(offsets[rows.length]);
  const target = new Spans(values);
  const inline = new Spans(data);
  let near = NO_STRETCH;
  for (let at = 0; at < rows.length; at++) {
    const size = offsets[at + 1] - offsets[at];
    const slot = rows[at] * STRING_BYTES;
    if (size > LONGEST_INLINE && at >= near.until) near = stretchFrom(data, rows, offsets, at);
    if (size > LONGEST_INLINE) target.copy(offsets[at], near.bytes, addressOf(words, rows[at]) - near.address, size);
    else if (size > 0) target.copy(offsets[at], inline, slot + 4, size);
  }
  return { offsets, values };
}

/** A part of DuckDB's memory that holds the long strings of all rows before `until`. */
interface Stretch {
  address: number;
  bytes: Spans;
  until: number;
}

const NO_STRETCH: Stretch = { address: 0, bytes: new Spans(allocate(0)), until: 0 };
/** Less than a page, so every page of a stretch holds part of a string, and can be read. */
const WIDEST_GAP = 1024;

/** A call for each long string would cost more than all else. Most lie close together, in rising or falling order. */
function stretchFrom(data: Uint8Array, rows: Int32Array, offsets: Int32Array, first: number): Stretch {
  const words = asInts(data);
  let lowest = rows[first];
  let address = addressOf(words, lowest);
  let end = address;
  let until = first;
  for (; until < rows.length; until++) {
    const size = offsets[until + 1] - offsets[until];
    if (size <= LONGEST_INLINE) continue;
    const start = addressOf(words, rows[until]);
    if (start > end + WIDEST_GAP || start + size < address - WIDEST_GAP) break;
    if (start < address) {
      lowest = rows[until];
      address = start;
    }
    end = Math.max(end, start + size);
  }
  const pointerAt = data.byteOffset + lowest * STRING_BYTES + 8;
  const bytes = duckdb.get_data_from_pointer(data.buffer as ArrayBuffer, pointerAt, end - address);
  return { address, bytes: new Spans(bytes), until };
}

/** Addresses have 48 bits, which a number holds. */
function addressOf(words: Int32Array, row: number): number {
  return words[row * 4 + 3] * 2 ** 32 + (words[row * 4 + 2] >>> 0);
}

function items(vector: Vector, type: Type, words: Int32Array, rows: Int32Array): Pick<Column, "offsets" | "children"> {
  const offsets = offsetsFrom(words, 2, rows);
  const wanted = new Int32Array(offsets[rows.length]);
  for (let at = 0; at < rows.length; at++)
    for (let to = offsets[at], item = words[rows[at] * 4]; to < offsets[at + 1]; ) wanted[to++] = item++;
  const [all, size] = [duckdb.list_vector_get_child(vector), duckdb.list_vector_get_size(vector)];
  const children = childTypes(type).map((child, index) =>
    readRows(type.kind === "map" ? duckdb.struct_vector_get_child(all, index) : all, child, size, wanted),
  );
  return { offsets, children };
}

/** DuckDB's JSON allows NaN and trailing commas. */
function checkedJson(text: Column): Column {
  const { column, failures } = parseJson(text);
  if (failures.length > 0) throw runError("not-convertible", `a value ${failures[0].reason} Cast it to varchar.`);
  return column;
}
