// The main thread's side of a worker: requests, host calls and the watchdog.
import type { MessagePort, Worker } from "node:worker_threads";
import { runError } from "../support/errors.ts";
import { cancelledWork, SharedDeadline } from "./deadline.ts";
import { outOfTime } from "./faults.ts";
import { type CallResult, type FromWorker, failed, unwrap } from "./messages.ts";
import { HEAP, spawn } from "./spawn.ts";
import { SpinWait } from "./spin-wait.ts";

const WATCH_MS = 50;
const LONGEST_AWAKE_MS = 2;

interface Waiter {
  resolve(value: never): void;
  reject(error: unknown): void;
  signal?: Pick<AbortSignal, "aborted">;
  onHostCall?: HostCallHandler;
}

/** Gets what a worker passes to `askHost` and `tellHost`. It may return a promise. */
export type HostCallHandler = (message: never) => unknown;

/** A movable request never began, and should go to another thread. */
export class NotServed extends Error {}

/** A thread, or a share in one. It answers requests in order. */
export interface Executor {
  readonly alive: boolean;
  readonly pending: number;
  /**
   * Once `signal` aborts, metered code that runs for this request fails with `cancelled`, and the thread goes on.
   * A shared thread may refuse a `movable` request with `NotServed`.
   */
  request<T>(message: unknown, transfer?: ArrayBuffer[], signal?: AbortSignal, movable?: boolean): Promise<T>;
  /** Pending requests reject with code `cancelled`. */
  terminate(): unknown;
}

/** The threads that a pipeline, or one of its stages, works on. Each is taken when it is first asked for. */
export interface ThreadSet {
  readonly all: Iterable<Executor>;
  at(index: number): Executor;
  release(): void;
}

export class Thread implements Executor {
  onHostCall: HostCallHandler = () => undefined;
  private readonly worker: Worker;
  private readonly sharedDeadline: SharedDeadline;
  private readonly answers: MessagePort;
  private readonly spinWait: SpinWait<FromWorker>;
  private readonly answered: Int32Array;
  private readonly waiters: Waiter[] = [];
  private replies = 0;
  /** Gives the worker the answer that it waits for. */
  private respond?: (outcome: CallResult) => void;
  private watchdog: NodeJS.Timeout | undefined;
  private lastOverdue = 0;
  private lastTurn = 0;
  private ended: { error: unknown; exit: Promise<unknown> } | undefined;

  constructor(entry: string) {
    const { worker, sharedDeadline, answers, answered } = spawn(entry);
    this.worker = worker;
    this.sharedDeadline = new SharedDeadline(sharedDeadline);
    this.answers = answers;
    this.answered = answered;
    this.spinWait = new SpinWait(answers);
    answers
      .on("message", (message: FromWorker) => {
        this.lastTurn = performance.now();
        this.receive(message);
      })
      .unref();
    this.worker.on("error", (error: NodeJS.ErrnoException) => this.end(this.explainCrash(error)));
    this.worker.on("exit", () => this.end(runError("worker-stopped", "A worker thread stopped unexpectedly.")));
  }

  get pending(): number {
    return this.waiters.length;
  }

  get alive(): boolean {
    return !this.ended;
  }

  request<T>(message: unknown, transfer?: ArrayBuffer[], signal?: AbortSignal): Promise<T> {
    const reply = this.send<T>(message, transfer, signal);
    if (!signal) return reply;
    const interrupt = (): void => this.interrupt();
    signal.addEventListener("abort", interrupt);
    return reply.finally(() => signal.removeEventListener("abort", interrupt));
  }

  /** Like `request`, but it is up to the caller to `interrupt` when the signal aborts. */
  send<T>(
    message: unknown,
    transfer?: ArrayBuffer[],
    signal?: Waiter["signal"],
    onHostCall?: HostCallHandler,
  ): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      if (this.ended) throw this.ended.error;
      this.worker.postMessage(message, transfer);
      this.waiters.push({ resolve, reject, signal, onHostCall });
      if (signal?.aborted) this.interrupt();
      // This timer is also what keeps Node alive while a request is pending.
      this.watchdog ??= setInterval(() => this.watch(), WATCH_MS);
      this.watchdog.ref();
      this.spinForReply();
    });
  }

  async terminate(): Promise<void> {
    await this.end(cancelledWork());
  }

  /** Ends the running request if its signal has aborted. One that is still waiting is ended when its turn comes. */
  interrupt(): void {
    if (!this.waiters[0]?.signal?.aborted) return;
    this.sharedDeadline.cancel(this.replies + 1);
    this.respond?.(failed(cancelledWork()));
  }

  /** Waits awake for the reply to a lone request that follows hard on a quick one. */
  private spinForReply(): void {
    // A caller that always gets its reply at once would never let the event loop turn.
    if (this.pending > 1 || performance.now() - this.lastTurn > LONGEST_AWAKE_MS) return;
    const message = this.spinWait.next();
    if (message) this.receive(message);
  }

  private receive(message: FromWorker): void {
    if (this.ended) return;
    if ("reply" in message) this.settle(message.reply);
    else if ("ask" in message) void this.answer(message.ask);
    else this.hostCall(message.tell).catch((error) => this.end(error));
  }

  private settle(outcome: CallResult): void {
    const waiter = this.waiters.shift();
    this.replies++;
    if (this.pending === 0) this.watchdog?.unref();
    else this.interrupt();
    try {
      waiter?.resolve(unwrap(outcome) as never);
    } catch (error) {
      waiter?.reject(error);
    }
  }

  private async hostCall(message: unknown): Promise<unknown> {
    return (this.waiters[0]?.onHostCall ?? this.onHostCall)(message as never);
  }

  private async answer(question: unknown): Promise<void> {
    const respond = (outcome: CallResult): void => {
      if (this.respond !== respond) return;
      this.answers.postMessage(outcome);
      this.respond = undefined;
      Atomics.store(this.answered, 0, 1);
      Atomics.notify(this.answered, 0);
    };
    this.respond = respond;
    if (this.waiters[0]?.signal?.aborted) return this.interrupt();
    try {
      respond({ value: await this.hostCall(question) });
    } catch (error) {
      respond(failed(error));
    }
  }

  private watch(): void {
    if (this.pending === 0) {
      clearInterval(this.watchdog);
      this.watchdog = undefined;
      return;
    }
    // Seeing the same deadline twice spares a call that merely slept through a suspension of the process.
    const overdue = this.sharedDeadline.overdue();
    const call = overdue !== 0 && overdue === this.lastOverdue ? this.sharedDeadline.latest() : undefined;
    this.lastOverdue = overdue;
    if (call) this.end(outOfTime(call));
  }

  private explainCrash(error: NodeJS.ErrnoException): unknown {
    if (error.code !== "ERR_WORKER_OUT_OF_MEMORY") return error;
    const call = this.sharedDeadline.latest();
    const last = call ? ` The last plugin that it ran was "${call.plugin}".` : "";
    return runError("worker-memory", `A worker used up its ${HEAP.maxOldGenerationSizeMb} MiB of heap.${last}`);
  }

  private end(error: unknown): Promise<unknown> {
    this.ended ??= { error, exit: this.worker.terminate() };
    clearInterval(this.watchdog);
    this.answers.close();
    for (const waiter of this.waiters.splice(0)) waiter.reject(error);
    return this.ended.exit;
  }
}

/** Threads that nothing else uses meanwhile. One that has ended is replaced. */
export class OwnThreads implements ThreadSet {
  private readonly threads = new Map<number, Thread>();

  constructor(
    private readonly pool: ThreadPool,
    private readonly onHostCall: HostCallHandler,
  ) {}

  get all(): Thread[] {
    return [...this.threads.values()];
  }

  at(index: number): Thread {
    const known = this.threads.get(index);
    if (known?.alive) return known;
    const thread = this.pool.take();
    thread.onHostCall = this.onHostCall;
    this.threads.set(index, thread);
    return thread;
  }

  release(): void {
    for (const thread of this.all.reverse()) this.pool.give(thread);
    this.threads.clear();
  }
}

/** Keeps threads between runs, because starting one takes longer than a small run. */
export class ThreadPool {
  private readonly entry: string;
  private readonly all = new Set<Thread>();
  private idle: Thread[] = [];

  constructor(entry: string) {
    this.entry = entry;
  }

  /** Starts threads until `count` are idle. */
  warm(count: number): void {
    this.forgetDead();
    while (this.idle.length < count) this.idle.push(this.start());
  }

  /** The thread used last, whose code is warm, or else the one started first. */
  take(): Thread {
    this.forgetDead();
    return this.idle.shift() ?? this.start();
  }

  /** Takes a thread back. One that is still at work is ended. */
  give(thread: Thread): void {
    thread.onHostCall = () => undefined;
    if (thread.pending > 0) void thread.terminate();
    else if (!this.idle.includes(thread)) this.idle.unshift(thread);
  }

  /** Ends every thread, also those that are out. */
  async close(): Promise<void> {
    await Promise.all([...this.all].map((thread) => thread.terminate()));
    this.forgetDead();
  }

  private start(): Thread {
    const thread = new Thread(this.entry);
    this.all.add(thread);
    return thread;
  }

  private forgetDead(): void {
    for (const thread of this.all) if (!thread.alive) this.all.delete(thread);
    this.idle = this.idle.filter((thread) => thread.alive);
  }
}
