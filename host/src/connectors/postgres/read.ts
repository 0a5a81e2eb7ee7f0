import { findColumn, formatType, uniqueNames } from "../../batch/schema.ts";
import type { Type } from "../../batch/types.ts";
import type { Property } from "../../contract/documents.ts";
import type { CastSpec } from "../../step-api/caster.ts";
import type { Configured, Part, StepIssue } from "../../step-api/configured.ts";
import { guessTypes } from "../../step-api/guess.ts";
import { hostManifest } from "../../step-api/host-manifest.ts";
import type { StepContext, StepType } from "../../step-api/step.ts";
import { applyTypes, labelFields, TAGS, TYPES } from "../../step-api/typing.ts";
import { usageError } from "../../support/errors.ts";
import { sourcePart } from "../api/actors.ts";
import { whilePlanning } from "../common.ts";
import { describe, describeTable, quoteTable, TABLE, type TableColumn } from "./catalog.ts";
import { Connection } from "./connection.ts";
import type { DecodeSpec } from "./operators.ts";
import { SERVER, serverOf } from "./server.ts";
import type { Since } from "./since.ts";
import { beginReading, type Position, type Reading, TableReader } from "./table-reader.ts";

const TEXT: Type = { kind: "text" };

const PROPERTIES: Property[] = [
  ...SERVER,
  ...TABLE,
  { name: "query", kind: "text", long: true, label: "Query", help: "One `select`, in place of `table`." },
  {
    name: "parameters",
    kind: "map",
    value: { kind: "text" },
    label: "Parameters",
    help: "Values that the query reads with `current_setting('param.NAME')`. They never become SQL.",
  },
  {
    name: "since",
    kind: "text",
    label: "Since",
    help: "A column that rises, such as an id or a time. With `--state`, each run gives only the rows that are new.",
  },
  {
    name: "key",
    kind: "list",
    item: { kind: "text" },
    label: "Key",
    help: "For `since`, the columns that identify a row. By default the table's primary key, or else all columns.",
  },
  TYPES,
  TAGS,
];

export const postgresRead: StepType = {
  kind: "source",
  manifest: hostManifest("postgres-read", "Reads a PostgreSQL table or query.", "Databases", {
    source: { properties: PROPERTIES },
  }),
  configure,
};

async function configure(context: StepContext): Promise<Configured> {
  const { properties } = context;
  const { query, table } = queryOf(context);
  const server = serverOf(context);
  const parameters = (properties.parameters ?? {}) as Reading["parameters"];
  const { described, primaryKey } = await Connection.use(server, whilePlanning(context), async (connection) => {
    await beginReading(connection, parameters);
    const keyed = table && properties.since ? await describeTable(connection, table) : undefined;
    return { described: await describe(connection, query), primaryKey: keyed?.primaryKey };
  });
  const issues: StepIssue[] = [];
  const names = uniqueNames(described.map(({ name }) => name));
  const columns = described.map((column, at) => ({ ...column, name: names[at] }));
  const from = `(${query}\n) as q (${columns.map((_, at) => `c${at}`)})`;
  const ordered = table === undefined && /\border\s+by\b/i.test(query);
  const since = sinceOf(context, { from, table, columns }, primaryKey);
  // Every value arrives as text, so `types` can ask for any type in place of the server's.
  const asText = columns.map(({ type }, at) => ({ name: names[at], type: TEXT, untyped: type.kind === "number" }));
  const fields = labelFields(asText, properties, issues);
  const own = columns.flatMap(({ type }, at) =>
    type.kind === "number" ? [] : [[names[at], formatType(readAs(type))]],
  );
  const chain = (selected: boolean[], cast: CastSpec): Part[] => {
    const expressions = columns.flatMap((column, at) => (selected[at] ? [expression(column, `c${at}`)] : []));
    return [
      sourcePart<Position>({
        incremental: since !== undefined,
        resends: true,
        open: (own) => new TableReader({ server, parameters, from, expressions, since, ordered }, own),
      }),
      { operator: "postgres-decode", spec: { selected, cast } satisfies DecodeSpec, mode: "stateless" },
    ];
  };
  const infer = (): ReturnType<typeof guessTypes> =>
    guessTypes(fields, (guess, needs, each) => {
      const selected = fields.map((_, at) => needs.includes(at));
      return context.scan([...chain(selected, { casts: [], sensitive: [] }), guess], each);
    });
  const typing = await applyTypes(
    fields,
    { types: { ...Object.fromEntries(own), ...(properties.types as object) } },
    infer,
  );
  return {
    issues: [...issues, ...typing.issues],
    outputs: { out: typing.fields },
    rejects: fields,
    incremental: since !== undefined,
    resends: true,
    parts({ live, sensitive }) {
      server.discreet = sensitive.length > 0;
      const selected = fields.map((_, at) => live.out?.[at] || live.errors?.[at]);
      const casts = typing.casts.filter(({ index }) => selected[index]);
      return chain(selected, { casts, sensitive, live: live.out });
    },
  };
}

function queryOf({ properties }: StepContext): { query: string; table?: string } {
  const { table, schema, query } = properties as Record<string, string | undefined>;
  if (table !== undefined && query === undefined) {
    const quoted = quoteTable(table, schema).table;
    return { query: `table ${quoted}`, table: quoted };
  }
  if (query !== undefined && table === undefined) return { query: query.trimEnd().replace(/;$/, "") };
  throw usageError("property-invalid", "give either `table` or `query`.");
}

function sinceOf(
  { properties }: StepContext,
  { from, table, columns }: Pick<Since, "from" | "table" | "columns">,
  primaryKey: string[] = [],
): Since | undefined {
  const { since, key = primaryKey } = properties as { since?: string; key?: string[] };
  if (since === undefined && key.length > 0)
    throw usageError("property-invalid", "`key` needs `since`.", { property: "key" });
  if (since === undefined) return undefined;
  const find = (name: string, property: string): number => {
    const found = findColumn(columns, name);
    if ("error" in found) throw usageError("unknown-column", found.error, { property });
    return found.path[0];
  };
  const index = find(since, "since");
  if (columns[index].nested || /^(boolean|uuid|jsonb?)$/.test(columns[index].sql))
    throw usageError(
      "property-invalid",
      `a column of type ${columns[index].sql} does not rise. Name an id or a time.`,
      { property: "since" },
    );
  const identity = key.map((name) => columns[find(name, "key")].name);
  return { from, table, columns, index, key: identity.length > 0 ? identity : undefined };
}

function readAs(type: Type): Type {
  return type.kind === "list" && type.item.kind === "number" ? { kind: "list", item: TEXT } : type;
}

/** Has the server spell a value as a text file would. */
function expression({ type, nested }: TableColumn, name: string): string {
  const base64 = (value: string): string => `replace(encode(${value}, 'base64'), chr(10), '')`;
  if (type.kind === "list" && type.item.kind === "bytes")
    return `case when ${name} is not null then to_json(array(select ${base64("b")} from unnest(${name}) as b)) end`;
  if (nested) return `to_json(${name})`;
  return type.kind === "bytes" ? base64(name) : name;
}
