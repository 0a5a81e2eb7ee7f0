// What the steps that talk to other systems share: optional drivers, passwords and retries.
import { setTimeout as sleep } from "node:timers/promises";
import type { Property } from "../contract/documents.ts";
import type { ActorContext } from "../step-api/actor.ts";
import type { StepContext } from "../step-api/step.ts";
import { backOff } from "../support/back-off.ts";

export type RetryPolicy = Pick<ActorContext, "retries" | "signal">;

/** Someone may be waiting for a plan, so it gives up on a server after about three seconds. */
const PLANNING_RETRIES = 5;

export const SECRET_SOURCES: Property[] = [
  { name: "env", kind: "text", label: "Environment variable" },
  { name: "file", kind: "text", label: "File" },
];

export const PASSWORD: Property = {
  name: "password",
  kind: "record",
  label: "Password",
  help: "Where the password is: `{ env: NAME }` or `{ file: PATH }`.",
  fields: SECRET_SOURCES,
};

export function choices(...values: string[]): { value: string }[] {
  return values.map((value) => ({ value }));
}

export function whilePlanning({ signal, purpose, retries }: StepContext): RetryPolicy {
  return { signal, retries: purpose === "run" ? Math.min(retries, PLANNING_RETRIES) : 0 };
}

/** Repeats `work`, with growing pauses, while it fails with an error that may pass. */
export async function retrying<Result>(retryPolicy: RetryPolicy, work: () => Promise<Result>): Promise<Result> {
  const { signal } = retryPolicy;
  for (let attempt = 0; ; attempt++) {
    try {
      return await work();
    } catch (error) {
      signal.throwIfAborted();
      await sleep(backOff(error, attempt, retryPolicy.retries), undefined, { signal }).catch(() =>
        signal.throwIfAborted(),
      );
    }
  }
}
