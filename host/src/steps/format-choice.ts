import { SluicewayError, usageError } from "../support/errors.ts";
import { shownPath } from "../support/files.ts";
import { splitName, WHOLE_FILE } from "./file-names.ts";
import { TABLE_FORMATS, type TableFormat } from "./formats/index.ts";
import type { LoadedPlugin } from "./plugin/access.ts";
import type { StepContext } from "./step.ts";

type Format = typeof WHOLE_FILE | TableFormat | LoadedPlugin;
type FormatKind = "parser" | "exporter";

/** The format that the step's `format` names, or else the one that all of `paths` have by their extensions. */
export async function chooseFormat(kind: FormatKind, paths: string[], context: StepContext): Promise<Format> {
  const { format } = context.properties;
  if (typeof format === "string") return named(kind, format, context);
  const examples = new Map(paths.map((path) => [splitName(path).extension, path]));
  const formats = new Map<string, Format>();
  for (const [extension, path] of examples) {
    const found = await byExtension(kind, extension, context);
    if (!found) throw refuse(`the name ${shownPath(path)} does not tell its format. Set \`format\`, such as csv or json.`, "path");
    formats.set("use" in found ? found.use : found.name, found);
  }
  if (formats.size > 1) throw refuse(`these files are ${[...formats.keys()].join(" and ")}. Pick one kind with a glob such as *.csv.`, "path");
  return [...formats.values()][0];
}

async function named(kind: FormatKind, name: string, context: StepContext): Promise<Format> {
  if (name === WHOLE_FILE) return name;
  const hosted = TABLE_FORMATS.find((format) => format.name === name);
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

async function byExtension(kind: FormatKind, extension: string, context: StepContext): Promise<TableFormat | LoadedPlugin | undefined> {
  return TABLE_FORMATS.find(({ extensions }) => extensions.includes(extension)) ?? context.plugins.formatFor(kind, extension);
}

function refuse(message: string, property: string): SluicewayError {
  return usageError("unknown-format", message, { property });
}
