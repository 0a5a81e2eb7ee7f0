import { unusedGrants } from "../grants/index.ts";
import type { LoadedPlugin } from "../plugin-adapter/loader.ts";
import { plainField } from "../step-api/outputs.ts";
import { type Job, type PipelineOptions, withPlan } from "./job.ts";
import type { PlannedStep } from "./plan/planned.ts";
import type { ExplainedStep, Explanation, PluginFacts, PluginUse } from "./results.ts";

export interface ExplainOptions extends PipelineOptions {
  /** Plans as a preview does, from the start of each input, where a run would read it all to settle its columns. */
  sampled?: boolean;
}

export function explainJob(job: Job, { sampled }: ExplainOptions = {}): Promise<Explanation> {
  return withPlan(
    job,
    { purpose: sampled ? "preview" : "validate" },
    ({ steps, problems, definition }, pipelineContext) => {
      const explained = steps.map(explainStep);
      const whole = definition.problems.length === 0 && steps.every(({ complete }) => complete);
      const uses = explained.flatMap(({ plugins }) => plugins);
      return {
        steps: explained,
        problems,
        unusedGrants: whole
          ? unusedGrants(pipelineContext.setup.grants, uses, definition.folder).map(
              (text) => job.hidePaths?.(text) ?? text,
            )
          : [],
        grantFile: job.confinement ? undefined : job.grantFile,
      };
    },
  );
}

export function pluginFacts({ use, component, signer, bundled, manifest }: LoadedPlugin): PluginFacts {
  return { use, digest: component.digest, signer, bundled, manifest };
}

function explainStep(step: PlannedStep): ExplainedStep {
  const plugins = (step.plugins?.configured ?? []).map(
    ({ loaded, kind, sees, requests }): PluginUse => ({
      ...pluginFacts(loaded),
      kind,
      sees: [...new Set(sees.map(({ name }) => name))],
      requests,
    }),
  );
  return {
    id: step.id,
    use: step.definition.use,
    kind: step.kind,
    from: Object.fromEntries(
      Object.entries(step.inputs).map(([input, link]) => [input, `${link.step.id}.${link.port}`]),
    ),
    after: step.triggers.map((trigger) => `${trigger.step.id}.${trigger.on}`),
    inputs: step.inputPorts,
    outputs: step.outputPorts.map((port) => ({
      ...port,
      columns: Object.hasOwn(step.outputs, port.name)
        ? step.outputs[port.name].map((field) =>
            Object.assign(plainField(field), { source: field.source, madeFrom: field.madeFrom }),
          )
        : undefined,
    })),
    plugins,
    found: step.configured.found,
    writes: step.configured.writes,
    complete: step.complete,
  };
}
