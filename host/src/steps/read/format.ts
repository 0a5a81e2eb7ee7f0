import type { Property } from "../../contract/documents.ts";
import { ENCODING, otherEncoding, WHOLE_FILE } from "../file-names.ts";
import { chooseFormat } from "../format-choice.ts";
import type { ConfiguredPlugin } from "../plugin/access.ts";
import { checkProperties } from "../properties/index.ts";
import type { StepContext, StepIssue } from "../step.ts";
import { ParserReader } from "./parser-reader.ts";
import type { Reader } from "./reader.ts";

export interface ReadFormat {
  /** The format's own properties. */
  properties: Property[];
  issues: StepIssue[];
  /** Files that those properties name. */
  files: string[];
  /** Absent while there are issues. */
  reader?: Reader;
  plugin?: ConfiguredPlugin;
}

/** Sets up the format that `format`, or else the files' extension, names. */
export async function readFormat(paths: string[], own: Property[], context: StepContext): Promise<ReadFormat> {
  const format = await chooseFormat("parser", paths, context);
  const role = format !== WHOLE_FILE && "manifest" in format ? format.manifest.kinds.parser : undefined;
  const hosted = format !== WHOLE_FILE && "load" in format ? format : undefined;
  const properties = [...(role?.text ? [ENCODING] : []), ...(role?.properties ?? hosted?.readProperties ?? [])];
  // With the step's own declared too, a misspelt one of those is suggested as well.
  const declared = [...properties, ...own.map((property) => ({ ...property, required: false, default: undefined }))];
  const { values, issues, files } = checkProperties(declared, context.otherProperties, { inputs: {}, folder: context.folder, form: false });
  const result = { properties, issues, files };
  if (issues.length > 0) return result;
  if (format === WHOLE_FILE || "load" in format) {
    const { tableReader, wholeFileReader } = await import("./table-reader.ts");
    return { ...result, reader: hosted ? await tableReader(hosted, values, context.scratch) : wholeFileReader };
  }
  const { encoding, ...others } = values;
  const plugin = await context.plugins.configure({ use: format.use, kind: "parser", properties: role?.text ? others : values });
  if (plugin.issues.length > 0 || context.plugins.problems.length > 0) return { ...result, issues: plugin.issues, plugin };
  return { ...result, plugin, reader: new ParserReader(plugin, context, role?.text ? await otherEncoding(encoding) : undefined) };
}
