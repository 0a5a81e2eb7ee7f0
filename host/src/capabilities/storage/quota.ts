import type { Link } from "../link.ts";
import { Refused } from "../refusal.ts";

/** The bytes that a step has put on disk, in memory that its threads share, and the most that it may. */
export interface DiskLimit {
  used: BigInt64Array;
  most: number;
}

export function charge({ used, most }: DiskLimit, bytes: number): void {
  if (Number(Atomics.add(used, 0, BigInt(bytes))) + bytes <= most) return;
  Atomics.sub(used, 0, BigInt(bytes));
  const limit = `${Math.round((most / 2 ** 20) * 1000) / 1000} MiB`;
  throw new Refused("limit", `The step may put ${limit} on disk. Raise limits.disk in the plugin's grant.`);
}

/** An instance's way to its step's limit. */
export class DiskQuota {
  private readonly link: Link;
  private used: BigInt64Array | undefined;

  constructor(link: Link) {
    this.link = link;
  }

  charge(bytes: number): void {
    const { disk } = this.link.allowed();
    this.used ??= this.link.ask("diskMeter");
    charge({ used: this.used, most: disk }, bytes);
  }

  refund(bytes: number): void {
    if (this.used) Atomics.sub(this.used, 0, BigInt(bytes));
  }
}
