import type { StepType } from "../../step-api/step.ts";
import { usageError } from "../../support/errors.ts";
import type { Sink } from "./sink.ts";
import { sinkStep } from "./sink-step.ts";
import type { Source } from "./source.ts";
import { sourceStep } from "./source-step.ts";

/** The steps that a host was given, by `use`. `taken` are the names of those that ship. */
export function connectorSteps(given: Record<string, Source | Sink>, taken: string[]): Record<string, StepType> {
  const entries = Object.entries(given).map(([name, connector]) => {
    if (!/^[a-z][\w-]*$/i.test(name))
      throw usageError("bad-option", `"${name}" cannot name a step. Use letters, digits, "-" and "_".`);
    if (taken.includes(name)) throw usageError("bad-option", `a step named "${name}" ships. Give yours another name.`);
    if (typeof connector?.definition?.configure !== "function")
      throw usageError("bad-option", `step "${name}" must be made by defineSource or defineSink, with \`configure\`.`);
    return [name, connector.kind === "source" ? sourceStep(name, connector) : sinkStep(name, connector)];
  });
  return Object.fromEntries(entries);
}
