import type { Link } from "../link.ts";
import { cut } from "../refusal.ts";

export type Phase = "scalar" | "accumulate" | "merge" | "evaluate";

/** Returns the checked reply. What it throws fails the calling step. */
export type CallFunction = (name: string, phase: Phase, batch: Uint8Array) => Uint8Array;

export function callsImport(link: Link, callFunction: CallFunction | undefined): object {
  return {
    call(name: string, phase: Phase, batch: Uint8Array): unknown {
      if (link.access && callFunction) return callFunction(name, phase, batch);
      const message = `This step has no function "${cut(name)}". Name its plugin in the step's functions property.`;
      return { tag: "err", val: { code: "unknown-function", message, retryable: false } };
    },
  };
}
