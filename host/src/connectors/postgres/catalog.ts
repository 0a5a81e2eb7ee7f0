// Names and types, as PostgreSQL and as Sluiceway have them.
import { MOST_DIGITS } from "../../batch/layout.ts";
import type { Type } from "../../batch/types.ts";
import type { Property } from "../../contract/documents.ts";
import { usageError } from "../../support/errors.ts";
import type { Bounds } from "./bounds.ts";
import type { Connection } from "./connection.ts";

/** The server cuts longer names short without a word. */
const LONGEST_NAME = 63;
/** A type modifier counts a header of this size. */
const HEADER = 4;
const MICROSECOND_DIGITS = 6;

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
  /** Its type as a cast names it, without a length or precision. */
  sql: string;
  bounds: Bounds;
}

export interface Table {
  columns: (TableColumn & { generated: boolean; alwaysIdentity: boolean })[];
  primaryKey: string[];
  /** COPY cannot write to it: it is a view, or row-level security applies to this user. */
  needsInsert: boolean;
  mayTruncate: boolean;
  /** The foreign keys of other tables that lead here. One that `cascades` changes its rows when ours are deleted. */
  referrers: { key: string[]; cascades: boolean }[];
  refersToItself: boolean;
  /** The session's. */
  timeZone: string;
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
  if (type.kind === "number") return { sql: "numeric", sent: type };
  if (type.kind === "decimal") return { sql: `numeric(${type.precision},${type.scale})`, sent: type };
  if (type.kind === "timestamp") return { sql: type.zone ? "timestamptz" : "timestamp", sent: type };
  if (type.kind === "list" && !["list", "struct", "map"].includes(type.item.kind))
    return { sql: `${declare(type.item).sql}[]`, sent: type };
  return { sql: "jsonb", sent: { kind: "json" } };
}

/** The columns of a query, which is planned but not run. */
export async function describe(connection: Connection, query: string): Promise<TableColumn[]> {
  const { fields } = await connection.query(`select * from (${query}\n) as q limit 0`);
  return withTypes(
    connection,
    fields.map(({ name, dataTypeID, dataTypeModifier }) => [name, dataTypeID, dataTypeModifier]),
  );
}

/** Undefined if there is no such table. It asks only the catalog, so the right to insert is enough. */
export async function describeTable(connection: Connection, table: string): Promise<Table | undefined> {
  const keyOf = (relation: string, numbers: string): string =>
    `array(select attname::text from pg_attribute where attrelid = ${relation} and attnum = any(${numbers}) order by attnum)`;
  const { rows } = await connection.query<[Omit<Table, "columns">]>(
    `select json_build_object(
       'primaryKey', coalesce((select ${keyOf("conrelid", "conkey")} from pg_constraint where conrelid = c.oid and contype = 'p'), '{}'),
       'needsInsert', relkind = 'v' or row_security_active(c.oid),
       'mayTruncate', has_table_privilege(c.oid, 'truncate'),
       'referrers', array(select json_build_object('key', ${keyOf("confrelid", "confkey")}, 'cascades', confdeltype not in ('a', 'r'))
         from pg_constraint where confrelid = c.oid and conrelid <> c.oid order by oid),
       'refersToItself', exists(select from pg_constraint where confrelid = c.oid and conrelid = c.oid),
       'timeZone', current_setting('timezone'))
     from pg_class c where oid = to_regclass($1)`,
    [table],
  );
  if (rows.length === 0) return undefined;
  const attributes = await connection.query<[...Attribute, generated: boolean, alwaysIdentity: boolean]>(
    `select attname::text, atttypid, atttypmod, attgenerated <> '', attidentity = 'a' from pg_attribute
     where attrelid = to_regclass($1) and attnum > 0 and not attisdropped order by attnum`,
    [table],
  );
  const columns = (await withTypes(connection, attributes.rows)).map((column, at) => {
    const [, , , generated, alwaysIdentity] = attributes.rows[at];
    return { ...column, generated, alwaysIdentity };
  });
  return { ...rows[0][0], columns };
}

type Attribute = [name: string, type: number, modifier: number];

/** Looks through domains and arrays, to the type that holds each value. */
async function withTypes(connection: Connection, attributes: [...Attribute, ...unknown[]][]): Promise<TableColumn[]> {
  const { rows } = await connection.query<[string | null, number, boolean, boolean, string, number]>(
    `with recursive chain (place, own, type, modifier, listed, depth) as (
       select place, type, type, modifier, false, 0 from unnest($1::oid[], $2::int[]) with ordinality as a (type, modifier, place)
       union all
       select place, own, case when typtype = 'd' then typbasetype else typelem end,
         case when typtype = 'd' then typtypmod else modifier end, listed or typtype <> 'd', depth + 1
       from chain join pg_type t on t.oid = type
       where typtype = 'd' or (not listed and exists(select from pg_type e where e.oid = t.typelem and e.typarray = t.oid)))
     select distinct on (place) case when typnamespace = 'pg_catalog'::regnamespace then typname::text end, modifier, listed,
       typtype = 'c' or typname = 'record', format_type(own, -1), scale(0::money::numeric)
     from chain join pg_type on oid = type order by place, depth desc`,
    [attributes.map(([, type]) => type), attributes.map(([, , modifier]) => modifier)],
  );
  return rows.map(([base, modifier, array, row, sql, moneyScale], at) => {
    const item: Type = row ? { kind: "json" } : scalarType(base ?? "", modifier);
    const bounds = base === "money" ? { scale: moneyScale } : boundsOf(base ?? "", modifier, item);
    return { name: attributes[at][0], type: array ? { kind: "list", item } : item, nested: array || row, sql, bounds };
  });
}

/** What a column holds less of than its Sluiceway type. */
function boundsOf(name: string, modifier: number, { kind }: Type): Bounds {
  if (name === "int2") return { smallint: true };
  if (name === "name") return { bytes: LONGEST_NAME };
  if (name === "char") return { bytes: 1 };
  if (name === "interval") return { fraction: Math.min(modifier & 0xffff, MICROSECOND_DIGITS) };
  if (name === "timetz" && modifier < 0) return { fraction: MICROSECOND_DIGITS };
  if (modifier < 0) return {};
  if (name === "varchar" || name === "bpchar") return { characters: modifier - HEADER };
  if (/^time(stamp)?(tz)?$/.test(name)) return { fraction: modifier };
  // A scale is 11 bits with a sign.
  return kind === "number" ? { scale: ((modifier - HEADER) << 21) >> 21 } : {};
}

function scalarType(name: string, modifier: number): Type {
  if (name !== "numeric") return SCALARS[name] ?? { kind: "text" };
  const [precision, scale] = [(modifier - HEADER) >> 16, (modifier - HEADER) & 0xffff];
  const fits = modifier >= HEADER && precision <= MOST_DIGITS && scale <= precision;
  return fits ? { kind: "decimal", precision, scale } : { kind: "number" };
}
