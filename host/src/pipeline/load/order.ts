import type { StepDefinition } from "../definition.ts";
import type { Report } from "./keys.ts";

/** Puts each step after all that it depends on, otherwise as written. Steps on a cycle are reported and left out. */
export function orderSteps(steps: StepDefinition[], report: Report): StepDefinition[] {
  const needs = new Map(steps.map((step) => [step.id, dependencies(step)]));
  const cyclic = new Set<string>();
  for (const { id } of steps) {
    const cycle = cyclic.has(id) ? undefined : chain(needs, id, id);
    if (!cycle) continue;
    report(["steps", id], "cycle", `These steps wait for each other: ${[id, ...cycle].join(" → ")}.`, "key");
    for (const member of cycle) cyclic.add(member);
  }

  // Only the plan knows whether a step takes data, so the step above feeds it unless that would close a cycle.
  const byId = new Map<string, StepDefinition>();
  for (const step of steps.filter(({ id }) => !cyclic.has(id))) {
    const above = step.from || !step.above || chain(needs, step.above, step.id) ? undefined : step.above;
    if (above) needs.get(step.id)?.push(above);
    byId.set(step.id, { ...step, above });
  }

  const ordered: StepDefinition[] = [];
  const place = (id: string) => {
    const step = byId.get(id);
    if (!step) return;
    byId.delete(id);
    needs.get(id)?.forEach(place);
    ordered.push(step);
  };
  for (const { id } of steps) place(id);
  return ordered;
}

function dependencies({ from, after, condition }: StepDefinition): string[] {
  const inputs = !from ? [] : "inputs" in from ? Object.values(from.inputs) : [from];
  return [...[...inputs, ...after].map((port) => port.step), ...(condition?.steps ?? [])];
}

/** The steps through which `start` depends on `goal`, ending with `goal`. */
function chain(needs: Map<string, string[]>, start: string, goal: string, seen = new Set()): string[] | undefined {
  for (const next of needs.get(start) ?? []) {
    if (next === goal) return [goal];
    if (seen.has(next)) continue;
    const rest = chain(needs, next, goal, seen.add(next));
    if (rest) return [next, ...rest];
  }
  return undefined;
}
