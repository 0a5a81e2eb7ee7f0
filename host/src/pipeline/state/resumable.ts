// A run with checkpoints. One that follows its input is started again from the last checkpoint whenever
// a file fails, a table changes or a plugin is swapped, which is the same path as recovery from a crash.
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { stopped } from "../../support/cancellation.ts";
import { formatProblem, printable, SluicewayError, throwProblems } from "../../support/errors.ts";
import { shownPath } from "../../support/files.ts";
import { makeScratchFolder } from "../../support/scratch.ts";
import { type Job, logOf, withPlan } from "../job.ts";
import type { Plan } from "../plan/planned.ts";
import type { RunSummary } from "../results.ts";
import { PipelineRun } from "../run/pipeline-run.ts";
import { RunError } from "../run/run-error.ts";
import type { RunOptions } from "../run-options.ts";
import { PluginWatch } from "../swap.ts";
import { Followed } from "./followed.ts";
import type { Journal } from "./journal.ts";
import { lockState } from "./lock.ts";
import { StateStore } from "./store.ts";
import { openJournal } from "./succession.ts";
import { watchTables } from "./table-watch.ts";

const TRIES_PER_FILE = 3;
const PAUSE_AFTER_FAILURE = 250;

export async function runResumable(job: Job, options: RunOptions): Promise<RunSummary> {
  const scratch = options.state === undefined ? makeScratchFolder() : undefined;
  const store = new StateStore(scratch?.path ?? resolve(options.cwd ?? "", options.state ?? ""));
  const unlock = await lockState(store.folder);
  try {
    await store.claim();
    const followed = await Followed.open(store.folder, options.reset === true);
    return await new Supervisor(job, { ...options, follow: options.follow || options.catchUp }, store, followed).run();
  } finally {
    unlock();
    if (scratch) await store.clearRun().finally(scratch.remove);
  }
}

class Supervisor {
  private readonly began = performance.now();
  private readonly failures = new Map<string, number>();
  /** The latest attempt's, once one has been opened. */
  private journal?: Journal;
  /** False once it has begun on a stream, which cannot be wound back to a checkpoint. */
  private restartable = true;

  constructor(
    private readonly job: Job,
    private readonly options: RunOptions,
    private readonly store: StateStore,
    private readonly followed: Followed,
  ) {}

  async run(): Promise<RunSummary> {
    const summary = await this.untilEnded();
    const [first, ...rest] = this.options.catchUp && !this.options.stop?.aborted ? this.followed.problems : [];
    if (first) throw new RunError([first, ...rest], summary);
    return summary;
  }

  private async untilEnded(): Promise<RunSummary> {
    const { stop, signal, follow } = this.options;
    for (;;) {
      const restart = new AbortController();
      try {
        const summary = await this.attempt(restart);
        const again = restart.signal.aborted || (this.journal?.isBehind && !follow && this.restartable);
        if (!again || stop?.aborted) return summary;
      } catch (error) {
        if (!(error instanceof SluicewayError)) throw error;
        // It was stopped while it planned, perhaps waiting for its first file.
        const stoppedEarly = error.code === "cancelled" && stop?.aborted && !signal?.aborted;
        if (stoppedEarly && !follow) throw stopped(true);
        if (stoppedEarly || error.code === "no-input-yet")
          return { steps: [], milliseconds: performance.now() - this.began };
        // A restart also stops a bounded source, such as the table of a `lookup`.
        if (error.code !== "stopped" || stop?.aborted) await this.recover(error);
      }
    }
  }

  private attempt(restart: AbortController): Promise<RunSummary> {
    const { follow = false, catchUp, stop, signal, onProgress, state } = this.options;
    const planning = new AbortController();
    // Once rows have moved, some may wait in unfinished files, and only running up to the stop makes those appear.
    const stopPlanning = (): void => {
      if (!this.journal) planning.abort();
    };
    if (stop?.aborted) stopPlanning();
    stop?.addEventListener("abort", stopPlanning);
    const job = {
      ...this.job,
      options: { ...this.job.options, signal: AbortSignal.any([planning.signal, ...(signal ? [signal] : [])]) },
    };
    const stateFolder = state && this.store.folder;
    return withPlan(
      job,
      { purpose: "run", follow, catchUp, followed: this.followed, stateFolder },
      async (plan, pipelineContext) => {
        stop?.removeEventListener("abort", stopPlanning);
        throwProblems(plan.problems.filter(({ code }) => code === "no-input-yet"));
        const journal = plan.problems.length === 0 ? await this.open(plan) : undefined;
        this.restartable = !plan.steps.some(({ configured }) => configured.consumes);
        const unwatch = journal && follow && this.restartable ? this.watch(job, plan, restart) : undefined;
        const stopping = AbortSignal.any([restart.signal, ...(stop ? [stop] : [])]);
        const controls = { journal, onProgress, catchUp, stop: stopping };
        return new PipelineRun(plan, pipelineContext, controls, this.began).run().finally(unwatch);
      },
    ).finally(() => stop?.removeEventListener("abort", stopPlanning));
  }

  private async open(plan: Plan): Promise<Journal> {
    const { state, follow = false, allowRepeats = false } = this.options;
    const first = !this.journal;
    this.journal = await openJournal(this.store, plan, {
      lasting: state !== undefined,
      follow,
      allowRepeats,
      reset: first && this.options.reset === true,
      recount: first && this.options.catchUp === true,
      log: (level, message) => (first ? this.log(level, message) : undefined),
    });
    if (follow) await this.followed.begin();
    return this.journal;
  }

  /** Returns the end of watching. */
  private watch(job: Job, plan: Plan, restart: AbortController): () => void {
    const plugins = new PluginWatch(job, plan).start(
      { purpose: "validate", follow: true, followed: this.followed },
      (level, message) => this.log(level, message),
      () => restart.abort(),
    );
    const unwatchTables = watchTables(plan, () => {
      if (!restart.signal.aborted) this.log("info", "Taking up a changed table.");
      restart.abort();
    });
    return () => {
      plugins.stop();
      unwatchTables();
    };
  }

  /** The fault lies with one of the files that the run follows, or with a table that was being replaced. */
  private isRecoverable({ code, category, problems: [{ file, retryable }] }: SluicewayError): boolean {
    if (!this.options.follow || !this.restartable || retryable || category === "grant") return false;
    return this.followed.find(file) !== undefined || (code === "input-changed" && !this.options.catchUp);
  }

  private async recover(error: SluicewayError): Promise<void> {
    if (!this.isRecoverable(error)) throw error;
    const [problem] = error.problems;
    const file = this.followed.find(problem.file);
    if (!file) return sleep(PAUSE_AFTER_FAILURE);
    const stamp = file.version;
    const tries = (this.failures.get(stamp) ?? 0) + 1;
    this.failures.set(stamp, tries);
    if (tries < TRIES_PER_FILE) return sleep(PAUSE_AFTER_FAILURE);
    this.failures.delete(stamp);
    await this.followed.setAside(file, problem);
    this.log(
      "error",
      `Set aside after ${tries} tries, and listed in ${shownPath(this.followed.path)}: ${formatProblem(problem)}`,
    );
  }

  private log(level: "info" | "warn" | "error", message: string): void {
    logOf(this.job)?.({
      time: new Date().toISOString(),
      level,
      step: "",
      plugin: "",
      message: printable(message),
    });
  }
}
