// The compiler runs on a thread of its own: when it crashes it calls `process.exit`, which there ends only that thread.

import { once } from "node:events";
import { join, relative } from "node:path";
import { Worker } from "node:worker_threads";
import { SluicewayError, usageError } from "../support/errors.ts";
import { packagePath } from "../support/paths.ts";
import { Semaphore } from "../support/semaphore.ts";

export interface CompileRequest {
  folder: string;
  entry: string;
  debug: boolean;
}

interface Compiled {
  component: Uint8Array;
  /** The text of each source that was read. */
  sources: Map<string, string>;
}

export type Answer = Compiled | Pick<SluicewayError, "problems">;

const CRASH =
  "The AssemblyScript compiler crashed. It does so when a top-level constant is used by a function in its own " +
  "initialiser: give that constant a type, or attach the function in a later statement.";

let worker: Worker | undefined;
const queue = new Semaphore(1);

/** `compiler` is the folder of its package. */
export function compileApart(job: CompileRequest, compiler: string): Promise<Compiled> {
  return queue.run(() => ask(job, compiler));
}

async function ask(job: CompileRequest, compiler: string): Promise<Compiled> {
  const thread = worker ?? new Worker(packagePath("dist/build-worker.js"), { execArgv: [], workerData: { compiler } });
  const asked = new AbortController();
  worker = undefined;
  thread.ref();
  thread.postMessage(job);
  const [answer]: (Answer | undefined)[] = await Promise.race([
    once(thread, "message", asked),
    once(thread, "exit", asked).then(() => []),
  ]).finally(() => asked.abort());
  if (!answer) throw usageError("compile-error", CRASH, { file: relative("", join(job.folder, job.entry)) });
  thread.unref();
  worker = thread;
  if ("problems" in answer) throw new SluicewayError(answer.problems);
  return answer;
}
