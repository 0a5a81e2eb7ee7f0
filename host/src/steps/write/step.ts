import { basename, dirname, join } from "node:path";
import { findColumn } from "../../batch/schema.ts";
import type { Property } from "../../contract/documents.ts";
import { chooseFormat, type FormatChoice } from "../../formats/choice.ts";
import { splitName } from "../../formats/file-names.ts";
import type { HostFormat } from "../../formats/index.ts";
import type { PluginStepContext, PluginStepType } from "../../plugin-adapter/context.ts";
import type { Configured } from "../../step-api/configured.ts";
import { hostManifest } from "../../step-api/host-manifest.ts";
import { carried, everyIndex, inputPorts, plainField } from "../../step-api/outputs.ts";
import { castPart, inferredTyping } from "../../step-api/typing.ts";
import { storeFor } from "../../store/choose.ts";
import { SharedEnd } from "../../store/shared-end.ts";
import { type ByteStore, STANDARD } from "../../store/store.ts";
import { usageError } from "../../support/errors.ts";
import { shownPath } from "../../support/files.ts";
import { copiedFiles, type Destination, exportedFiles, isSingle, tableFiles } from "./actors.ts";
import type { ExportSpec } from "./export.ts";
import { StalePartitions } from "./stale-partitions.ts";

const PROPERTIES: Property[] = [
  {
    name: "path",
    kind: "text",
    required: true,
    label: "Path",
    help: "A file, or `-` for standard output. With `whole-file`, a folder.",
  },
  {
    name: "format",
    kind: "text",
    label: "Format",
    help: "An exporter plugin, `parquet`, `arrow`, `xlsx` or `whole-file`. By default from the extension.",
  },
  {
    name: "partition-by",
    kind: "column",
    many: true,
    label: "Partition by",
    help: "Writes the file once for each value, in folders named `column=value` beside `path`.",
  },
  {
    name: "replace",
    kind: "choice",
    choices: [{ value: "all" }, { value: "partitions" }],
    label: "Replace",
    help: "For partitions of an earlier run that now have no rows: `all` removes their files, and `partitions` keeps them. Without it they stop the run.",
  },
  {
    name: "roll-size",
    kind: "number",
    min: "0",
    default: "256",
    label: "Roll size",
    help: "With `--follow`: MiB after which the next file is begun.",
  },
  {
    name: "roll-time",
    kind: "number",
    min: "0",
    default: "60",
    label: "Roll time",
    help: "With `--follow`: seconds after which the next file is begun.",
  },
];

export const write: PluginStepType = {
  kind: "sink",
  manifest: hostManifest("write", "Writes a file, which appears whole or not at all.", "Files", {
    sink: { properties: PROPERTIES },
  }),
  open: { properties: true, inputs: true },
  async configure(context) {
    const given = context.properties.path as string;
    const store = storeFor(given, context);
    const path = store.resolve(given);
    const name = given === STANDARD ? "standard-output.jsonl" : path === STANDARD ? given : path;
    const choice = await chooseFormat("exporter", [name], PROPERTIES, context);
    const facts = {
      role: { properties: [...PROPERTIES, ...choice.properties] },
      reads: choice.files,
      writes: [path],
      delivery: context.follow ? "append" : "replace",
    } satisfies Configured;
    if (choice.issues.length > 0) return { ...facts, issues: choice.issues };
    const { use, hosted } = choice;
    if ((use ?? hosted) && /[/\\]$/.test(given))
      throw refuse(`"${given}" names a folder. Add the name of the file to write in it.`, "path");
    const destination = destinationOf(store, path, context);
    if (use !== undefined) {
      const configured = await exported(use, choice, name, destination, context);
      return { ...facts, ...configured, role: { ...facts.role, ...configured.role } };
    }
    refuseOtherInputs(["in"], context);
    if (hosted && splitName(name).zipped)
      throw refuse(`${hosted.name} is not a text format, so leave out the .gz.`, "path");
    return { ...facts, ...(hosted ? tabled(hosted, choice, destination, context) : copied(store, path, context)) };
  },
};

function destinationOf(store: ByteStore, path: string, context: PluginStepContext): Destination {
  const { properties, inputs, writer, follow } = context;
  const names = (properties["partition-by"] as string[] | undefined) ?? writer?.partitionBy ?? [];
  const partitioning = names.flatMap((name) => {
    const found = findColumn(inputs.in, name);
    return "path" in found ? [{ name: found.name, path: found.path }] : [];
  });
  const unused = Object.keys(writer ?? {}).find(
    (key) => key !== "partitionBy" && !(key === "mode" && writer?.mode === "overwrite"),
  );
  if (unused)
    throw usageError(
      "bad-writer",
      "a file is always replaced whole, so of the `writer` options `write` takes only `partition-by`.",
    );
  if (path === STANDARD) {
    if (partitioning.length > 0) throw refuse("standard output cannot be partitioned. Name a file.", "partition-by");
    return { store, partitioning, target: () => path };
  }
  const roll = {
    bytes: Number(properties["roll-size"]) * 2 ** 20,
    milliseconds: Number(properties["roll-time"]) * 1000,
  };
  const replace = properties.replace as "all" | "partitions" | undefined;
  if (follow && replace === "all")
    throw refuse("with --follow or --catch-up, files are numbered and never replaced. Leave `replace` out.", "replace");
  const keys = partitioning.map(({ name }) => name);
  return {
    store,
    partitioning,
    roll: follow ? roll : undefined,
    stale: follow || keys.length === 0 ? undefined : new StalePartitions(store, path, keys, replace),
    target: (key) => store.resolve(join(dirname(path), key, basename(path))),
  };
}

async function exported(
  use: string,
  choice: FormatChoice,
  name: string,
  destination: Destination,
  context: PluginStepContext,
): Promise<Configured> {
  const { inputs, writer } = context;
  const { values: properties, columns: namedColumns, encoding } = choice;
  const file = basename(name).replace(/\.gz$/i, "");
  const plugin = await context.plugins.configure({
    use,
    kind: "exporter",
    properties,
    namedColumns,
    inputs,
    writer,
    file,
  });
  const ports = inputPorts("exporter", plugin.role);
  refuseOtherInputs(
    ports.map((port) => port.name),
    context,
  );
  const { partitioning, roll } = destination;
  const { facts, shape } = plugin;
  // Only the first input is streamed; an exporter gets the others whole, before it.
  const gather = { ...Object.fromEntries(ports.slice(1).map((port) => [port.name, "only" as const])), ...shape.gather };
  const stateless = shape.mode === "stateless" && Object.keys(gather).length === 0;
  if (!stateless && (roll || partitioning.length > 0)) {
    throw refuse(
      `"${use}" writes one file from start to end, so it cannot be partitioned or used with --follow.`,
      "format",
    );
  }
  const mode = stateless ? "stateless" : "serial";
  return {
    ...facts,
    gather,
    role: { inputs: ports },
    needs: { ...facts.needs, in: [...(facts.needs?.in ?? []), ...partitioning.map(({ path }) => path[0])] },
    parts(usage) {
      const packing = { encoding, zipped: splitName(name).zipped };
      const { separator, rowNumbers } = shape;
      const target = isSingle(destination) && !separator ? destination.target("") : STANDARD;
      const end = target === STANDARD ? undefined : new SharedEnd();
      const shared = end && { end: end.buffer, file: shownPath(target) };
      const spec: ExportSpec = { ...plugin.spec(usage, mode), ...packing, partitioning, separator, shared };
      return [
        { operator: "export", spec, mode, waits: plugin.waits, rowNumbers, takesTurns: end !== undefined },
        { actor: (own) => exportedFiles(destination, end, own) },
      ];
    },
  };
}

function tabled(
  format: HostFormat,
  { values }: FormatChoice,
  given: Destination,
  context: PluginStepContext,
): Configured {
  const fields = context.inputs.in;
  const partitioning = given.partitioning.map((key) => ({
    ...key,
    omitted: format.omitsPartitions && key.path.length === 1,
  }));
  if (partitioning.length > 0 && partitioning.filter(({ omitted }) => omitted).length >= fields.length)
    throw refuse("the folders would take every column, and leave none for the files.", "partition-by");
  const destination = { ...given, partitioning };
  return {
    needs: { in: everyIndex(fields) },
    async parts({ sensitive }) {
      (await format.load()).warm?.();
      const typing = inferredTyping(carried("in", fields), await context.inferTypes("in"));
      const schema = typing.fields.map(plainField);
      const cast = typing.casts.length > 0 ? [castPart(typing, { sensitive, live: {} })] : [];
      return [...cast, { borrows: true, actor: (own) => tableFiles(destination, format, schema, values, own) }];
    },
  };
}

function copied(store: ByteStore, folder: string, { inputs, follow }: PluginStepContext): Configured {
  const column = inputs.in.findIndex(({ type }) => type.kind === "file");
  if (column < 0)
    throw refuse("`whole-file` copies the files in a column of type file, and the input has none.", "format");
  if (folder === STANDARD || follow)
    throw refuse("`whole-file` copies into a folder, and not with --follow.", "format");
  return {
    needs: { in: [column] },
    parts: () => [
      {
        actor: (own) => copiedFiles({ store, target: (name) => store.resolve(join(folder, name)) }, column, own),
      },
    ],
  };
}

function refuseOtherInputs(known: string[], { inputs }: PluginStepContext): void {
  const other = Object.keys(inputs).find((port) => !known.includes(port));
  if (other) throw usageError("unknown-port", `this format has no input "${other}"; it has: ${known.join(", ")}.`);
}

function refuse(message: string, property: string): Error {
  return usageError("property-invalid", message, { property });
}
