import { existsSync } from "node:fs";
import type { Batch } from "../../batch/batch.ts";
import { formatType } from "../../batch/schema.ts";
import type { Schema } from "../../batch/types.ts";
import type { StepType } from "../../steps/step.ts";
import { SluicewayError, throwProblems, usageError } from "../../support/errors.ts";
import { type Job, openWorkplace } from "../job.ts";
import { inputPaths } from "../plan/checks.ts";
import { type Plan, type PlanOptions, planPipeline } from "../plan/planner.ts";
import type { RunSummary } from "../results.ts";
import { summarize } from "../run/summary.ts";
import type { Workplace } from "../run/workplace.ts";
import { PluginWatch } from "../swap.ts";
import type { Tally } from "../worker/outlet.ts";
import { Circuit } from "./circuit.ts";
import { callerSource } from "./memory-source.ts";

/** Batches with this many different schemas stay planned. */
const MOST_CIRCUITS = 16;
const SWAP_POLL = 500;

/** By output port: `out`, `errors` and any others. */
export type Outputs = Record<string, Batch> & { out: Batch; errors: Batch };

/** A step or a pipeline on warm instances. */
export interface Session {
  /** Calls may overlap. `errors` has the rejected rows as they were given, with `_error`. */
  process(batch: Batch): Promise<Outputs>;
  /** Ends the input, and returns what steps such as `aggregate` held back. The next `process` starts afresh. */
  finish(): Promise<Outputs>;
  /** The counts of all calls so far. */
  summary(): RunSummary;
  /** The real paths of the pipeline, grant, plugin and input files that it has read. */
  files(): string[];
  close(): Promise<void>;
  /** @internal Whether calls with this schema are known to be such that they can be joined, and made again. */
  isRepeatable(schema: Schema): boolean;
}

export interface SessionSetup {
  /** The source step that the caller's rows stand in for. */
  input: string;
  only?: string;
  partial?: boolean;
  standIns?: Record<string, StepType>;
}

interface Held {
  circuit: Promise<Circuit>;
  ready?: Circuit;
  calls: number;
  retired?: boolean;
}

/** Plans the pipeline for each schema that it is given, since columns decide what a step does. */
export class OpenSession implements Session {
  private workplace: Workplace;
  private readonly retiredWorkplaces: Workplace[] = [];
  private readonly circuits = new Map<string, Held>();
  private readonly keys = new WeakMap<Schema, string>();
  private readonly tallies = new Map<string, Tally>();
  private readonly began = performance.now();
  private latest?: Plan;
  private polling?: NodeJS.Timeout;
  private closed = false;

  constructor(
    private readonly job: Job,
    private readonly setup: SessionSetup,
    private readonly onClose: () => void,
  ) {
    this.workplace = openWorkplace(job, false);
  }

  /** Throws what is wrong whatever the columns will be: an unknown plugin or property, or a missing grant of the manifest. */
  async check(): Promise<void> {
    const { problems, steps } = await this.plan([], () => {});
    const columnFree = /^(unknown-(plugin|port|step)|property-(unknown|required)|not-a-step|input-missing)$/;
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

  async process(batch: Batch): Promise<Outputs> {
    return this.using(this.held(batch.schema), (circuit) => circuit.process(batch.data));
  }

  async finish(): Promise<Outputs> {
    const held = [...this.circuits.values()].at(-1);
    if (!held)
      throw usageError(
        "no-input",
        "call `process` first, with an empty batch if need be: its columns decide those of the result.",
      );
    return this.using(held, (circuit) => {
      this.retire(held);
      return circuit.finish();
    });
  }

  isRepeatable(schema: Schema): boolean {
    return this.held(schema).ready?.repeatable === true;
  }

  summary(): RunSummary {
    const steps = (this.latest?.steps ?? []).map((step) =>
      summarize(step, "running", this.tallies.get(step.id), this.workplace.hub),
    );
    return { steps, milliseconds: performance.now() - this.began };
  }

  files(): string[] {
    const { definition, grantFile } = this.job;
    const grants = grantFile && existsSync(grantFile) ? [grantFile] : [];
    return [...inputPaths(definition, this.latest?.steps ?? []), ...grants];
  }

  async close(): Promise<void> {
    if (this.closed) return;
    this.closed = true;
    clearInterval(this.polling);
    this.onClose();
    await Promise.allSettled([...this.circuits.values()].map(async ({ circuit }) => (await circuit).close()));
    await Promise.all([this.workplace, ...this.retiredWorkplaces].map((workplace) => workplace.close()));
  }

  private async using(held: Held, work: (circuit: Circuit) => Promise<Record<string, Batch>>): Promise<Outputs> {
    held.calls++;
    try {
      return (await work(held.ready ?? (await held.circuit))) as Outputs;
    } catch (error) {
      // With state, every later call fails too: going on without it would give wrong results.
      if (!held.ready || (held.ready.fragile && !held.ready.keepsState)) this.retire(held);
      throw error instanceof SluicewayError ? this.workplace.explained(error) : error;
    } finally {
      held.calls--;
      this.sweep(held);
    }
  }

  private held(schema: Schema): Held {
    if (this.closed) throw usageError("closed", "this session is closed. Open another.");
    const key =
      this.keys.get(schema) ??
      JSON.stringify(schema.map(({ name, type, tags, untyped }) => [name, formatType(type), tags, untyped]));
    this.keys.set(schema, key);
    const known = this.circuits.get(key);
    if (known) return known;
    const others = [...this.circuits.values()];
    const held: Held = { circuit: this.wire(schema, others), calls: 0 };
    held.circuit.then(
      (circuit) => Object.assign(held, { ready: circuit }),
      () => {},
    );
    this.circuits.set(key, held);
    if (this.circuits.size > MOST_CIRCUITS) this.retire(others[0]);
    return held;
  }

  private async wire(schema: Schema, others: Held[]): Promise<Circuit> {
    const settled = await Promise.allSettled(others.map(({ circuit }) => circuit));
    if (settled.some((other) => other.status === "fulfilled" && other.value.keepsState)) {
      throw usageError(
        "schema-changed",
        "a step keeps state, so every batch must have the columns and types of the first. Give each the same schema.",
      );
    }
    let wanted: boolean[] = [];
    const plan = await this.plan(schema, (columns) => {
      wanted = columns;
    });
    // Rejected rows go back to the caller and files are not written, so what concerns those does not apply.
    throwProblems(
      plan.problems.filter(({ code }) => !["unprotected-column", "output-unread", "overwrites-input"].includes(code)),
    );
    const circuit = new Circuit({ plan, schema, ...this.setup, wanted: () => wanted }, this.workplace, this.tallies);
    await circuit.open().catch((error) => circuit.close().then(() => Promise.reject(error)));
    this.latest = plan;
    this.watch(plan, schema);
    return circuit;
  }

  private async plan(schema: Schema, onPlanned: (wanted: boolean[]) => void): Promise<Plan> {
    const plan = await planPipeline(this.job.definition, this.workplace, this.planOptions(schema, onPlanned));
    await Promise.all(plan.steps.map(({ plugins }) => plugins && this.workplace.dismiss(plugins)));
    return plan;
  }

  private planOptions(schema: Schema, onPlanned: (wanted: boolean[]) => void): PlanOptions {
    const standIns = { ...this.setup.standIns, [this.setup.input]: callerSource(schema, onPlanned) };
    return { purpose: "run", standIns, steps: this.job.options.steps };
  }

  /** Calls under way end on the old plugin, and the next is planned on the new one. */
  private watch(plan: Plan, schema: Schema): void {
    const watch = new PluginWatch(this.job, plan);
    if (this.polling || !watch.watches || this.closed) return;
    this.polling = setInterval(async () => {
      const options: PlanOptions = { ...this.planOptions(schema, () => {}), purpose: "validate" };
      const swapped = await watch.changed(options, (level, message) => this.workplace.log(level, message));
      if (swapped.length === 0 || this.closed || [...this.circuits.values()].some(({ ready }) => ready?.keepsState))
        return;
      clearInterval(this.polling);
      this.polling = undefined;
      const old = [...this.circuits.values()];
      const retired = this.workplace;
      this.retiredWorkplaces.push(retired);
      this.workplace = openWorkplace(this.job, false);
      for (const held of old) this.retire(held);
      while (old.some(({ calls }) => calls > 0)) await new Promise((resolve) => setTimeout(resolve, SWAP_POLL));
      await retired.close();
      this.retiredWorkplaces.splice(this.retiredWorkplaces.indexOf(retired), 1);
    }, SWAP_POLL).unref();
  }

  private retire(held: Held): void {
    for (const [key, each] of this.circuits) if (each === held) this.circuits.delete(key);
    held.retired = true;
    this.sweep(held);
  }

  private sweep(held: Held): void {
    if (!held.retired || held.calls > 0) return;
    held.retired = false;
    held.circuit.then((circuit) => circuit.close()).catch(() => {});
  }
}
