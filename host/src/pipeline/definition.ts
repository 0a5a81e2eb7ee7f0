import type { Place, Problem } from "../support/errors.ts";

/** A pipeline as the user wrote it, with parameters put in. */
export interface Definition {
  /** The pipeline file, unless it was given as an object. */
  file?: string;
  /** Relative paths start here. */
  folder: string;
  params: Record<string, string>;
  /** The same, with their declared types. */
  typedParams?: Record<string, { type: string; text: string }>;
  /** By plugin reference, then by setting. */
  settings: Record<string, Record<string, unknown>>;
  /** Each after all that it depends on, otherwise as written. */
  steps: StepDefinition[];
  /** What is wrong with the file. The steps are those that could still be read. */
  problems: Problem[];
  /** The place of the nearest thing in the file to a path such as `["steps", "out", "with", "path"]`. */
  locate(...path: (string | number)[]): Place;
}

export interface PortRef {
  step: string;
  /** Absent when only the step was named. */
  port?: string;
}

export interface StepDefinition {
  id: string;
  use: string;
  /** Numbers from YAML stay as the text that was typed, so that no digit is lost. */
  with: Record<string, unknown>;
  /** One port for the step's first input, or one for each named input. */
  from?: PortRef | { inputs: Record<string, PortRef> };
  /** The step written above, which feeds this one when it has no `from` and takes data. */
  above?: string;
  /** Process ports to wait for: `done` by default, `failed`, or a plugin's own. */
  after: PortRef[];
  /** The `if` key. */
  condition?: Condition;
  onError: "stop" | "discard";
  /** Tags, and names in a denial, that this step's output columns no longer carry. */
  untag: string[];
  /** Hidden columns that this sink may take in the clear. */
  unmasked: string[];
  /** The `writer` key of a sink, as written. */
  writer?: Record<string, unknown>;
}

export interface Condition {
  /** The steps whose counts it reads, which must end first. */
  steps: string[];
  /** `fact` gives a step's `rows`, `rejected`, a port's count or a published value. */
  holds(fact: (step: string, name: string) => unknown): boolean;
}
