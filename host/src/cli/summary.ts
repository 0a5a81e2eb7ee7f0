import type { RunSummary, StepSummary } from "../pipeline/results.ts";
import { count, table, toJson } from "./terminal.ts";

/** A line for each step, which says what became of every row that came in. */
export function formatSummary({ steps }: RunSummary): string {
  const rows = steps.map((step) => [
    step.id,
    step.use,
    count(step.rowsIn),
    count(Object.values(step.rowsOut).reduce((sum, rows) => sum + rows, 0)),
    count(step.rejected),
    notes(step).join("; "),
  ]);
  const header = ["step", "use", "in", "out", "rejected", rows.some((row) => row.at(-1)) ? "notes" : ""];
  return table([header, ...rows], { right: [2, 3, 4] });
}

/** `name value` for each entry, such as `delimiter ";"`. */
export function namedValues(values: Record<string, unknown> = {}): string[] {
  return Object.entries(values).map(([name, value]) => `${name} ${toJson(value)}`);
}

function notes(step: StepSummary): string[] {
  const ports = Object.entries(step.rowsOut);
  return [
    step.status === "done" ? "" : step.status,
    step.empty > 0 ? `${count(step.empty)} empty` : "",
    step.discarded > 0 ? `${count(step.discarded)} discarded` : "",
    ports.length > 1 ? ports.map(([port, rows]) => `${count(rows)} to ${port}`).join(", ") : "",
    namedValues({ ...step.found, ...step.counters, ...step.published }).join(", "),
  ].filter(Boolean);
}
