import type { Channel } from "../channel.ts";

/** Whole milliseconds only, which makes a poor instrument for timing side channels. */
export function clockImport(channel: Channel): object {
  return {
    now: () => BigInt(channel.required().clock ?? Date.now()),
    elapsed: () => BigInt(channel.required().clock === undefined ? Math.floor(performance.now()) : 0),
  };
}
