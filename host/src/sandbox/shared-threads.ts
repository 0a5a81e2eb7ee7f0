// The threads that a host's sessions share. Requests wait here, on the main thread, where tenants can take turns
// and a request can still be cancelled or sent elsewhere.
import { runError } from "../support/errors.ts";
import { cancelledWork } from "./deadline.ts";
import {
  type Executor,
  type HostCallHandler,
  NotServed,
  type Thread,
  type ThreadPool,
  type ThreadSet,
} from "./thread.ts";

/** A call that has run this long holds others up: making an instance on another thread would be quicker. */
const HELD_UP_MS = 10;
/** Requests that may be at a worker at once, if they are the application's own. A tenant's go one by one. */
const PIPELINE_DEPTH = 8;
/** How long a thread that nobody leases waits for another session. Ending it gives back all its memory. */
const LINGER_MS = 2000;

/** Stands for a tenant, or is undefined for the application itself. */
export type Party = object | undefined;

interface Request {
  lease: Lease;
  message: unknown;
  transfer?: ArrayBuffer[];
  movable: boolean;
  aborted: boolean;
  resolve(value: never): void;
  reject(error: unknown): void;
}

/** Up to `most` threads. They are shared only once that many are in use. */
export class SharedThreads {
  private readonly threads = new Set<SharedThread>();

  constructor(
    private readonly pool: ThreadPool,
    readonly most: number,
  ) {}

  /** The thread that is likely to serve a newcomer soonest, which is one of `except` only if there is no other. */
  choose(except: readonly SharedThread[]): SharedThread {
    const open = this.alive().filter((shared) => !except.includes(shared));
    const load = (shared: SharedThread): number => shared.leases + (shared.heldUpBy() ? 2 ** 30 : 0);
    const [best] = open.sort((a, b) => load(a) - load(b));
    if (this.threads.size >= this.most || (best && load(best) === 0)) return best ?? except[0];
    const added = new SharedThread(this.pool.take(), this);
    this.threads.add(added);
    return added;
  }

  /** Whether a request that is held up could do better. */
  hasRoom(): boolean {
    return this.alive().length < this.most || this.alive().some((shared) => !shared.heldUpBy());
  }

  /** However many sessions a tenant has, it leaves half of the threads to the others. */
  admits(party: Party): boolean {
    let running = 0;
    for (const shared of party ? this.threads : []) if (shared.sent[0]?.lease.party === party) running++;
    return running < this.most / 2;
  }

  sendWaiting(): void {
    for (const shared of this.threads) shared.sendWaiting();
  }

  retire(shared: SharedThread): void {
    this.threads.delete(shared);
    void shared.thread.terminate();
  }

  private alive(): SharedThread[] {
    for (const shared of this.threads) if (!shared.thread.alive) this.threads.delete(shared);
    return [...this.threads];
  }
}

class SharedThread {
  leases = 0;
  /** Those that the worker has. The first is running. */
  readonly sent: Request[] = [];
  /** The party whose turn is next comes first. */
  private readonly waiting = new Map<Party, Request[]>();
  private since = 0;
  private hasFailed = false;
  private moving?: NodeJS.Timeout;
  private lingering?: NodeJS.Timeout;

  constructor(
    readonly thread: Thread,
    private readonly group: SharedThreads,
  ) {}

  /** The lease whose call has been running for long, if any. */
  heldUpBy(): Lease | undefined {
    return this.sent.length > 0 && performance.now() - this.since > HELD_UP_MS ? this.sent[0].lease : undefined;
  }

  submit(request: Request): void {
    const { party } = request.lease;
    // The application's calls follow each other closely, but not behind another session's, where they could not move.
    const follows = !party && this.sent.length < PIPELINE_DEPTH && this.sent.at(-1)?.lease === request.lease;
    if (this.waiting.size === 0 && (follows || (this.sent.length === 0 && this.group.admits(party)))) {
      this.send(request);
      return;
    }
    if (!this.waiting.get(party)?.push(request)) this.waiting.set(party, [request]);
    this.sendWaiting();
    this.moveHeldUp();
  }

  sendWaiting(): void {
    for (const [party, queue] of this.waiting) {
      if (this.sent.length > 0) return;
      if (this.thread.alive && !this.group.admits(party)) continue;
      const request = queue.shift() as Request;
      this.waiting.delete(party);
      if (queue.length > 0) this.waiting.set(party, queue);
      if (this.thread.alive) this.send(request);
      else request.reject(lostWithThread(request));
    }
  }

  /** Takes back a request that the worker does not have yet. */
  withdraw(request: Request, error: unknown): boolean {
    const queue = this.waiting.get(request.lease.party) ?? [];
    const at = queue.indexOf(request);
    if (at < 0) return false;
    queue.splice(at, 1);
    if (queue.length === 0) this.waiting.delete(request.lease.party);
    request.reject(error);
    return true;
  }

  release(): void {
    this.leases--;
    this.linger();
  }

  private linger(): void {
    if (this.leases > 0) return;
    clearTimeout(this.lingering);
    this.lingering = setTimeout(() => {
      if (this.leases === 0 && this.sent.length === 0 && this.waiting.size === 0) this.group.retire(this);
      else this.linger();
    }, LINGER_MS).unref();
  }

  private send(request: Request): void {
    const { message, transfer, lease } = request;
    if (!this.thread.alive) {
      request.reject(lostWithThread(request));
      return;
    }
    if (this.sent.push(request) === 1) this.since = performance.now();
    this.thread.send(message, transfer, request, lease.onHostCall).then(
      (value) => {
        this.finish(request);
        request.resolve(value as never);
      },
      (error) => {
        // What ended a thread names the plugin that was running, which is no business of the requests behind it.
        const isBystander = this.hasFailed;
        this.hasFailed = !this.thread.alive;
        this.finish(request);
        request.reject(isBystander ? lostWithThread(request) : error);
      },
    );
  }

  private finish(request: Request): void {
    this.sent.splice(this.sent.indexOf(request), 1);
    this.since = performance.now();
    // Its next request goes behind those that came while this one ran.
    const { party } = request.lease;
    const queue = this.waiting.get(party);
    if (queue && this.waiting.delete(party)) this.waiting.set(party, queue);
    // A tenant may have been kept off another thread.
    if (party) this.group.sendWaiting();
    this.sendWaiting();
  }

  private moveHeldUp(): void {
    const holder = this.heldUpBy();
    const movable = [...this.waiting.values()].flat().filter((request) => request.movable);
    for (const request of holder && this.group.hasRoom() ? movable : []) {
      if (request.lease !== holder) this.withdraw(request, new NotServed());
    }
    if (movable.length === 0 || this.moving) return;
    this.moving = setTimeout(() => {
      this.moving = undefined;
      this.moveHeldUp();
    }, HELD_UP_MS).unref();
  }
}

function lostWithThread({ movable }: Request): Error {
  const message = "The thread that this step was on had to be ended. Open the session again if the step kept state.";
  return movable ? new NotServed() : runError("worker-stopped", message);
}

/** One session's use of one shared thread. */
export class Lease implements Executor {
  private readonly requests = new Set<Request>();

  constructor(
    readonly shared: SharedThread,
    readonly party: Party,
    readonly onHostCall: HostCallHandler,
  ) {
    shared.leases++;
  }

  get alive(): boolean {
    return this.shared.thread.alive;
  }

  get pending(): number {
    return this.requests.size;
  }

  get isHeldUp(): boolean {
    return (this.shared.heldUpBy() ?? this) !== this;
  }

  request<T>(message: unknown, transfer?: ArrayBuffer[], signal?: AbortSignal, movable = false): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      if (signal?.aborted) throw cancelledWork();
      const abort = (): void => {
        request.aborted = true;
        if (!this.shared.withdraw(request, cancelledWork())) this.shared.thread.interrupt();
      };
      const settling =
        <Value>(settle: (value: Value) => void) =>
        (value: Value): void => {
          this.requests.delete(request);
          signal?.removeEventListener("abort", abort);
          settle(value);
        };
      const request: Request = {
        lease: this,
        message,
        transfer,
        movable,
        aborted: false,
        resolve: settling(resolve),
        reject: settling(reject),
      };
      this.requests.add(request);
      signal?.addEventListener("abort", abort);
      this.shared.submit(request);
    });
  }

  /** Fails its requests. Those that wait are still sent, and cut short, since they may be what frees an instance. */
  terminate(): void {
    for (const request of this.requests) {
      request.aborted = true;
      request.reject(cancelledWork());
    }
    this.shared.thread.interrupt();
  }
}

/** The leases of one session, or of one of its stages that waits. */
export class Leases implements ThreadSet {
  readonly all = new Set<Lease>();

  constructor(
    private readonly group: SharedThreads,
    private readonly party: Party,
    private readonly onHostCall: HostCallHandler,
  ) {}

  /** A different thread for each index, and if possible none that another session holds up. */
  at(index: number): Lease {
    const chosen: Lease[] = [];
    while (chosen.length <= index % this.group.most) chosen.push(this.next(chosen));
    return chosen[chosen.length - 1];
  }

  release(): void {
    for (const lease of this.all) {
      lease.terminate();
      lease.shared.release();
    }
    this.all.clear();
  }

  private next(chosen: Lease[]): Lease {
    for (const lease of this.all) if (!lease.alive) this.all.delete(lease);
    const others = [...this.all].filter((lease) => !chosen.includes(lease));
    const free = others.find((lease) => !lease.isHeldUp);
    if (free) return free;
    const shared = this.group.choose(chosen.map((lease) => lease.shared));
    const lease = others.find((other) => other.shared === shared) ?? new Lease(shared, this.party, this.onHostCall);
    this.all.add(lease);
    return lease;
  }
}
