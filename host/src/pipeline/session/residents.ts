// Bounds the memory that the open sessions of one host keep in plugin instances.
import { runError } from "../../support/errors.ts";

export interface Resident {
  /** Bytes in its instances. */
  readonly memory: number;
  /** Drops the instances that can be made again, unless a call is using them. */
  evict(): void;
}

interface Entry {
  memory: number;
  lastUsed: number;
  /** Eviction has been tried since it was last used. */
  swept: boolean;
}

export class Residents {
  /** The least recently used comes first. */
  private readonly entries = new Map<Resident, Entry>();
  private total = 0;
  private sweeping?: NodeJS.Timeout;

  constructor(
    private readonly maxMemory: number,
    private readonly idleTime: number,
  ) {}

  /** After each call. */
  touch(resident: Resident): void {
    this.remove(resident);
    const { memory } = resident;
    this.entries.set(resident, { memory, lastUsed: performance.now(), swept: false });
    this.total += memory;
    if (this.total > this.maxMemory) this.makeRoom();
    this.sweeping ??= setTimeout(() => this.sweep(), this.idleTime).unref();
  }

  remove(resident: Resident): void {
    this.total -= this.entries.get(resident)?.memory ?? 0;
    this.entries.delete(resident);
  }

  /** Before a session opens its steps. */
  admit(): void {
    this.makeRoom();
    if (this.total <= this.maxMemory) return;
    const advice = "Close sessions whose steps keep state, or raise `maxMemory`.";
    const message = `The host's open sessions have used up its ${Math.round(this.maxMemory / 2 ** 20)} MiB. ${advice}`;
    throw runError("host-memory", message, { retryable: true });
  }

  private makeRoom(): void {
    for (const [resident, entry] of this.entries) {
      if (this.total <= this.maxMemory) return;
      this.evict(resident, entry);
    }
  }

  private sweep(): void {
    this.sweeping = undefined;
    for (const [resident, entry] of this.entries) {
      const left = entry.lastUsed + this.idleTime - performance.now();
      if (left <= 0) this.evict(resident, entry);
      else this.sweeping ??= setTimeout(() => this.sweep(), Math.max(left, this.idleTime / 10)).unref();
    }
  }

  private evict(resident: Resident, entry: Entry): void {
    if (entry.swept) return;
    resident.evict();
    const { memory } = resident;
    this.total += memory - entry.memory;
    Object.assign(entry, { memory, swept: true });
  }
}
