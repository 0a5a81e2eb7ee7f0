import { SluicewayError, usageError } from "../../support/errors.ts";
import { converter } from "../convert/index.ts";
import { writeSmall } from "../integers.ts";
import {
  allocate,
  allocateInts,
  asBigInts,
  asFloats,
  asInts,
  bitBytes,
  childTypes,
  setBit,
  widthOf,
  withNull,
} from "../layout.ts";
import { formatType } from "../schema.ts";
import { TextBuilder } from "../text-builder.ts";
import type { Column, Type } from "../types.ts";
import { stringifyJson } from "./json-values.ts";
import { isRecord, pluck, type Row } from "./records.ts";

type Values = ArrayLike<unknown>;

const TEXT: Type = { kind: "text" };
const EXPECTED_TEXT_BYTES = 16;

/** `null` and `undefined` are nulls. A value that does not fit the type exactly is a usage error with its row. */
export function columnFromValues(type: Type, values: Values): Column {
  switch (type.kind) {
    case "text":
    case "file":
      return textColumn(type, values);
    case "json":
      return spelledColumn(type, values, type, (value) => stringifyJson(value));
    case "bytes":
      return bytesColumn(type, values);
    case "bool":
      return boolColumn(type, values);
    case "int32":
    case "int64":
      return integerColumn(type, values) ?? convertedColumn(type, values);
    case "float32":
    case "float64":
      return floatColumn(type, values);
    case "struct":
      return structColumn(type, values);
    case "list":
    case "map":
      return itemsColumn(type, values);
    default:
      return convertedColumn(type, values);
  }
}

function badValue(row: number, reason: string): SluicewayError {
  return usageError("bad-value", `The value ${reason}.`, { line: row + 1 });
}

function wrongKind(row: number, value: unknown, type: Type): SluicewayError {
  const kind = typeof value === "object" ? Object.prototype.toString.call(value).slice(8, -1) : typeof value;
  return badValue(row, `is a JavaScript ${kind} that ${formatType(type)} cannot hold`);
}

function isNull(value: unknown): value is null | undefined {
  return value === null || value === undefined;
}

function textColumn(type: Type, values: Values): Column {
  const { length } = values;
  const out = new TextBuilder(length, length * EXPECTED_TEXT_BYTES);
  let validity: Uint8Array | undefined;
  for (let row = 0; row < length; row++) {
    const value = values[row];
    if (typeof value === "string") {
      if (!out.string(value)) throw badValue(row, "has half a surrogate pair, so it is not valid Unicode");
    } else if (isNull(value)) validity = withNull(validity, length, row);
    else throw wrongKind(row, value, type);
    out.endRow(row);
  }
  return out.finish(type, validity);
}

function spelledColumn(type: Type, values: Values, as: Type, spell: (value: unknown) => string | undefined): Column {
  const spelled = Array.from(values, (value, row) => {
    const text = isNull(value) ? null : spell(value);
    if (text === undefined) throw wrongKind(row, value, type);
    return text;
  });
  return textColumn(as, spelled);
}

/** Decimals and times go through their text, so that they are read by the same rules as a file's. */
function convertedColumn(type: Type, values: Values): Column {
  const text = spelledColumn(type, values, TEXT, (value) => {
    if (value instanceof Date) return value.toJSON() ?? undefined;
    // Beyond the safe integers, a number has already lost digits.
    if (typeof value === "number") return Math.abs(value) > Number.MAX_SAFE_INTEGER ? undefined : String(value);
    return typeof value === "string" || typeof value === "bigint" ? String(value) : undefined;
  });
  const timeZone = type.kind === "timestamp" ? type.zone : undefined;
  const { column, failures } = converter(TEXT, type, { exact: true, timeZone })(text);
  if (failures.length > 0) throw badValue(failures[0].row, failures[0].reason);
  return column;
}

function bytesColumn(type: Type, values: Values): Column {
  const out = new TextBuilder(values.length, values.length * EXPECTED_TEXT_BYTES);
  const validity = eachValue(values, (value, row) => {
    if (value instanceof Uint8Array) out.copy(value, 0, value.length);
    else if (!isNull(value)) throw wrongKind(row, value, type);
    out.endRow(row);
  });
  return out.finish(type, validity);
}

function boolColumn(type: Type, values: Values): Column {
  const bits = allocate(bitBytes(values.length));
  const validity = eachValue(values, (value, row) => {
    if (value === true) setBit(bits, row);
    else if (value !== false && !isNull(value)) throw wrongKind(row, value, type);
  });
  return { type, length: values.length, validity, values: bits };
}

/** Undefined unless every value is an integer in range. */
function integerColumn(type: Type, values: Values): Column | undefined {
  const { length } = values;
  const size = widthOf(type) >>> 2;
  const bytes = allocate(length * size * 4);
  const words = asInts(bytes);
  const bigs = asBigInts(bytes);
  let validity: Uint8Array | undefined;
  for (let row = 0; row < length; row++) {
    const value = values[row];
    if (typeof value === "number" && (size === 1 ? value === (value | 0) : Number.isSafeInteger(value))) {
      writeSmall(words, row * size, size, value);
    } else if (typeof value === "bigint" && size === 2 && value === BigInt.asIntN(64, value)) bigs[row] = value;
    else if (isNull(value)) validity = withNull(validity, length, row);
    else return undefined;
  }
  return { type, length, validity, values: bytes };
}

function floatColumn(type: Type, values: Values): Column {
  const { length } = values;
  const bytes = allocate(length * widthOf(type));
  const floats = asFloats(bytes, type);
  let validity: Uint8Array | undefined;
  for (let row = 0; row < length; row++) {
    const value = values[row];
    if (typeof value === "number") floats[row] = value;
    else if (isNull(value)) validity = withNull(validity, length, row);
    else throw wrongKind(row, value, type);
  }
  return { type, length, validity, values: bytes };
}

function structColumn(type: Type & { kind: "struct" }, values: Values): Column {
  const validity = eachValue(values, (value, row) => {
    if (!isNull(value) && !isRecord(value)) throw wrongKind(row, value, type);
  });
  const records = values as ArrayLike<Row | null>;
  const children = type.fields.map((field) => columnFromValues(field.type, pluck(records, field.name)));
  return { type, length: values.length, validity, children };
}

function itemsColumn(type: Type, values: Values): Column {
  const offsets = allocateInts(values.length + 1);
  const keys: unknown[] = [];
  const items: unknown[] = [];
  const validity = eachValue(values, (value, row) => {
    if (type.kind === "list" && Array.isArray(value)) for (const item of value) items.push(item);
    else if (type.kind === "map" && (value instanceof Map || isRecord(value))) {
      for (const [key, item] of value instanceof Map ? value : Object.entries(value)) {
        if (isNull(key)) throw badValue(row, "has a null key");
        keys.push(key);
        items.push(item);
      }
    } else if (!isNull(value)) throw wrongKind(row, value, type);
    offsets[row + 1] = items.length;
  });
  const parts = type.kind === "map" ? [keys, items] : [items];
  try {
    const children = childTypes(type).map((child, index) => columnFromValues(child, parts[index]));
    return { type, length: values.length, validity, offsets, children };
  } catch (error) {
    if (!(error instanceof SluicewayError) || error.code !== "bad-value") throw error;
    const [problem] = error.problems;
    throw new SluicewayError([{ ...problem, line: offsets.findIndex((end) => end >= (problem.line ?? 0)) }]);
  }
}

/** Visits every value, and returns the validity bits. */
function eachValue(values: Values, visit: (value: unknown, row: number) => void): Uint8Array | undefined {
  let validity: Uint8Array | undefined;
  for (let row = 0; row < values.length; row++) {
    visit(values[row], row);
    if (isNull(values[row])) validity = withNull(validity, values.length, row);
  }
  return validity;
}
