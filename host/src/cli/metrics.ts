import type { Progress, StepSummary } from "../pipeline/results.ts";
import { listen } from "../server/listen.ts";
import { METRICS_TYPE, stepMetrics } from "../server/metrics.ts";
import { announce, listenOptions } from "./listening.ts";
import type { Log } from "./log.ts";
import type { ListenFlags } from "./options.ts";

/** Serves the counts of a run's latest progress, for Prometheus to collect. */
export async function serveMetrics(flags: ListenFlags, log: Log) {
  let steps: StepSummary[] = [];
  const server = await listen(
    (app) => {
      app.get("/health", (context) => context.json({ status: "ok" }));
      app.get("/metrics", (context) => context.body(stepMetrics(steps), 200, { "content-type": METRICS_TYPE }));
    },
    { ...listenOptions(flags), isPublic: (path) => path === "/health" },
  );
  announce(server, "Serving /metrics", log);
  return {
    update(progress: Progress) {
      steps = progress.steps;
    },
    close: server.close,
  };
}
