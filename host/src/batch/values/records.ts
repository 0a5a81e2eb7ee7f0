// Plain objects to and from arrays of their fields' values, where a field may be named `__proto__` or `constructor`.
import type { Schema } from "../types.ts";

export type Row = Record<string, unknown>;

const blanks = new WeakMap<Schema, Row>();

export function isRecord(value: unknown): value is Row {
  if (typeof value !== "object" || value === null) return false;
  return !(Array.isArray(value) || value instanceof Map || value instanceof Date || ArrayBuffer.isView(value));
}

export function makeRecords(fields: Schema, columns: readonly unknown[][], length: number): Row[] {
  // Copies of one object share its shape and own all their keys, so filling them in is quick and sets no prototype.
  const blank: Row =
    blanks.get(fields) ?? JSON.parse(`{${fields.map(({ name }) => `${JSON.stringify(name)}:null`).join()}}`);
  blanks.set(fields, blank);
  const records = new Array<Row>(length);
  for (let row = 0; row < length; row++) {
    const record = { ...blank };
    for (let index = 0; index < columns.length; index++) {
      const value = columns[index][row];
      if (value !== null) record[fields[index].name] = value;
    }
    records[row] = record;
  }
  return records;
}

export function pluck(records: ArrayLike<Row | null | undefined>, name: string): unknown[] {
  const inherited = name in Object.prototype;
  const values = new Array<unknown>(records.length);
  for (let row = 0; row < values.length; row++) {
    const record = records[row];
    values[row] = record && !(inherited && !Object.hasOwn(record, name)) ? record[name] : undefined;
  }
  return values;
}

/** Every key of any record, in the order of first appearance. */
export function keysOf(records: readonly Row[]): string[] {
  const keys = new Set<string>();
  const expected: string[] = [];
  for (const record of records) {
    // Records mostly have the same keys in the same order, and then the set is not consulted.
    let index = 0;
    for (const key in record) {
      if (key !== expected[index] && Object.hasOwn(record, key)) {
        keys.add(key);
        expected[index] = key;
      }
      index++;
    }
  }
  return [...keys];
}
