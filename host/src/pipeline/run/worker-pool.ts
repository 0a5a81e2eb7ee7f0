import type { Thread } from "../../sandbox/thread.ts";
import type { StageCall, StageRequest, StageSpec } from "../worker/messages.ts";
import type { Execution } from "./execution.ts";

let lastStage = 0;

/** The threads on which one stage is open. It starts with one and takes on more while all are busy. */
export class WorkerPool {
  /** Those that are ready. The first is the one that starts, finishes and is merged into. */
  members: Thread[] = [];
  private readonly id = ++lastStage;
  private turns = 0;
  private readonly joining = new Map<Thread, Promise<void>>();
  /** Brings a new member up to date, after its `open`. */
  private readonly broadcasts: ((thread: Thread) => Promise<void>)[] = [];

  constructor(
    private readonly spec: StageSpec,
    private readonly execution: Execution,
    private readonly size: number,
    private readonly threadAt: (index: number) => Thread,
  ) {}

  get leader(): Thread {
    return this.members[0];
  }

  get intact(): boolean {
    return this.members.length > 0 && this.members.every((thread) => thread.alive);
  }

  ask<Result>(thread: Thread, call: StageCall, transfer?: ArrayBuffer[], signal?: AbortSignal): Promise<Result> {
    return thread.request({ ...call, stage: this.id } satisfies StageRequest, transfer, signal);
  }

  /** Resolves once there is a member. Members whose threads have ended are replaced. */
  async ready(): Promise<void> {
    this.members = this.members.filter((thread) => thread.alive);
    for (const thread of this.joining.keys()) if (!thread.alive) this.joining.delete(thread);
    if (this.members.length === 0) await ([...this.joining.values()][0] ?? this.join(this.unusedThread()));
  }

  /** Takes on all the threads that it may have. */
  async fill(): Promise<void> {
    while (this.joining.size < this.size) await this.join(this.unusedThread());
  }

  /** The member with the least to do. */
  leastBusy(): Thread {
    return this.chosen(this.members.reduce((best, other) => (other.pending < best.pending ? other : best)));
  }

  /** Each member in turn. Neighbouring chunks wait for each other, so two on one thread would hold up the rest. */
  roundRobin(): Thread {
    return this.chosen(this.members[this.turns++ % this.members.length]);
  }

  /** Work never waits for a thread that is still starting. */
  private chosen(thread: Thread): Thread {
    if (thread.pending > 0 && this.joining.size === this.members.length && this.joining.size < this.size) {
      const added = this.unusedThread();
      // Whatever ended a thread is reported by the call that did it.
      this.join(added).catch((error) => added.alive && this.execution.fail(error));
    }
    return thread;
  }

  /** Does this on every member, now and as they join. */
  async broadcast(send: (thread: Thread) => Promise<void>): Promise<void> {
    this.broadcasts.push(send);
    await Promise.all(this.members.map(send));
  }

  async close(): Promise<void> {
    const threads = [...this.joining.keys()].filter((thread) => thread.alive);
    this.joining.clear();
    const closed = await Promise.allSettled(threads.map((thread) => this.ask(thread, { type: "close" })));
    for (const result of closed)
      if (result.status === "rejected" && result.reason.code !== "cancelled") throw result.reason;
  }

  private unusedThread(): Thread {
    let index = 0;
    while (this.joining.has(this.threadAt(index))) index++;
    return this.threadAt(index);
  }

  private join(thread: Thread): Promise<void> {
    const joined = (async () => {
      await this.ask(thread, { type: "open", spec: this.spec }, undefined, this.execution.signal);
      for (const send of this.broadcasts) if (this.joining.has(thread)) await send(thread);
      this.members.push(thread);
    })();
    this.joining.set(thread, joined);
    return joined;
  }
}
