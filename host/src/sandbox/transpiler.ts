// jco runs in a child process: there its time and memory can be bounded whatever a component makes it
// do, a crash harms nothing, and its 200 MB go back to the system when it is done.

import { type ChildProcess, fork } from "node:child_process";
import { packagePath } from "../support/paths.ts";
import { Semaphore } from "../support/semaphore.ts";
import { Inadmissible, PAGE_BYTES } from "./wasm/reader.ts";

const LONGEST_MS = 60_000;
const IDLE_MS = 1000;
const MOST_MIB = 1024;
// One short job does not repay optimising the transpiler's own code.
const FLAGS = [
  "--liftoff-only",
  "--wasm-lazy-compilation",
  "--wasm-lazy-validation",
  `--wasm-max-mem-pages=${(MOST_MIB << 20) / PAGE_BYTES}`,
  `--max-old-space-size=${MOST_MIB}`,
];

interface Jobs {
  /** A component with the imports and exports of a world, and no code. */
  stub(input: { witSource: string; world: string }): Uint8Array;
  transpile(input: { bytes: Uint8Array; options: object }): {
    files: Record<string, Uint8Array>;
    syncFastPathBlocker?: string;
  };
}

let child: ChildProcess | undefined;
let idle: NodeJS.Timeout | undefined;
const queue = new Semaphore(1);

/** Runs one job after those already asked for. Throws `Inadmissible` if jco fails or overruns. */
export function runJco<Job extends keyof Jobs>(
  job: Job,
  input: Parameters<Jobs[Job]>[0],
): Promise<ReturnType<Jobs[Job]>> {
  return queue.run(async () => {
    try {
      return await send<ReturnType<Jobs[Job]>>({ job, input });
    } catch (error) {
      stop();
      throw error;
    } finally {
      idle = setTimeout(stop, IDLE_MS).unref();
    }
  });
}

function send<T>(message: object): Promise<T> {
  clearTimeout(idle);
  const running = child?.connected ? child : start();
  child = running;
  let deadline: NodeJS.Timeout;
  return new Promise<T>((resolve, reject) => {
    const refuse = (reason: string): void => reject(new Inadmissible(reason));
    deadline = setTimeout(() => refuse(`took more than ${LONGEST_MS / 1000} s to prepare`), LONGEST_MS);
    running.once("exit", (code, signal) => refuse(`stopped the transpiler (${signal ?? `status ${code}`})`));
    running.once("message", ({ value, error }: { value: T; error?: string }) =>
      error === undefined ? resolve(value) : refuse(`is not a valid component (${gist(error)})`),
    );
    running.removeAllListeners("error").on("error", reject).send(message);
  }).finally(() => {
    clearTimeout(deadline);
    running.removeAllListeners("exit").removeAllListeners("message");
  });
}

function start(): ChildProcess {
  const started = fork(packagePath("host/transpiler.js"), {
    execArgv: FLAGS,
    serialization: "advanced",
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  // During a job its deadline keeps Node alive. The child ends by itself when its channel closes.
  started.unref();
  started.channel?.unref();
  return started;
}

function stop(): void {
  child?.kill("SIGKILL");
  child = undefined;
}

/** jco's errors list their causes, the root last. */
function gist(error: string): string {
  return (error.trim().split("\n").at(-1) ?? "").replace(/^\s*(\d+: )?/, "").slice(0, 200);
}
