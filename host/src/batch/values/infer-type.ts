// The type of JavaScript values that come without a schema.
import { DEEPEST_TYPE } from "../schema.ts";
import type { Field, Type } from "../types.ts";
import { isRecord, keysOf, pluck, type Row } from "./records.ts";

const BY_CLASS: [abstract new (...parts: never[]) => unknown, Type][] = [
  [Float64Array, { kind: "float64" }],
  [Float32Array, { kind: "float32" }],
  [BigInt64Array, { kind: "int64" }],
  [Uint32Array, { kind: "int64" }],
  [BigUint64Array, { kind: "decimal", precision: 20, scale: 0 }],
];

/** Looks at every value. Values of several kinds are `json`, and nulls alone are `text`. */
export function typeOfValues(values: ArrayLike<unknown>, depth = 0): Type {
  if (ArrayBuffer.isView(values)) return BY_CLASS.find(([kind]) => values instanceof kind)?.[1] ?? { kind: "int32" };
  const kind = commonKind(values);
  if (kind === "timestamp") return { kind, unit: "ms", zone: "UTC" };
  if (kind !== "list" && kind !== "map" && kind !== "struct") return { kind };
  if (depth >= DEEPEST_TYPE) return { kind: "json" };
  const present = Array.from(values).filter((value) => value !== null && value !== undefined);
  if (kind === "list") return { kind, item: typeOfValues(present.flat(), depth + 1) };
  if (kind === "struct") return { kind, fields: fieldsOfRecords(present as Row[], depth + 1) };
  const maps = present as Map<unknown, unknown>[];
  const keys = maps.flatMap((map) => [...map.keys()]);
  const items = maps.flatMap((map) => [...map.values()]);
  return { kind, key: typeOfValues(keys, depth + 1), value: typeOfValues(items, depth + 1) };
}

function fieldsOfRecords(records: readonly Row[], depth: number): Field[] {
  return keysOf(records).map((name) => ({ name, type: typeOfValues(pluck(records, name), depth) }));
}

type Kind = Exclude<Type["kind"], "decimal">;

function commonKind(values: ArrayLike<unknown>): Kind {
  let common: Kind | undefined;
  for (let row = 0; row < values.length; row++) {
    const value = values[row];
    if (value === null || value === undefined) continue;
    const kind = kindOf(value);
    if (common !== undefined && kind !== common) return "json";
    common = kind;
  }
  return common ?? "text";
}

/** A number is a float even when it is whole, so that the type does not change from one batch to the next. */
function kindOf(value: unknown): Kind {
  if (typeof value === "string") return "text";
  if (typeof value === "number") return "float64";
  if (typeof value === "boolean") return "bool";
  if (typeof value === "bigint") return "int64";
  if (value instanceof Date) return "timestamp";
  if (value instanceof Uint8Array) return "bytes";
  if (value instanceof Map) return "map";
  if (Array.isArray(value)) return "list";
  return isRecord(value) ? "struct" : "json";
}
