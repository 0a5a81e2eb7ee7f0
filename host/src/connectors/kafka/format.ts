import type { Property } from "../../contract/documents.ts";
import { chooseFormat } from "../../formats/choice.ts";
import type { ConfiguredPlugin } from "../../plugin-adapter/configured.ts";
import type { PluginStepContext } from "../../plugin-adapter/context.ts";
import type { Configured } from "../../step-api/configured.ts";
import { usageError } from "../../support/errors.ts";

export const FORMAT: Property = {
  name: "format",
  kind: "text",
  default: "json",
  label: "Format",
  help: "The plugin for the records' values. Its own properties go beside this one.",
};

/** The plugin is absent while `facts` has issues. */
export async function valueFormat(
  kind: "parser" | "exporter",
  own: Property[],
  context: PluginStepContext,
): Promise<{ plugin?: ConfiguredPlugin; facts: Configured }> {
  const { use, values, columns, encoding, issues, properties } = await chooseFormat(kind, [], own, context);
  const facts = { role: { properties: [...own, ...properties] }, issues };
  if (issues.length > 0) return { facts };
  if (use === undefined || encoding) throw unfit("it must be a plugin, and its text UTF-8");
  const plugin = await context.plugins.configure({
    use,
    kind,
    properties: values,
    namedColumns: columns,
    inputs: context.inputs,
  });
  const ready = plugin.issues.length === 0 && context.plugins.problems.length === 0;
  return { facts: { ...plugin.facts, role: facts.role }, plugin: ready ? plugin : undefined };
}

export function unfit(reason: string): Error {
  return usageError("unknown-format", `this format cannot be used for records: ${reason}.`, { property: "format" });
}
