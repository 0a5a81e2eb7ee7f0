import type { BatchData } from "../../batch/types.ts";
import type { Actor, ActorContext, ActorPart, ActorState } from "../../step-api/actor.ts";
import { isBatch, type Payload } from "../../step-api/payload.ts";
import { SluicewayError } from "../../support/errors.ts";
import type { Node } from "../graph/nodes.ts";
import { streamedInputs } from "../plan/planned.ts";
import { NodeEmitter } from "../worker/node-emitter.ts";
import type { Execution } from "./execution.ts";
import type { Forward, Runner, Snapshots } from "./runner.ts";

/** Runs one actor on the main thread. */
export class ActorRunner implements Runner {
  readonly nodes: readonly Node[];
  private actor: Actor = {};
  private readonly emitter: NodeEmitter<Promise<void>>;
  private readonly rows: Record<string, number> = {};
  private order = 0;
  /** The call under way, which must end before the actor is closed. */
  private working?: Promise<unknown>;

  constructor(
    private readonly node: Node,
    private readonly execution: Execution,
    forward: Forward,
    private readonly own: Pick<ActorContext, "name" | "drain"> & { state?: ActorState },
  ) {
    this.nodes = [node];
    this.emitter = new NodeEmitter(node, execution.tally(node.step), execution.batchRows, async (port, payloads) => {
      for (const payload of payloads) await forward(node, port, payload);
    });
  }

  open(saved: Snapshots | undefined): Promise<void> {
    const { pipelineContext, signal, stopping, batchRows, progress, options } = this.execution;
    const { workers, retries } = pipelineContext.hostContext;
    const { batchBytes = pipelineContext.hostContext.batchBytes } = options;
    const context: ActorContext = {
      ...{ signal, stopping, workers, batchBytes, batchRows, retries, ...this.own },
      catchUp: options.catchUp === true,
      scratch: () => pipelineContext.scratch(),
      progress: (done, total) => progress.set(this.node.key, { done, total }),
      isInput: (path) => options.inputs?.has(path) === true,
      state: this.own.state && { ...this.own.state, saved: saved?.[this.node.key] ?? undefined },
    };
    return this.calling(async () => {
      this.actor = await (this.node.part as ActorPart).actor(context);
    });
  }

  async gather(_: Node, input: string, batches: AsyncIterable<BatchData>): Promise<void> {
    for await (const batch of batches) {
      // With no other input, as in `sql`, these are the rows that go in.
      if (streamedInputs(this.node.planned).length === 0) this.emitter.tally.rowsIn += batch.rows;
      await this.calling(() => this.actor.gather?.(input, batch));
    }
  }

  async start(): Promise<void> {}

  push(input: string, payload: Payload): Promise<void> {
    const first = this.rows[input] ?? 0;
    if (isBatch(payload)) this.rows[input] = first + payload.rows;
    this.emitter.receive(input, payload, this.order++, first);
    return this.calling(() => this.actor.process?.(payload, this.emitter));
  }

  async settle(): Promise<void> {}

  async finish(safePoint: () => Promise<void>): Promise<void> {
    // A source may be waiting for input that never comes, so closing does not wait for it.
    const isSource = this.node.first && this.node.planned.kind === "source";
    await this.calling(() => this.actor.finish?.(this.emitter, safePoint), !isSource);
  }

  async snapshot(checkpoint: number): Promise<Snapshots> {
    return { [this.node.key]: await this.calling(() => this.actor.snapshot?.(checkpoint)) };
  }

  async checkpointed(checkpoint: number): Promise<void> {
    await this.calling(() => this.actor.checkpointed?.(checkpoint));
  }

  visibleUpTo(): number | undefined {
    return this.actor.visibleUpTo?.();
  }

  async delivered(checkpoint: number): Promise<void> {
    await this.calling(() => this.actor.delivered?.(checkpoint));
  }

  /** Outputs appear together, so a cancel that comes between two of them is too late. */
  async commit(): Promise<void> {
    await this.named(() => this.actor.commit?.());
  }

  async close(): Promise<void> {
    await this.working?.catch(() => {});
    await this.actor.close?.();
  }

  private async calling<Result>(call: () => Result | Promise<Result>, awaited = true): Promise<Result> {
    this.execution.signal.throwIfAborted();
    const working = this.named(call);
    if (awaited) this.working = working;
    return working;
  }

  private async named<Result>(call: () => Result | Promise<Result>): Promise<Result> {
    try {
      return await call();
    } catch (error) {
      throw error instanceof SluicewayError && error.code !== "cancelled" ? error.at({ step: this.node.step }) : error;
    }
  }
}
