import type { Channel } from "../channel.ts";
import { cut } from "../refusal.ts";

export type Phase = "scalar" | "accumulate" | "merge" | "evaluate";

/** Returns the checked reply. What it throws fails the calling step. */
export type CallFunction = (name: string, phase: Phase, batch: Uint8Array) => Uint8Array;

export function callsImport(channel: Channel, callFunction: CallFunction | undefined): object {
  return {
    call(name: string, phase: Phase, batch: Uint8Array): unknown {
      if (channel.access && callFunction) return callFunction(name, phase, batch);
      const message = `This step has no function "${cut(name)}". Name its plugin in the step's functions property.`;
      return { tag: "err", val: { code: "unknown-function", message, retryable: false } };
    },
  };
}
