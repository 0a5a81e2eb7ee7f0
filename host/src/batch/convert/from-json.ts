// Conversions from JSON, which is taken apart as bytes so that no number passes through a double.
import { BACKSLASH, OPEN_ARRAY, OPEN_OBJECT, QUOTE, skipSpace, skipValue } from "../json.ts";
import { allocateInts, asBuffer, isValid, offsetsOf, valuesOf, withNull } from "../layout.ts";
import { TextBuilder } from "../text-builder.ts";
import type { Column, Type } from "../types.ts";
import { ConversionResult, type Convert, type Converted, type Failure } from "./conversion.ts";
import type { DecimalMark } from "./locale.ts";

const JSON_TYPE: Type = { kind: "json" };
const FIRST_OF_NULL = 0x6e;

/** Stretches of a JSON column's bytes, each one value, that become a column of their own. */
class Stretches {
  readonly starts: number[] = [];
  private readonly ends: number[] = [];

  set(index: number, start: number, end: number): void {
    this.starts[index] = start;
    this.ends[index] = end;
  }

  /** Null where no stretch was set or the value is JSON's null. */
  column(bytes: Uint8Array, length: number): Column {
    const out = new TextBuilder(length, length * 8);
    let validity: Uint8Array | undefined;
    for (let index = 0; index < length; index++) {
      const start: number | undefined = this.starts[index];
      if (start === undefined || bytes[start] === FIRST_OF_NULL) validity = withNull(validity, length, index);
      else out.copy(bytes, start, this.ends[index]);
      out.endRow(index);
    }
    return out.finish(JSON_TYPE, validity);
  }
}

/** Strings lose their quotes and other values keep their spelling, numbers with the decimal mark to be read next. */
export function unquoter(mark: DecimalMark | undefined): Convert {
  return (column) => {
    const bytes = valuesOf(column);
    const buffer = asBuffer(bytes);
    const out = new TextBuilder(column.length, bytes.length);
    const outcome = new ConversionResult(column);
    for (let row = 0; row < column.length; row++) {
      const start = valueStart(column, row, outcome);
      const end = start < 0 ? start : skipValue(bytes, start, offsetsOf(column)[row + 1]);
      if (start >= 0 && bytes[start] === QUOTE) {
        if (!hasEscape(bytes, start, end)) out.copy(bytes, start + 1, end - 1);
        else if (!out.string(JSON.parse(buffer.toString("utf8", start, end))))
          outcome.fail(row, "is not valid Unicode");
      } else if (start >= 0 && mark === ",") out.string(buffer.toString("utf8", start, end).replace(".", ","));
      else out.copy(bytes, start, end);
      out.endRow(row);
    }
    return outcome.finish(out.finish({ kind: "text" }, undefined));
  };
}

function hasEscape(bytes: Uint8Array, start: number, end: number): boolean {
  for (let at = start; at < end; at++) if (bytes[at] === BACKSLASH) return true;
  return false;
}

/** Where a row's value starts, or -1 if it is null in either sense. */
function valueStart(column: Column, row: number, outcome: ConversionResult): number {
  if (!isValid(column.validity, row)) return -1;
  const start = skipSpace(valuesOf(column), offsetsOf(column)[row], offsetsOf(column)[row + 1]);
  if (valuesOf(column)[start] !== FIRST_OF_NULL) return start;
  outcome.setNull(row);
  return -1;
}

/** Calls `visit` with the bounds of each item of an array, or of each key and value of an object in turn. */
function eachPart(bytes: Uint8Array, start: number, end: number, visit: (start: number, end: number) => void): void {
  for (let at = skipSpace(bytes, start + 1, end); ; ) {
    const after = skipValue(bytes, at, end);
    if (after < 0) return;
    visit(at, after);
    at = skipSpace(bytes, skipSpace(bytes, after, end) + 1, end);
  }
}

/** `convertChildren` turn JSON into the list's items, or into the map's keys and values. */
export function jsonToItems(to: Type, convertChildren: Convert[]): Convert {
  const [opening, noun] = to.kind === "map" ? [OPEN_OBJECT, "object"] : [OPEN_ARRAY, "array"];
  const width = convertChildren.length;
  return (column) => {
    const { length } = column;
    const bytes = valuesOf(column);
    const outcome = new ConversionResult(column);
    const offsets = allocateInts(length + 1);
    const stretches = convertChildren.map(() => new Stretches());
    const failures: Failure[] = [];
    const rowOf: number[] = [];
    let parts = 0;
    for (let row = 0; row < length; row++) {
      const start = valueStart(column, row, outcome);
      if (start >= 0 && bytes[start] !== opening) failures.push({ row, reason: `is not a JSON ${noun}` });
      else if (start >= 0) {
        eachPart(bytes, start, offsetsOf(column)[row + 1], (from, until) => {
          const item = Math.floor(parts / width);
          stretches[parts++ % width].set(item, from, until);
          rowOf[item] = row;
        });
      }
      offsets[row + 1] = rowOf.length;
    }
    const children = convertChildren.map((convert, index) => {
      const child = convert(stretches[index].column(bytes, rowOf.length));
      const isKey = index < width - 1;
      for (const { row, reason } of child.failures) {
        failures.push({ row: rowOf[row], reason: `has ${isKey ? "a key" : "an item"} that ${reason}` });
      }
      if (!isKey || !child.column.validity) return child.column;
      for (const [item, row] of rowOf.entries()) {
        if (!isValid(child.column.validity, item)) failures.push({ row, reason: "has an empty key" });
      }
      return { ...child.column, validity: undefined };
    });
    return settle(outcome, failures, { type: to, length, offsets, children });
  };
}

export function jsonToStruct(to: Type & { kind: "struct" }, convertFields: Convert[]): Convert {
  const indexes = new Map(to.fields.map((field, index) => [field.name, index]));
  return (column) => {
    const { length } = column;
    const bytes = valuesOf(column);
    const buffer = asBuffer(bytes);
    const outcome = new ConversionResult(column);
    const stretches = to.fields.map(() => new Stretches());
    const failures: Failure[] = [];
    for (let row = 0; row < length; row++) {
      const start = valueStart(column, row, outcome);
      if (start >= 0 && bytes[start] !== OPEN_OBJECT) failures.push({ row, reason: "is not a JSON object" });
      if (start < 0 || bytes[start] !== OPEN_OBJECT) continue;
      let key: string | undefined;
      eachPart(bytes, start, offsetsOf(column)[row + 1], (from, until) => {
        if (key === undefined) {
          key = JSON.parse(buffer.toString("utf8", from, until));
          return;
        }
        const field: Stretches | undefined = stretches[indexes.get(key) ?? -1];
        if (!field) failures.push({ row, reason: "has a key that is not a field of the struct" });
        else if (field.starts[row] !== undefined) failures.push({ row, reason: "has a key twice" });
        else field.set(row, from, until);
        key = undefined;
      });
    }
    const children = convertFields.map((convert, index) => {
      const child = convert(stretches[index].column(bytes, length));
      const { name } = to.fields[index];
      for (const { row, reason } of child.failures) failures.push({ row, reason: `has a "${name}" that ${reason}` });
      return child.column;
    });
    return settle(outcome, failures, { type: to, length, children });
  };
}

function settle(outcome: ConversionResult, failures: Failure[], column: Column): Converted {
  for (const { row, reason } of failures.sort((a, b) => a.row - b.row)) outcome.fail(row, reason);
  return outcome.finish(column);
}
