// Whether an unfinished run that has delivered rows can go on although its pipeline or input has changed.
import type { PlannedStep } from "../plan/planned.ts";
import { ERRORS } from "../plan/ports.ts";
import { type Demands, takesRejects } from "./demand.ts";
import type { Fingerprint, StepPrint } from "./fingerprint.ts";
import type { StoredRun } from "./store.ts";

export interface Edit {
  id: string;
  what: "was added" | "was removed" | "changed" | "has other columns" | "has other links" | "has other input";
}

export function editsOf(before: Fingerprint, now: Fingerprint): Edit[] {
  return [...new Set([...Object.keys(now), ...Object.keys(before)])].flatMap((id): Edit[] => {
    if (!Object.hasOwn(before, id)) return [{ id, what: "was added" }];
    if (!Object.hasOwn(now, id)) return [{ id, what: "was removed" }];
    const aspects: [keyof StepPrint, Edit["what"]][] = [
      ["definition", "changed"],
      ["columns", "has other columns"],
      ["links", "has other links"],
      ["data", "has other input"],
    ];
    return aspects.filter(([key]) => before[id][key] !== now[id][key]).map(([, what]) => ({ id, what }));
  });
}

/** A following run that was stopped in good order: its sinks hold nothing back. */
export function isDrained({ record, checkpoints }: StoredRun): boolean {
  const all = [...checkpoints.values()];
  return record.follow && all.some(({ drained }) => drained) && all.every(({ done, drained }) => done || drained);
}

/** The first edit that the stored run cannot go on after. */
export function obstacleOf(
  edits: Edit[],
  stored: StoredRun,
  now: Fingerprint,
  steps: readonly PlannedStep[],
  demands: Demands,
): Edit | undefined {
  const { follow, fingerprint: before } = stored.record;
  const drained = isDrained(stored);
  const whole = follow ? new Set() : feedingWholeResults(steps);
  const checkpointOf = (id: string) =>
    [...stored.checkpoints.values()].find(({ tallies }) => Object.hasOwn(tallies, id));
  return edits.find(({ id, what }) => {
    const step = steps.find((each) => each.id === id);
    if (!step) return checkpointOf(id) !== undefined && !before[id].stateless && !drained;
    if (what !== "was added" && !checkpointOf(id) && stored.checkpoints.size > 0) return false;
    if (what === "has other input" && !demands.isTable(step))
      return !demands.of(step).has("new") && !checkpointOf(id)?.done;
    // Half of such a result would follow the old rule, and half the new.
    if (whole.has(step)) return true;
    if (demands.isTable(step)) return false;
    if (what === "was added") return !now[id].stateless && !drained && !takesRejects(step);
    if (before[id].stateless && now[id].stateless) return false;
    if (before[id].use !== now[id].use) return true;
    return !(what === "has other links" || step.configured.tracked || (step.kind === "sink" && drained));
  });
}

/** The steps whose accepted rows go into one result for the whole run: a total, or a file that is replaced. */
function feedingWholeResults(steps: readonly PlannedStep[]): Set<PlannedStep> {
  const found = new Set<PlannedStep>();
  for (const step of steps.toReversed()) {
    const { blocking, delivery } = step.configured;
    if (blocking || (delivery === "replace" && !takesRejects(step))) found.add(step);
    if (!found.has(step)) continue;
    for (const { step: earlier, port } of Object.values(step.inputs)) if (port !== ERRORS) found.add(earlier);
  }
  return found;
}
