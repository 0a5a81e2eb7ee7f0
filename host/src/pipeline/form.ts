import type { FormState, Property } from "../contract/documents.ts";
import { reachesOut } from "../step-api/properties/index.ts";
import { usageError } from "../support/errors.ts";
import { suggest } from "../support/nearest.ts";
import { type Job, type PipelineOptions, withPlan } from "./job.ts";
import { type PlannedStep, withUpstream } from "./plan/planned.ts";
import type { Form } from "./results.ts";

export interface FormOptions extends PipelineOptions {
  /** The property that the user has just changed. */
  changed?: string;
}

/** A step's properties as they stand, after the change handlers that `changed` sets off. */
export async function formOf(job: Job, id: string, { changed }: FormOptions): Promise<Form> {
  const ids = job.definition.steps.map((step) => step.id);
  const own = job.definition.steps[ids.indexOf(id)];
  if (!own) throw usageError("unknown-step", `there is no step "${id}". ${suggest(id, ids)}`);
  const values = { ...own.with };
  const changes: Record<string, unknown> = {};
  const pending: [property: string, cause?: string][] = changed === undefined ? [] : [[changed]];
  const fired = new Set(changed === undefined ? [] : [changed]);
  const steps = [...job.definition.steps.slice(0, ids.indexOf(id)), { ...own, with: values }];

  for (;;) {
    // Each handler must see what the one before it set, so the step is configured again each time.
    const form = await withPlan(
      { ...job, definition: { ...job.definition, steps } },
      { purpose: "form", formOf: id },
      async (plan) => {
        const step = plan.steps[plan.steps.length - 1];
        const properties = declared(step);
        const plugin = step.plugins?.configured.at(-1);
        while (pending.length > 0) {
          const [property, cause] = pending.shift() as [string, string?];
          if (!plugin || !properties.some(({ name, watched }) => name === property && watched)) continue;
          for (const [name, value] of Object.entries(await plugin.change(property, cause))) {
            // A plugin sets only its own properties, and never one that makes the host open something.
            if (name === changed || !plugin.role.properties?.some((one) => one.name === name && !reachesOut(one)))
              continue;
            changes[name] = value;
            if (value === null) delete values[name];
            else values[name] = value;
            if (!fired.has(name)) pending.push([name, property]);
            fired.add(name);
          }
          return undefined;
        }
        const problems = plan.problems.filter((problem) => problem.step === id && problem.code !== "output-unread");
        const complete = withUpstream([step]).every((one) => one.complete);
        return {
          properties: properties.map((property) => live(property, step.configured.form?.[property.name])),
          values,
          changes,
          problems,
          complete,
        };
      },
    );
    if (form) return form;
  }
}

function declared({ configured, type }: PlannedStep): Property[] {
  return configured.role?.properties ?? type?.manifest.kinds[type.kind]?.properties ?? [];
}

function live(property: Property, state: FormState = {}): Property & FormState {
  return { ...property, ...state, ...(reachesOut(property) && { default: undefined }) };
}
