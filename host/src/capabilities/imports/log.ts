import type { Channel } from "../channel.ts";
import { LEVELS, type Level } from "../levels.ts";
import { checkName, cut, Refused } from "../refusal.ts";

/** The broker cuts shorter, after it has blanked secrets: cutting first could leave the start of one. */
const LONGEST_SENT = 16_384;
const LARGEST_PUBLISHED = 64 * 1024;

/** Allows a burst of messages, then a steady number a second. */
class Allowance {
  private readonly burst: number;
  private readonly perSecond: number;
  private left: number;
  private at = performance.now();

  constructor(burst: number, perSecond: number) {
    this.burst = this.left = burst;
    this.perSecond = perSecond;
  }

  take(): boolean {
    const now = performance.now();
    this.left = Math.min(this.burst, this.left + ((now - this.at) * this.perSecond) / 1000);
    this.at = now;
    if (this.left < 1) return false;
    this.left--;
    return true;
  }
}

/** `abort` is served by the sandbox. */
export function logImport(channel: Channel): object {
  const lines = new Allowance(1000, 100);
  const updates = new Allowance(100, 20);
  const counters = new Map<string, BigInt64Array>();
  let warned = false;
  let countersFull = false;
  const enabled = (level: Level): boolean =>
    channel.access !== undefined && LEVELS.indexOf(level) >= channel.access.logFrom;
  return {
    enabled,
    write(level: Level, message: string): void {
      if (!enabled(level)) return;
      if (lines.take()) channel.tell("log", level, cut(message, LONGEST_SENT));
      else if (!warned) {
        warned = true;
        channel.tell("log", "warn", "The plugin logs more than 100 lines a second. The excess is dropped.");
      }
    },
    progress(message: string): void {
      if (channel.access && updates.take()) channel.tell("progress", cut(message, LONGEST_SENT));
    },
    count(name: string, by: bigint): void {
      if (!channel.access) return;
      const key = cut(name);
      const counter = counters.get(key) ?? (countersFull ? undefined : channel.ask("counter", key));
      if (!counter) countersFull = true;
      else {
        counters.set(key, counter);
        Atomics.add(counter, 0, by);
      }
    },
    publish(name: string, value: Uint8Array): void {
      if (value.length > LARGEST_PUBLISHED) throw new Refused("limit", "A published value holds at most 64 KiB.");
      channel.ask("publish", checkName(name), value);
    },
    published: (step: string, name: string) => channel.ask("published", checkName(step), checkName(name)),
  };
}
