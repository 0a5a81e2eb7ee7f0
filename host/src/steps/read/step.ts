import type { Findings } from "../../batch/convert/survey.ts";
import { findColumn } from "../../batch/schema.ts";
import type { Field } from "../../batch/types.ts";
import type { Properties, Property } from "../../contract/documents.ts";
import type { PluginStepContext, PluginStepType } from "../../plugin-adapter/context.ts";
import type { ActorPart } from "../../step-api/actor.ts";
import { alignmentOf, uniteColumns } from "../../step-api/alignment.ts";
import type { CastSpec } from "../../step-api/caster.ts";
import type { OutputField } from "../../step-api/columns.ts";
import type { Configured, Part, StepIssue, Usage } from "../../step-api/configured.ts";
import { hostManifest } from "../../step-api/host-manifest.ts";
import { NULLS } from "../../step-api/nulls.ts";
import { planRetry, REJECTS, withoutError } from "../../step-api/retry.ts";
import type { FirstFile } from "../../step-api/step.ts";
import { applyTypes, labelFields, SPELLING, TAGS, TYPES } from "../../step-api/typing.ts";
import { isNumber } from "../../step-api/widening.ts";
import { storeFor } from "../../store/choose.ts";
import { STANDARD, type StoredObject } from "../../store/store.ts";
import { usageError } from "../../support/errors.ts";
import { ReadActor } from "./actor.ts";
import { readFormat } from "./format.ts";
import { PREVIEW_BYTES } from "./parser-reader.ts";
import { partitionAligner, partitionColumns } from "./partitions.ts";
import type { Reader, Reading, Table } from "./reader.ts";
import type { FolderWatch } from "./watch.ts";

const PROBES_AT_ONCE = 64;
const BYTES_FOR_ALL_WORKERS = 8 * 2 ** 20;

const PROPERTIES: Property[] = [
  {
    name: "path",
    kind: "text",
    required: true,
    label: "Path",
    help: "A file, a folder, a glob, or `-` for standard input.",
  },
  {
    name: "format",
    kind: "text",
    label: "Format",
    help: "A parser plugin, `parquet`, `arrow`, `xlsx` or `whole-file`. By default from the extension.",
  },
  NULLS,
  REJECTS,
  TYPES,
  TAGS,
  ...SPELLING,
  { name: "file-column", kind: "text", label: "File column", help: "Adds a column of this name with each row's file." },
  {
    name: "settle",
    kind: "number",
    min: "0",
    default: "2",
    label: "Settle time",
    help: "With `--follow`: seconds that a file must stay unchanged before it is read.",
  },
  {
    name: "stall",
    kind: "number",
    min: "0",
    default: "15",
    label: "Stall time",
    help: "Where only new rows are read: seconds that a file must stay unchanged before a last line with no line end counts as whole.",
  },
];

export const read: PluginStepType = {
  kind: "source",
  manifest: hostManifest("read", "Reads a file, a folder or standard input.", "Files", {
    source: { properties: PROPERTIES },
  }),
  open: { properties: true },
  configure,
};

async function configure(context: PluginStepContext): Promise<Configured> {
  const { properties, follow } = context;
  const { files, watch, first } = await findFiles(context);
  const listed = files.filter(({ path }) => path !== STANDARD);
  if (listed.reduce((sum, { size }) => sum + size, 0) >= BYTES_FOR_ALL_WORKERS) context.expectWork();
  const paths = listed.map(({ path }) => path);
  const format = await readFormat(
    paths.length > 0 ? paths : [first?.path ?? "standard-input.csv"],
    PROPERTIES,
    context,
  );
  const { reader, plugin } = format;
  const facts = { role: { properties: [...PROPERTIES, ...format.properties] }, form: plugin?.shape.form };
  if (!reader) return { ...facts, issues: format.issues };

  const tables: Table[] = [];
  for (let at = 0; at < files.length; at += PROBES_AT_ONCE) {
    tables.push(...(await Promise.all(files.slice(at, at + PROBES_AT_ONCE).map((file) => reader.probe(file)))));
  }
  const issues: StepIssue[] = [];
  const samples = first ? [first] : tables;
  const found = uniteColumns(samples.map((sample) => sample.columns));
  found.push(...partitionColumns(tables, found));
  if (first) found.push(...addedColumns(found, properties));
  if (watch && !first)
    context.followed?.propose(context.id, { path: paths[0], columns: found, streams: tables[0].streams });
  const columns = watch ? loosened(found, properties) : found;
  const fileColumn = addFileColumn(columns, properties["file-column"], issues);
  const separators = [
    context.otherProperties.delimiter ?? tables.flatMap(({ found }) => found?.delimiter ?? []),
  ].flat();
  const fields = labelFields(columns, properties, issues, separators);
  if (plugin)
    context.plugins.show(
      plugin,
      fields.map((field) => ({ ...field, aliases: [] })),
    );
  if (context.plugins.problems.length > 0) return { ...facts, issues };

  const job = (cast: CastSpec, live: boolean[], usage: Usage): Reading => {
    return {
      tables,
      pass: reader.pass(samples, { ...cast, nulls: properties.nulls as string[] | undefined }, usage),
      alignmentOf: partitionAligner(fields, (file, columns) => alignmentOf(file, columns, fields, live, fileColumn)),
    };
  };
  const typing = await applyTypes(fields, properties, () => infer(fields, tables, job, context));
  const retry = planRetry(fields, context, fileColumn);
  const once = tables.some(({ input }) => !input.repeatable);
  return {
    ...facts,
    issues: [...issues, ...typing.issues],
    outputs: { out: withoutError(typing.fields, retry) },
    rejects: fields,
    retries: retry?.values !== undefined,
    files: tables.map(({ input, columns }) => ({ name: input.name, columns })),
    parses: plugin !== undefined,
    found: tables[0]?.found,
    // The files that a run follows come and go.
    reads: [...(watch ? [] : paths), ...format.files],
    tracked: watch ? [] : paths,
    incremental: true,
    resends: true,
    consumes: tables.find(({ input }) => input.isStream)?.input.name,
    watches: watch && ((path) => watch.covers(path)),
    endless: watch !== undefined || (follow && once),
    once,
    parts(usage): Part[] {
      const out = usage.live.out ?? fields.map(() => false);
      const converted = new Set(typing.casts.map(({ index }) => index));
      // Rejected rows have every column but the file's own `_error`, if it has one.
      const shifted = fields.findIndex(({ name }) => name === "_error");
      const rejected = shifted < 0 ? usage.live.errors : usage.live.errors?.toSpliced(shifted, 0, false);
      const checked = (index: number): boolean => retry?.values !== undefined || index === retry?.error;
      const live = fields.map((_, index) => checked(index) || out[index] || rejected?.[index] || converted.has(index));
      const { sensitive, changes } = usage;
      const reading = job(
        { casts: typing.casts, sensitive, live: out, retry: retry && { ...retry, changes } },
        live,
        usage,
      );
      return [feeder(reading, reader, watch, context), reading.pass.operator];
    },
  };
}

async function findFiles(
  context: PluginStepContext,
): Promise<{ files: StoredObject[]; watch?: FolderWatch; first?: FirstFile }> {
  const pattern = context.properties.path as string;
  const store = storeFor(pattern, context);
  const { objects: files, many } = await store.list(pattern);
  if (many && context.follow) {
    const watch = new (await import("./watch.ts")).FolderWatch(store, pattern, context);
    const first = context.followed?.recall(context.id);
    return { files: first ? [] : [await watch.first(context.signal)], watch, first };
  }
  if (files.length === 0)
    throw usageError("file-not-found", `no file matches "${pattern}". Check the path.`, { property: "path" });
  return { files };
}

/** A following run takes a column that its first file lacked once `types` names it. */
function addedColumns(columns: Field[], { types = {}, "file-column": fileColumn }: Properties): Field[] {
  return Object.keys(types as object)
    .filter((name) => name !== "*" && name !== fileColumn && "error" in findColumn(columns, name))
    .map((name) => ({ name, type: { kind: "text" }, untyped: true }));
}

/** A later file may have numbers of another kind than the first. Where `types` settles that, they reach it as they are. */
function loosened(columns: Field[], { types = {} }: Properties): Field[] {
  const names = Object.keys(types as object);
  const typed = new Set(names.map((name) => findColumn(columns, name)).map((found) => "field" in found && found.field));
  return columns.map((column) =>
    isNumber(column.type) && (typed.has(column) || names.includes("*"))
      ? { ...column, type: { kind: "json" } }
      : column,
  );
}

function addFileColumn(columns: Field[], name: unknown, issues: StepIssue[]): number | undefined {
  if (typeof name !== "string") return undefined;
  if (columns.some((column) => column.name === name)) {
    issues.push({
      property: "file-column",
      code: "repeated-column",
      message: `the file already has a column "${name}"; choose another name.`,
    });
  }
  return columns.push({ name, type: { kind: "text" } }) - 1;
}

function feeder(
  job: Reading,
  reader: Reader,
  watch: FolderWatch | undefined,
  { warn, follow, properties }: PluginStepContext,
): ActorPart {
  return {
    async actor(context) {
      const { state } = context;
      const live = follow && job.tables.some(({ input }) => !input.repeatable);
      if (!state || live || !(watch || state.onlyNew)) return new ReadActor(job, context);
      const { LedgerActor } = await import("./ledger-actor.ts");
      return new LedgerActor(
        { ...job, reader, watch, warn, stall: Number(properties.stall) * 1000 },
        { ...context, state },
      );
    },
  };
}

async function infer(
  fields: OutputField[],
  tables: Table[],
  job: (cast: CastSpec, live: boolean[], usage: Usage) => Reading,
  context: PluginStepContext,
): Promise<(Findings | undefined)[]> {
  if (context.follow)
    throw usageError(
      "cannot-infer",
      "types cannot be inferred from input that is still to come. Name each column's type.",
      { property: "types" },
    );
  const { guessTypes } = await import("../../step-api/guess.ts");
  return guessTypes(fields, async (guess, _, each) => {
    for (const { input } of tables) if (!input.repeatable) await input.seekable(context.scratch);
    const reading = job(
      { casts: [], sensitive: [] },
      fields.map(({ untyped }) => untyped === true),
      { live: {}, sensitive: [] },
    );
    const limit = context.purpose === "preview" || context.purpose === "form" ? PREVIEW_BYTES : undefined;
    await context.scan(
      [{ actor: (own) => new ReadActor({ ...reading, limit }, own) }, reading.pass.operator, guess],
      each,
    );
  });
}
