import type { Property } from "../../contract/documents.ts";
import type { Configured } from "../../step-api/configured.ts";
import { hostManifest } from "../../step-api/host-manifest.ts";
import type { StepContext, StepType } from "../../step-api/step.ts";
import { usageError } from "../../support/errors.ts";
import { sinkPart } from "../api/actors.ts";
import { choices, whilePlanning } from "../common.ts";
import { describeTable, quoteName, quoteTable, TABLE, type Table } from "./catalog.ts";
import { Connection } from "./connection.ts";
import { LINES } from "./copy-text.ts";
import type { EncodeSpec } from "./operators.ts";
import { SERVER, serverOf } from "./server.ts";
import { type Load, loadStatements } from "./statements.ts";
import { type Saved, TableWriter } from "./table-writer.ts";
import { findTargets, typeTargets } from "./targets.ts";

const NEW_COLUMNS: Property = {
  name: "new-columns",
  kind: "choice",
  choices: choices("refuse", "add", "ignore"),
  default: "refuse",
  label: "New columns",
  help: "What to do with an input column that the table lacks.",
};

export const postgresWrite: StepType = {
  kind: "sink",
  manifest: hostManifest("postgres-write", "Writes rows to a PostgreSQL table.", "Databases", {
    sink: { properties: [...SERVER, ...TABLE, NEW_COLUMNS] },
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
  const connects = purpose === "run" || purpose === "validate";
  const existing = connects
    ? await Connection.use(server, whilePlanning(context), (connection) => describeTable(connection, table))
    : undefined;
  const targets = findTargets(context, existing, given);
  const names = targets.map(({ name }) => quoteName(name));
  if (names.length === 0) throw usageError("no-columns", `its input has no column that ${given} takes.`);
  if (new Set(names).size < names.length)
    throw usageError("repeated-column", `two input columns match the same column of ${given}. Rename or drop one.`);
  const inTable = (columns: string[] | undefined): string[] | undefined =>
    columns?.map((column) => {
      const at = targets.findIndex(({ index }) => fields[index].name === column);
      if (at < 0) throw badWriter(`"${column}" is not written to ${given} as a whole column; name one that is.`);
      return names[at];
    });
  const [primaryKey, unique, chosen] = [writer.primaryKey, writer.unique, writer.updateFields].map(inTable);
  const upsertKey = primaryKey ?? unique ?? existing?.primaryKey.map(quoteName) ?? [];
  const key = mode === "upsert" ? upsertKey : mode === "overwrite" && existing ? overwriteKey(existing, names) : [];
  if (mode === "upsert" && connects && (key.length === 0 || !key.every((name) => names.includes(name))))
    throw badWriter("`upsert` needs a key among the input's columns. Set `primary-key` or `unique`.");
  return {
    delivery: mode === "upsert" ? "merge" : mode === "overwrite" ? "replace" : "append",
    needs: { in: targets.map(({ index }) => index) },
    async parts({ sensitive }) {
      const typed = await typeTargets(context, targets, existing);
      const columns = typed.map(({ conversion, bounds }, at) => ({
        ...{ ...conversion, bounds, index: targets[at].index },
        isKey: mode === "upsert" && key.includes(names[at]),
      }));
      const options = {
        ...{ table, prefix, mode, names, primaryKey, unique, key },
        isNew: !existing,
        declared: typed.flatMap(({ sql }, at) => (sql ? `${names[at]} ${sql}` : [])),
        updated: chosen ?? names.filter((_, at) => !targets[at].column?.alwaysIdentity),
        needsInsert: existing?.needsInsert === true,
        // TRUNCATE would also remove the rows that a policy hides from this user.
        truncates: !existing || (existing.mayTruncate && !existing.needsInsert && existing.referrers.length === 0),
        indivisible: existing?.refersToItself === true && !context.follow,
      };
      // The table that an earlier run of this pipeline created is no longer in the way.
      const loadOf = (isRerun: boolean): Load =>
        loadStatements(isRerun && mode === "create" ? { ...options, mode: "append" } : options);
      return [
        { operator: "postgres-encode", spec: { columns, sensitive } satisfies EncodeSpec, mode: "stateless" },
        sinkPart<Saved>({
          columns: LINES,
          commitsAtEnd: loadOf(false).atEnd,
          open: (own) => TableWriter.open({ ...server, discreet: sensitive.length > 0 }, loadOf(own.isRerun), own),
        }),
      ];
    },
  };
}

/** Rows that other tables refer to must stay in place: deleting them would fail, or take those tables' rows along. */
function overwriteKey({ referrers, primaryKey }: Table, names: string[]): string[] {
  if (referrers.length === 0) return [];
  const keys = [...referrers.map(({ key }) => key), primaryKey].map((key) => key.map(quoteName));
  const key = keys.find((each) => each.length > 0 && each.every((name) => names.includes(name)));
  if (!key && referrers.some(({ cascades }) => cascades))
    throw badWriter(
      `\`overwrite\` would delete or change the rows of other tables that refer to this one. Give the input the key ${keys[0].join(", ")}, or use \`upsert\`.`,
    );
  return key ?? [];
}

function checkWriter({ writer = {}, follow, inputs }: StepContext): void {
  if (inputs.in.length === 0) throw usageError("no-columns", "its input has no columns to write.");
  if (writer.partitionBy) throw badWriter("`partition-by` is for files. Make a partitioned table, and write to that.");
  if (writer.updateFields && writer.mode !== "upsert") throw badWriter("`update-fields` needs `mode: upsert`.");
  if (writer.mode === "overwrite" && follow)
    throw badWriter("`overwrite` replaces the rows when the run ends, and --follow has no end. Use append or upsert.");
}

function badWriter(message: string): Error {
  return usageError("bad-writer", message);
}
