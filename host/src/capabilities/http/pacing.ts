import { setTimeout as sleep } from "node:timers/promises";
import type { HttpResponse } from "./messages.ts";
import { headerOf } from "./outgoing.ts";

const FIRST_BACKOFF_MS = 100;
const LONGEST_BACKOFF_MS = 60_000;
const PASSING_STATUSES = [429, 502, 503, 504];

/** Lets a number of tasks run at once, in the order that they came. */
export class Slots {
  private free: number;
  private readonly waiting: (() => void)[] = [];

  constructor(count: number) {
    this.free = count;
  }

  async run<T>(task: () => Promise<T>): Promise<T> {
    if (this.free > 0) this.free--;
    else await new Promise<void>((resolve) => this.waiting.push(resolve));
    try {
      return await task();
    } finally {
      const next = this.waiting.shift();
      if (next) next();
      else this.free++;
    }
  }
}

/** Spaces the starts of requests evenly. There is no burst: a server's own limiter may not allow one. */
export class Pacer {
  private next = 0;

  async turn(interval: number, signal: AbortSignal): Promise<void> {
    const now = performance.now();
    const start = Math.max(now, this.next);
    this.next = start + interval;
    if (start > now) await pause(start - now, signal);
  }
}

/** Throws the signal's own reason when it aborts. */
export async function pause(milliseconds: number, signal: AbortSignal): Promise<void> {
  await sleep(Math.ceil(milliseconds), undefined, { signal }).catch(() => signal.throwIfAborted());
}

/** Milliseconds to wait before trying again, or undefined if it is no use. Without a response, the connection failed. */
export function retryDelay(attempt: number, response?: HttpResponse): number | undefined {
  if (response && !PASSING_STATUSES.includes(response.status)) return undefined;
  const asked = (response && headerOf(response, "retry-after")?.trim()) ?? "";
  const told = /^\d+$/.test(asked) ? Number(asked) * 1000 : Date.parse(asked) - Date.now();
  const backoff = FIRST_BACKOFF_MS * 2 ** attempt * (1 + Math.random());
  const delay = Number.isNaN(told) ? backoff : Math.max(told, backoff);
  return delay <= LONGEST_BACKOFF_MS ? delay : undefined;
}
