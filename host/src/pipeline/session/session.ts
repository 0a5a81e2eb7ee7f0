import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Batch } from "../../batch/batch.ts";
import { formatType } from "../../batch/schema.ts";
import type { Schema } from "../../batch/types.ts";
import { checkBudget } from "../../capabilities/fuel-account.ts";
import type { StepType } from "../../step-api/step.ts";
import { SluicewayError, throwProblems, usageError } from "../../support/errors.ts";
import { type Job, loadJob, openPipelineContext } from "../job.ts";
import type { PipelineContext } from "../pipeline-context.ts";
import { inputPaths } from "../plan/checks.ts";
import type { Plan } from "../plan/planned.ts";
import { type PlanOptions, planPipeline } from "../plan/planner.ts";
import type { RunSummary } from "../results.ts";
import { scannerOf } from "../run/scan.ts";
import { summarize } from "../run/summary.ts";
import { PluginWatch } from "../swap.ts";
import type { Tally } from "../worker/node-emitter.ts";
import { answerNames } from "./answers.ts";
import { callerSource } from "./memory-source.ts";
import type { OpenFormat } from "./open-format.ts";
import { type Cancellation, Cancelled, SessionPlan, unlessCancelled } from "./session-plan.ts";

/** Batches with this many different schemas stay planned. */
const MOST_PLANS = 16;
/** How long `close` waits for calls under way. */
const CLOSING_MS = 2000;

/** By output port: `out`, `errors` and any others. */
export type Outputs = Record<string, Batch> & { out: Batch; errors: Batch };

/** A step or a pipeline on warm instances. */
export interface Session {
  /**
   * Calls may overlap. `errors` has the rejected rows as they were given, with `_error`. Once `signal` aborts, the
   * call fails with `cancelled`, even in an endless loop. If that cuts short a step with state, later calls fail too.
   */
  process(batch: Batch, options?: { signal?: Cancellation }): Promise<Outputs>;
  /** Ends the input, and returns what steps such as `aggregate` held back. The next `process` starts afresh. */
  finish(): Promise<Outputs>;
  /** The counts of all calls so far. */
  summary(): RunSummary;
  /** The real paths of the pipeline, grant, plugin and input files that it has read. */
  files(): string[];
  close(): Promise<void>;
  /** @internal The caller's columns that the pipeline hides, as last planned. */
  hidden(): string[];
  /** @internal Whether calls with this schema are known to be such that they can be joined, and made again. */
  isRepeatable(schema: Schema): boolean;
  /** @internal A bundled text format for the caller's documents, which stays open as long as the session. */
  openFormat(format: string): Promise<OpenFormat>;
}

export interface SessionSetup {
  /** The source step that the caller's rows stand in for. */
  input: string;
  only?: string;
  partial?: boolean;
  standIns?: Record<string, StepType>;
  /** Cancels `check`. */
  opening?: AbortSignal;
}

interface CachedPlan {
  schema: Schema;
  pipelineContext: PipelineContext;
  opening: Promise<SessionPlan>;
  ready?: SessionPlan;
  calls: number;
  /** Set once it is evicted, and called when no call uses it any more. */
  onIdle?: () => void;
}

/** Plans the pipeline for each schema that it is given, since columns decide what a step does. */
export class OpenSession implements Session {
  private pipelineContext: PipelineContext;
  /** The present one, those of open formats, and those that still have calls on plugins that were swapped out. */
  private readonly workplaces = new Set<PipelineContext>();
  private readonly plans = new Map<string, CachedPlan>();
  /** Evicted plans, until they have closed. */
  private readonly closing = new Set<Promise<void>>();
  private readonly keys = new WeakMap<Schema, string>();
  private readonly tallies = new Map<string, Tally>();
  private readonly began = performance.now();
  private latest?: Plan;
  /** As planned without columns. They account for fuel while no plan has opened. */
  private checked: Plan["steps"] = [];
  private answerNames: string[] = [];
  private watch?: PluginWatch;
  private closed = false;

  constructor(
    private readonly job: Job,
    private readonly setup: SessionSetup,
    private readonly onClose: () => void,
  ) {
    this.pipelineContext = openPipelineContext(job, false);
    this.workplaces.add(this.pipelineContext);
  }

  /** Throws what is wrong whatever the columns will be: an unknown plugin or property, or a missing grant of the manifest. */
  async check(): Promise<void> {
    checkBudget(this.job.fuel.tenant?.counts);
    const pipelineContext = this.pipelineContext.child();
    const planning = this.plan(pipelineContext, [], () => {});
    const signal = this.setup.opening ?? this.job.options.signal;
    const { problems, steps } = await unlessCancelled(planning, signal).finally(() => pipelineContext.close());
    this.checked = steps;
    this.answerNames = answerNames(steps);
    const columnFree =
      /^(unknown-(plugin|port|step|host-function)|property-(unknown|required)|not-a-step|input-missing)$/;
    const unloadable = new Set(steps.filter(({ type }) => !type).map(({ id }) => id));
    throwProblems(
      [
        ...this.job.definition.problems,
        ...problems.filter(
          ({ code, step = "", category }) => columnFree.test(code) || unloadable.has(step) || category === "grant",
        ),
      ].filter(
        (problem, at, all) =>
          all.findIndex(({ message, line }) => message === problem.message && line === problem.line) === at,
      ),
    );
  }

  async process(batch: Batch, { signal }: { signal?: Cancellation } = {}): Promise<Outputs> {
    if (signal?.aborted) throw new Cancelled();
    // Refused here, a call costs no step its state.
    checkBudget(this.job.fuel.tenant?.counts);
    if (batch.length === 0 && batch.schema.length === 0) return this.processNothing(batch);
    return this.using(this.planFor(batch.schema), (plan) => plan.process(batch.data, signal), signal);
  }

  /** `Batch.fromRows([])` has no values to take columns from, so it cannot lack one. It gets those of the last call. */
  private async processNothing(nothing: Batch): Promise<Outputs> {
    const schema = [...this.plans.values()].at(-1)?.schema ?? nothing.schema;
    try {
      return await this.using(this.planFor(schema), (plan) => plan.process(Batch.fromRows([], schema).data));
    } catch (error) {
      if (!(error instanceof SluicewayError) || error.code !== "unknown-column") throw error;
      return { ...Object.fromEntries(this.answerNames.map((name) => [name, nothing])), out: nothing, errors: nothing };
    }
  }

  async finish(): Promise<Outputs> {
    const cached = [...this.plans.values()].at(-1);
    if (!cached)
      throw usageError(
        "no-input",
        "call `process` first, with an empty batch if need be: its columns decide those of the result.",
      );
    return this.using(cached, (plan) => {
      this.evict(cached);
      return plan.finish();
    });
  }

  isRepeatable(schema: Schema): boolean {
    return this.planFor(schema).ready?.repeatable === true;
  }

  async openFormat(format: string): Promise<OpenFormat> {
    const { OpenFormat } = await import("./open-format.ts");
    // The pipeline's grants and settings are about its own steps.
    const job = loadJob(this.job.hostContext, { steps: {} }, { onLog: this.job.options.onLog });
    const pipelineContext = openPipelineContext(job, false);
    this.workplaces.add(pipelineContext);
    return new OpenFormat(format, { ...job.definition, problems: [] }, pipelineContext);
  }

  summary(): RunSummary {
    const steps = (this.latest?.steps ?? this.checked).map((step) =>
      summarize(step, "running", this.tallies.get(step.id), this.pipelineContext),
    );
    return { steps, milliseconds: performance.now() - this.began };
  }

  hidden(): string[] {
    return this.latest?.steps.find(({ id }) => id === this.setup.input)?.hidden ?? [];
  }

  files(): string[] {
    const { definition, grantFile } = this.job;
    const grants = grantFile && existsSync(grantFile) ? [grantFile] : [];
    return [...inputPaths(definition, this.latest?.steps ?? []), ...grants];
  }

  async close(): Promise<void> {
    if (this.closed) return;
    this.closed = true;
    this.watch?.stop();
    this.onClose();
    for (const cached of this.plans.values()) this.evict(cached);
    await Promise.race([Promise.all(this.closing), sleep(CLOSING_MS, undefined, { ref: false })]);
    await Promise.all([...this.workplaces].map((pipelineContext) => pipelineContext.close()));
  }

  private async using(
    cached: CachedPlan,
    work: (plan: SessionPlan) => Promise<Record<string, Batch>>,
    signal?: Cancellation,
  ): Promise<Outputs> {
    cached.calls++;
    try {
      return (await work(cached.ready ?? (await unlessCancelled(cached.opening, signal)))) as Outputs;
    } catch (error) {
      if (error instanceof Cancelled) {
        // A plugin can loop while it is configured too.
        if (!cached.ready && cached.calls === 1) {
          this.evict(cached);
          cached.pipelineContext.cancel();
        }
        throw error;
      }
      // With state, every later call fails too: going on without it would give wrong results.
      if (!cached.ready || (cached.ready.fragile && !cached.ready.keepsState)) this.evict(cached);
      throw error instanceof SluicewayError ? this.pipelineContext.explained(error) : error;
    } finally {
      if (--cached.calls === 0) cached.onIdle?.();
    }
  }

  private planFor(schema: Schema): CachedPlan {
    if (this.closed) throw usageError("closed", "this session is closed. Open another.");
    const key =
      this.keys.get(schema) ??
      JSON.stringify(schema.map(({ name, type, tags, untyped }) => [name, formatType(type), tags, untyped]));
    this.keys.set(schema, key);
    const known = this.plans.get(key);
    if (known) return known;
    const pipelineContext = this.pipelineContext.child();
    const opening = this.open(schema, pipelineContext, [...this.plans.values()]);
    const cached: CachedPlan = { schema, pipelineContext, opening, calls: 0 };
    this.plans.set(key, cached);
    cached.opening.then(
      (plan) => {
        cached.ready = plan;
        // Only a plan that has opened takes another's place, so a refused schema costs no state.
        const ready = [...this.plans.values()].filter(({ ready }) => ready);
        if (ready.length > MOST_PLANS) this.evict(ready[0]);
      },
      () => this.evict(cached),
    );
    return cached;
  }

  private async open(schema: Schema, pipelineContext: PipelineContext, others: CachedPlan[]): Promise<SessionPlan> {
    const parent = this.pipelineContext;
    const settled = await Promise.allSettled(others.map(({ opening }) => opening));
    let opened: SessionPlan | undefined;
    try {
      if (settled.some((other) => other.status === "fulfilled" && other.value.keepsState)) {
        throw usageError(
          "schema-changed",
          "a step keeps state, so every batch must have the columns and types of the first. Give each the same schema.",
        );
      }
      let wanted: boolean[] = [];
      const plan = await this.plan(pipelineContext, schema, (columns) => {
        wanted = columns;
      });
      // Files are not written, so what concerns those does not apply.
      throwProblems(plan.problems.filter(({ code }) => !["output-unread", "overwrites-input"].includes(code)));
      opened = new SessionPlan({ plan, schema, ...this.setup, wanted: () => wanted }, pipelineContext, this.tallies);
      await opened.open();
      pipelineContext.signal.throwIfAborted();
      this.latest = plan;
      if (parent === this.pipelineContext && !this.closed) this.watch ??= this.watchPlugins(plan, schema);
      return parent.own(opened);
    } catch (error) {
      await (opened ?? pipelineContext).close();
      throw error;
    }
  }

  private async plan(
    pipelineContext: PipelineContext,
    schema: Schema,
    onPlanned: (wanted: boolean[]) => void,
  ): Promise<Plan> {
    const plan = await planPipeline(this.job.definition, pipelineContext, {
      ...this.planOptions(schema, onPlanned),
      scanner: scannerOf(pipelineContext),
    });
    await Promise.all(plan.steps.map(({ plugins }) => plugins && pipelineContext.closeOwned(plugins)));
    return plan;
  }

  private planOptions(schema: Schema, onPlanned: (wanted: boolean[]) => void): PlanOptions {
    const standIns = { ...this.setup.standIns, [this.setup.input]: callerSource(schema, onPlanned) };
    return { purpose: "run", realTime: true, standIns, steps: this.job.options.steps };
  }

  private watchPlugins(plan: Plan, schema: Schema): PluginWatch {
    return new PluginWatch(this.job, plan).start(
      { ...this.planOptions(schema, () => {}), purpose: "validate" },
      (level, message) => this.pipelineContext.log(level, message),
      () => this.swap(),
    );
  }

  /** Calls under way end on the old plugin, and the next is planned on the new one. */
  private swap(): void {
    if ([...this.plans.values()].some(({ ready }) => ready?.keepsState))
      throw usageError("keeps-state", "a step of this session keeps state. Open it again to use the changed one.");
    const old = this.pipelineContext;
    const fresh = openPipelineContext(this.job, false);
    for (const cached of this.plans.values()) this.evict(cached);
    this.pipelineContext = fresh;
    this.workplaces.add(fresh);
    this.watch?.stop();
    this.watch = undefined;
    void Promise.all(this.closing)
      .then(() => old.close())
      .catch((error) => this.failedToClose(error))
      .finally(() => this.workplaces.delete(old));
  }

  /** No later call gets the plan, and it closes once those that have it are done. */
  private evict(cached: CachedPlan): void {
    if (cached.onIdle) return;
    for (const [key, each] of this.plans) if (each === cached) this.plans.delete(key);
    // A swap evicts every plan first, so this is the pipeline context that keeps it.
    const { pipelineContext } = this;
    const closed: Promise<void> = new Promise<void>((resolve) => {
      cached.onIdle = resolve;
      if (cached.calls === 0) resolve();
    })
      .then(() => cached.opening.catch(() => undefined))
      .then((plan) => (plan && !pipelineContext.signal.aborted ? pipelineContext.closeOwned(plan) : undefined))
      .catch((error) => this.failedToClose(error))
      .finally(() => this.closing.delete(closed));
    this.closing.add(closed);
  }

  private failedToClose(error: Error): void {
    this.pipelineContext.log("warn", `A plan could not be closed: ${error.message}`);
  }
}
