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
