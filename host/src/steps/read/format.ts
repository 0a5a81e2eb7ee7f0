import type { Property } from "../../contract/documents.ts";
import { chooseFormat, type FormatChoice } from "../../formats/choice.ts";
import type { ConfiguredPlugin } from "../../plugin-adapter/configured.ts";
import type { PluginStepContext } from "../../plugin-adapter/context.ts";
import { ParserReader } from "./parser-reader.ts";
import type { Reader } from "./reader.ts";

export interface ReadFormat extends FormatChoice {
  /** Absent while there are issues. */
  reader?: Reader;
  plugin?: ConfiguredPlugin;
}

/** Sets up the format that `format`, or else the files' extension, names. */
export async function readFormat(paths: string[], own: Property[], context: PluginStepContext): Promise<ReadFormat> {
  const choice = await chooseFormat("parser", paths, own, context);
  const { use, hosted, values, encoding } = choice;
  if (choice.issues.length > 0) return choice;
  if (use === undefined) {
    const { tableReader, wholeFileReader } = await import("./table-reader.ts");
    const { locale, nulls } = context.properties;
    return {
      ...choice,
      reader: hosted ? await tableReader(hosted, { locale, nulls, ...values }, context.scratch) : wholeFileReader,
    };
  }
  const plugin = await context.plugins.configure({ use, kind: "parser", properties: values });
  if (plugin.issues.length > 0 || context.plugins.problems.length > 0)
    return { ...choice, issues: plugin.issues, plugin };
  return { ...choice, plugin, reader: new ParserReader(plugin, context, encoding) };
}
