// How a capability says no. A refusal is the plugin's to handle; any other error makes it trap.
import { fileProblem } from "../support/files.ts";

type Reason = "denied" | "invalid" | "missing" | "limit" | "unavailable" | "failed";

export interface Refusal {
  reason: Reason;
  message: string;
}

/** jco hands the `payload` of a thrown error to the plugin, as the `err` of a result. */
export class Refused extends Error {
  readonly payload: Refusal;

  constructor(reason: Reason, message: string) {
    super(message);
    this.payload = { reason, message };
  }
}

/** A WIT result as jco writes it. It is plain data, so it also crosses threads. */
export type Result<T> = { tag: "ok"; val: T } | { tag: "err"; val: Refusal };

export async function settle<T>(work: () => T | Promise<T>): Promise<Result<T>> {
  try {
    return { tag: "ok", val: await work() };
  } catch (error) {
    if (error instanceof Refused) return { tag: "err", val: error.payload };
    throw error;
  }
}

/** Runs system calls, and turns their failure into a refusal. */
export function onDisk<T>(action: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    const [code, message] = fileProblem(error, action);
    throw new Refused(code === "file-not-found" ? "missing" : "failed", message);
  }
}

/** Plugin text is cut before the host keeps or shows it. */
export function cut(text: string, most = 200): string {
  return text.length > most ? `${text.slice(0, most).toWellFormed()}…` : text;
}

export function checkName(name: string): string {
  if (name.length === 0 || name.length > 200) throw new Refused("invalid", "A name has 1 to 200 characters.");
  return name;
}
