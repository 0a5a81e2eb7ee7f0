import type { Batch } from "../../batch/batch.ts";
import type { BatchData, Schema } from "../../batch/types.ts";
import { unlessAborted } from "../../support/cancellation.ts";
import { runError, SluicewayError, usageError } from "../../support/errors.ts";
import { Semaphore } from "../../support/semaphore.ts";
import type { Node } from "../graph/nodes.ts";
import { buildTracks } from "../graph/tracks.ts";
import type { PipelineContext } from "../pipeline-context.ts";
import type { Plan } from "../plan/planned.ts";
import { isFileSink, type PlannedStep, withUpstream } from "../plan/planned.ts";
import { Execution } from "../run/execution.ts";
import type { Forward, Runner } from "../run/runner.ts";
import { tap } from "../run/scan.ts";
import { Stage } from "../run/stage.ts";
import { TrackRun } from "../run/track-run.ts";
import { bounded, type Tally } from "../worker/node-emitter.ts";
import { type Answer, answersOf, assembleAnswer } from "./answers.ts";
import type { Resident, Residents } from "./residents.ts";
import { sharedBy } from "./shared.ts";

type Collected = Map<string, BatchData[]>;

/** Calls under way for each thread of each stage. Further ones wait here, where they can still be cancelled. */
const CALLS_PER_THREAD = 4;

/** How long a cancelled call on steps with state may run on, since ending it loses the state. */
const STATEFUL_GRACE_MS = 25;

/** An `AbortSignal` ends a call that is under way. Of anything else only the flag is read, between pieces of work. */
export type Cancellation = Pick<AbortSignal, "aborted">;

/** Rejects as soon as the caller gives up, whatever becomes of `work`. */
export function unlessCancelled<Result>(work: Promise<Result>, signal?: Cancellation): Promise<Result> {
  if (!(signal instanceof AbortSignal)) return work;
  return unlessAborted(work, signal).catch((error) => Promise.reject(signal.aborted ? new Cancelled() : error));
}

/** The caller gave up, which leaves the plan as fit as it was. */
export class Cancelled extends SluicewayError {
  constructor() {
    super([{ code: "cancelled", category: "run", message: "The call was cancelled." }]);
  }
}

export interface PlanSetup {
  plan: Plan;
  schema: Schema;
  /** The step that the caller's rows come from, and which of their columns it reads. */
  input: string;
  wanted(): boolean[];
  /** Set when the caller opened one step, not a pipeline. */
  only?: string;
  /** The caller has only a part of the rows. */
  partial?: boolean;
}

/**
 * A pipeline held open for batches of one schema, on a pipeline context that it owns. Each call goes through its stages on
 * its own, beside any others.
 */
export class SessionPlan implements Resident {
  private readonly runs: TrackRun[] = [];
  private readonly taps = new Map<PlannedStep, Answer>();
  private readonly execution: Execution;
  private stages: Stage[] = [];
  /** Steps with state must see calls one at a time, in the order they were made. */
  private calls = new Semaphore(1);
  private parallel = false;
  private readonly residents: Residents;
  private underWay = 0;
  private isClosed = false;
  /** Set once a call was ended with some of its rows in the state. */
  private lost?: SluicewayError;

  constructor(
    private readonly setup: PlanSetup,
    private readonly pipelineContext: PipelineContext,
    tallies: Map<string, Tally>,
  ) {
    this.execution = new Execution(pipelineContext, {}, tallies);
    this.residents = sharedBy(pipelineContext.hostContext).residents;
  }

  get memory(): number {
    return this.stages.reduce((sum, stage) => sum + stage.memory, 0);
  }

  evict(): void {
    for (const { stateless, nodes, workerPool } of this.underWay === 0 ? this.stages : [])
      if (stateless && nodes.every(({ planned }) => planned.kind !== "sink")) workerPool.evict();
  }

  /** It holds state that a fresh plan would not have. A sink is flushed after every call, so it has none. */
  get keepsState(): boolean {
    return this.stages.some((stage) => !stage.stateless && stage.nodes.some(({ planned }) => planned.kind !== "sink"));
  }

  /** Each row's result depends on that row alone, and doing the work again changes nothing. */
  get repeatable(): boolean {
    return this.stages.every(({ nodes }) =>
      nodes.every(
        ({ part, planned: { id, kind, configured } }) =>
          part.mode === "stateless" &&
          !part.rowNumbers &&
          kind !== "sink" &&
          (!configured.once || id === this.setup.input),
      ),
    );
  }

  /** A failed call leaves it unfit for the next. */
  get fragile(): boolean {
    return (
      this.execution.signal.aborted ||
      this.stages.some((stage) => !stage.stateless || stage.nodes.some(({ planned }) => planned.configured.gather))
    );
  }

  /** Reads the inputs that steps gather, and opens the steps that the caller's rows go through. */
  async open(): Promise<void> {
    this.residents.admit();
    const { plan, schema, only, partial } = this.setup;
    const byId = (id?: string): PlannedStep | undefined => plan.steps.find((step) => step.id === id);
    const input = byId(this.setup.input) as PlannedStep;
    for (const answer of answersOf(plan.steps, input, schema, byId(only)))
      this.taps.set(
        tap(answer.link, answer.needs, [], () => {}),
        answer,
      );
    const sinks = plan.steps.filter(
      (step) => step.kind === "sink" && !isFileSink(step) && withUpstream([step]).includes(input),
    );
    const steps = withUpstream([...sinks, ...this.taps.keys()]);
    const tracks = await buildTracks(steps, { realTime: true });
    const main = tracks.find((track) => track.steps[0] === input);
    const unfit = steps.find(
      (step) =>
        withUpstream([step]).includes(input) && (!main?.steps.includes(step) || (step.configured.blocking && !only)),
    );
    const actor = main?.nodes.slice(1).find(({ part, planned }) => "actor" in part && !this.taps.has(planned));
    const replayed = main?.replayed[0]?.node;
    const culprit = unfit ?? (actor ?? replayed)?.planned;
    const gate = plan.steps.find(({ configured }) => configured.aborts);
    const whole = partial && (culprit ?? main?.nodes.find(needsAllRows)?.planned ?? gate);
    if (whole)
      throw usageError(
        "not-partitionable",
        "this step keeps state, numbers its rows or delivers them, so it would be wrong on one partition at a time. Do that in the engine that partitions the rows.",
        { step: whole.id },
      );
    if (!main || culprit)
      throw usageError(
        "not-real-time",
        "this step waits for more than one call's rows, so it cannot answer call by call. Use `run`.",
        { step: culprit?.id },
      );
    for (const track of [...tracks.filter((one) => one !== main), main]) {
      const run = new TrackRun(track, this.runs.length, this.execution);
      this.runs.push(run);
      await (track === main ? run.open() : run.run());
    }
    this.stages = this.main.stages;
    this.parallel = this.stages.every((stage) => stage.stateless);
    const threads = this.pipelineContext.hostContext.workers * Math.max(1, this.stages.length);
    if (this.parallel) this.calls = new Semaphore(CALLS_PER_THREAD * threads);
  }

  process(batch: BatchData, signal?: Cancellation): Promise<Record<string, Batch>> {
    const wanted = this.setup.wanted();
    const sent = {
      rows: batch.rows,
      columns: batch.columns.map((column, index) => (wanted[index] ? column : null)),
      origin: { firstLine: 1 },
    };
    const { batchRows, batchBytes, workers } = this.pipelineContext.hostContext;
    const pieces = bounded(sent, batchRows, batchBytes);
    const [root] = this.main.track.nodes;
    const { parallel } = this;
    return this.inTurn(signal, async (interrupt) => {
      if (root.last) this.count(root, batch.rows);
      for (const { nodes } of this.stages) for (const { part } of nodes) part.renew?.();
      const collected = pieces.map((): Collected => new Map());
      let next = 0;
      const lane = async (): Promise<void> => {
        for (let index = next++; index < pieces.length; index = next++) {
          // A step with state, or a sink, gets all of a call's rows or none.
          if (parallel && signal?.aborted) throw new Cancelled();
          await this.forwarder(collected[index], interrupt)(root, "out", pieces[index]);
        }
      };
      await (pieces.length > 1 && parallel ? Promise.all(Array.from({ length: 2 * workers }, lane)) : lane());
      for (const stage of this.stages) if (stage.nodes[0].planned.kind === "sink") await stage.snapshot();
      return this.answer(collected, batch);
    });
  }

  /** The input has ended: returns what the steps held back. */
  finish(): Promise<Record<string, Batch>> {
    return this.inTurn(undefined, async () => {
      const collected: Collected = new Map();
      for (const stage of this.stages) await stage.finish(async () => {}, this.forwarder(collected));
      return this.answer([collected], undefined);
    });
  }

  async close(): Promise<void> {
    this.execution.end();
    this.residents.remove(this);
    this.isClosed = true;
    await Promise.all(this.runs.map((run) => run.close())).finally(() => this.pipelineContext.close());
  }

  private get main(): TrackRun {
    return this.runs[this.runs.length - 1];
  }

  /** Runs a call when its turn comes. `work` is given the signal that ends its plugins' code. */
  private inTurn<Result>(
    signal: Cancellation | undefined,
    work: (interrupt?: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    const interrupt = signal instanceof AbortSignal ? signal : undefined;
    let begun = false;
    const call = this.calls.run(async () => {
      this.pipelineContext.signal.throwIfAborted();
      if (this.lost) throw this.lost;
      if (signal?.aborted) throw new Cancelled();
      begun = true;
      this.underWay++;
      try {
        return await (interrupt && !this.parallel ? this.withGrace(interrupt, work) : work(interrupt));
      } finally {
        this.underWay--;
        if (!this.isClosed) this.residents.touch(this);
      }
    });
    if (!interrupt) return call;
    // The caller must learn whether its rows are in the state, and the session whether the plan is still fit.
    return unlessCancelled(call, interrupt).catch((error) => (begun && this.fragile ? call : Promise.reject(error)));
  }

  private async withGrace<Result>(
    signal: AbortSignal,
    work: (interrupt: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    const late = new AbortController();
    const abortSoon = (): void => void setTimeout(() => late.abort(), STATEFUL_GRACE_MS).unref();
    signal.addEventListener("abort", abortSoon);
    try {
      return await work(late.signal);
    } catch (error) {
      if (late.signal.aborted)
        this.lost = runError("state-lost", "A cancelled call left a step's state incomplete. Open the session again.");
      throw error;
    } finally {
      signal.removeEventListener("abort", abortSoon);
    }
  }

  private forwarder(collected: Collected, interrupt?: AbortSignal): Forward {
    const forward: Forward = async (node, port, payload) => {
      for (const [runner, input] of this.main.targets(node, port)) {
        if (runner instanceof Stage)
          await runner.passOn(await runner.dispatch(input, payload, "leastBusy", interrupt), forward);
        else this.collect(collected, runner, payload as BatchData);
      }
    };
    return forward;
  }

  private collect(collected: Collected, tapRunner: Runner, batch: BatchData): void {
    const { name } = this.taps.get(tapRunner.nodes[0].planned) as Answer;
    if (!collected.get(name)?.push(batch)) collected.set(name, [batch]);
  }

  private answer(collected: Collected[], given: BatchData | undefined): Record<string, Batch> {
    const answers: Record<string, Batch> = {};
    for (const answer of this.taps.values()) {
      if (Object.hasOwn(answers, answer.name)) continue;
      answers[answer.name] = assembleAnswer(
        answer,
        collected
          .flatMap((piece) => piece.get(answer.name) ?? [])
          .map((batch) => this.pipelineContext.broker.redactBatch(batch)),
        given,
      );
    }
    return answers;
  }

  private count({ step }: Node, rows: number): void {
    const { rowsOut } = this.execution.tally(step);
    rowsOut.out = (rowsOut.out ?? 0) + rows;
  }
}

function needsAllRows({ part }: Node): boolean {
  return "operator" in part && (part.mode !== "stateless" || part.rowNumbers === true);
}
