import { formatType } from "../batch/schema.ts";
import { describeRequests } from "../grants/index.ts";
import type { ExplainedColumn, ExplainedStep, PluginUse } from "../pipeline/results.ts";
import { printable, throwProblems } from "../support/errors.ts";
import { type PipelineOptions, withHost } from "./session.ts";
import { namedValues } from "./summary.ts";
import { paint, plural, print, table, toJson } from "./terminal.ts";

export async function explain(pipeline: string, options: PipelineOptions): Promise<void> {
  const plan = await withHost(options, (host, call) => host.explain(pipeline, call));
  if (options.json) print(toJson(plan));
  else {
    const unused = plan.unusedGrants.map((grant) => `  ${printable(grant)}`);
    const sections = plan.steps.map((step) => formatStep(step, plan.steps));
    if (unused.length > 0) sections.push([paint("bold", "Grants that nothing uses"), ...unused].join("\n"));
    print(sections.join("\n\n"));
  }
  throwProblems(plan.problems);
}

function formatStep(step: ExplainedStep, all: ExplainedStep[]): string {
  const inputs = Object.entries(step.from).map(([input, port]) => (input === "in" ? port : `${port} as ${input}`));
  const facts = [
    ["from", inputs.join(", ")],
    ["after", step.after.join(", ")],
    ["found", namedValues(step.found).join(", ")],
    ...step.plugins.flatMap(pluginFacts),
  ].filter(([, text]) => text);
  const lines = [`${paint("bold", printable(step.id))}: ${printable(step.use)}${step.complete ? "" : " (incomplete)"}`];
  if (facts.length > 0) lines.push(table(facts, { indent: "  " }));

  for (const { name, columns } of step.outputs) {
    const isRead = all.some(({ from }) => Object.values(from).includes(`${step.id}.${name}`));
    if (!columns || (name === "errors" && !isRead)) continue;
    const made = columns.filter(({ source }) => source.startsWith(`${step.id}.`));
    lines.push(
      `  port ${printable(name)}: ${plural(columns.length, "column")}, ${columns.length - made.length} carried unchanged`,
    );
    if (made.length > 0) lines.push(table(made.map(columnFacts), { indent: "    " }));
  }

  // A sink's columns are what leaves the pipeline, so each is traced to the step that made it.
  const received = step.kind === "sink" ? all.flatMap((each) => columnsInto(step, each)) : [];
  if (received.length > 0) {
    const rows = received.map(({ name, type, source }) => [name, `from ${source}`, formatType(type)]);
    lines.push(`  takes ${plural(received.length, "column")}`, table(rows, { indent: "    " }));
  }
  return lines.join("\n");
}

function pluginFacts({ use, kind, manifest, digest, bundled, sees, requests }: PluginUse): string[][] {
  return [
    ["plugin", `${use} ${manifest.version} (${kind}, ${bundled ? "bundled" : digest})`],
    ["sees", kind === "parser" ? "the whole input" : sees.join(", ") || "no column"],
    ["reaches", describeRequests(requests).join("; ") || "nothing"],
  ];
}

function columnFacts({ name, type, tags = [], madeFrom = [] }: ExplainedColumn): string[] {
  const origin = madeFrom.length > 0 ? `made from ${madeFrom.join(", ")}` : "";
  return [name, [formatType(type), ...tags.map((tag) => `#${tag}`)].join(" "), origin];
}

function columnsInto(sink: ExplainedStep, { id, outputs }: ExplainedStep): ExplainedColumn[] {
  const ports = Object.values(sink.from);
  return outputs.flatMap(({ name, columns = [] }) => (ports.includes(`${id}.${name}`) ? columns : []));
}
