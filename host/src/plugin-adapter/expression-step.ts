// Plans `compute`, `check` and `filter`. The host reads and types their expressions, and the plugin evaluates them.
import type { Schema } from "../batch/types.ts";
import type { FunctionSignature, Properties, Value } from "../contract/documents.ts";
import { Mistake } from "../expressions/mistake.ts";
import { type Origin, Program } from "../expressions/program.ts";
import { parse } from "../expressions/syntax/parser.ts";
import { Binder } from "../expressions/typing/binder.ts";
import { coerce, NO_INTERVALS, storable } from "../expressions/typing/convert.ts";
import { BOOL, type Node } from "../expressions/typing/node.ts";
import { spellingOf } from "../expressions/typing/spelling.ts";
import type { PluginStepContext } from "../plugin-adapter/context.ts";
import type { ColumnRef, OutputField } from "../step-api/columns.ts";
import type { Configured, StepIssue } from "../step-api/configured.ts";
import { plainField } from "../step-api/outputs.ts";
import { asPlainText } from "../step-api/plain-text.ts";
import { settleMarks } from "../step-api/typing.ts";
import type { ComputedMessages } from "./computed-messages.ts";

const RULE_NAME = /^[a-z][a-z0-9-]{0,63}$/;
const LONGEST_QUOTE = 200;

interface Written {
  name: string;
  source: string;
  path: Origin;
}

interface Compiled extends Written {
  node: Node;
  index: number;
}

/** `property` holds the expressions, and `configurePlugin` configures the step as any plugin's. */
export async function configureExpressions(
  property: string,
  context: PluginStepContext,
  configurePlugin: (context: PluginStepContext) => Promise<Configured>,
): Promise<Configured> {
  // As the plugin gets them.
  const fields = (context.inputs.in ?? []).map(asPlainText);
  const program = new Program(fields);
  const ofPlugins = await pluginFunctions(context);
  const ofHost = context.plugins.hostFunctions(ofPlugins);
  const binder = new Binder(fields, context.params, [...ofPlugins, ...ofHost]);
  const { compiled, issues } = compileAll(property, context.properties[property], binder, program);
  if (issues.length > 0) return { issues };

  const refs = (indexes: number[]): ColumnRef[] => indexes.map((index) => ({ input: "in", index }));
  const sources = ({ index }: Compiled): ColumnRef[] => refs(program.lineages[index].madeFrom);
  const expressions = compiled.map((each) => describe(each));
  const configured = await configurePlugin({
    ...context,
    properties: { ...context.properties, program: { nodes: program.nodes, expressions } },
    namedColumns: [...context.namedColumns, ...compiled.flatMap(sources)],
  });
  const plugin = context.plugins.configured.at(-1);
  if (plugin) {
    plugin.guest.conversions = program.conversions;
    plugin.guest.messages = messagesOf(program, compiled, fields);
  }
  const called = program.nodes.flatMap(
    ({ op, value }) => (op === "call" && ofHost[Number(value) - ofPlugins.length]) || [],
  );
  if (plugin && called.length > 0) context.plugins.request(plugin, { functions: called.map(({ name }) => ({ name })) });
  if (configured.parts) await settleMarks(context, "in", program.ofColumns);

  // Each column is made from those of its own expression, and not from all that the step reads.
  const byName = new Map(compiled.map((each) => [each.name, each]));
  const trace = (field: OutputField): OutputField => {
    const own = field.carries ? undefined : byName.get(field.name);
    if (!own) return field;
    const copies = refs(program.lineages[own.index].copies);
    return { ...field, madeFrom: sources(own), copies, spelling: spellingOf(own.node) };
  };
  // The evaluator reads patterns, and starts its message about a wrong one with the number of its node.
  const place = (issue: StepIssue): StepIssue => {
    const [, node, message] = /^(\d+): (.*)/s.exec(issue.message) ?? [];
    return message ? { ...issue, message, property, path: program.origins[Number(node)] } : issue;
  };
  const outputs = Object.entries(configured.outputs ?? {}).map(([port, made]) => [port, made.map(trace)]);
  return { ...configured, issues: configured.issues?.map(place), outputs: Object.fromEntries(outputs) };
}

function compileAll(
  property: string,
  given: Value,
  binder: Binder,
  program: Program,
): { compiled: Compiled[]; issues: StepIssue[] } {
  const written: Written[] =
    typeof given === "string"
      ? [{ name: property, source: given, path: [property] }]
      : Object.entries(given as Record<string, string>).map(([name, source]) => ({
          name,
          source,
          path: [property, name],
        }));
  const compiled: Compiled[] = [];
  const issues: StepIssue[] = [];
  for (const { name, source, path } of written) {
    try {
      if (property === "rules" && !RULE_NAME.test(name))
        throw new Mistake("a rule's name is the code of its rejected rows: write it like `has-card`.", 0);
      const bound = binder.bind(parse(source));
      const node = property === "set" ? bound : coerce(bound, BOOL);
      if (node.type.kind === "interval") throw new Mistake(NO_INTERVALS, node.at);
      const index = program.add(node, path);
      compiled.push({ name, source, path, node, index });
      if (property !== "set") continue;
      checkOrder(name, binder.takeNames(), written);
      binder.made.set(name, node);
      program.set(name, index);
    } catch (error) {
      if (!(error instanceof Mistake)) throw error;
      issues.push({ code: error.code, message: error.message, property, path: [...path, error.at ?? 0] });
      // Those below may use this column, and would only report that it is missing.
      if (property === "set") break;
    }
  }
  return { compiled, issues };
}

/** A mapping is read with the keys that are whole numbers first, so where those were written is not known. */
function checkOrder(name: string, used: string[], written: Written[]): void {
  const isNumber = (key: string): boolean => /^(0|[1-9]\d*)$/.test(key);
  const isInDoubt = (other: string): boolean => other !== name && (isNumber(name) || isNumber(other));
  if (used.some((other) => isInDoubt(other) && written.some((each) => each.name === other)))
    throw new Mistake("a column named by a number has no place in the order. Set it in a step of its own.", 0);
}

function messagesOf({ nodes, lineages }: Program, compiled: Compiled[], fields: Schema): ComputedMessages | undefined {
  if (!nodes.some(({ op }) => op === "error" || op === "call")) return undefined;
  const columnsOf = (node: number): string[] => lineages[node].madeFrom.map((index) => fields[index].name);
  const passed = nodes.flatMap(({ op, args }) => (op === "call" ? (args as number[]) : []));
  return {
    // As plugins/evaluator/step.ts words it.
    expressions: compiled.map(({ name, source, index }) => ({
      place: `, in ${name}: ${quoted(source)}`,
      columns: columnsOf(index),
    })),
    constants: nodes.flatMap(({ op, value }) => (op === "constant" && typeof value === "string" ? [value] : [])),
    arguments: passed.filter((node) => nodes[node].op !== "column").flatMap(columnsOf),
  };
}

function quoted(source: string): string {
  const line = source.trim().replace(/\s+/g, " ");
  return line.length > LONGEST_QUOTE ? `${line.slice(0, LONGEST_QUOTE).toWellFormed()}…` : line;
}

function describe({ name, source, node, index }: Compiled): Properties {
  // A number whose scale differs from row to row goes on as it came: in text that later steps read as a number.
  const numeric = node.type.kind === "number";
  const field = plainField({
    name,
    type: storable(node.type),
    untyped: numeric || node.untyped !== undefined,
    numeric,
  });
  return { name, text: quoted(source), node: index, type: node.type as Value, columns: [field as unknown as Value] };
}

async function pluginFunctions({ properties, plugins }: PluginStepContext): Promise<FunctionSignature[]> {
  const loaded = await Promise.all(((properties.functions ?? []) as string[]).map((use) => plugins.load(use)));
  return loaded.flatMap(({ manifest }) => manifest.kinds.function?.functions ?? []);
}
