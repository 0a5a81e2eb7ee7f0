// Bytes to a batch and back: a `read` or a `write` with the caller in the place of standard input or output.
import type { Batch } from "../batch/batch.ts";
import type { BatchData } from "../batch/types.ts";
import { everyIndex } from "../step-api/outputs.ts";
import { MemoryStore } from "../store/memory.ts";
import { STANDARD } from "../store/store.ts";
import { throwProblems } from "../support/errors.ts";
import type { StepDefinition } from "./definition.ts";
import { type Job, withPlan } from "./job.ts";
import { defineStep } from "./plan/planned.ts";
import { toBatch } from "./preview.ts";
import { PipelineRun } from "./run/pipeline-run.ts";
import { runUpTo, tap } from "./run/scan.ts";
import { batchSource } from "./session/memory-source.ts";

type Properties = Record<string, unknown>;

export function parseBytes(job: Job, input: Uint8Array, properties: Properties): Promise<Batch> {
  const read = defineStep("read", { with: { ...properties, path: STANDARD } });
  return withPlan(
    withSteps(job, [read]),
    { purpose: "run", store: new MemoryStore({ [STANDARD]: input }) },
    async (plan, pipelineContext) => {
      throwProblems(plan.problems);
      const [step] = plan.steps;
      const pieces: BatchData[] = [];
      const collector = tap({ step, port: "out" }, everyIndex(step.outputs.out), [], (batch) =>
        pieces.push(batch as BatchData),
      );
      await runUpTo(collector, pipelineContext, {});
      return toBatch(step.outputs.out, pieces);
    },
  );
}

export function formatBatch(job: Job, batch: Batch, properties: Properties): Promise<Uint8Array> {
  const steps = [defineStep("batch"), defineStep("write", { with: { ...properties, path: STANDARD }, above: "batch" })];
  const store = new MemoryStore();
  const options = { purpose: "run", store, standIns: { batch: batchSource(batch) } } as const;
  return withPlan(withSteps(job, steps), options, async (plan, pipelineContext) => {
    throwProblems(plan.problems);
    await new PipelineRun(plan, pipelineContext, {}, performance.now()).run();
    return store.get(STANDARD) as Uint8Array;
  });
}

function withSteps(job: Job, steps: StepDefinition[]): Job {
  return { ...job, definition: { ...job.definition, steps, problems: [] } };
}
