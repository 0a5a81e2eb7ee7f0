import type { StepSummary } from "../pipeline/results.ts";

export const METRICS_TYPE = "text/plain; version=0.0.4; charset=utf-8";

/** Upper bounds, in seconds. */
const BUCKETS = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, Infinity];

type Sample = [labels: Record<string, string | number>, value: number, suffix?: string];

/** The steps' running totals in Prometheus' text format. The engine keeps the counts, so no registry is needed. */
export function stepMetrics(steps: readonly StepSummary[]): string {
  const each = (value: (step: StepSummary) => number | undefined) =>
    steps.map((step): Sample => [{ step: step.id }, value(step) ?? 0]);
  const by = (label: string, values: (step: StepSummary) => Record<string, number> | undefined) =>
    steps.flatMap((step) =>
      Object.entries(values(step) ?? {}).map(([key, value]): Sample => [{ step: step.id, [label]: key }, value]),
    );
  const families: [name: string, help: string, samples: Sample[]][] = [
    ["rows_in_total", "Rows that came in.", each((step) => step.rowsIn)],
    ["rows_out_total", "Rows that left by each port.", by("port", (step) => step.rowsOut)],
    ["rows_rejected_total", "Rows that were rejected.", each((step) => step.rejected)],
    ["seconds_total", "Time spent on workers.", each((step) => step.milliseconds / 1000)],
    ["fuel_total", "Fuel that metered plugins have used.", each((step) => step.fuel)],
    ["denials_total", "Calls that a grant did not allow.", each((step) => step.denials)],
    ["counter_total", "The plugin's own counters.", by("name", (step) => step.counters)],
    ["memory_bytes", "Memory of the largest plugin instance.", each((step) => step.memory)],
    ["failed", "1 if the step has failed.", each((step) => Number(step.status === "failed"))],
  ];
  const resident = family("process_resident_memory_bytes", "Resident memory.", [[{}, process.memoryUsage.rss()]]);
  return families.map(([name, help, samples]) => family(`sluiceway_step_${name}`, help, samples)).join("") + resident;
}

/** Counts a server's answers by status and by the time they took. */
export class RequestMetrics {
  private readonly byStatus = new Map<number, number>();
  private readonly byBucket = BUCKETS.map(() => 0);
  private seconds = 0;

  record(status: number, seconds: number): void {
    this.byStatus.set(status, (this.byStatus.get(status) ?? 0) + 1);
    this.byBucket[BUCKETS.findIndex((bound) => seconds <= bound)]++;
    this.seconds += seconds;
  }

  format(inFlight: number): string {
    let count = 0;
    const buckets = BUCKETS.map((bound, index): Sample => {
      count += this.byBucket[index];
      return [{ le: bound === Infinity ? "+Inf" : bound }, count, "_bucket"];
    });
    const statuses = [...this.byStatus].map(([status, answers]): Sample => [{ status }, answers]);
    const times: Sample[] = [...buckets, [{}, this.seconds, "_sum"], [{}, count, "_count"]];
    return (
      family("sluiceway_requests_total", "Answers to rows, by status.", statuses) +
      family("sluiceway_request_seconds", "Time to answer.", times, "histogram") +
      family("sluiceway_requests_in_flight", "Requests that wait for an answer.", [[{}, inFlight]])
    );
  }
}

function family(name: string, help: string, samples: Sample[], type = name.endsWith("_total") ? "counter" : "gauge") {
  const lines = samples.map(([labels, value, suffix = ""]) => {
    const pairs = Object.entries(labels).map(([label, text]) => `${label}="${escapeLabel(String(text))}"`);
    return `${name}${suffix}${pairs.length > 0 ? `{${pairs}}` : ""} ${value}\n`;
  });
  return `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n${lines.join("")}`;
}

function escapeLabel(text: string): string {
  return text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n");
}
