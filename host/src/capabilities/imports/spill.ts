import type { Channel } from "../channel.ts";
import { Refused } from "../refusal.ts";

const MOST_BYTES = 64 * 2 ** 20;

/** `onRead` is told where each read ended. */
export function spillImport(channel: Channel, onRead?: (end: number) => void): object {
  return {
    budget: (): number => channel.ask("spillBudget"),
    append(bytes: Uint8Array): bigint {
      checkLength(bytes.length);
      return BigInt(channel.handOver([bytes.buffer as ArrayBuffer], "spillAppend", bytes));
    },
    read(position: bigint, length: number): Uint8Array {
      checkLength(length);
      const bytes = channel.ask("spillRead", Number(position), length);
      if (bytes.length > 0) onRead?.(Number(position) + bytes.length);
      return bytes;
    },
  };
}

function checkLength(length: number): void {
  if (length === 0) throw new Refused("invalid", "Spill or read at least one byte.");
  if (length > MOST_BYTES) throw new Refused("limit", "One call spills or reads at most 64 MiB.");
}
