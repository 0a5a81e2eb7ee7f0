import { constants } from "node:os";
import { isatty } from "node:tty";
import type { PipelineSource } from "../pipeline/load/index.ts";
import type { RunSummary } from "../pipeline/results.ts";
import { RunError } from "../pipeline/run/run-error.ts";
import { type Problem, SluicewayError } from "../support/errors.ts";
import { EXIT_STATUS } from "./failure.ts";
import { clearProgress, showProgress } from "./progress.ts";
import { type PipelineOptions, withHost } from "./session.ts";
import { formatSummary } from "./summary.ts";
import { print, say, toJson, untilSignal } from "./terminal.ts";

export interface RunOptions extends PipelineOptions {
  state?: string;
  reset?: boolean;
  follow?: boolean;
  quiet?: boolean;
}

export async function run(pipeline: PipelineSource, options: RunOptions): Promise<void> {
  await withHost(options, async (host, call, log) => {
    const { state, reset, follow } = options;
    const forPeople = !options.quiet && options.logFormat !== "json";
    const [stop, cancel] = [new AbortController(), new AbortController()];

    untilSignal().then(async (first) => {
      let signal = first;
      if (follow || state) {
        log({ level: "info", message: "Finishing what is in flight. Signal again to cancel." });
        stop.abort();
        signal = await untilSignal();
      }
      cancel.abort();
      process.exitCode = 128 + constants.signals[signal];
    });

    const report = (summary: RunSummary | undefined, problems: readonly Problem[]) => {
      clearProgress();
      if (options.json) print(toJson({ ok: problems.length === 0, ...summary, problems }));
      else if (summary && forPeople) say(formatSummary(summary));
      if (options.logFormat !== "json") return;
      for (const problem of problems) log({ level: "error", ...problem });
      if (summary) log({ level: "info", message: problems.length === 0 ? "Run done." : "Run failed.", ...summary });
    };

    try {
      const onProgress = forPeople && isatty(2) ? showProgress : undefined;
      const controls = { signal: cancel.signal, stop: stop.signal, onProgress };
      const summary = await host.run(pipeline, { ...call, state, reset, follow, ...controls });
      report(summary, []);
      if (forPeople && !options.json) say(`Done in ${(summary.milliseconds / 1000).toFixed(2)} s.`);
    } catch (error) {
      clearProgress();
      if (!(error instanceof SluicewayError)) throw error;
      if (error.code === "closed-pipe") {
        process.exitCode = 128 + constants.signals.SIGPIPE;
        return;
      }
      report(error instanceof RunError ? error.summary : undefined, error.problems);
      if (cancel.signal.aborted) log({ level: "info", message: "Cancelled." });
      else if (options.logFormat === "json") process.exitCode = EXIT_STATUS[error.category];
      else throw error;
    }
  });
}
