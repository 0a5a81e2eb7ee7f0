import { setTimeout as sleep } from "node:timers/promises";
import type { HttpResponse } from "./messages.ts";
import { headerOf } from "./outgoing.ts";

const FIRST_BACKOFF_MS = 100;
const LONGEST_BACKOFF_MS = 60_000;
const PASSING_STATUSES = [429, 502, 503, 504];

/** Spaces the starts of one rule's requests evenly. There is no burst: a server's own limiter may not allow one. */
export class Pacer {
  private readonly interval: number;
  private next = 0;
  private heldUntil = 0;

  constructor(interval = 0) {
    this.interval = interval;
  }

  async turn(signal: AbortSignal): Promise<void> {
    do {
      const now = performance.now();
      const start = Math.max(now, this.next, this.heldUntil);
      this.next = start + this.interval;
      if (start > now) await pause(start - now, signal);
    } while (performance.now() < this.heldUntil);
  }

  /** A server that asks one request to wait means them all, also those of other workers and later calls. */
  heed(response: HttpResponse): void {
    const asked = Math.min(retryAfter(response), LONGEST_BACKOFF_MS);
    if (asked > 0) this.heldUntil = Math.max(this.heldUntil, performance.now() + asked);
  }
}

/** Throws the signal's own reason when it aborts. */
export async function pause(milliseconds: number, signal: AbortSignal): Promise<void> {
  await sleep(Math.ceil(milliseconds), undefined, { signal }).catch(() => signal.throwIfAborted());
}

/** Milliseconds to back off before trying again, or undefined if it is no use. Without a response, the connection failed. */
export function retryDelay(attempt: number, response?: HttpResponse): number | undefined {
  if (response && !PASSING_STATUSES.includes(response.status)) return undefined;
  if (response && retryAfter(response) > LONGEST_BACKOFF_MS) return undefined;
  return FIRST_BACKOFF_MS * 2 ** attempt * (1 + Math.random());
}

/** Milliseconds that a busy server asks for, in seconds or as a date; otherwise 0. */
function retryAfter(response: HttpResponse): number {
  const asked = (PASSING_STATUSES.includes(response.status) && headerOf(response, "retry-after")?.trim()) || "";
  return (/^\d+$/.test(asked) ? Number(asked) * 1000 : Date.parse(asked) - Date.now()) || 0;
}
