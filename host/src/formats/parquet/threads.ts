import { type Thread, ThreadPool } from "../../sandbox/thread.ts";
import { readRange } from "../../store/ranges.ts";
import type { StoredObject } from "../../store/store.ts";
import { packagePath } from "../../support/paths.ts";
import type { Range } from "./bytes.ts";
import type { Opened } from "./reader.ts";
import type { Request } from "./worker.ts";

/** Long enough to serve the next file of a folder. Ending a thread is the only way to free its Wasm memory. */
const IDLE_MS = 2000;

const pool = new ThreadPool(packagePath("dist", "parquet-worker.js"));
let leases = 0;
let idleTimer: NodeJS.Timeout | undefined;

export function warm(): void {
  if (leases === 0) pool.warm(1);
}

/** The use of one Parquet thread. After a failure its state is unknown, so it is ended. */
export class Lease {
  private readonly thread: Thread = pool.take();
  /** The library reports a failed read in its own words, which would call the file damaged. */
  private readFailure?: unknown;

  constructor() {
    leases++;
    clearTimeout(idleTimer);
  }

  get alive(): boolean {
    return this.thread.alive;
  }

  open(file: StoredObject, coarse: number[]): Promise<Opened> {
    this.thread.onHostCall = (range: Range) =>
      readRange(file, ...range).catch((error) => {
        this.readFailure = error;
        throw error;
      });
    return this.ask({ open: { size: file.size, path: file.local && file.path }, coarse });
  }

  async ask<Answer>(request: Request): Promise<Answer> {
    try {
      return await this.thread.request<Answer>(request, "ipc" in request ? [request.ipc.buffer as ArrayBuffer] : []);
    } catch (error) {
      await this.thread.terminate();
      throw this.readFailure ?? error;
    }
  }

  release(): void {
    pool.give(this.thread);
    if (--leases === 0) idleTimer = setTimeout(() => pool.close(), IDLE_MS).unref();
  }
}

/** A request that is awaited later, so that the thread works meanwhile. Until then its failure must not count as unhandled. */
export function ahead<Answer>(answer: Promise<Answer>): Promise<Answer> {
  answer.catch(() => undefined);
  return answer;
}
