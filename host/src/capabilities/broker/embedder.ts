import { printable, runError, SluicewayError } from "../../support/errors.ts";
import type { BrokerSetup } from "./options.ts";

const USUAL_TIMEOUT = 30_000;

interface Task {
  /** The error's code, should it fail. */
  code: string;
  /** Goes before "failed". */
  subject: string;
  plugin: string;
  step?: string;
  timeout?: number;
  signal?: AbortSignal;
}

/** Runs the embedder's own code under a time limit. What it throws may name its tables or hosts, so no tenant reads it. */
export async function callEmbedder<Result>(
  { confined }: BrokerSetup,
  { code, subject, plugin, step = "", timeout = USUAL_TIMEOUT, signal: ended }: Task,
  work: (signal: AbortSignal) => Result | Promise<Result>,
): Promise<Result> {
  const cancel = new AbortController();
  const { signal } = cancel;
  const end = (): void => cancel.abort(ended?.reason);
  const timer = setTimeout(() => cancel.abort(runError(code, `${subject} took more than ${timeout} ms.`)), timeout);
  ended?.addEventListener("abort", end);
  try {
    return await new Promise<Result>((resolve, reject) => {
      signal.addEventListener("abort", () => reject(signal.reason));
      Promise.resolve(work(signal)).then(resolve, reject);
    });
  } catch (error) {
    if (error === signal.reason && signal.aborted) throw error;
    const message = `${subject} failed: ${error instanceof Error ? error.message : String(error)}`;
    if (!confined) throw error instanceof SluicewayError ? error : runError(code, message);
    confined.onFault?.({ time: new Date().toISOString(), level: "error", step, plugin, message: printable(message) });
    throw runError(code, `${subject} failed. The host's own log has the reason.`);
  } finally {
    clearTimeout(timer);
    ended?.removeEventListener("abort", end);
  }
}
