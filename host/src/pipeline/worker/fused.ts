import { unpackBatch } from "../../batch/codec.ts";
import { createOperator } from "../../registry/operators.ts";
import type { Operator, OperatorContext } from "../../step-api/operator.ts";
import { isBatch, type Payload } from "../../step-api/payload.ts";
import { BufferPool } from "../../support/buffer-pool.ts";
import { runError, SluicewayError } from "../../support/errors.ts";
import { Turnstile } from "../../support/turnstile.ts";
import { type Packed, pack, type StageCall, type StageOutput, type StageSpec, unpack } from "./messages.ts";
import { emptyTally, NodeEmitter } from "./node-emitter.ts";

/** One request can bring a node this many rows, each with a place of its own in the order. */
const ORDERS_PER_REQUEST = 2 ** 26;

/** Steps that each make many rows of one multiply when they are fused. */
const MOST_LEAVING_BYTES = 2 ** 30;

interface Running {
  step: string;
  operator: Operator;
  emitter: NodeEmitter<void>;
  /** Rows that it has had in this request. */
  received: number;
}

/** A stage on one worker: an instance of each operator, and the calls from one to the next. */
export class Fused {
  private readonly nodes: Running[] = [];
  private readonly bufferPool = new BufferPool();
  private exits: StageOutput["exits"] = [];
  private transfer: ArrayBuffer[] = [];
  private leaving = 0;
  private order = 0;
  /** The node that is at work, and since when, so that each is charged its own time only. */
  private current?: Running;
  private since = 0;

  private readonly turnstile?: Turnstile;
  /** That of the payload in hand. Other calls come only when no payload is under way. */
  private ticket?: number;

  constructor(private readonly spec: StageSpec) {
    this.turnstile = spec.turnstile && new Turnstile(spec.turnstile);
  }

  async open(): Promise<void> {
    const { run, batchRows, retries } = this.spec;
    for (const [index, node] of this.spec.nodes.entries()) {
      const { step } = node;
      const context: OperatorContext = {
        step,
        run,
        batchRows,
        retries,
        pause: (time) => this.pause(time),
        awaitTurn: () => this.awaitTurn(),
      };
      const operator = await createOperator(node.choice, context).catch((error) => Promise.reject(at(error, step)));
      const emitter = new NodeEmitter(node, emptyTally(), batchRows, (port, payloads) =>
        this.route(index, port, payloads),
      );
      this.nodes.push({ step, operator, emitter, received: 0 });
    }
  }

  handle(call: Exclude<StageCall, { type: "open" | "close" }>, transfer: ArrayBuffer[]): unknown {
    this.pause(0);
    if (call.type === "work") {
      this.order = call.order;
      return this.output(transfer, () => this.work(call));
    }
    if (call.type === "start") {
      // Later nodes first: each must have started before it gets a payload.
      return this.output(transfer, () => {
        for (const node of this.nodes.toReversed()) this.within(node, () => node.operator.start?.(node.emitter));
      });
    }
    const node = this.nodes[call.node];
    const { operator, emitter } = node;
    if (call.type === "finish") {
      this.order++;
      return this.output(transfer, () => this.within(node, () => operator.finish?.(emitter)));
    }
    return this.within(node, () => {
      switch (call.type) {
        case "gather":
          return operator.gather?.(call.input, unpackBatch(call.batch));
        case "gathered":
          return operator.gathered?.(call.input, call.rows);
        case "merge":
        case "restore":
          return operator[call.type]?.(call.bytes);
        default:
          return operator[call.type]?.();
      }
    });
  }

  /** Closes every operator, and then throws the first failure. */
  close(): void {
    const failures: unknown[] = [];
    for (const { operator, step } of this.nodes) {
      try {
        operator.close?.();
      } catch (error) {
        failures.push(at(error, step));
      }
    }
    if (failures.length > 0) throw failures[0];
  }

  private output(transfer: ArrayBuffer[], work: () => unknown): StageOutput {
    this.exits = [];
    this.transfer = transfer;
    this.leaving = 0;
    for (const node of this.nodes) {
      node.emitter.tally = emptyTally();
      node.received = 0;
    }
    const more = work() as StageOutput["more"];
    const tallies = this.nodes.map(({ emitter, operator }) =>
      Object.assign(emitter.tally, { memory: operator.memory?.() }),
    );
    return { exits: this.exits, tallies, more };
  }

  /** A payload that fails keeps its turn, and those behind it give up when the run halts. */
  private work({ input, payload, first, ticket }: StageCall & { type: "work" }): void {
    this.ticket = ticket;
    this.feed(0, input, unpack(payload), first);
    this.awaitTurn();
    this.turnstile?.leave(ticket);
    this.ticket = undefined;
  }

  private awaitTurn(): void {
    if (this.ticket !== undefined) this.turnstile?.enter(this.ticket, () => this.pause(0));
  }

  private feed(index: number, input: string, payload: Payload, first = 0): void {
    const node = this.nodes[index];
    node.emitter.receive(input, payload, this.order * ORDERS_PER_REQUEST + node.received, first);
    node.received += isBatch(payload) ? payload.rows : 1;
    this.within(node, () => node.operator.process?.(payload, node.emitter));
  }

  private route(node: number, port: string, payloads: Payload[]): void {
    const route = this.spec.nodes[node].routes[port];
    for (const payload of route ? payloads : []) {
      if (route.leaves)
        this.leave(node, port, pack(payload, this.transfer, route.leaves === "pooled" ? this.bufferPool : undefined));
      for (const next of route.inside) this.feed(next.node, next.input, payload);
    }
  }

  private leave(node: number, port: string, packed: Packed): void {
    this.exits.push({ node, port, payload: packed });
    this.leaving += packed instanceof Uint8Array ? packed.length : packed.bytes.length;
    if (this.leaving <= MOST_LEAVING_BYTES) return;
    throw runError("too-large", "one batch grew to over 1 GiB. Lower `batchBytes`, or make fewer rows of each.");
  }

  private within<Result>(node: Running, work: () => Result): Result {
    const outer = this.switchTo(node);
    try {
      return work();
    } catch (error) {
      throw at(error, node.step);
    } finally {
      this.switchTo(outer);
    }
  }

  private switchTo(node: Running | undefined): Running | undefined {
    const before = this.current;
    const now = performance.now();
    if (before) before.emitter.tally.milliseconds += now - this.since;
    this.current = node;
    this.since = now;
    return before;
  }

  private pause(milliseconds: number): void {
    if (Atomics.wait(this.spec.halt, 0, 0, milliseconds) !== "timed-out")
      throw runError("cancelled", "The work was cancelled.");
  }
}

function at(error: unknown, step: string): unknown {
  return error instanceof SluicewayError ? error.at({ step }) : error;
}
