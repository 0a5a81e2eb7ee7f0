import { join } from "node:path";
import { packBatch, unpackBatch } from "../../batch/codec.ts";
import type { Findings } from "../../batch/convert/survey.ts";
import type { Property } from "../../contract/documents.ts";
import type { PluginStepContext, PluginStepType } from "../../plugin-adapter/context.ts";
import type { Actor, ActorContext } from "../../step-api/actor.ts";
import type { ColumnRef, InputField } from "../../step-api/columns.ts";
import type { Configured } from "../../step-api/configured.ts";
import { hostManifest } from "../../step-api/host-manifest.ts";
import { asPlainText } from "../../step-api/plain-text.ts";
import { runError, usageError } from "../../support/errors.ts";
import { copiesOf } from "./copies.ts";
import { type Callee, Engine, type EngineSpec } from "./engine.ts";
import { Lineage, type NamedColumn } from "./lineage.ts";
import type { ColumnId, ResultField, Table, TableColumn } from "./messages.ts";
import { fold } from "./syntax.ts";
import { findingsOf, spellingOf } from "./untyped.ts";

const PROPERTIES: Property[] = [
  {
    name: "query",
    kind: "text",
    long: true,
    required: true,
    label: "Query",
    help: "One `select` in DuckDB's SQL. The input is the table `input`; several inputs have their own names.",
  },
  { name: "functions", kind: "functions", label: "Functions", help: "Plugins whose functions the query may call." },
  {
    name: "parameters",
    kind: "map",
    value: { kind: "text" },
    label: "Parameters",
    help: "Values for `$name` in the query. They are bound, and never become SQL.",
  },
  {
    name: "memory",
    kind: "number",
    whole: true,
    min: "32",
    default: 2048,
    label: "Memory",
    help: "MiB that DuckDB may use before tables, joins and sorts spill to disk.",
  },
];

interface Examined {
  lineage: Lineage;
  /** By input. */
  needs: Record<string, number[]>;
  tables: Record<string, Table>;
  fields: ResultField[];
}

export const sql: PluginStepType = {
  kind: "transform",
  manifest: hostManifest("sql", "Runs a SQL query on its inputs, with DuckDB.", "Tables", {
    transform: { properties: PROPERTIES, inputs: [{ name: "in", optional: true }] },
  }),
  open: { inputs: true },
  configure,
};

async function configure(context: PluginStepContext): Promise<Configured> {
  const { inputs, properties, plugins } = context;
  const callees = await configureCallees(context);
  if (plugins.problems.length > 0) return {};
  const ports = Object.keys(inputs);
  const all = ports.flatMap((input) => inputs[input].map(({ name }, index) => ({ input, index, name })));
  const spec: EngineSpec = {
    query: (properties.query as string).replace(/;\s*(--.*\s*)?$/, ""),
    parameters: (properties.parameters ?? {}) as Record<string, string>,
    callees,
    threads: 1,
    memoryMiB: Number(properties.memory),
    spillFolder: "",
    discreet: false,
  };
  const engine = await Engine.open(spec, context.signal);
  const { lineage, needs, tables, fields } = await examine(engine, all, context).finally(() => engine.close());

  const fieldsAt = (columns: ColumnRef[]) => columns.map(({ input, index }) => inputs[input][index]);
  for (const plugin of new Set(callees.map((callee) => callee.plugin))) {
    const names = (plugin.role.functions ?? []).map(({ name }) => name);
    plugins.show(plugin, fieldsAt(lineage.shownTo(names)), fieldsAt(all));
  }
  const names = fields.map(({ name }) => name);
  const [sources, copies] = [lineage.sources(names), copiesOf(lineage.root, all, names)];
  return {
    outputs: {
      out: fields.map(({ name, type, written, spelling }, at) => ({
        ...{ name, type, spelling, madeFrom: sources[at], ...copies[at] },
        ...(written && untypedFrom(columnsAt(Object.values(tables), written.columns), written.texts)),
      })),
    },
    survey: (only) => surveyResult({ tables, fields }, context, only),
    needs,
    gather: Object.fromEntries(ports.map((port) => [port, "only"])),
    blocking: true,
    once: callees.some(({ plugin }) => plugin.facts.once),
    parts: ({ live, sensitive }) => [
      {
        actor: (own) =>
          querying({ ...spec, discreet: sensitive.length > 0 }, { tables, fields, live: live.out ?? [] }, own),
      },
    ],
  };
}

async function configureCallees({ properties, plugins }: PluginStepContext): Promise<Callee[]> {
  const callees = new Map<string, Callee>();
  for (const use of (properties.functions ?? []) as string[]) {
    const plugin = await plugins.configure({ use, kind: "function", properties: {} });
    for (const signature of plugin.role.functions ?? []) {
      const other = callees.get(signature.name.toLowerCase())?.plugin.loaded.use;
      if (other)
        throw usageError(
          "function-name",
          `"${other}" and "${use}" both have a function ${signature.name}. List only one.`,
          { property: "functions" },
        );
      callees.set(signature.name.toLowerCase(), { plugin, signature });
    }
  }
  return [...callees.values()];
}

async function examine(engine: Engine, all: NamedColumn[], context: PluginStepContext): Promise<Examined> {
  const { inputs, inferTypes, purpose } = context;
  const lineage = new Lineage(await engine.ask("parse"), all);
  const read = lineage.read();
  const sampled = purpose === "preview" || purpose === "form";
  // Here a table has every column, for DuckDB to suggest. In the run it has those that `Lineage` saw read.
  const whole = Object.entries(inputs).map(([input, fields]) => ({ ...tableOf(input, fields), sampled }));
  for (const table of whole) await engine.ask("create", table);
  const { surveyed, typing } = await engine.ask("uses", whole);
  const [needs, tables]: [Examined["needs"], Examined["tables"]] = [{}, {}];
  for (const [at, input] of Object.keys(inputs).entries()) {
    const { name, columns } = whole[at];
    const own = (ids: ColumnId[]): number[] => ids.flatMap(({ table, index }) => (table === name ? [index] : []));
    const findings = own(typing).length > 0 ? await inferTypes(input, own(typing)) : [];
    for (const index of own(surveyed)) columns[index].surveyed = true;
    for (const index of own(typing))
      Object.assign(columns[index], { findings: findings[index], unplanned: !findings[index] });
    needs[input] = read.flatMap((column) => (column.input === input ? [column.index] : []));
    tables[input] = { name, sampled, columns: needs[input].map((index) => columns[index]) };
  }
  // What was learned may have shown further columns to be ordered, such as the result of a `max`.
  const later = await engine.ask("uses", whole);
  for (const id of later.surveyed) for (const column of columnsAt(whole, [id])) column.surveyed = true;
  return { lineage, needs, tables, fields: await engine.ask("describe", whole) };
}

function tableOf(input: string, fields: readonly InputField[]): Table {
  const table = input === "in" ? "input" : input;
  const taken = new Set<string>();
  const columns = fields.map(asPlainText).map(({ name, type, untyped, numeric, spelling }, index) => {
    const sqlName = taken.has(fold(name)) ? `${name} (column ${index + 1})` : name;
    taken.add(fold(name));
    return { table, index, name, sqlName, type, untyped, numeric, spelling };
  });
  return { name: table, columns };
}

function untypedFrom(columns: TableColumn[], texts: string[]): Partial<InputField> {
  const numeric = texts.length === 0 && columns.every((column) => column.numeric);
  return { untyped: true, spelling: spellingOf(columns), ...(numeric && { numeric }) };
}

function columnsAt(tables: Table[], ids: ColumnId[]): TableColumn[] {
  return ids.flatMap(
    ({ table, index }) => tables.find(({ name }) => name === table)?.columns.find((each) => each.index === index) ?? [],
  );
}

/** The text that the query passes on is surveyed in its inputs, so that a later step does not run the query twice. */
async function surveyResult(
  { tables, fields }: Pick<Examined, "tables" | "fields">,
  { inferTypes }: PluginStepContext,
  only?: readonly number[],
): Promise<(Findings | undefined)[]> {
  const origins = fields.map(({ written }, at) => (!only || only.includes(at) ? written : undefined));
  const ids = origins.flatMap((origin) => origin?.columns ?? []);
  const surveyed: Table[] = [];
  for (const [input, { name, columns }] of Object.entries(tables)) {
    const indexes = ids.flatMap(({ table, index }) => (table === name ? [index] : []));
    const findings = indexes.length > 0 ? await inferTypes(input, indexes) : [];
    if (indexes.length > 0 && findings.length === 0) return [];
    surveyed.push({ name, columns: columns.map((column) => ({ ...column, findings: findings[column.index] })) });
  }
  return origins.map((origin) => origin && findingsOf({ ...origin, columns: columnsAt(surveyed, origin.columns) }));
}

/** It takes no checkpoint of its own: a run that resumes has its inputs still, and runs the query again. */
function querying(
  spec: EngineSpec,
  { tables, fields, live }: Pick<Examined, "tables" | "fields"> & { live: boolean[] },
  { workers, scratch, name, signal, stopping, batchRows }: ActorContext,
): Actor {
  let opening: Promise<Engine> | undefined;
  let appending: Promise<void> | undefined;
  const opened = (): Promise<Engine> => {
    opening ??= Engine.open(
      { ...spec, threads: workers, spillFolder: join(scratch(), `${name}.spill`) },
      AbortSignal.any([signal, stopping]),
      Object.values(tables),
    );
    return opening;
  };
  const explain = (error: unknown): never => {
    throw stopping.aborted ? runError("stopped", "The run was stopped. The same command runs the query again.") : error;
  };
  const ask: Engine["ask"] = async (...request) => (await opened().catch(explain)).ask(...request).catch(explain);
  return {
    async gather(input, batch) {
      // The next batch is read while DuckDB takes this one.
      const before = appending;
      appending = ask("append", tables[input].name, packBatch(batch));
      appending.catch(() => {});
      await before;
    },
    async finish(turn) {
      await appending;
      await ask("start", fields, live);
      for (let packed = await ask("fetch", batchRows); packed; ) {
        [packed] = await Promise.all([ask("fetch", batchRows), turn.emit("out", unpackBatch(packed))]);
      }
      await (await opened()).close();
    },
    close: async () =>
      opening?.then(
        (engine) => engine.close(),
        () => {},
      ),
  };
}
