import { readFileSync } from "node:fs";
import { hostname } from "node:os";

/** This machine, as part of a file's name. */
export function machineName(): string {
  return encodeURIComponent(hostname());
}

/** A process that was killed, and that its parent has not yet waited for, does not count. */
export function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return process.platform !== "linux" || !/\) [ZX] /.test(readFileSync(`/proc/${pid}/stat`, "latin1"));
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
