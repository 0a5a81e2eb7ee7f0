// One function of a plugin as a step, for SQL engines in other processes. Its input has a column for each
// argument; for an aggregate these are lists, and each row is a whole group.
import { childrenOf, offsetsOf } from "../../batch/layout.ts";
import type { BatchData, Field } from "../../batch/types.ts";
import type { FunctionSignature } from "../../contract/documents.ts";
import type { PluginStepType } from "../../plugin-adapter/context.ts";
import { PluginFunction, sendTo } from "../../plugin-adapter/functions.ts";
import { PluginOperator, type PluginSpec } from "../../plugin-adapter/operator.ts";
import { prepareConversion } from "../../step-api/conversion.ts";
import { hostManifest } from "../../step-api/host-manifest.ts";
import { everyIndex } from "../../step-api/outputs.ts";
import type { Emitter } from "../../step-api/payload.ts";
import { columnAt, Rejections } from "../../step-api/rejections.ts";
import { runError, usageError } from "../../support/errors.ts";
import { aggregated } from "./aggregated.ts";

export interface FunctionSpec extends PluginSpec {
  signature: FunctionSignature;
}

/** A function that imports one of these may answer the same call differently. */
const VARYING = ["clock", "random"];

export function functionStep(use: string, name: string): PluginStepType {
  return {
    kind: "transform",
    manifest: hostManifest(name, "Calls a plugin's function.", "Functions", { transform: {} }),
    async configure({ plugins, inputs }) {
      const plugin = await plugins.configure({ use, kind: "function", properties: {} });
      const signature = plugin.role.functions?.find((one) => one.name === name);
      if (!signature) throw usageError("unknown-function", `"${use}" has no function "${name}".`);
      if (plugin.grant.columns)
        throw usageError(
          "columns-unknown",
          `the grant of "${use}" limits its columns, and the caller does not say which it passes. Call ${name} in a pipeline.`,
        );
      if (inputs.in.length !== signature.arguments.length)
        throw usageError(
          "bad-arguments",
          `${name} takes ${signature.arguments.length} arguments, not ${inputs.in.length}.`,
        );
      const result: Field = { name, type: signature.returns };
      return {
        outputs: { out: [result] },
        needs: { in: everyIndex(inputs.in) },
        once: plugin.facts.once || plugin.loaded.component.imports.some((name) => VARYING.includes(name)),
        parts(usage) {
          const spec: FunctionSpec = { ...plugin.spec(usage, "stateless"), signature };
          return [{ operator: "function", spec, mode: "stateless", waits: plugin.waits }];
        },
      };
    },
  };
}

export class FunctionOperator extends PluginOperator<FunctionSpec> {
  private readonly function = new PluginFunction(sendTo(this.guest), this.spec.signature);

  process(batch: BatchData, emitter: Emitter): void {
    const { name, aggregate, arguments: types } = this.spec.signature;
    const rejections = new Rejections();
    const columns = types.map((to, at) => {
      const given = aggregate ? childrenOf(columnAt(batch, [at]))[0] : columnAt(batch, [at]);
      return prepareConversion({ name, from: given.type, to, options: { exact: true } }, true)(given, rejections);
    });
    if (rejections.size > 0)
      throw runError("not-convertible", `function ${name}: an argument does not convert without loss. Cast it.`);
    const result = this.guarded(() =>
      aggregate
        ? aggregated(this.function, offsetsOf(columnAt(batch, [0])), columns)
        : this.function.call("scalar", batch.rows, columns).column,
    );
    emitter.emit("out", { ...batch, columns: [result] });
  }
}
