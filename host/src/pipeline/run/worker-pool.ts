import { type Executor, NotServed } from "../../sandbox/thread.ts";
import { cancelled } from "../../support/cancellation.ts";
import type { StageCall, StageRequest, StageSpec } from "../worker/messages.ts";
import type { Execution } from "./execution.ts";

let lastStage = 0;

/** The threads on which one stage is open. It starts with one and takes on more while all are busy. */
export class WorkerPool {
  /** Those that are ready. The first is the one that starts, finishes and is merged into. */
  members: Executor[] = [];
  /** Two members can be shares in one thread, so each knows the stage by a number of its own. */
  private readonly ids = new WeakMap<Executor, number>();
  private readonly leaving = new Set<Promise<unknown>>();
  private turns = 0;
  private isClosed = false;
  private readonly joining = new Map<Executor, Promise<void>>();
  /** Brings a new member up to date, after its `open`. */
  private readonly broadcasts: ((thread: Executor) => Promise<void>)[] = [];

  constructor(
    private readonly spec: StageSpec,
    private readonly execution: Execution,
    private readonly size: number,
    private readonly threadAt: (index: number) => Executor,
  ) {}

  get leader(): Executor {
    return this.members[0];
  }

  get intact(): boolean {
    return this.members.length > 0 && this.members.every((thread) => thread.alive);
  }

  ask<Result>(thread: Executor, call: StageCall, transfer?: ArrayBuffer[], signal?: AbortSignal): Promise<Result> {
    return thread.request({ ...call, stage: this.ids.get(thread) ?? 0 } satisfies StageRequest, transfer, signal);
  }

  /** For a stage without state: any member may answer, and one that another session holds up is given up. */
  async askAny<Result>(call: StageCall, transfer: ArrayBuffer[], signal?: AbortSignal): Promise<Result> {
    for (;;) {
      while (!this.intact) await this.ready();
      const thread = this.leastBusy();
      const request: StageRequest = { ...call, stage: this.ids.get(thread) ?? 0 };
      try {
        return await thread.request(request, transfer, signal, this.isCheapToJoin && transfer.length === 0);
      } catch (error) {
        if (!(error instanceof NotServed)) throw error;
        this.dismiss(thread);
      }
    }
  }

  /** For a stage without state: closes its instances, which the next call makes again. */
  evict(): void {
    if (this.isCheapToJoin) for (const thread of this.members) this.dismiss(thread);
  }

  /** Resolves once there is a member. Members whose threads have ended are replaced. */
  async ready(): Promise<void> {
    if (this.isClosed) throw cancelled();
    this.members = this.members.filter((thread) => thread.alive);
    for (const thread of this.joining.keys()) if (!thread.alive) this.joining.delete(thread);
    if (this.members.length === 0) await ([...this.joining.values()][0] ?? this.join(this.unusedThread()));
  }

  /** Takes on all the threads that it may have. */
  async fill(): Promise<void> {
    while (this.joining.size < this.size) await this.join(this.unusedThread());
  }

  /** The member with the least to do. */
  leastBusy(): Executor {
    return this.chosen(this.members.reduce((best, other) => (other.pending < best.pending ? other : best)));
  }

  /** Each member in turn. Neighbouring chunks wait for each other, so two on one thread would hold up the rest. */
  roundRobin(): Executor {
    return this.chosen(this.members[this.turns++ % this.members.length]);
  }

  /** Work never waits for a thread that is still starting. */
  private chosen(thread: Executor): Executor {
    if (thread.pending > 0 && this.joining.size === this.members.length && this.joining.size < this.size) {
      const added = this.unusedThread();
      // Whatever ended a thread is reported by the call that did it.
      this.join(added).catch((error) => added.alive && this.execution.fail(error));
    }
    return thread;
  }

  /** Does this on every member, now and as they join. */
  async broadcast(send: (thread: Executor) => Promise<void>): Promise<void> {
    this.broadcasts.push(send);
    await Promise.all(this.members.map(send));
  }

  async close(): Promise<void> {
    const threads = [...this.joining.keys()].filter((thread) => thread.alive);
    this.joining.clear();
    this.isClosed = true;
    const closed = await Promise.allSettled(threads.map((thread) => this.ask(thread, { type: "close" })));
    await Promise.all(this.leaving);
    for (const result of closed)
      if (result.status === "rejected" && result.reason.code !== "cancelled") throw result.reason;
  }

  private unusedThread(): Executor {
    for (let index = 0; ; index++) {
      const thread = this.threadAt(index);
      if (!this.joining.has(thread)) return thread;
    }
  }

  private get isCheapToJoin(): boolean {
    return this.broadcasts.length === 0;
  }

  private dismiss(thread: Executor): void {
    if (!this.joining.delete(thread)) return;
    this.members = this.members.filter((member) => member !== thread);
    // It has answered every call, or failed already, so a failure to close changes no result.
    const left: Promise<unknown> = this.ask(thread, { type: "close" })
      .catch(() => {})
      .finally(() => this.leaving.delete(left));
    this.leaving.add(left);
  }

  private join(thread: Executor): Promise<void> {
    this.ids.set(thread, ++lastStage);
    const joined = (async () => {
      await this.ask(thread, { type: "open", spec: this.spec }, undefined, this.execution.signal);
      for (const send of this.broadcasts) if (this.joining.has(thread)) await send(thread);
      this.members.push(thread);
    })().catch((error) => {
      this.dismiss(thread);
      throw error;
    });
    this.joining.set(thread, joined);
    return joined;
  }
}
