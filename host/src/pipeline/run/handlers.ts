import type { PlannedStep } from "../plan/planned.ts";

/**
 * For a run that failed before any row moved: leaves the steps that answer a failure as they are, and makes
 * each of the others an empty source that is never run. Returns those others.
 */
export function keepOnlyHandlers(steps: readonly PlannedStep[]): Set<PlannedStep> {
  const others = new Set<PlannedStep>();
  for (const step of steps) {
    const inputs = Object.values(step.inputs).map((link) => link.step);
    const answers =
      inputs.length > 0 || step.triggers.some((trigger) => trigger.on === "failed" || !others.has(trigger.step));
    if (step.complete && answers && !inputs.some((earlier) => others.has(earlier))) continue;
    others.add(step);
    Object.assign(step, { inputs: {}, triggers: [], configured: { parts: () => [{ actor: () => ({}) }] } });
  }
  return others;
}
