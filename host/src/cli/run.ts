import { constants } from "node:os";
import type { PipelineSource } from "../pipeline/load/index.ts";
import type { Progress, RunSummary } from "../pipeline/results.ts";
import { RunError } from "../pipeline/run/run-error.ts";
import { type Problem, SluicewayError } from "../support/errors.ts";
import { deferOptimisation } from "./compiler.ts";
import { EXIT_STATUS } from "./failure.ts";
import type { Log } from "./log.ts";
import type { ListenFlags } from "./options.ts";
import { clearProgress, showProgress } from "./progress.ts";
import { type PipelineOptions, withHost } from "./session.ts";
import { formatSummary } from "./summary.ts";
import { print, say, toJson, untilSignal } from "./terminal.ts";

export interface RunOptions extends PipelineOptions, ListenFlags {
  state?: string;
  reset?: boolean;
  allowRepeats?: boolean;
  follow?: boolean;
  catchUp?: boolean;
  quiet?: boolean;
  metricsPort?: number;
}

export async function run(pipeline: PipelineSource, options: RunOptions): Promise<void> {
  await withHost(options, async (host, call, log) => {
    const { state, reset, allowRepeats, follow, catchUp, metricsPort: port } = options;
    deferOptimisation();
    const signals = watchSignals(follow || catchUp || state !== undefined, log);
    const metrics =
      port === undefined ? undefined : await (await import("./metrics.ts")).serveMetrics({ ...options, port }, log);
    const onProgress = (progress: Progress) => {
      metrics?.update(progress);
      if (isForPeople(options) && process.stderr.isTTY) showProgress(progress);
    };
    try {
      report(
        await host.run(pipeline, { ...call, ...signals, state, reset, allowRepeats, follow, catchUp, onProgress }),
        [],
        options,
        log,
      );
    } catch (error) {
      clearProgress();
      if (!(error instanceof SluicewayError)) throw error;
      if (error.code === "closed-pipe") return endAsIfBy("SIGPIPE");
      report(error instanceof RunError ? error.summary : undefined, error.problems, options, log);
      const interruption = signals.signal.reason ?? (error.code === "stopped" && signals.stop.reason);
      if (interruption) {
        log({ level: "info", message: error.code === "stopped" ? error.problems[0].message : "Cancelled." });
        endAsIfBy(interruption);
      } else if (options.logFormat === "json") process.exitCode = EXIT_STATUS[error.category];
      else throw error;
    } finally {
      await metrics?.close();
    }
  });
}

/** A run that can stop and lose nothing does so at the first signal. Each reason is the signal's name. */
function watchSignals(canStop: boolean, log: Log): { stop: AbortSignal; signal: AbortSignal } {
  const [stop, cancel] = [new AbortController(), new AbortController()];
  untilSignal().then(async (first) => {
    if (!canStop) return cancel.abort(first);
    const second = untilSignal();
    log({ level: "info", message: "Finishing what is in flight. Signal again to cancel." });
    stop.abort(first);
    cancel.abort(await second);
  });
  return { stop: stop.signal, signal: cancel.signal };
}

function report(summary: RunSummary | undefined, problems: readonly Problem[], options: RunOptions, log: Log): void {
  const ok = problems.length === 0;
  clearProgress();
  if (options.json) print(toJson({ ok, ...summary, problems }));
  // A failed run has written nothing, unless it keeps checkpoints, so its counts would only bury the reason.
  else if (
    summary &&
    isForPeople(options) &&
    (ok || options.follow || options.catchUp || options.state !== undefined)
  ) {
    say(formatSummary(summary) + (ok ? `\nDone in ${(summary.milliseconds / 1000).toFixed(2)} s.` : ""));
  }
  if (options.logFormat !== "json") return;
  for (const problem of problems) log({ level: "error", ...problem });
  if (summary) log({ level: "info", message: ok ? "Run done." : "Run failed.", ...summary });
}

function isForPeople({ quiet, logFormat }: RunOptions): boolean {
  return !quiet && logFormat !== "json";
}

/** The status that a shell gives a program that the signal ended. */
function endAsIfBy(signal: NodeJS.Signals): void {
  process.exitCode = 128 + constants.signals[signal];
}
