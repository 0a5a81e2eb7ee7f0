// A plan, cut down to what the canvas and the inspector draw.
import { formatType } from "../../batch/schema.ts";
import type { Field } from "../../batch/types.ts";
import type { ExplainedStep, Explanation } from "../../pipeline/results.ts";
import type { ColumnView, Outline, StepView } from "./api.ts";

export function outlineOf({ steps, problems }: Explanation): Outline {
  const ports = new Map(steps.flatMap(({ id, outputs }) => outputs.map((port) => [`${id}.${port.name}`, port])));
  const namesAt = (port: string): string[] => ports.get(port)?.columns?.map(({ name }) => name) ?? [];
  return { steps: steps.map((step) => stepView(step, new Set(Object.values(step.from).flatMap(namesAt)))), problems };
}

export function columnView({ name, type, tags = [] }: Field): ColumnView {
  return { name, type: formatType(type), tags, fields: fieldsOf({ name, type }) };
}

function fieldsOf({ name, type }: Field): string[] | undefined {
  if (type.kind !== "struct") return undefined;
  return type.fields.flatMap((field) => [field.name, ...(fieldsOf(field) ?? [])]).map((path) => `${name}.${path}`);
}

function stepView(step: ExplainedStep, given: ReadonlySet<string>): StepView {
  const { id, use, kind, from, after, inputs, found = {} } = step;
  const outputs = step.outputs.map(({ columns, ...port }) => ({
    ...port,
    columns: columns?.map((column): ColumnView => {
      const made = kind !== "source" && column.source.startsWith(`${id}.`);
      return { ...columnView(column), change: made ? (given.has(column.name) ? "changed" : "new") : undefined };
    }),
  }));
  const settings = Object.fromEntries(step.plugins.map((plugin) => [plugin.use, plugin.manifest.settings ?? []]));
  return { id, use, kind, from, after, inputs, outputs, settings, found };
}
