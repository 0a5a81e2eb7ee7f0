import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { packBatch } from "../../batch/codec.ts";
import type { BatchData } from "../../batch/types.ts";
import type { SpillFile, SpillMark } from "../../capabilities/storage/spill-file.ts";
import type { Executor, ThreadSet } from "../../sandbox/thread.ts";
import { isOperatorPart } from "../../step-api/configured.ts";
import type { OperatorChoice } from "../../step-api/operator.ts";
import { isBatch, type Payload } from "../../step-api/payload.ts";
import { BufferPool, releaseBuffer } from "../../support/buffer-pool.ts";
import { SluicewayError } from "../../support/errors.ts";
import { Turnstile } from "../../support/turnstile.ts";
import type { OperatorNode } from "../graph/fusion.ts";
import type { Node } from "../graph/nodes.ts";
import { pack, type StageOutput, type StageSpec, unpack } from "../worker/messages.ts";
import { addTally } from "../worker/node-emitter.ts";
import type { Execution } from "./execution.ts";
import type { Forward, Snapshots } from "./runner.ts";
import { WorkerPool } from "./worker-pool.ts";

interface Counts {
  order: number;
  rows: Record<string, number>;
}

/** Fused operators, open on a pool of workers. Which payload goes when is up to its caller. */
export class Stage {
  readonly workerPool: WorkerPool;
  private readonly bufferPool = new BufferPool();
  /** The threads of a stage that waits, which it shares with no other. */
  private readonly own?: ThreadSet;
  /** Bytes in the instances that answered last. */
  private instanceMemory = 0;
  /** By their keys in a checkpoint. */
  private readonly spills = new Map<string, SpillFile>();
  private counts: Counts = { order: 0, rows: {} };
  private tickets = 0;

  constructor(
    readonly nodes: readonly OperatorNode[],
    protected readonly execution: Execution,
    protected readonly forward: Forward,
    /** The folder in which checkpoints keep files. */
    stateFolder?: string,
  ) {
    const { pipelineContext, options } = execution;
    const { mode, waits } = nodes[0].part;
    const own = waits ? pipelineContext.acquireThreads(true) : undefined;
    this.own = own;
    const offset = execution.firstThread(mode === "serial");
    const threadAt = (index: number): Executor => {
      pipelineContext.signal.throwIfAborted();
      return own?.at(index) ?? pipelineContext.sharedThread((offset + index) % pipelineContext.hostContext.workers);
    };
    // An instance does more work on its first call, and a tenant's bill must not depend on the number of cores.
    const isSingle = mode === "serial" || options.lazy || pipelineContext.setup.fuel.tenant;
    const size = isSingle ? 1 : pipelineContext.hostContext.workers;
    this.workerPool = new WorkerPool(specOf(nodes, execution), execution, size, threadAt);
    for (const { key, step, part } of nodes) {
      const file = part.spill?.(size, stateFolder && join(stateFolder, `${encodeURIComponent(step)}.spill`));
      if (file) this.spills.set(`${key} spill`, file);
    }
  }

  async open(saved: Snapshots | undefined): Promise<void> {
    for (const [key, file] of this.spills) if (saved?.[key]) await file.restore(saved[key] as SpillMark);
    await this.workerPool.ready();
    if (this.execution.options.everyWorker) await this.workerPool.fill();
    this.counts = (saved?.[`${this.nodes[0].key} counts`] as Counts | undefined) ?? this.counts;
    for (const [node, { key }] of this.nodes.entries()) {
      const bytes = saved?.[key] as Uint8Array | undefined;
      if (bytes) await this.workerPool.ask(this.workerPool.leader, { type: "restore", node, bytes });
    }
  }

  gather(target: Node, input: string, batches: AsyncIterable<BatchData>): Promise<void> {
    const node = this.nodes.indexOf(target as OperatorNode);
    return this.workerPool.broadcast(async (thread) => {
      let rows = 0;
      for await (const batch of batches) {
        rows += batch.rows;
        await this.workerPool.ask(thread, { type: "gather", node, input, batch: packBatch(batch) });
      }
      await this.workerPool.ask(thread, { type: "gathered", node, input, rows });
    });
  }

  async start(): Promise<void> {
    await this.passOn(await this.workerPool.ask(this.workerPool.leader, { type: "start" }), this.forward);
  }

  /** Whether a fresh instance could take the place of each of its own. */
  get stateless(): boolean {
    return this.nodes.every(({ part }) => part.mode === "stateless");
  }

  get memory(): number {
    return this.instanceMemory * this.workerPool.members.length;
  }

  async finish(safePoint: () => Promise<void>, forward = this.forward): Promise<void> {
    if (this.stateless) await this.workerPool.ready();
    for (const node of this.nodes.keys()) {
      await this.mergeInto(node);
      for (let more: StageOutput["more"] = true; more !== false && more !== undefined; ) {
        const output: StageOutput = await this.workerPool.ask(this.workerPool.leader, { type: "finish", node });
        await this.passOn(output, forward);
        more = output.more;
        if (typeof more === "number") await sleep(more);
        if (this.nodes[node].planned.kind === "source") await safePoint();
      }
    }
  }

  async snapshot(): Promise<Snapshots> {
    const snapshots: Snapshots = { [`${this.nodes[0].key} counts`]: structuredClone(this.counts) };
    for (const [node, { key, part }] of this.nodes.entries()) {
      await this.mergeInto(node);
      if (part.mode !== "stateless")
        snapshots[key] = await this.workerPool.ask(this.workerPool.leader, { type: "snapshot", node });
      // An empty snapshot names nothing that was spilled, so a run that resumes starts the file afresh.
      const file = (snapshots[key] as Uint8Array | undefined)?.length && this.spills.get(`${key} spill`);
      if (file) snapshots[`${key} spill`] = await file.mark();
    }
    return snapshots;
  }

  async checkpointed(): Promise<void> {}

  /** Until now, a crash would have resumed from a checkpoint that needs the spilled data. */
  async commit(): Promise<void> {
    for (const file of this.spills.values()) await file.remove();
  }

  close(): Promise<void> {
    return this.workerPool.close().finally(async () => {
      if (this.own) this.execution.pipelineContext.releaseThreads(this.own);
      for (const file of this.spills.values()) await file.close();
    });
  }

  async dispatch(
    input: string,
    payload: Payload,
    choice: "leastBusy" | "roundRobin",
    signal?: AbortSignal,
  ): Promise<StageOutput> {
    const { counts } = this;
    const first = counts.rows[input] ?? 0;
    if (isBatch(payload)) counts.rows[input] = first + payload.rows;
    const transfer: ArrayBuffer[] = [];
    const packed = pack(payload, transfer, this.bufferPool);
    try {
      const call = {
        type: "work",
        input,
        payload: packed,
        order: counts.order++,
        first,
        ticket: this.tickets++,
      } as const;
      if (choice === "leastBusy" && this.stateless) return await this.workerPool.askAny(call, transfer, signal);
      return await this.workerPool.ask<StageOutput>(this.workerPool[choice](), call, transfer, signal);
    } catch (error) {
      const file = isBatch(payload) ? payload.origin?.file : payload.file;
      // When a step that talks to the outside fails, the cause is there, and the next file would fail too.
      const reachesOut = this.nodes.some(
        ({ part, planned }) =>
          part.waits || (planned.kind === "sink" && !planned.configured.writes && planned.configured.once),
      );
      const isAboutInput =
        file &&
        !reachesOut &&
        error instanceof SluicewayError &&
        !error.problems[0].retryable &&
        error.code !== "cancelled";
      throw isAboutInput ? error.at({ file }) : error;
    } finally {
      if (packed instanceof Uint8Array) releaseBuffer(packed);
    }
  }

  async passOn({ exits, tallies }: StageOutput, forward: Forward): Promise<void> {
    this.instanceMemory = tallies.reduce((sum, { memory = 0 }) => sum + memory, 0);
    for (const [index, tally] of tallies.entries()) addTally(this.execution.tally(this.nodes[index].step), tally);
    for (const { node, port, payload } of exits) {
      await forward(this.nodes[node], port, unpack(payload));
      if (payload instanceof Uint8Array) releaseBuffer(payload);
    }
  }

  /** Moves the partial states of a node to the leader. */
  private async mergeInto(node: number): Promise<void> {
    const { workerPool } = this;
    for (const thread of this.nodes[node].part.mode === "partial" ? workerPool.members.slice(1) : []) {
      const drain = (): Promise<Uint8Array | undefined> => workerPool.ask(thread, { type: "drain", node });
      for (let bytes = await drain(); bytes; ) {
        [, bytes] = await Promise.all([
          workerPool.ask(workerPool.leader, { type: "merge", node, bytes }, [bytes.buffer as ArrayBuffer]),
          drain(),
        ]);
      }
    }
  }
}

function specOf(nodes: readonly OperatorNode[], { run, batchRows, halt, pipelineContext }: Execution): StageSpec {
  const index = (node: Node): number => nodes.indexOf(node as OperatorNode);
  return {
    nodes: nodes.map(({ step, first, last, onError, rejects, part: { operator, spec }, routes }) => {
      const ports = Object.entries(routes).map(([port, targets]) => {
        const inside = targets
          .filter(({ node }) => index(node) >= 0)
          .map(({ node, input }) => ({ node: index(node), input }));
        const outside = targets.filter(({ node }) => index(node) < 0);
        const pooled = outside.every(({ node: { part } }) => isOperatorPart(part) || part.borrows);
        return [port, { inside, leaves: outside.length === 0 ? undefined : pooled ? "pooled" : "given" }];
      });
      return {
        step,
        first,
        last,
        onError,
        rejects,
        choice: { operator, spec } as OperatorChoice,
        routes: Object.fromEntries(ports),
      };
    }),
    run,
    batchRows,
    retries: pipelineContext.hostContext.retries,
    halt,
    turnstile: nodes.some(({ part }) => part.takesTurns) ? new Turnstile().next : undefined,
  };
}
