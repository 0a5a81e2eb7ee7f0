// The broker adds up all that a step's plugins counted in this process. A run must also have what they
// counted before a restart, and nothing of an earlier pass that only inferred types.
import type { StepReport } from "../../capabilities/broker/step-facts.ts";

/** What to add to the broker's report from `now` on, so that it goes on from `saved`. */
export function carryOver(saved: StepReport, now: StepReport): StepReport {
  return { published: saved.published, counters: added(saved.counters, now.counters, -1) };
}

export function withCarried(report: StepReport, carried: StepReport = {}): StepReport {
  const counters = added(carried.counters, report.counters, 1);
  const published = (carried.published ?? report.published) && { ...carried.published, ...report.published };
  return { ...report, ...(counters && { counters }), ...(published && { published }) };
}

type Counters = StepReport["counters"];

function added(base: Counters, more: Counters, sign: 1 | -1): Counters {
  if (!more) return base;
  const sums = new Map(Object.entries(base ?? {}));
  for (const [name, count] of Object.entries(more)) sums.set(name, (sums.get(name) ?? 0) + sign * count);
  return Object.fromEntries(sums);
}
