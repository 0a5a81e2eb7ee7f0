import { type Job, withPlan } from "./job.ts";
import type { RunSummary } from "./results.ts";
import { PipelineRun } from "./run/pipeline-run.ts";
import type { RunOptions } from "./run-options.ts";

export async function runJob(job: Job, options: RunOptions): Promise<RunSummary> {
  if (options.state !== undefined || options.follow || options.catchUp)
    return (await import("./state/resumable.ts")).runResumable(job, options);
  const began = performance.now();
  return withPlan(job, { purpose: "run" }, (plan, pipelineContext) =>
    new PipelineRun(plan, pipelineContext, options, began).run(),
  );
}
