import type { Channel } from "../channel.ts";
import { cut, Refused } from "../refusal.ts";

export type Phase = "scalar" | "accumulate" | "merge" | "evaluate";

/** Returns the checked reply. What it throws fails the calling step. */
export type CallFunction = (name: string, phase: Phase, batch: Uint8Array) => Uint8Array;

export function callsImport(channel: Channel, callFunction: CallFunction | undefined): object {
  return {
    call(name: string, phase: Phase, batch: Uint8Array): unknown {
      if (phase === "scalar" && channel.access?.hostFunctions?.includes(name)) return callHost(channel, name, batch);
      if (channel.access && callFunction) return callFunction(name, phase, batch);
      const message = `This step has no function "${cut(name)}". Name its plugin in the step's functions property.`;
      return failure("unknown-function", message);
    },
  };
}

function callHost(channel: Channel, name: string, batch: Uint8Array): unknown {
  const copy = new Uint8Array(batch);
  try {
    return channel.handOver([copy.buffer], "callHostFunction", name, copy);
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    return failure(error.payload.reason === "denied" ? "grant-denied" : "host-function-failed", error.message);
  }
}

function failure(code: string, message: string): unknown {
  return { tag: "err", val: { code, message, retryable: false } };
}
