// Types, as DuckDB and as Sluiceway have them.
import type { LogicalType } from "@duckdb/node-bindings";
import { MOST_DIGITS } from "../../batch/layout.ts";
import type { Type } from "../../batch/types.ts";
import { duckdb } from "./bindings.ts";

const INT32: Type = { kind: "int32" };
const HUGE: Type = { kind: "decimal", precision: MOST_DIGITS, scale: 0 };
const INSTANT: Type = { kind: "timestamp", unit: "us", zone: "UTC" };
const TEXT: Type = { kind: "text" };

const NAMES = {
  bool: "boolean",
  int32: "integer",
  int64: "bigint",
  float32: "float",
  float64: "double",
  text: "varchar",
  file: "varchar",
  number: "varchar",
  json: "json",
  bytes: "blob",
  date: "date",
  time: "time",
};

const SCALARS: Partial<Record<keyof typeof duckdb.Type, Type>> = {
  BOOLEAN: { kind: "bool" },
  TINYINT: INT32,
  SMALLINT: INT32,
  INTEGER: INT32,
  UTINYINT: INT32,
  USMALLINT: INT32,
  SQLNULL: INT32,
  UINTEGER: { kind: "int64" },
  BIGINT: { kind: "int64" },
  UBIGINT: { kind: "decimal", precision: 20, scale: 0 },
  HUGEINT: HUGE,
  UHUGEINT: HUGE,
  FLOAT: { kind: "float32" },
  DOUBLE: { kind: "float64" },
  BLOB: { kind: "bytes" },
  DATE: { kind: "date" },
  TIME: { kind: "time" },
  TIMESTAMP_S: { kind: "timestamp", unit: "s" },
  TIMESTAMP_MS: { kind: "timestamp", unit: "ms" },
  TIMESTAMP: { kind: "timestamp", unit: "us" },
  TIMESTAMP_NS: { kind: "timestamp", unit: "ns" },
  TIMESTAMP_TZ: INSTANT,
};

export function quote(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export function sqlType(type: Type): string {
  switch (type.kind) {
    case "decimal":
      return `decimal(${type.precision},${type.scale})`;
    case "timestamp":
      return type.zone ? "timestamptz" : `timestamp_${type.unit}`;
    case "list":
      return `${sqlType(type.item)}[]`;
    case "map":
      return `map(${sqlType(type.key)}, ${sqlType(type.value)})`;
    case "struct":
      return `struct(${type.fields.map((field) => `${quote(field.name)} ${sqlType(field.type)}`)})`;
    default:
      return NAMES[type.kind];
  }
}

/** The type that a result's column is cast to. What Sluiceway has no type for, such as an interval, is text. */
export function nearestType(type: LogicalType): Type {
  const name = duckdb.Type[duckdb.get_type_id(type)] as keyof typeof duckdb.Type;
  switch (name) {
    case "VARCHAR":
      return duckdb.logical_type_get_alias(type) === "JSON" ? { kind: "json" } : TEXT;
    case "DECIMAL":
      return { kind: "decimal", precision: duckdb.decimal_width(type), scale: duckdb.decimal_scale(type) };
    case "LIST":
      return { kind: "list", item: nearestType(duckdb.list_type_child_type(type)) };
    case "ARRAY":
      return { kind: "list", item: nearestType(duckdb.array_type_child_type(type)) };
    case "MAP": {
      const [key, value] = [duckdb.map_type_key_type(type), duckdb.map_type_value_type(type)].map(nearestType);
      return { kind: "map", key, value };
    }
    case "STRUCT": {
      const fields = Array.from({ length: duckdb.struct_type_child_count(type) }, (_, index) => ({
        name: duckdb.struct_type_child_name(type, index) || `field${index + 1}`,
        type: nearestType(duckdb.struct_type_child_type(type, index)),
      }));
      return { kind: "struct", fields };
    }
    default:
      return SCALARS[name] ?? TEXT;
  }
}

/** Bytes that DuckDB keeps a decimal in. */
export function decimalWidth(precision: number): number {
  return precision <= 4 ? 2 : precision <= 9 ? 4 : precision <= 18 ? 8 : 16;
}

/** Where DuckDB counts microseconds and the type does not: nanoseconds in the type's unit. */
export function foreignUnit(type: Type): bigint | undefined {
  if (type.kind === "time") return 1n;
  if (type.kind !== "timestamp" || !type.zone || type.unit === "us") return undefined;
  return { s: 1_000_000_000n, ms: 1_000_000n, ns: 1n }[type.unit];
}
