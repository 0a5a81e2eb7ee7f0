// Columns into DuckDB's vectors.
import type { Vector } from "@duckdb/node-bindings";
import {
  asBigInts,
  asBytes,
  asInts,
  childrenOf,
  getBit,
  holdsBytes,
  isValid,
  offsetsOf,
  valuesOf,
} from "../../batch/layout.ts";
import { childColumn } from "../../batch/select.ts";
import type { Column } from "../../batch/types.ts";
import { runError } from "../../support/errors.ts";
import { duckdb } from "./bindings.ts";
import { decimalWidth, foreignUnit } from "./types.ts";

/** A string is 16 bytes: its length, then up to 12 bytes of text, or else the first 4 and a pointer to all. */
export const STRING_BYTES = 16;
export const LONGEST_INLINE = 12;

export function writeVector(vector: Vector, column: Column): void {
  const { type, length, validity } = column;
  if (length === 0) return;
  if (validity) {
    duckdb.vector_ensure_validity_writable(vector);
    duckdb.copy_data_to_vector_validity(
      vector,
      0,
      validity.buffer as ArrayBuffer,
      validity.byteOffset,
      validity.length,
    );
  }
  if (type.kind === "struct") {
    for (const index of type.fields.keys())
      writeVector(duckdb.struct_vector_get_child(vector, index), childColumn(column, [index]));
    return;
  }
  const isList = type.kind === "list" || type.kind === "map";
  const data = asBytes(isList ? entries(vector, column) : holdsBytes(type) ? strings(vector, column) : fixed(column));
  duckdb.copy_data_to_vector(vector, 0, data.buffer as ArrayBuffer, data.byteOffset, data.length);
}

function fixed(column: Column): ArrayBufferView {
  const { type, length, validity } = column;
  const values = valuesOf(column);
  if (type.kind === "bool") return new Uint8Array(length).map((_, row) => Number(getBit(values, row)));
  if (type.kind === "decimal") {
    const halves = decimalWidth(type.precision) / 2;
    const [wide, narrow] = [
      new Int16Array(values.buffer, values.byteOffset, length * 8),
      new Int16Array(length * halves),
    ];
    for (let row = 0, to = 0; row < length; row++)
      for (let half = 0; half < halves; half++) narrow[to++] = wide[row * 8 + half];
    return narrow;
  }
  const unit = foreignUnit(type);
  if (!unit) return values;
  return asBigInts(values).map((value, row) => {
    if ((value * unit) % 1000n !== 0n && isValid(validity, row))
      throw runError("not-storable", "a time has nanoseconds, and DuckDB keeps microseconds. Cast it first.");
    return (value * unit) / 1000n;
  });
}

/** A call for each long string would cost more than all else, so DuckDB copies the text once and rows point into that. */
function strings(vector: Vector, column: Column): Uint8Array {
  const { length } = column;
  const offsets = offsetsOf(column);
  const bytes = valuesOf(column).subarray(0, offsets[length]);
  const out = new Uint8Array(length * STRING_BYTES);
  const words = new Uint32Array(out.buffer);
  let [low, high] = [0, 0];
  if (bytes.length > LONGEST_INLINE) {
    duckdb.vector_assign_string_element_len(vector, 0, bytes);
    [, , low, high] = asInts(duckdb.vector_get_data(vector, STRING_BYTES));
  }
  for (let row = 0; row < length; row++) {
    const start = offsets[row];
    const size = offsets[row + 1] - start;
    words[row * 4] = size;
    for (let at = 0, end = size > LONGEST_INLINE ? 4 : size; at < end; at++)
      out[row * STRING_BYTES + 4 + at] = bytes[start + at];
    if (size <= LONGEST_INLINE) continue;
    const pointer = (low >>> 0) + start;
    words[row * 4 + 2] = pointer;
    words[row * 4 + 3] = high + Number(pointer >= 2 ** 32);
  }
  return out;
}

/** A list is a 64-bit offset and length, and a map a list of key and value pairs. */
function entries(vector: Vector, column: Column): Int32Array {
  const offsets = offsetsOf(column);
  const children = childrenOf(column);
  duckdb.list_vector_reserve(vector, children[0].length);
  duckdb.list_vector_set_size(vector, children[0].length);
  const items = duckdb.list_vector_get_child(vector);
  for (const [index, child] of children.entries())
    writeVector(column.type.kind === "map" ? duckdb.struct_vector_get_child(items, index) : items, child);
  const words = new Int32Array(column.length * 4);
  for (let row = 0; row < column.length; row++) {
    words[row * 4] = offsets[row];
    words[row * 4 + 2] = offsets[row + 1] - offsets[row];
  }
  return words;
}
