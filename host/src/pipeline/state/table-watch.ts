import { statSync } from "node:fs";
import { hasWriter } from "../../steps/read/writers.ts";
import { strictStamp } from "../../store/local-object.ts";
import type { Plan } from "../plan/planned.ts";
import { Demands } from "./demand.ts";

const POLL = 500;

/** Calls `changed` once the file of a table, such as a `lookup`'s, is different and whole. Returns the end of watching. */
export function watchTables({ steps }: Plan, changed: () => void): () => void {
  const demands = new Demands(steps);
  const paths = steps.flatMap((step) => (demands.isTable(step) && step.configured.tracked) || []);
  const first = stampsOf(paths);
  let earlier: (string | undefined)[] = [];
  const polling = setInterval(() => {
    const now = stampsOf(paths);
    if (now !== undefined && now !== first && earlier.length === 2 && earlier.every((stamps) => stamps === now))
      changed();
    earlier = [...earlier.slice(-1), now];
  }, POLL);
  return () => clearInterval(polling);
}

/** Undefined while one of the files is away, empty or being written. */
function stampsOf(paths: string[]): string | undefined {
  try {
    const all = paths.map((path) => statSync(path));
    return all.some((stats) => stats.size === 0 || hasWriter(stats)) ? undefined : all.map(strictStamp).join();
  } catch {
    return undefined;
  }
}
