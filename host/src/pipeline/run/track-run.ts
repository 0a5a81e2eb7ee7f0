import type { BatchData } from "../../batch/types.ts";
import type { Payload } from "../../step-api/payload.ts";
import { stopped } from "../../support/cancellation.ts";
import { fuse, isOperatorNode } from "../graph/fusion.ts";
import type { Node } from "../graph/nodes.ts";
import type { Feed, Track } from "../graph/tracks.ts";
import type { TrackJournal } from "../state/journal.ts";
import { ActorRunner } from "./actor-runner.ts";
import type { Execution } from "./execution.ts";
import { carryOver, withCarried } from "./reports.ts";
import type { Runner, Snapshots } from "./runner.ts";
import { StreamingStage } from "./streaming-stage.ts";

/** Plugins' snapshots take at most one part in this many of a run, however large they grow. */
const SNAPSHOT_SHARE = 10;

/** One track at work, from opening its runners to closing them. */
export class TrackRun {
  readonly runners: Runner[];
  private readonly runnerOf = new Map<Node, Runner>();
  private lastCheckpoint = performance.now();
  private snapshotTime = 0;

  constructor(
    readonly track: Track,
    number: number,
    private readonly execution: Execution,
    private readonly journal?: TrackJournal,
  ) {
    const forward = this.forward.bind(this);
    const drain = this.drain.bind(this);
    this.runners = fuse(track.nodes, execution.options.lazy).map((nodes) => {
      const name = `${execution.run}t${number}n${track.nodes.indexOf(nodes[0])}`;
      return nodes.every(isOperatorNode)
        ? new StreamingStage(nodes, execution, forward, journal?.folder)
        : new ActorRunner(nodes[0], execution, forward, { name, drain, ...journal?.actor(nodes[0], drain) });
    });
    for (const runner of this.runners) for (const node of runner.nodes) this.runnerOf.set(node, runner);
  }

  get stages(): StreamingStage[] {
    return this.runners.filter((runner) => runner instanceof StreamingStage);
  }

  /** The runners outside its own that get a node's payloads, and by which input. */
  targets(node: Node, port: string): [Runner, string][] {
    const all = (node.routes[port] ?? []).map(({ node: next, input }): [Runner, string] => [this.runner(next), input]);
    return all.filter(([runner]) => runner !== this.runner(node));
  }

  /** Takes every row through. The output is then ready to commit. */
  run(): Promise<void> {
    return this.execution.until(this.work());
  }

  /** Makes the runners ready for payloads. */
  async open(): Promise<void> {
    const saved = this.journal?.last?.snapshots;
    for (const runner of this.runners) {
      // After a failure the runners are being closed, and one opened now would stay open.
      this.execution.signal.throwIfAborted();
      await runner.open(saved);
    }
    for (const feed of this.track.gathered) await this.runner(feed.node).gather(feed.node, feed.input, batchesOf(feed));
    for (const runner of this.runners.toReversed()) await runner.start();
  }

  async commit(): Promise<void> {
    for (const runner of this.runners) if (!isSourceRunner(runner)) await runner.commit();
  }

  /** Its source's rows may have gone on to other tracks, so this waits until all have committed. */
  async acknowledge(): Promise<void> {
    for (const runner of this.runners) if (isSourceRunner(runner)) await runner.commit();
  }

  /** Closes the plugins, which have no part in committing. */
  async closeStages(): Promise<void> {
    await Promise.all(this.stages.map((stage) => stage.close()));
  }

  async close(): Promise<void> {
    const { pipelineContext } = this.execution;
    for (const step of this.track.steps) pipelineContext.broker.release(step.id);
    await pipelineContext.closeAll(this.runners.map((runner) => runner.close()));
  }

  private async work(): Promise<void> {
    const last = this.journal?.last;
    for (const [step, tally] of Object.entries(last?.tallies ?? {})) Object.assign(this.execution.tally(step), tally);
    for (const { id } of this.track.steps) {
      const saved = last && Object.hasOwn(last.reports, id) ? last.reports[id] : {};
      this.execution.tally(id).carried = carryOver(saved, this.execution.pipelineContext.broker.report(id));
    }
    if (last?.done) {
      // All that may be left is the commit.
      for (const runner of this.runners) if (runner instanceof ActorRunner) await runner.open(last.snapshots);
      return;
    }
    await this.open();
    for (const [index, runner] of this.runners.entries()) {
      for (const feed of this.track.replayed.filter(({ node }) => this.runner(node) === runner)) {
        for await (const batch of batchesOf(feed)) {
          this.execution.signal.throwIfAborted();
          await runner.push(feed.input, batch);
        }
      }
      await runner.settle();
      const isSource = index === 0 && this.track.replayed.every(({ node }) => this.runner(node) !== runner);
      await runner.finish(isSource ? () => this.safePoint() : async () => {});
      // An endless source may end because it was asked to stop, and then its rows are not all there are.
      const { endless, consumes } = this.track.steps[0].configured;
      if (isSource && endless && !consumes && this.execution.options.catchUp) this.execution.stop();
      if (isSource && endless && this.execution.stopping.aborted) await this.safePoint();
    }
    await this.closeStages();
    if (this.journal) await this.checkpoint(this.journal, true);
  }

  /** The source could resume from here. */
  private async safePoint(): Promise<void> {
    const { signal, stopping, pipelineContext } = this.execution;
    signal.throwIfAborted();
    const stop = stopping.aborted;
    const { checkpointInterval } = pipelineContext.hostContext;
    const interval = checkpointInterval && Math.max(checkpointInterval, (SNAPSHOT_SHARE - 1) * this.snapshotTime);
    if (this.journal && (stop || performance.now() - this.lastCheckpoint >= interval)) {
      await this.checkpoint(this.journal, false);
    }
    if (stop && this.track.steps[0].configured.endless) await this.journal?.markDrained();
    if (stop) throw stopped(this.journal !== undefined);
  }

  private async drain(): Promise<void> {
    for (const runner of this.runners) await runner.settle();
  }

  /** With nothing in flight, the source's position and every state and output belong together. */
  private async checkpoint(journal: TrackJournal, done: boolean): Promise<void> {
    await this.drain();
    const number = journal.next;
    const runners = this.runners.filter((runner) => !done || runner instanceof ActorRunner);
    const snapshots: Snapshots = {};
    this.snapshotTime = 0;
    for (const runner of runners) {
      const began = performance.now();
      Object.assign(snapshots, await runner.snapshot(number));
      if (runner instanceof StreamingStage) this.snapshotTime += performance.now() - began;
    }
    const steps = this.track.steps.map(({ id }) => id);
    const tallies = Object.fromEntries(steps.map((id) => [id, this.execution.tally(id)]));
    const { broker } = this.execution.pipelineContext;
    const reports = Object.fromEntries(steps.map((id) => [id, withCarried(broker.report(id), tallies[id].carried)]));
    this.execution.signal.throwIfAborted();
    await journal.record({ done, snapshots, tallies, reports });
    for (const runner of runners) await runner.checkpointed(number);
    const actors = runners.filter((runner) => runner instanceof ActorRunner);
    const visible = Math.min(number, ...actors.map((actor) => actor.visibleUpTo() ?? number));
    for (const actor of actors) await actor.delivered(visible);
    this.lastCheckpoint = performance.now();
  }

  private async forward(node: Node, port: string, payload: Payload): Promise<void> {
    this.execution.signal.throwIfAborted();
    for (const [runner, input] of this.targets(node, port)) await runner.push(input, payload);
  }

  private runner(node: Node): Runner {
    return this.runnerOf.get(node) as Runner;
  }
}

function isSourceRunner(runner: Runner): boolean {
  return runner instanceof ActorRunner && runner.nodes[0].planned.kind === "source" && runner.nodes[0].first;
}

/** It can be read any number of times. */
function batchesOf({ slot }: Feed): AsyncIterable<BatchData> {
  return {
    async *[Symbol.asyncIterator]() {
      if (slot.spool) yield* slot.spool.batches();
    },
  };
}
