import { mkdirSync, readdirSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { runError, usageError } from "../../support/errors.ts";
import { fileProblem, shownPath } from "../../support/files.ts";
import { isRunning, machineName } from "../../support/processes.ts";
import { newRunName } from "../run/execution.ts";

const BEAT = 500;
const POLL = 25;
/** A lock from another machine, or whose process number is in use again, is stale after this long without a beat. */
const STALE = 20_000;

/**
 * Keeps a second run out of a state folder, and returns the release. Each run puts down a file of its own
 * and then looks for others, so two that start together may both give way but never both go on.
 */
export async function lockState(folder: string): Promise<() => void> {
  const own = `lock ${machineName()} ${process.pid} ${newRunName()}`;
  const path = join(folder, own);
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(path, "");
  } catch (error) {
    throw runError(...fileProblem(error, "keep the run's state"), { file: shownPath(folder) });
  }
  const beating = setInterval(() => {
    if (beatOf(path) > 0) utimesSync(path, new Date(), new Date());
  }, BEAT).unref();
  const release = (): void => {
    clearInterval(beating);
    rmSync(path, { force: true });
  };
  for (const name of readdirSync(folder).filter((other) => other.startsWith("lock ") && other !== own)) {
    const [, machine, pid] = name.split(" ");
    if (await isHeld(join(folder, name), () => machine !== machineName() || isRunning(Number(pid)))) {
      release();
      const message = `another run (process ${pid} on ${machine}) is using this state. Wait for it to end, or give this run its own --state.`;
      throw usageError("state-in-use", message, { file: shownPath(folder) });
    }
    rmSync(join(folder, name), { force: true });
  }
  return release;
}

/** A killed process takes a moment to go, so only a new beat proves that the holder lives. */
async function isHeld(path: string, mayLive: () => boolean): Promise<boolean> {
  const [first, since] = [beatOf(path), Date.now()];
  for (; mayLive() && Date.now() - Math.min(first, since) < STALE; await sleep(POLL)) {
    const beat = beatOf(path);
    if (beat !== first) return beat > 0;
  }
  return false;
}

function beatOf(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}
