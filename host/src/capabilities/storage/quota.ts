import type { Link } from "../link.ts";
import { Refused } from "../refusal.ts";

/** The bytes that a step has put on disk. Its instances share the count. */
export class DiskQuota {
  private readonly link: Link;
  private used: BigInt64Array | undefined;

  constructor(link: Link) {
    this.link = link;
  }

  charge(bytes: number): void {
    const { disk } = this.link.allowed();
    this.used ??= this.link.ask("diskMeter");
    if (Number(Atomics.add(this.used, 0, BigInt(bytes))) + bytes <= disk) return;
    this.refund(bytes);
    const limit = `${Math.round((disk / 2 ** 20) * 1000) / 1000} MiB`;
    throw new Refused("limit", `The step may put ${limit} on disk. Raise limits.disk in the plugin's grant.`);
  }

  refund(bytes: number): void {
    if (this.used) Atomics.sub(this.used, 0, BigInt(bytes));
  }
}
