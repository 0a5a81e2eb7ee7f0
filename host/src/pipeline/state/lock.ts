import { mkdirSync, readdirSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { runError, usageError } from "../../support/errors.ts";
import { fileProblem, shownPath } from "../../support/files.ts";
import { newRunName } from "../run/execution.ts";

const BEAT = 2000;
/** A lock from another machine, or whose process number is in use again, is stale after this long without a beat. */
const STALE = 20_000;

/**
 * Keeps a second run out of a state folder, and returns the release. Each run puts down a file of its own
 * and then looks for others, so two that start together may both give way but never both go on.
 */
export function lockState(folder: string): () => void {
  const machine = encodeURIComponent(hostname());
  const own = `lock ${machine} ${process.pid} ${newRunName()}`;
  const path = join(folder, own);
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(path, "");
  } catch (error) {
    throw runError(...fileProblem(error, "keep the run's state"), { file: shownPath(folder) });
  }
  for (const name of readdirSync(folder).filter((other) => other.startsWith("lock ") && other !== own)) {
    const [, where, pid] = name.split(" ");
    const beat = statSync(join(folder, name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (Date.now() - beat < STALE && (where !== machine || isRunning(Number(pid)))) {
      rmSync(path);
      const message = `another run (process ${pid} on ${where}) is using this state. Wait for it to end, or give this run its own --state.`;
      throw usageError("state-in-use", message, { file: shownPath(folder) });
    }
    rmSync(join(folder, name), { force: true });
  }
  const beating = setInterval(() => {
    if (statSync(path, { throwIfNoEntry: false })) utimesSync(path, new Date(), new Date());
  }, BEAT).unref();
  return () => {
    clearInterval(beating);
    rmSync(path, { force: true });
  };
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
