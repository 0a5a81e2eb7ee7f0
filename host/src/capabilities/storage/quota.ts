import type { Channel } from "../channel.ts";
import { charge } from "./disk-limit.ts";

/** An instance's way to its step's limit. */
export class DiskQuota {
  private readonly channel: Channel;
  private used: BigInt64Array | undefined;

  constructor(channel: Channel) {
    this.channel = channel;
  }

  charge(bytes: number): void {
    const { disk } = this.channel.allowed();
    this.used ??= this.channel.ask("diskMeter");
    charge({ used: this.used, most: disk }, bytes);
  }

  refund(bytes: number): void {
    if (this.used) Atomics.sub(this.used, 0, BigInt(bytes));
  }
}
