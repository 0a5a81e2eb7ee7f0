import type { Link } from "../link.ts";
import { charge } from "./disk-limit.ts";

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
