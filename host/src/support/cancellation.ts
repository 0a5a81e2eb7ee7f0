import { runError } from "./errors.ts";

/** Settles as `work` does, or with the signal's reason as soon as it aborts. */
export function unlessAborted<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    void work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

export function stopped(resumable: boolean): Error {
  return runError("stopped", `The run was stopped.${resumable ? " The same command goes on from here." : ""}`);
}

export function cancelled(): Error {
  return runError("cancelled", "The run was cancelled.");
}
