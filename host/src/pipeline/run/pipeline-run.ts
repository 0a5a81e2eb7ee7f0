import { SluicewayError, throwProblems, usageError } from "../../support/errors.ts";
import { suggest } from "../../support/nearest.ts";
import { buildTracks, type Track } from "../graph/tracks.ts";
import type { PipelineContext } from "../pipeline-context.ts";
import { inputPaths } from "../plan/checks.ts";
import type { Plan, PlannedStep } from "../plan/planned.ts";
import type { Progress, RunSummary, StepSummary } from "../results.ts";
import type { Journal } from "../state/journal.ts";
import type { Tally } from "../worker/node-emitter.ts";
import { Execution, newRunName } from "./execution.ts";
import { keepOnlyHandlers } from "./handlers.ts";
import { RunError } from "./run-error.ts";
import { countsOf, summarize } from "./summary.ts";
import { TrackRun } from "./track-run.ts";

const PROGRESS_EVERY = 100;

export interface RunControls {
  stop?: AbortSignal;
  onProgress?(progress: Progress): void;
  journal?: Journal;
  catchUp?: boolean;
  everyWorker?: boolean;
}

/** Runs a plan's tracks in turn, as their triggers allow, and commits their output together. */
export class PipelineRun {
  private readonly status = new Map<Track, StepSummary["status"]>();
  private readonly runs = new Map<Track, TrackRun>();
  private readonly committed = new Set<Track>();
  /** Tracks that run because another failed, directly or not. */
  private readonly handlers = new Set<Track>();
  private readonly tallies = new Map<string, Tally>();
  private readonly executions: Execution[] = [];
  private readonly name: string;
  private tracks: Track[] = [];
  private failure?: { error: unknown };
  /** Set when the run failed before it began: the steps that never will. */
  private unstarted?: Set<PlannedStep>;

  constructor(
    private readonly plan: Plan,
    private readonly pipelineContext: PipelineContext,
    private readonly controls: RunControls,
    private readonly began: number,
  ) {
    this.name = controls.journal?.run ?? newRunName();
  }

  async run(): Promise<RunSummary> {
    const { onProgress, journal } = this.controls;
    await this.layOut();
    const ticker = onProgress && setInterval(() => onProgress(this.progress()), PROGRESS_EVERY);
    try {
      this.pipelineContext.broker.shareCounts((step, name) => countsOf(this.summaryOf(step)).get(name));
      await this.runTracks();
      if (!this.failure) await this.commitAll();
      if (this.failure) {
        // A commit can fail after the turn of the step that answers it.
        for (const track of this.tracks) if (this.status.get(track) === "skipped") await this.runTogether([track]);
        throw this.failure.error;
      }
      await journal?.end();
      onProgress?.({ ...this.progress(), fraction: 1 });
      return this.summary();
    } catch (error) {
      throw error instanceof SluicewayError && !this.unstarted
        ? new RunError(this.pipelineContext.explained(error).problems, this.summary())
        : error;
    } finally {
      clearInterval(ticker);
      for (const execution of this.executions) execution.end();
      await Promise.all([...this.runs.values()].map((run) => run.close()));
    }
  }

  /** Missing input or a server that is down fails the run here, which its `failed` triggers must hear of too. */
  private async layOut(): Promise<void> {
    try {
      throwProblems(this.plan.problems);
      this.tracks = await (this.controls.journal?.tracks() ?? buildTracks(this.plan.steps));
    } catch (error) {
      if (!(error instanceof SluicewayError)) throw error;
      const explained = this.plan.problems.length > 0 ? error : this.pipelineContext.explained(error);
      if (error.problems.some(({ category }) => category !== "run")) throw explained;
      this.failure = { error: explained };
      this.unstarted = keepOnlyHandlers(this.plan.steps);
      this.tracks = await buildTracks(this.plan.steps);
    }
  }

  private async commitAll(): Promise<void> {
    this.pipelineContext.signal.throwIfAborted();
    try {
      for (const track of this.tracks) await this.commit(track);
      for (const run of this.runs.values()) await run.acknowledge();
    } catch (error) {
      this.failure = { error };
      for (const track of this.tracks)
        if (this.status.get(track) === "done" && !this.committed.has(track)) this.status.set(track, "failed");
    }
  }

  private async runTracks(): Promise<void> {
    const afterEndless = new Set(this.tracks.filter(endless));
    for (const track of this.tracks)
      if (this.before(track).some((earlier) => afterEndless.has(earlier))) afterEndless.add(track);
    for (const track of this.tracks) if (!afterEndless.has(track)) await this.runTogether([track]);
    await this.runTogether(this.tracks.filter(endless));
    for (const track of afterEndless) if (!endless(track)) await this.runTogether([track]);
  }

  private async runTogether(candidates: Track[]): Promise<void> {
    for (const track of candidates) this.status.set(track, this.mayRun(track) ? "running" : "skipped");
    const tracks = candidates.filter((track) => this.status.get(track) === "running");
    if (tracks.length === 0) return;
    const options = {
      run: this.name,
      stopping: this.controls.stop,
      catchUp: this.controls.catchUp,
      everyWorker: this.controls.everyWorker,
      inputs: inputPaths(this.plan.definition, this.plan.steps),
    };
    // Each has its own, so that one which has stopped does not cut short another's last checkpoint.
    const executions = tracks.map(() => new Execution(this.pipelineContext, options, this.tallies));
    this.executions.push(...executions);
    await Promise.all(tracks.map((track, at) => this.runTrack(track, executions[at], executions)));
  }

  private async runTrack(track: Track, execution: Execution, together: Execution[]): Promise<void> {
    const number = this.tracks.indexOf(track);
    const isEndless = endless(track);
    try {
      // A step that waits for another must find that one's output in place, and an endless run has no end to commit at.
      const awaited = isEndless ? this.tracks : track.triggers.map(({ step }) => this.trackOf(step));
      if (!aborts(track)) for (const earlier of awaited) await this.commit(earlier);
      // Each failure is answered anew, so no checkpoint may mark its handler as done.
      const journal = this.handlers.has(track) ? undefined : this.controls.journal?.track(track);
      const run = new TrackRun(track, number, execution, journal);
      this.runs.set(track, run);
      await run.run();
      this.status.set(track, "done");
      if (this.handlers.has(track)) await this.commit(track);
    } catch (error) {
      const stopped = error instanceof SluicewayError && error.code === "stopped";
      this.status.set(track, !stopped ? "failed" : isEndless ? "done" : "waiting");
      if (!stopped) for (const other of together) other.fail(error);
      if (stopped && isEndless) this.committed.add(track);
      else this.failure ??= { error };
      await this.runs.get(track)?.close();
      this.runs.delete(track);
    }
  }

  private mayRun(track: Track): boolean {
    const { failure } = this;
    const interrupted =
      this.pipelineContext.signal.aborted || (failure?.error as SluicewayError | undefined)?.code === "stopped";
    // A step that never ran because an earlier one failed has failed too.
    const met = track.triggers.every(({ step, on }) => {
      const source = this.trackOf(step);
      return on === "done" ? this.status.get(source) === "done" : this.isBroken(source);
    });
    if (interrupted || !met || !this.hasInput(track)) return false;
    if (failure) {
      const answersFailure =
        track.triggers.some(({ on }) => on === "failed") ||
        this.before(track).some((earlier) => this.handlers.has(earlier));
      if (!answersFailure) return false;
      this.handlers.add(track);
    }
    return track.steps[0].definition.condition?.holds((step, name) => this.fact(step, name, track.steps[0])) ?? true;
  }

  /** A `union` goes on without the inputs that were skipped. */
  private hasInput({ reads, steps }: Track): boolean {
    const missing = [...reads].filter((earlier) => this.status.get(earlier) !== "done");
    if (missing.length === 0) return true;
    const skipped = missing.every((earlier) => this.status.get(earlier) === "skipped" && !this.isBroken(earlier));
    const [{ configured, inputs }] = steps;
    const merged = new Set(configured.merges ? Object.values(inputs).map(({ step }) => this.trackOf(step)) : []);
    return skipped && missing.length < merged.size && missing.every((earlier) => merged.has(earlier));
  }

  private isBroken(track: Track): boolean {
    const status = this.status.get(track);
    if (this.unstarted?.has(track.steps[0])) return true;
    return status === "failed" || (status === "skipped" && [...track.reads].some((earlier) => this.isBroken(earlier)));
  }

  /** A plugin's names are not known until it has run, so a mistyped one can only be warned of. */
  private fact(id: string, name: string, asker: PlannedStep): unknown {
    const step = this.summaryOf(id);
    const facts = new Map<string, unknown>([...Object.entries(step?.published ?? {}), ...countsOf(step)]);
    if (!facts.has(name)) {
      const hint = suggest(name, [...facts.keys()]);
      // A gate with a misspelt name would let everything through.
      if (asker.configured.aborts && hint.endsWith("?"))
        throw usageError("bad-condition", `step "${id}" has no "${name}". ${hint}`, { step: asker.id });
      const message = `step "${id}" has no "${name}", so \`if\` takes it as null. ${hint}`;
      this.pipelineContext.log("warn", message, asker.definition);
    }
    return facts.get(name);
  }

  private summaryOf(id: string): StepSummary | undefined {
    return this.summary().steps.find((step) => step.id === id);
  }

  private async commit(track: Track): Promise<void> {
    if (this.status.get(track) !== "done" || this.committed.has(track)) return;
    const aborted = this.tracks.some((other) => aborts(other) && this.status.get(other) === "failed");
    if (aborted && !this.handlers.has(track)) return;
    this.committed.add(track);
    try {
      await this.runs.get(track)?.commit();
    } catch (error) {
      this.status.set(track, "failed");
      throw error;
    }
  }

  private before(track: Track): Track[] {
    return [...track.reads, ...track.triggers.map(({ step }) => this.trackOf(step))];
  }

  private trackOf(step: PlannedStep): Track {
    return this.tracks.find(({ steps }) => steps.includes(step)) as Track;
  }

  private summary(): RunSummary {
    const steps = this.plan.steps.map((step) => {
      const status = this.status.get(this.trackOf(step)) ?? "waiting";
      return summarize(step, status, this.tallies.get(step.id), this.pipelineContext);
    });
    return { steps, milliseconds: performance.now() - this.began };
  }

  private progress(): Progress {
    const sources = this.executions.flatMap(({ progress }) => [...progress.values()]);
    const sum = (key: "done" | "total"): number =>
      sources.reduce((total, source) => total + (source[key] ?? Number.NaN), 0);
    const fraction = sum("done") / sum("total");
    return {
      ...this.summary(),
      fraction: Number.isFinite(fraction) ? Math.min(1, fraction) : undefined,
      message: this.pipelineContext.broker.message,
    };
  }
}

function aborts({ steps }: Track): boolean {
  return steps[0].configured.aborts === true;
}

function endless({ steps }: Track): boolean {
  return steps.some(({ configured }) => configured.endless);
}
