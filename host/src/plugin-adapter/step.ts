import type { Kind } from "../contract/documents.ts";
import type { Configured } from "../step-api/configured.ts";
import { outputPorts } from "../step-api/outputs.ts";
import { settleMarks } from "../step-api/typing.ts";
import { usageError } from "../support/errors.ts";
import { bindOutput, bindProtected, outputSpec } from "./binding.ts";
import type { PluginStepContext, PluginStepType } from "./context.ts";
import { markCopies } from "./copies.ts";
import type { FeedSpec } from "./feeder.ts";
import type { LoadedPlugin } from "./loader.ts";
import { blame } from "./operator.ts";
import type { SourceSpec } from "./source.ts";
import type { TransformSpec } from "./transform.ts";

type StepKind = Extract<Kind, "source" | "transform" | "sink">;

const OTHER_KINDS = {
  parser: "as the `format` of a `read` step",
  exporter: "as the `format` of a `write` step",
  function: "under the `functions` of a `sql` or `aggregate` step",
};

/** The bundled plugins that take expressions, and the property that holds them. */
const EXPRESSIONS: Record<string, string> = { compute: "set", check: "rules", filter: "where" };

/** A plugin as a step of its own. One with several kinds is a source where nothing feeds it. */
export function pluginStep({ use, manifest, bundled }: LoadedPlugin, fed: boolean): PluginStepType {
  const order: StepKind[] = fed ? ["transform", "sink", "source"] : ["source", "transform", "sink"];
  const kind = order.find((one) => manifest.kinds[one]);
  if (!kind) {
    const ways = Object.entries(OTHER_KINDS).flatMap(([one, way]) => (one in manifest.kinds ? [way] : []));
    throw usageError("not-a-step", `"${use}" is not a step of its own; use it ${ways.join(", or ")}.`);
  }
  const configure = (context: PluginStepContext): Promise<Configured> =>
    configurePlugin(use, kind, context).catch((error) => Promise.reject(blame(error, use)));
  const property = bundled ? EXPRESSIONS[use] : undefined;
  if (!property) return { manifest, kind, configure };
  const compile = async (context: PluginStepContext): Promise<Configured> =>
    context.properties[property] === undefined
      ? configure(context)
      : (await import("./expression-step.ts")).configureExpressions(property, context, configure);
  return { manifest, kind, configure: compile };
}

async function configurePlugin(use: string, kind: StepKind, context: PluginStepContext): Promise<Configured> {
  const { inputs, properties, namedColumns, writer } = context;
  const plugin = await context.plugins.configure({ use, kind, properties, namedColumns, inputs, writer });
  const { shape, issues, facts } = plugin;
  if (issues.length > 0 || shape.complete === false) return facts;
  const outputs = outputPorts(kind, plugin.role).map(({ name, process }) =>
    process ? undefined : bindOutput(name, shape.outputs?.[name], inputs, issues),
  );
  if (plugin.loaded.bundled) for (const output of outputs) markCopies(use, properties, inputs, output?.fields ?? []);
  // A sink must see its rows in order, and a source has one position.
  const mode = kind === "transform" ? (shape.mode ?? "serial") : "serial";
  let settling: Promise<void> | undefined;
  const { endless = false, rowNumbers = false } = shape;
  return {
    ...facts,
    outputs: Object.fromEntries(outputs.flatMap((output) => (output ? [[output.port, output.fields]] : []))),
    protects: bindProtected(shape, inputs),
    blocking: mode === "partial",
    endless: kind === "source" && endless,
    delivery: kind === "sink" ? deliveryOf(facts, context) : undefined,
    async parts(usage) {
      const common = plugin.spec(usage, mode);
      settling ??= settleNeeds(context, common.inputs);
      await settling;
      const repeatable = !common.keepsState && !plugin.hasSideEffects;
      const spec: TransformSpec & SourceSpec = {
        ...common,
        outputs: outputs.map((output) => output && outputSpec(output, usage.live[output.port])),
        rowNumbers,
        endless,
        catchUp: context.catchUp,
        traps: repeatable ? new Int32Array(new SharedArrayBuffer(4)) : undefined,
      };
      const { waits, spill } = plugin;
      return [{ operator: kind, spec, mode, waits, spill, rowNumbers, renew: () => spec.traps?.fill(0) }];
    },
  };
}

async function settleNeeds(context: PluginStepContext, inputs: FeedSpec["inputs"]): Promise<void> {
  for (const { name, needs } of inputs)
    await settleMarks(
      context,
      name,
      needs.map((conversion) => ({ index: conversion.path[0], conversion })),
    );
}

/** A sink that can reach nothing outside, such as `log`, leaves nothing behind to repeat. */
function deliveryOf({ once }: Configured, { writer }: PluginStepContext): Configured["delivery"] {
  if (!once || writer?.mode === "overwrite") return "replace";
  return writer?.mode === "upsert" ? "merge" : "append";
}
