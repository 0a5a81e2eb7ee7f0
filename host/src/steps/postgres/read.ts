import { join } from "node:path";
import { formatType, uniqueNames } from "../../batch/schema.ts";
import type { BatchData, Type } from "../../batch/types.ts";
import type { Property } from "../../contract/documents.ts";
import { usageError } from "../../support/errors.ts";
import type { CastSpec } from "../caster.ts";
import { whilePlanning } from "../connector.ts";
import { guessTypes } from "../guess.ts";
import { hostManifest } from "../host-manifest.ts";
import { Spool } from "../spool.ts";
import type { Actor, ActorContext, Configured, Part, StepContext, StepIssue, StepType } from "../step.ts";
import { applyTypes, labelFields, TAGS, TYPES } from "../typing.ts";
import { describe, quoteTable, TABLE, type TableColumn } from "./catalog.ts";
import { Connection } from "./connection.ts";
import { countLines, wholeLines } from "./copy-text.ts";
import type { DecodeSpec } from "./operators.ts";
import { SERVER, type Server, serverOf } from "./server.ts";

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
  TYPES,
  TAGS,
];

interface Reading {
  server: Server;
  parameters: Record<string, string>;
}

export const postgresRead: StepType = {
  kind: "source",
  manifest: hostManifest("postgres-read", "Reads a PostgreSQL table or query.", "Databases", {
    source: { properties: PROPERTIES },
  }),
  configure,
};

async function configure(context: StepContext): Promise<Configured> {
  const { properties } = context;
  const query = queryOf(context);
  const reading = { server: serverOf(context), parameters: (properties.parameters ?? {}) as Reading["parameters"] };
  const columns = await Connection.use(reading.server, whilePlanning(context), async (connection) => {
    await begin(connection, reading);
    return describe(connection, query);
  });
  const issues: StepIssue[] = [];
  const names = uniqueNames(columns.map(({ name }) => name));
  // Every value arrives as text, so `types` can ask for any type in place of the server's.
  const asText = columns.map(({ type }, at) => ({ name: names[at], type: TEXT, untyped: type.kind === "number" }));
  const fields = labelFields(asText, properties, issues);
  const own = columns.flatMap(({ type }, at) =>
    type.kind === "number" ? [] : [[names[at], formatType(readAs(type))]],
  );
  const chain = (selected: boolean[], cast: CastSpec): Part[] => {
    const list = columns.flatMap((column, at) => (selected[at] ? [expression(column, `c${at}`)] : []));
    const statement = `copy (select ${list} from (${query}\n) as q (${columns.map((_, at) => `c${at}`)})) to stdout`;
    return [
      { actor: (actorContext) => reader(reading, statement, actorContext) },
      { operator: "postgres-decode", spec: { selected, cast } satisfies DecodeSpec, mode: "stateless" },
    ];
  };
  const infer = (): Promise<(Type | undefined)[]> =>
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
    parts({ live, sensitive }) {
      reading.server.discreet = sensitive.length > 0;
      const selected = fields.map((_, at) => live.out?.[at] || live.errors?.[at]);
      const casts = typing.casts.filter(({ index }) => selected[index]);
      return chain(selected, { casts, sensitive, live: live.out });
    },
  };
}

function queryOf({ properties }: StepContext): string {
  const { table, schema, query } = properties as Record<string, string | undefined>;
  if (table !== undefined && query === undefined) return `table ${quoteTable(table, schema).table}`;
  if (query !== undefined && table === undefined) return query.trimEnd().replace(/;$/, "");
  throw usageError("property-invalid", "give either `table` or `query`.");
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

async function begin(connection: Connection, { parameters }: Reading): Promise<void> {
  await connection.query("begin read only");
  for (const [name, value] of Object.entries(parameters))
    await connection.query("select set_config($1, $2, true)", [`param.${name}`, value]);
}

/** Each piece is one value that holds many lines. */
async function* pieces(
  connection: Connection,
  reading: Reading,
  statement: string,
  size: number,
): AsyncGenerator<BatchData> {
  await connection.liftTimeouts("those in the URL");
  await begin(connection, reading);
  let firstLine = 1;
  for await (const values of wholeLines(connection.copyOut(statement), size)) {
    const offsets = Int32Array.of(0, values.length);
    yield { rows: 1, columns: [{ type: { kind: "bytes" }, length: 1, offsets, values }], origin: { firstLine } };
    firstLine += countLines(values);
  }
}

/**
 * A query cannot be taken up in the middle: its rows have no order, and the table changes. So a run with
 * checkpoints first copies the result into its state, and resumes from that copy.
 */
function reader(reading: Reading, statement: string, context: ActorContext): Actor {
  const { state, name, batchBytes, signal, retries } = context;
  const position = { length: undefined as number | undefined, sent: 0, ...(state?.saved as object) };
  let spool: Spool | undefined;
  return {
    async finish(turn, rest) {
      if (!state) {
        // Once a row has gone on, starting again would repeat it.
        const patience = {
          signal,
          get retries() {
            return position.sent > 0 ? 0 : retries;
          },
        };
        return Connection.use(reading.server, patience, async (connection) => {
          for await (const piece of pieces(connection, reading, statement, batchBytes)) {
            position.sent++;
            await turn.emit("out", piece);
            await rest();
          }
        });
      }
      const path = join(state.folder, `${name}.copy`);
      position.length ??= await Connection.use(reading.server, context, async (connection) => {
        const draft = await Spool.open(path);
        try {
          for await (const piece of pieces(connection, reading, statement, batchBytes)) await draft.append(piece);
          return await draft.sync();
        } finally {
          await draft.close();
        }
      });
      spool = await Spool.open(path, position.length);
      let seen = 0;
      for await (const piece of spool.batches()) {
        if (++seen <= position.sent) continue;
        await turn.emit("out", piece);
        position.sent = seen;
        await rest();
      }
    },
    snapshot: () => ({ ...position }),
    close: async () => spool?.close(),
  };
}
