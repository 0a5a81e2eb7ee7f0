import { findColumn } from "../../batch/schema.ts";
import type { Type } from "../../batch/types.ts";
import { SluicewayError, usageError } from "../../support/errors.ts";
import { whilePlanning } from "../connector.ts";
import { prepareConversion } from "../conversion.ts";
import { hostManifest } from "../host-manifest.ts";
import { carried, everyIndex } from "../outputs.ts";
import type { Configured, InputField, StepContext, StepType } from "../step.ts";
import { inferredTyping } from "../typing.ts";
import { declare, describeTable, quoteName, quoteTable, TABLE, type TableColumn } from "./catalog.ts";
import { Connection, SERVER, serverOf } from "./connection.ts";
import type { EncodeSpec } from "./operators.ts";
import { loadStatements } from "./statements.ts";
import { TableWriter } from "./table-writer.ts";

/** An input column's place in the table. */
interface Target {
  name: string;
  sent: Type;
  /** Its declaration, if the table is new. */
  sql?: string;
}

export const postgresWrite: StepType = {
  kind: "sink",
  manifest: hostManifest("postgres-write", "Writes rows to a PostgreSQL table.", "Databases", {
    sink: { properties: [...SERVER, ...TABLE] },
  }),
  configure,
};

async function configure(context: StepContext): Promise<Configured> {
  const { properties, writer = {}, purpose } = context;
  const fields = context.inputs.in;
  const { mode = "append" } = writer;
  const given = writer.table ?? (properties.table as string | undefined);
  if (given === undefined) throw usageError("property-required", "name the `table` to write.");
  checkWriter(context);
  const { table, prefix } = quoteTable(given, properties.schema as string | undefined);
  const server = serverOf(context);
  const existing =
    purpose === "run" || purpose === "validate"
      ? await Connection.use(server, whilePlanning(context), (connection) => describeTable(connection, table))
      : undefined;
  const matched = existing && fields.map((field) => match(field, existing.columns, given));
  const names = (matched ?? fields).map(({ name }) => quoteName(name));
  if (new Set(names).size < names.length)
    throw usageError("repeated-column", `two input columns match the same column of ${given}. Rename or drop one.`);
  const inTable = (columns: string[] | undefined): string[] | undefined =>
    columns?.map((column) => {
      const index = fields.findIndex(({ name }) => name === column);
      if (index < 0) throw badWriter(`"${column}" is inside another column; name a whole column.`);
      return names[index];
    });
  const [primaryKey, unique, updated] = [writer.primaryKey, writer.unique, writer.updateFields].map(inTable);
  const key = mode === "upsert" ? (primaryKey ?? unique ?? existing?.primaryKey.map(quoteName) ?? []) : [];
  const judged = existing !== undefined || purpose === "run" || purpose === "validate";
  if (mode === "upsert" && judged && (key.length === 0 || !key.every((name) => names.includes(name))))
    throw badWriter("`upsert` needs a key among the input's columns. Set `primary-key` or `unique`.");
  return {
    needs: { in: everyIndex(fields) },
    async parts({ sensitive }) {
      const targets = matched ?? (await newColumns(context));
      const columns = fields.map((field, at) => ({
        ...conversionOf(field, targets[at].sent),
        isKey: key.includes(names[at]),
      }));
      const declared = existing ? undefined : targets.map(({ sql }, at) => `${names[at]} ${sql}`);
      const load = loadStatements({ table, prefix, mode, names, declared, primaryKey, unique, key, updated });
      return [
        { operator: "postgres-encode", spec: { columns, sensitive } satisfies EncodeSpec, mode: "stateless" },
        { actor: (own) => TableWriter.open({ ...server, discreet: sensitive.length > 0 }, load, own) },
      ];
    },
  };
}

function checkWriter({ writer = {}, follow, inputs }: StepContext): void {
  if (inputs.in.length === 0) throw usageError("no-columns", "its input has no columns to write.");
  if (writer.partitionBy) throw badWriter("`partition-by` is for files. Make a partitioned table, and write to that.");
  if (writer.updateFields && writer.mode !== "upsert") throw badWriter("`update-fields` needs `mode: upsert`.");
  if (writer.mode === "overwrite" && follow)
    throw badWriter("`overwrite` replaces the rows when the run ends, and --follow has no end. Use append or upsert.");
}

function match(field: InputField, columns: TableColumn[], table: string): Target {
  const found = findColumn(columns, field.name);
  if ("error" in found) throw usageError("unknown-column", `table ${table} cannot take the input: ${found.error}`);
  const { type } = found.field;
  const target = { name: found.name, sent: keepingDigits(field.type, type) };
  try {
    prepareConversion(conversionOf(field, target.sent), true);
  } catch (error) {
    throw error instanceof SluicewayError ? usageError(error.code, `column "${field.name}": ${error.message}`) : error;
  }
  return target;
}

/** Nanoseconds are not cut off on the way, so that a value which has them is rejected. */
function keepingDigits(from: Type, to: Type): Type {
  if (to.kind === "list") return { kind: "list", item: to.item.kind === "number" ? { kind: "text" } : to.item };
  return from.kind === "timestamp" && to.kind === "timestamp" ? { ...to, unit: from.unit } : to;
}

async function newColumns({ inputs, inferTypes }: StepContext): Promise<Target[]> {
  const { fields } = inferredTyping(carried("in", inputs.in), await inferTypes("in"));
  return fields.map(({ name, type }) => ({ name, ...declare(type) }));
}

function conversionOf({ name, type, spelling }: InputField, to: Type): Omit<EncodeSpec["columns"][number], "isKey"> {
  return { name, from: type, to, options: { ...spelling, parse: true } };
}

function badWriter(message: string): Error {
  return usageError("bad-writer", message);
}
