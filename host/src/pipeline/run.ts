import { withoutValues } from "../store/partition-names.ts";
import { type Problem, SluicewayError } from "../support/errors.ts";
import { localPath } from "../support/reach.ts";
import { type Job, withPlan } from "./job.ts";
import { knownHiddenKeys, withoutHiddenFolders } from "./plan/hidden-folders.ts";
import type { RunSummary } from "./results.ts";
import { PipelineRun } from "./run/pipeline-run.ts";
import { RunError } from "./run/run-error.ts";
import type { RunOptions } from "./run-options.ts";

/** The engine knows files by their names, so hidden values are taken out of those only where messages leave it. */
export async function runJob(job: Job, options: RunOptions): Promise<RunSummary> {
  const keys = (): string[] => knownHiddenKeys(job.definition);
  const log = job.options.onLog ?? job.hostContext.capabilities.onLog;
  const onLog: typeof log = log && ((entry) => log({ ...entry, message: withoutValues(entry.message, keys()) }));
  try {
    return await start({ ...job, options: { ...job.options, onLog } }, options);
  } catch (error) {
    if (!(error instanceof SluicewayError) || keys().length === 0) throw error;
    const problems = error.problems.map((problem) => withoutHiddenFolders(problem, keys())) as [Problem, ...Problem[]];
    throw error instanceof RunError ? new RunError(problems, error.summary) : new SluicewayError(problems);
  }
}

async function start(job: Job, options: RunOptions): Promise<RunSummary> {
  if (options.state !== undefined) localPath(options.state, "state");
  if (options.state !== undefined || options.follow || options.catchUp)
    return (await import("./state/resumable.ts")).runResumable(job, options);
  const began = performance.now();
  return withPlan(job, { purpose: "run" }, (plan, pipelineContext) =>
    new PipelineRun(plan, pipelineContext, options, began).run(),
  );
}
