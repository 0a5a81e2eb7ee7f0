// Names and types, as PostgreSQL and as Sluiceway have them.
import { MOST_DIGITS } from "../../batch/layout.ts";
import type { Type } from "../../batch/types.ts";
import type { Property } from "../../contract/documents.ts";
import { usageError } from "../../support/errors.ts";
import type { Connection } from "./connection.ts";

/** The server cuts longer names short without a word. */
const LONGEST_NAME = 63;
/** A type modifier counts a header of this size. */
const HEADER = 4;

export const TABLE: Property[] = [
  { name: "table", kind: "text", label: "Table", help: "`name` or `schema.name`, in its exact letter case." },
  { name: "schema", kind: "text", label: "Schema", help: "The table's schema, for names that have a dot in them." },
];

const SCALARS: Record<string, Type> = {
  bool: { kind: "bool" },
  int2: { kind: "int32" },
  int4: { kind: "int32" },
  int8: { kind: "int64" },
  oid: { kind: "int64" },
  float4: { kind: "float32" },
  float8: { kind: "float64" },
  bytea: { kind: "bytes" },
  date: { kind: "date" },
  time: { kind: "time" },
  timestamp: { kind: "timestamp", unit: "us" },
  timestamptz: { kind: "timestamp", unit: "us", zone: "UTC" },
  jsonb: { kind: "json" },
  json: { kind: "json" },
};

const DECLARED: Partial<Record<Type["kind"], string>> = {
  bool: "boolean",
  int32: "integer",
  int64: "bigint",
  float32: "real",
  float64: "double precision",
  text: "text",
  file: "text",
  bytes: "bytea",
  date: "date",
  time: "time",
};

export interface TableColumn {
  name: string;
  /** `number` stands for a numeric that no decimal holds. What Sluiceway has no type for is text. */
  type: Type;
  /** It is an array or a row, which the server can give as JSON. */
  nested: boolean;
}

export function quoteName(name: string): string {
  if (name === "" || name.includes("\0") || Buffer.byteLength(name) > LONGEST_NAME)
    throw usageError("bad-name", `"${name}" cannot be a name in PostgreSQL, which takes 1 to ${LONGEST_NAME} bytes.`);
  return `"${name.replaceAll('"', '""')}"`;
}

/** The table, quoted, and the prefix that puts another table in the same schema. */
export function quoteTable(table: string, schema: string | undefined): { table: string; prefix: string } {
  const dot = schema === undefined ? table.indexOf(".") : -1;
  const within = dot < 0 ? schema : table.slice(0, dot);
  const prefix = within === undefined ? "" : `${quoteName(within)}.`;
  return { table: prefix + quoteName(table.slice(dot + 1)), prefix };
}

/** How a new table declares a column, and the type that its values are sent as. */
export function declare(type: Type): { sql: string; sent: Type } {
  const plain = DECLARED[type.kind];
  if (plain) return { sql: plain, sent: type };
  if (type.kind === "decimal") return { sql: `numeric(${type.precision},${type.scale})`, sent: type };
  if (type.kind === "timestamp") return { sql: type.zone ? "timestamptz" : "timestamp", sent: type };
  if (type.kind === "list" && !["list", "struct", "map"].includes(type.item.kind))
    return { sql: `${declare(type.item).sql}[]`, sent: type };
  return { sql: "jsonb", sent: { kind: "json" } };
}

/** The columns of a query, which is planned but not run. */
export async function describe(connection: Connection, query: string): Promise<TableColumn[]> {
  const { fields } = await connection.query(`select * from (${query}\n) as q limit 0`);
  const { rows } = await connection.query<[oid: number, name: string | null, array: boolean, row: boolean]>(
    `select t.oid, case when b.typnamespace = 'pg_catalog'::regnamespace then b.typname end,
       e.oid is not null, b.typtype = 'c' or b.typname = 'record'
     from pg_type t left join pg_type e on e.typarray = t.oid join pg_type b on b.oid = coalesce(e.oid, t.oid)
     where t.oid = any($1)`,
    [fields.map(({ dataTypeID }) => dataTypeID)],
  );
  const types = new Map(rows.map(([oid, ...facts]) => [oid, facts]));
  return fields.map(({ name, dataTypeID, dataTypeModifier }) => {
    const [base, array = false, row = false] = types.get(dataTypeID) ?? [];
    const item: Type = row ? { kind: "json" } : scalarType(base ?? "", dataTypeModifier);
    return { name, type: array ? { kind: "list", item } : item, nested: array || row };
  });
}

/** Undefined if there is no such table. */
export async function describeTable(
  connection: Connection,
  table: string,
): Promise<{ columns: TableColumn[]; primaryKey: string[] } | undefined> {
  const { rows } = await connection.query<[exists: boolean, key: string[]]>(
    `select to_regclass($1) is not null, array(
       select attname::text from pg_constraint join pg_attribute on attrelid = conrelid and attnum = any(conkey)
       where conrelid = to_regclass($1) and contype = 'p')`,
    [table],
  );
  const [[exists, primaryKey]] = rows;
  return exists ? { columns: await describe(connection, `table ${table}`), primaryKey } : undefined;
}

function scalarType(name: string, modifier: number): Type {
  if (name !== "numeric") return SCALARS[name] ?? { kind: "text" };
  const [precision, scale] = [(modifier - HEADER) >> 16, (modifier - HEADER) & 0xffff];
  const fits = modifier >= HEADER && precision <= MOST_DIGITS && scale <= precision;
  return fits ? { kind: "decimal", precision, scale } : { kind: "number" };
}
