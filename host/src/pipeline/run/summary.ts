import type { PipelineContext } from "../pipeline-context.ts";
import type { PlannedStep } from "../plan/planned.ts";
import { ERRORS } from "../plan/ports.ts";
import type { StepSummary } from "../results.ts";
import { emptyTally, type Tally } from "../worker/node-emitter.ts";
import { withCarried } from "./reports.ts";

/** Accounts for every row of a step. */
export function summarize(
  step: PlannedStep,
  status: StepSummary["status"],
  tally: Tally | undefined,
  { broker, setup }: PipelineContext,
): StepSummary {
  const { rowsIn, rowsOut, rejected, discarded, empty, milliseconds, memory } = tally ?? emptyTally();
  const ports = Object.keys(step.outputs).filter((port) => port !== ERRORS);
  const given = Object.fromEntries(ports.map((port) => [port, rowsOut[port] ?? 0]));
  const met = Object.values(given).reduce((sum, rows) => sum + rows, rejected + empty);
  const usage = setup.fuel.usage(step.id);
  const { found } = step.configured;
  return {
    id: step.id,
    use: step.definition.use,
    status,
    rowsIn: step.kind === "source" ? met : rowsIn,
    rowsOut: step.kind === "sink" ? { out: rowsIn - rejected } : given,
    rejected,
    discarded,
    empty,
    milliseconds: milliseconds + (usage?.failedMilliseconds ?? 0),
    ...(usage && { fuel: usage.fuel }),
    ...(memory && { memory }),
    ...(found && Object.keys(found).length > 0 && { found }),
    ...withCarried(broker.report(step.id), tally?.carried),
  };
}

/** The numbers that conditions and plugins can ask a step for, by name. */
export function countsOf(step: StepSummary | undefined): Map<string, number> {
  if (!step) return new Map();
  const { counters, rowsOut, rejected } = step;
  return new Map(
    Object.entries({ ...counters, ...rowsOut, rows: Object.values(rowsOut)[0], rejected, errors: rejected }),
  );
}
