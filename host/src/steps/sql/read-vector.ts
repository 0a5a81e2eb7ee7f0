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
import type { Column, Type } from "../../batch/types.ts";
import { runError } from "../../support/errors.ts";
import { rowRange } from "../rejections.ts";
import { duckdb } from "./bindings.ts";
import { decimalWidth, foreignUnit } from "./types.ts";
import { LONGEST_INLINE, STRING_BYTES } from "./write-vector.ts";

const TEXT: Type = { kind: "text" };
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
  const unit = foreignUnit(type);
  if (unit) asBigInts(values).set(asBigInts(values).map((micros) => (micros * 1000n) / unit));
  return { ...column, values };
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

/** Long strings that lie end to end in DuckDB's memory, as most do, are fetched in one call. */
function strings(data: Uint8Array, rows: Int32Array): Pick<Column, "offsets" | "values"> {
  const words = asInts(data);
  const offsets = offsetsFrom(words, 0, rows);
  const values = allocate(offsets[rows.length]);
  const isLong = (at: number): boolean => offsets[at + 1] - offsets[at] > LONGEST_INLINE;
  for (let at = 0; at < rows.length; at++) {
    const [row, start] = [rows[at], offsets[at]];
    if (!isLong(at)) {
      for (let to = start, from = row * STRING_BYTES + 4; to < offsets[at + 1]; ) values[to++] = data[from++];
      continue;
    }
    for (; at + 1 < rows.length; at++) {
      const next = rows[at + 1] * 4;
      if (offsets[at + 2] === offsets[at + 1]) continue;
      const follows = words[next + 2] >>> 0 === (words[row * 4 + 2] >>> 0) + offsets[at + 1] - start;
      if (!isLong(at + 1) || !follows || words[next + 3] !== words[row * 4 + 3]) break;
    }
    const pointerAt = data.byteOffset + row * STRING_BYTES + 8;
    values.set(duckdb.get_data_from_pointer(data.buffer as ArrayBuffer, pointerAt, offsets[at + 1] - start), start);
  }
  return { offsets, values };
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
