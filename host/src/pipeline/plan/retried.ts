// A rejected row has its columns as the rejecting step got them. Fed back in, it goes through the earlier steps again.
import type { Change } from "../../step-api/configured.ts";
import { dataOutputs, identitiesOf, takenBy } from "./hidden.ts";
import { closure } from "./lineage.ts";
import { inputFields, type PlannedStep, streamedInputs } from "./planned.ts";
import { ERRORS } from "./ports.ts";

/** Tells each source that retries rows which steps reject them with a column already changed. */
export function markChanges(steps: readonly PlannedStep[]): void {
  const complete = steps.filter((step) => step.complete);
  for (const source of complete) if (source.configured.retries) source.changes = changesAfter(source, complete);
}

function changesAfter(source: PlannedStep, steps: readonly PlannedStep[]): Change[] {
  // A column that is set anew, and whose old value nothing reads, comes out the same the second time.
  const read = closure(identitiesOf(steps.flatMap(takenBy).filter(({ rejected }) => !rejected)), "parents");
  const names = new Set(dataOutputs(source).flatMap(({ name, identity }) => (read.has(identity) ? [name] : [])));
  type Changed = Omit<Change, "rejecter"> | undefined;
  /** For each step that the source's rows reach, the first change in those that it takes. */
  const before = new Map<PlannedStep, Changed>([[source, undefined]]);
  const changedBy = (step: PlannedStep, port: string): Changed => {
    if (step === source || port === ERRORS || step.configured.merges || step.configured.idempotent) return undefined;
    const inputs = inputFields(step);
    const made = step.outputs[port]?.find(
      ({ name, carries }) => names.has(name) && !(carries && inputs[carries.input][carries.index].name === name),
    );
    return made && { step: step.id, column: made.name };
  };
  for (const step of steps) {
    const links = streamedInputs(step)
      .map((input) => step.inputs[input])
      .filter((link) => before.has(link.step));
    if (links.length > 0)
      before.set(step, links.map((link) => before.get(link.step) ?? changedBy(link.step, link.port)).find(Boolean));
  }
  return [...before].flatMap(([{ id }, change]) => (change ? [{ ...change, rejecter: id }] : []));
}
