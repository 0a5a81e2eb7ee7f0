// The operators that a worker can run, by the name in their part. The unusual ones load when they are first used.

import { Guest } from "../plugin-adapter/guest.ts";
import type { PluginSpec } from "../plugin-adapter/operator.ts";
import { TransformOperator } from "../plugin-adapter/transform.ts";
import { Caster } from "../step-api/caster.ts";
import type { Operator, OperatorContext } from "../step-api/operator.ts";
import { ParseOperator } from "../steps/read/parse.ts";
import { createExporter } from "../steps/write/export.ts";

type Create = (spec: never, context: OperatorContext) => Operator | Promise<Operator>;
type PluginClass<Spec> = new (guest: Guest, spec: Spec, context: OperatorContext) => Operator;

function plugin<Spec extends PluginSpec>(load: () => PluginClass<Spec> | Promise<PluginClass<Spec>>): Create {
  return async (spec: Spec, context: OperatorContext) =>
    new (await load())(await Guest.load(spec.guest, context), spec, context);
}

export const OPERATORS: Record<string, Create> = {
  cast: (spec) => new Caster(spec),
  guess: async (spec) => new (await import("../step-api/guess.ts")).GuessOperator(spec),
  union: async (spec) => new (await import("../steps/union/operator.ts")).UnionOperator(spec),
  parse: plugin(() => ParseOperator),
  export: createExporter,
  transform: plugin(() => TransformOperator),
  source: plugin(async () => (await import("../plugin-adapter/source.ts")).SourceOperator),
  sink: plugin(async () => (await import("../plugin-adapter/sink.ts")).SinkOperator),
  command: async (spec, context) =>
    new (await import("../steps/wasi-command/operators.ts")).CommandOperator(spec, context),
  "command-output": plugin(async () => (await import("../steps/wasi-command/operators.ts")).CommandOutputOperator),
  function: plugin(async () => (await import("../steps/sql/function-step.ts")).FunctionOperator),
  "kafka-parse": async (spec, context) =>
    (await import("../connectors/kafka/operators.ts")).recordParser(spec, context),
  "kafka-export": async (spec, context) =>
    (await import("../connectors/kafka/operators.ts")).recordExporter(spec, context),
  "postgres-encode": async (spec) => (await import("../connectors/postgres/operators.ts")).copyEncoder(spec),
  "postgres-decode": async (spec) => (await import("../connectors/postgres/operators.ts")).copyDecoder(spec),
};
