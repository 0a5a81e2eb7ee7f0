import type { Property } from "../contract/documents.ts";
import type { PluginStepContext } from "../plugin-adapter/context.ts";
import type { LoadedPlugin } from "../plugin-adapter/loader.ts";
import type { StepIssue } from "../step-api/configured.ts";
import { type CheckedProperties, checkProperties } from "../step-api/properties/index.ts";
import { SluicewayError, usageError } from "../support/errors.ts";
import { shownPath } from "../support/files.ts";
import { ENCODING, otherEncoding, splitName, WHOLE_FILE } from "./file-names.ts";
import { HOST_FORMATS, type HostFormat } from "./index.ts";

type Format = typeof WHOLE_FILE | HostFormat | LoadedPlugin;
type FormatKind = "parser" | "exporter";

const PACKED = "zst zstd bz2 xz lzma lz4 lzo lz br snappy sz deflate z gzip bgz zip 7z rar tar tgz".split(" ");

/** A plugin's reference, a host format, or neither for whole files; and the format's own properties. */
export interface FormatChoice extends Pick<CheckedProperties, "values" | "columns" | "files"> {
  use?: string;
  hosted?: HostFormat;
  properties: Property[];
  issues: StepIssue[];
  /** A text format's character set, unless it is UTF-8. */
  encoding?: string;
}

/** Finds the step's format, and checks against it the properties that are not the step's `own`. */
export async function chooseFormat(
  kind: FormatKind,
  paths: string[],
  own: Property[],
  context: PluginStepContext,
): Promise<FormatChoice> {
  const format = await findFormat(kind, paths, context);
  const plugin = format !== WHOLE_FILE && "use" in format ? format : undefined;
  const hosted = format !== WHOLE_FILE && "load" in format ? format : undefined;
  const role = plugin?.manifest.kinds[kind];
  const hostedProperties = kind === "parser" ? hosted?.readProperties : hosted?.writeProperties;
  const properties = [...(role?.text ? [ENCODING] : []), ...(role?.properties ?? hostedProperties ?? [])];
  // With the step's own declared too, a misspelt one of those is suggested as well.
  const declared = [...properties, ...own.map((property) => ({ ...property, required: false, default: undefined }))];
  const { inputs, folder, confine, purpose } = context;
  const checked = checkProperties(declared, context.otherProperties, {
    inputs,
    folder,
    confine,
    form: purpose === "form",
  });
  const choice = { ...checked, use: plugin?.use, hosted, properties };
  if (!role?.text) return choice;
  const { encoding, ...values } = checked.values;
  return { ...choice, values, encoding: await otherEncoding(encoding) };
}

/** The format that the step's `format` names, or else the one that all of `paths` have by their extensions. */
async function findFormat(kind: FormatKind, paths: string[], context: PluginStepContext): Promise<Format> {
  const { format } = context.properties;
  if (typeof format === "string") {
    const found = await named(kind, format, context);
    for (const path of paths) if (!takesAsItIs(found, kind, path)) refusePacked(kind, path);
    return found;
  }
  const examples = new Map(paths.map((path) => [splitName(path).extension, path]));
  const formats = new Map<string, Format>();
  for (const [extension, path] of examples) {
    const found = await byExtension(kind, extension, context);
    if (!found) refusePacked(kind, path);
    if (!found)
      throw refuse(
        `the name ${shownPath(path)} does not tell its format. Set \`format\`, such as csv or json.`,
        "path",
      );
    formats.set("use" in found ? found.use : found.name, found);
  }
  if (formats.size > 1)
    throw refuse(
      `these files are ${[...formats.keys()].join(" and ")}. Pick one kind with a glob such as *.csv.`,
      "path",
    );
  return [...formats.values()][0];
}

/** Whether the ending of this name, though it may be that of a compressed file, is the format's own affair. */
function takesAsItIs(format: Format, kind: FormatKind, path: string): boolean {
  if (format === WHOLE_FILE) return true;
  const { extension } = splitName(path);
  if ("use" in format) return format.manifest.kinds[kind]?.extensions?.includes(extension) === true;
  // These know their own files by the first bytes, and `x.parquet.gzip` is a usual name for the codec inside.
  return kind === "parser" || (format.name === "parquet" && ["gzip", "snappy"].includes(extension));
}

function refusePacked(kind: FormatKind, path: string): void {
  const { extension } = splitName(path);
  if (!PACKED.includes(extension)) return;
  const advice =
    kind === "parser"
      ? "Unpack it first, or into a pipe and read `-`."
      : "End the name in .gz, or write to `-` and pipe that into a compressor.";
  const message = `${shownPath(path)} is a .${extension} file, and of compressed files and archives only .gz is supported. ${advice}`;
  throw usageError("unsupported-compression", message, { property: "path" });
}

async function named(kind: FormatKind, name: string, context: PluginStepContext): Promise<Format> {
  if (name === WHOLE_FILE) return name;
  const hosted = HOST_FORMATS.find((format) => format.name === name);
  if (hosted) return hosted;
  try {
    const plugin = await context.plugins.load(name);
    if (plugin.manifest.kinds[kind]) return plugin;
  } catch (error) {
    if (!(error instanceof SluicewayError)) throw error;
    const found = error.code === "unknown-plugin" && (await byExtension(kind, name.toLowerCase(), context));
    if (found) return found;
    throw error.at({ property: "format" });
  }
  throw refuse(`plugin "${name}" cannot ${kind === "parser" ? "read" : "write"} files: it has no ${kind}.`, "format");
}

async function byExtension(
  kind: FormatKind,
  extension: string,
  context: PluginStepContext,
): Promise<HostFormat | LoadedPlugin | undefined> {
  return (
    HOST_FORMATS.find(({ extensions }) => extensions.includes(extension)) ?? context.plugins.formatFor(kind, extension)
  );
}

function refuse(message: string, property: string): SluicewayError {
  return usageError("unknown-format", message, { property });
}
