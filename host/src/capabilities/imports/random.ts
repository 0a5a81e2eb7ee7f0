import { runError } from "../../support/errors.ts";
import type { Channel } from "../channel.ts";

const MOST_BYTES = 2 ** 20;

export function randomImport(channel: Channel): object {
  let calls = 0;
  return {
    bytes(count: number): Uint8Array {
      const { seed } = channel.required();
      if (count > MOST_BYTES) throw runError("plugin-trap", "The plugin asked for over 1 MiB of random bytes at once.");
      // Loaded here because most workers never need it, and it takes milliseconds.
      const { createHash, randomBytes } = process.getBuiltinModule("node:crypto");
      if (seed === undefined) return randomBytes(count);
      return createHash("shake256", { outputLength: count }).update(`${calls++} ${seed}`).digest();
    },
  };
}
