import { join } from "node:path";
import { packBatch, unpackBatch } from "../../batch/codec.ts";
import type { Field } from "../../batch/types.ts";
import type { Property } from "../../contract/documents.ts";
import { runError, usageError } from "../../support/errors.ts";
import { hostManifest } from "../host-manifest.ts";
import type { Actor, ActorContext, ColumnRef, Configured, StepContext, StepType } from "../step.ts";
import { copiesOf } from "./copies.ts";
import { type Callee, Engine, type EngineSpec } from "./engine.ts";
import { Lineage, type NamedColumn } from "./lineage.ts";
import type { Table } from "./messages.ts";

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
  fields: Field[];
}

export const sql: StepType = {
  kind: "transform",
  manifest: hostManifest("sql", "Runs a SQL query on its inputs, with DuckDB.", "Tables", {
    transform: { properties: PROPERTIES, inputs: [{ name: "in", optional: true }] },
  }),
  open: { inputs: true },
  configure,
};

async function configure(context: StepContext): Promise<Configured> {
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
    outputs: { out: fields.map((field, at) => ({ ...field, madeFrom: sources[at], ...copies[at] })) },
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

async function configureCallees({ properties, plugins }: StepContext): Promise<Callee[]> {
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

async function examine(engine: Engine, all: NamedColumn[], { inputs, inferTypes }: StepContext): Promise<Examined> {
  const lineage = new Lineage((await engine.ask("parse")) as object, all);
  const read = lineage.read();
  const [needs, tables]: [Examined["needs"], Examined["tables"]] = [{}, {}];
  for (const [input, fields] of Object.entries(inputs)) {
    needs[input] = read.flatMap((column) => (column.input === input ? [column.index] : []));
    const inferred = await inferTypes(input, needs[input]);
    const columns = fields.map(({ name, type, spelling }, index) => ({
      index,
      name,
      from: type,
      to: inferred[index] ?? type,
      options: { ...spelling, parse: true },
    }));
    const name = input === "in" ? "input" : input;
    // Here the table has every column, for DuckDB to suggest. In the run it has those that `Lineage` saw read.
    await engine.ask("create", { name, columns });
    tables[input] = { name, columns: needs[input].map((index) => columns[index]) };
  }
  return { lineage, needs, tables, fields: await engine.ask("describe") };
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
