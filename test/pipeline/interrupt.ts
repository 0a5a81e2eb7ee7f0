import { existsSync, readFileSync } from "node:fs";
import { failureOf } from "../support/run.ts";

/** Runs until some rows are checkpointed, and then stops or is cancelled. */
export async function interrupt(host, steps, options, how = "signal", track = 0) {
  const controller = new AbortController();
  const checkpoint = `${options.cwd}/${options.state}/run/${track}.checkpoint`;
  const before = existsSync(checkpoint) ? readFileSync(checkpoint) : Buffer.of();
  const watching = setInterval(
    () => existsSync(checkpoint) && !readFileSync(checkpoint).equals(before) && controller.abort(),
    1,
  );
  return failureOf(host.run({ steps }, { ...options, [how]: controller.signal })).finally(() =>
    clearInterval(watching),
  );
}
