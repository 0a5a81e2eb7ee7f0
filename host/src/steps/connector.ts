// What the steps that talk to other systems share: optional drivers, passwords and retries.
import { setTimeout as sleep } from "node:timers/promises";
import type { Property } from "../contract/documents.ts";
import { backOff } from "../support/back-off.ts";
import { usageError } from "../support/errors.ts";
import type { ActorContext, StepContext } from "./step.ts";

export type RetryPolicy = Pick<ActorContext, "retries" | "signal">;

/** Someone may be waiting for a plan, so it gives up on a server after about three seconds. */
const PLANNING_RETRIES = 5;

export const PASSWORD: Property = {
  name: "password",
  kind: "record",
  label: "Password",
  help: "Where the password is: `{ env: NAME }` or `{ file: PATH }`.",
  fields: [
    { name: "env", kind: "text", label: "Environment variable" },
    { name: "file", kind: "text", label: "File" },
  ],
};

export function choices(...values: string[]): { value: string }[] {
  return values.map((value) => ({ value }));
}

/** Awaits the import of a package that is not installed with Sluiceway. */
export function optionalDriver<Driver>(loading: Promise<Driver>, packages: string): Promise<Driver> {
  return loading.catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "ERR_MODULE_NOT_FOUND") throw error;
    throw usageError(
      "driver-missing",
      `this step needs a driver that is not installed: run \`npm install ${packages}\`.`,
    );
  });
}

export function whilePlanning({ signal, purpose }: StepContext): RetryPolicy {
  return { signal, retries: purpose === "run" ? PLANNING_RETRIES : 0 };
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
