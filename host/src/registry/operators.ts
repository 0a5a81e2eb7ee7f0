// The operators that a worker can run, by the name in their part. The unusual ones load when they are first used.

import type { RecordExportSpec, RecordParseSpec } from "../connectors/kafka/operators.ts";
import type { DecodeSpec, EncodeSpec } from "../connectors/postgres/operators.ts";
import { Guest } from "../plugin-adapter/guest.ts";
import type { PluginSpec } from "../plugin-adapter/operator.ts";
import type { SourceSpec } from "../plugin-adapter/source.ts";
import { TransformOperator, type TransformSpec } from "../plugin-adapter/transform.ts";
import { Caster, type CastSpec } from "../step-api/caster.ts";
import type { GuessSpec } from "../step-api/guess.ts";
import type { Operator, OperatorContext, OperatorSpecs } from "../step-api/operator.ts";
import { ParseOperator, type ParseSpec } from "../steps/read/parse.ts";
import type { FunctionSpec } from "../steps/sql/function-step.ts";
import type { UnionSpec } from "../steps/union/operator.ts";
import type { CommandSpec } from "../steps/wasi-command/operators.ts";
import { createExporter, type ExportSpec } from "../steps/write/export.ts";

declare module "../step-api/operator.ts" {
  interface OperatorSpecs {
    cast: CastSpec;
    guess: GuessSpec;
    union: UnionSpec;
    parse: ParseSpec;
    export: ExportSpec;
    transform: TransformSpec;
    source: SourceSpec;
    sink: PluginSpec;
    command: CommandSpec;
    "command-output": ParseSpec;
    function: FunctionSpec;
    "kafka-parse": RecordParseSpec;
    "kafka-export": RecordExportSpec;
    "postgres-encode": EncodeSpec;
    "postgres-decode": DecodeSpec;
  }
}

type Create<Spec> = (spec: Spec, context: OperatorContext) => Operator | Promise<Operator>;
type PluginClass<Spec> = new (guest: Guest, spec: Spec, context: OperatorContext) => Operator;

function plugin<Spec extends PluginSpec>(load: () => PluginClass<Spec> | Promise<PluginClass<Spec>>): Create<Spec> {
  return async (spec: Spec, context: OperatorContext) =>
    new (await load())(await Guest.load(spec.guest, context), spec, context);
}

const OPERATORS: { [Name in keyof OperatorSpecs]: Create<OperatorSpecs[Name]> } = {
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

export async function createOperator<Name extends keyof OperatorSpecs>(
  { operator, spec }: { operator: Name; spec: OperatorSpecs[Name] },
  context: OperatorContext,
): Promise<Operator> {
  return OPERATORS[operator](spec, context);
}
