// A run with checkpoints. One that follows its input is started again from the last checkpoint whenever
// a file fails or a plugin is swapped, which is the same path as recovery from a crash.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { formatProblem, printable, SluicewayError, throwProblems } from "../../support/errors.ts";
import { shownPath } from "../../support/files.ts";
import { type Job, withPlan } from "../job.ts";
import type { Plan } from "../plan/planner.ts";
import type { RunSummary } from "../results.ts";
import { stopped } from "../run/execution.ts";
import { PipelineRun } from "../run/pipeline-run.ts";
import type { RunOptions } from "../run.ts";
import { PluginWatch } from "../swap.ts";
import { fingerprintOf } from "./fingerprint.ts";
import { Followed } from "./followed.ts";
import { claimFolder, Journal, resetState } from "./journal.ts";
import { lockState } from "./lock.ts";

const TRIES_PER_FILE = 3;
const PAUSE_AFTER_FAILURE = 250;
const SWAP_POLL = 500;

export async function runResumable(job: Job, options: RunOptions): Promise<RunSummary> {
  const lasting = options.state !== undefined;
  const folder =
    options.state === undefined
      ? mkdtempSync(join(tmpdir(), "sluiceway-state-"))
      : resolve(options.cwd ?? "", options.state);
  const unlock = lockState(folder);
  try {
    await claimFolder(folder);
    if (options.reset) await resetState(folder);
    return await new Supervisor(job, options, folder, await Followed.open(folder)).run();
  } finally {
    unlock();
    if (!lasting) await resetState(folder).finally(() => rmSync(folder, { recursive: true, force: true }));
  }
}

class Supervisor {
  private readonly began = performance.now();
  private readonly failures = new Map<string, number>();
  private swapped: string[] = [];
  private attempts = 0;
  /** False once it has begun on a stream, which cannot be wound back to a checkpoint. */
  private restartable = true;

  constructor(
    private readonly job: Job,
    private readonly options: RunOptions,
    private readonly folder: string,
    private readonly followed: Followed,
  ) {}

  async run(): Promise<RunSummary> {
    for (;;) {
      const swap = new AbortController();
      try {
        const summary = await this.attempt(swap);
        if (!swap.signal.aborted || this.options.stop?.aborted) return summary;
      } catch (error) {
        if (!(error instanceof SluicewayError)) throw error;
        const { stop, signal, follow } = this.options;
        // It was stopped while it planned, perhaps waiting for its first file.
        if (error.code === "cancelled" && stop?.aborted && !signal?.aborted) {
          if (!follow) throw stopped(true);
          return { steps: [], milliseconds: performance.now() - this.began };
        }
        // A swap also stops a bounded source, such as the table of a `lookup`.
        if (error.code !== "stopped" || stop?.aborted) await this.recover(error);
      }
    }
  }

  private attempt(swap: AbortController): Promise<RunSummary> {
    const { follow = false, stop, signal, onProgress, state } = this.options;
    const planning = new AbortController();
    // Once rows have moved, some may wait in unfinished files, and only running up to the stop makes those appear.
    const stopPlanning = (): void => {
      if (this.attempts === 0) planning.abort();
    };
    if (stop?.aborted) stopPlanning();
    stop?.addEventListener("abort", stopPlanning);
    const job = {
      ...this.job,
      options: { ...this.job.options, signal: AbortSignal.any([planning.signal, ...(signal ? [signal] : [])]) },
    };
    const options = { purpose: "run", follow, followed: this.followed, stateFolder: state && this.folder } as const;
    return withPlan(job, options, async (plan, workplace) => {
      stop?.removeEventListener("abort", stopPlanning);
      throwProblems(plan.problems);
      const journal = await this.openJournal(plan);
      this.restartable = !plan.steps.some(({ configured }) => configured.consumes);
      const watch = follow && this.restartable ? new PluginWatch(job, plan) : undefined;
      const polling = watch?.watches && setInterval(() => void this.trySwap(watch, swap), SWAP_POLL);
      const stopping = AbortSignal.any([swap.signal, ...(stop ? [stop] : [])]);
      return new PipelineRun(plan, workplace, { journal, onProgress, stop: stopping }, this.began)
        .run()
        .finally(() => clearInterval(polling || undefined));
    }).finally(() => stop?.removeEventListener("abort", stopPlanning));
  }

  private async openJournal(plan: Plan): Promise<Journal> {
    const repeatable = plan.steps.every(({ kind, configured }) => kind !== "sink" || configured.writes !== undefined);
    const options = { lasting: this.options.state !== undefined, repeatable, swapped: this.swapped.splice(0) };
    const journal = await Journal.open(this.folder, fingerprintOf(plan), options);
    if (journal.wasComplete)
      this.log("info", "This run is already complete, so nothing is delivered again. Start over with --reset.");
    else if (journal.resumed && this.attempts === 0) this.log("info", "Resuming from the last checkpoint.");
    this.attempts++;
    if (this.options.follow) await this.followed.begin();
    return journal;
  }

  private async trySwap(watch: PluginWatch, swap: AbortController): Promise<void> {
    const swapped = await watch.changed(
      { purpose: "validate", follow: true, followed: this.followed },
      (level, message) => this.log(level, message),
    );
    if (swapped.length === 0) return;
    this.swapped = swapped;
    swap.abort();
  }

  /** Throws unless the fault lies with one of the files that the run follows. */
  private async recover(error: SluicewayError): Promise<void> {
    const [problem] = error.problems;
    const file = this.followed.find(problem.file);
    if (!file || !this.restartable || problem.retryable || error.category === "grant") throw error;
    const tries = (this.failures.get(file.path) ?? 0) + 1;
    this.failures.set(file.path, tries);
    if (tries < TRIES_PER_FILE) return sleep(PAUSE_AFTER_FAILURE);
    this.failures.delete(file.path);
    await this.followed.setAside(file, formatProblem(problem));
    this.log(
      "error",
      `Set aside after ${tries} tries, and listed in ${shownPath(this.followed.path)}: ${formatProblem(problem)}`,
    );
  }

  private log(level: "info" | "warn" | "error", message: string): void {
    this.job.site.capabilities.onLog?.({
      time: new Date().toISOString(),
      level,
      step: "",
      plugin: "",
      message: printable(message),
    });
  }
}
