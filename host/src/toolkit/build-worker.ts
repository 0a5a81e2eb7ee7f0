// The compiler's thread. It stays up between builds, because a warm compiler is many times faster.
import { parentPort } from "node:worker_threads";
import { SluicewayError } from "../support/errors.ts";
import { compile } from "./build-compile.ts";
import { componentFrom } from "./build-component.ts";
import type { Answer, CompileRequest } from "./build-thread.ts";

// A crash is reported in one sentence by the other side, in place of the compiler's own stack trace.
console.error = () => {};

async function answer({ folder, entry, debug }: CompileRequest): Promise<Answer> {
  try {
    const { core, sources } = await compile(folder, entry, debug);
    return { component: await componentFrom(core), sources };
  } catch (error) {
    if (error instanceof SluicewayError) return { problems: error.problems };
    throw error;
  }
}

parentPort?.on("message", async (job: CompileRequest) => parentPort?.postMessage(await answer(job)));
