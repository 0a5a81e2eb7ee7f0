// A `key=value` folder puts a column's value into the names of files, and so into what tells of those files.
import { withoutValues } from "../../store/partition-names.ts";
import type { Problem } from "../../support/errors.ts";
import { isMapping } from "../../support/plain.ts";
import type { Definition } from "../definition.ts";
import type { PlannedStep } from "./planned.ts";

/** The bundled steps that protect their `columns`. */
const PROTECTING = ["mask", "hash"];

/** The keys of folders whose values no message may show. */
export function hiddenKeys(steps: readonly PlannedStep[]): string[] {
  const sources = steps.filter(({ definition }) => definition.use === "read");
  const keys = sources.flatMap(({ hidden = [] }) => hidden);
  if (sources.every(({ complete }) => complete)) return keys;
  // A file that cannot be read leaves the later steps unplanned, so what they would hide is taken from their text.
  const named = steps.flatMap(({ definition: { use, with: given } }) => {
    if (PROTECTING.includes(use)) return [given.columns].flat();
    return use === "read" && isMapping(given.tags) ? Object.keys(given.tags) : [];
  });
  return [...keys, ...named.map(String)];
}

const planned = new WeakMap<Definition, string[]>();

/** Those of all plans of a pipeline so far, after adding those of `steps`. A following run is planned many times. */
export function knownHiddenKeys(definition: Definition, steps?: readonly PlannedStep[]): string[] {
  if (steps) planned.set(definition, [...new Set([...knownHiddenKeys(definition), ...hiddenKeys(steps)])]);
  return planned.get(definition) ?? [];
}

export function withoutHiddenFolders(problem: Problem, keys: readonly string[]): Problem {
  const { file, message } = problem;
  return { ...problem, message: withoutValues(message, keys), ...(file && { file: withoutValues(file, keys) }) };
}
