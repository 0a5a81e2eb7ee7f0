import type { Link } from "../link.ts";

/** Whole milliseconds only, which makes a poor instrument for timing side channels. */
export function clockImport(link: Link): object {
  return {
    now: () => BigInt(link.required().clock ?? Date.now()),
    elapsed: () => BigInt(link.required().clock === undefined ? Math.floor(performance.now()) : 0),
  };
}
