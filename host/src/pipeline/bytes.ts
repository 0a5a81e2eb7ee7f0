// Bytes to a batch and back: a `read` or a `write` with the caller in the place of standard input or output.
import type { Batch } from "../batch/batch.ts";
import type { BatchData } from "../batch/types.ts";
import { defineSink } from "../connectors/api/sink.ts";
import { sinkStep } from "../connectors/api/sink-step.ts";
import type { StepType } from "../step-api/step.ts";
import { MemoryStore } from "../store/memory.ts";
import { STANDARD } from "../store/store.ts";
import { throwProblems } from "../support/errors.ts";
import type { StepDefinition } from "./definition.ts";
import { type Job, withPlan } from "./job.ts";
import { defineStep } from "./plan/planned.ts";
import { toBatch } from "./preview.ts";
import { PipelineRun } from "./run/pipeline-run.ts";
import { batchSource } from "./session/memory-source.ts";

type Properties = Record<string, unknown>;

export interface Parsed {
  out: Batch;
  /** The rejected rows, each with `_error`. */
  errors: Batch;
}

export function parseBytes(job: Job, input: Uint8Array, properties: Properties): Promise<Parsed> {
  const pieces = { out: [] as BatchData[], errors: [] as BatchData[] };
  const collector = (kept: BatchData[]): StepType => {
    const write = (batch: Batch): void => void kept.push(batch.data);
    return sinkStep("rows", defineSink({ description: "Keeps rows.", configure: () => ({ open: () => ({ write }) }) }));
  };
  const steps = [
    defineStep("read", { with: { ...properties, path: STANDARD } }),
    ...Object.keys(pieces).map((port) => defineStep(port, { from: { step: "read", port } })),
  ];
  const standIns = { out: collector(pieces.out), errors: collector(pieces.errors) };
  const options = { purpose: "run", store: new MemoryStore({ [STANDARD]: input }), standIns } as const;
  return withPlan(withSteps(job, steps), options, async (plan, pipelineContext) => {
    throwProblems(plan.problems);
    await new PipelineRun(plan, pipelineContext, {}, performance.now()).run();
    const [{ outputs }] = plan.steps;
    return { out: toBatch(outputs.out, pieces.out), errors: toBatch(outputs.errors, pieces.errors) };
  });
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
