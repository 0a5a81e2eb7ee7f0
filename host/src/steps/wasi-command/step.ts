// Runs a WASI preview 1 program as a filter: the exporter writes its input, and the parser reads its output.
import { join } from "node:path";
import type { Field } from "../../batch/types.ts";
import type { Kind, Properties, Property } from "../../contract/documents.ts";
import { missingGrants } from "../../grants/index.ts";
import type { ConfiguredPlugin } from "../../plugin-adapter/configured.ts";
import type { PluginStepContext, PluginStepType } from "../../plugin-adapter/context.ts";
import { admitCommand } from "../../sandbox/command.ts";
import { digestOf, readWasmFile } from "../../sandbox/component.ts";
import { DEFAULT_LIMITS } from "../../sandbox/instance.ts";
import type { Configured, Part } from "../../step-api/configured.ts";
import { hostManifest } from "../../step-api/host-manifest.ts";
import { checkProperties } from "../../step-api/properties/index.ts";
import { resolvePath } from "../../support/reach.ts";
import { ParserReader } from "../read/parser-reader.ts";
import type { ExportSpec } from "../write/export.ts";
import type { CommandSpec } from "./operators.ts";
import { OutputReader } from "./output.ts";

const PROPERTIES: Property[] = [
  { name: "program", kind: "text", required: true, label: "Program", help: "A .wasm file built for WASI preview 1." },
  { name: "args", kind: "list", item: { kind: "text" }, label: "Arguments" },
  {
    name: "format",
    kind: "choice",
    choices: [{ value: "csv" }, { value: "jsonl" }],
    default: "csv",
    label: "Format",
    help: "What the program reads and writes.",
  },
  {
    name: "header",
    kind: "boolean",
    default: true,
    label: "Header",
    help: "CSV: the first line names the columns, both ways.",
  },
  {
    name: "columns",
    kind: "list",
    item: { kind: "text" },
    label: "Output columns",
    help: "The columns that the program writes. By default those of the input.",
  },
  {
    name: "files",
    kind: "list",
    item: { kind: "file" },
    label: "Files",
    help: "Copied into its folder, which is in memory.",
  },
];

export const wasiCommand: PluginStepType = {
  kind: "transform",
  manifest: hostManifest("wasi-command", "Runs a WASI program as a filter.", "Transform", {
    transform: { properties: PROPERTIES },
  }),
  configure,
};

async function configure(context: PluginStepContext): Promise<Configured> {
  const { properties, inputs } = context;
  const use = properties.program as string;
  const path = resolvePath(context, use, "program");
  const program = readWasmFile(path);
  admitCommand(program, path);
  const names = (properties.columns as string[] | undefined) ?? inputs.in.map(({ name }) => name);
  if (new Set(names).size < names.length || names.length === 0) {
    return {
      issues: [{ property: "columns", code: "property-invalid", message: "name at least one column, and each once." }],
    };
  }

  const csv = properties.format === "csv";
  const dialect: Properties = csv ? { header: properties.header, delimiter: "," } : {};
  const exporter = await formatPlugin("exporter", dialect, context);
  const parser = await formatPlugin("parser", csv ? { ...dialect, skip: 0 } : {}, context);
  const limits = { ...DEFAULT_LIMITS, ...underOwnGrant(use, program, exporter, context) };
  const fields: Field[] = names.map((name) => ({ name, type: { kind: "text" }, untyped: true }));
  return {
    ...exporter.facts,
    outputs: { out: fields },
    blocking: true,
    reads: [path],
    parts(usage): Part[] {
      const [input, output] = ["input", "output"].map((end) =>
        join(context.scratch(), `${crypto.randomUUID()}.${end}`),
      );
      const exporting: ExportSpec = { ...exporter.spec(usage, "stateless"), zipped: false, partitioning: [] };
      const { args = [], files = [] } = properties as Partial<CommandSpec>;
      const running: CommandSpec = {
        program,
        args,
        files,
        limits,
        owner: { step: context.id, plugin: use },
        input,
        output,
      };
      const reader = new ParserReader(parser, context, undefined);
      const pass = reader.pass([], { casts: [], sensitive: usage.sensitive }, usage);
      const matching = !csv ? "some names" : properties.header ? "all names" : "position";
      return [
        { operator: "export", spec: exporting, mode: "stateless" },
        { operator: "command", spec: running, mode: "serial", waits: true },
        { actor: (own) => new OutputReader({ path: output, program: use, fields, matching, reader, pass }, own) },
        { ...pass.operator, operator: "command-output" },
      ];
    },
  };
}

async function formatPlugin(kind: Kind, given: Properties, context: PluginStepContext): Promise<ConfiguredPlugin> {
  const { plugins, folder, properties } = context;
  const use = properties.format === "csv" ? "csv" : "json";
  const inputs = kind === "exporter" ? context.inputs : {};
  const declared = (await plugins.load(use)).manifest.kinds[kind]?.properties ?? [];
  const { values } = checkProperties(declared, given, { inputs, folder, form: false });
  return plugins.configure({ use, kind, properties: values, inputs, file: `input.${properties.format}` });
}

/** The program sees what its exporter sees, so it joins the step's plugins as one like it. Returns its grant's limits. */
function underOwnGrant(
  use: string,
  program: Uint8Array,
  exporter: ConfiguredPlugin,
  context: PluginStepContext,
): object {
  const { plugins, inputs, folder } = context;
  const component = { ...exporter.loaded.component, digest: digestOf(program) };
  const loaded = { use, component, bundled: false, manifest: wasiCommand.manifest };
  const grant = plugins.grantOf(loaded);
  const plugin: ConfiguredPlugin = { ...exporter, kind: "transform", loaded, grant, offered: [], sees: [] };
  plugins.configured.unshift(plugin);
  plugins.show(plugin, inputs.in);
  plugins.problems.push(...missingGrants(grant, {}, folder));
  return Object.fromEntries(Object.entries(grant.limits).filter(([, limit]) => limit !== undefined));
}
