import type { Kind, Port } from "../../contract/documents.ts";
import type { PluginAccess } from "../../plugin-adapter/access.ts";
import type { ColumnRef, InputField } from "../../step-api/columns.ts";
import type { Change, Configured } from "../../step-api/configured.ts";
import type { StepType } from "../../step-api/step.ts";
import type { Problem } from "../../support/errors.ts";
import type { Definition, StepDefinition } from "../definition.ts";

/** A column as the planner knows it. */
export interface PlannedField extends InputField {
  /** The `step.column` that made it. */
  source: string;
  identity: Identity;
  /** The input column of its step that it is, unchanged. */
  carries?: ColumnRef;
  madeFrom?: string[];
  /** It has come through an `errors` port. */
  rejected?: boolean;
}

/**
 * A node of the lineage graph: the values of a column, from the step that makes them through all that carry them.
 * Columns share its lists, or wide tables would cost their square.
 */
export interface Identity {
  name: string;
  /** All that it was made from. */
  parents: readonly Identity[];
  /** The parents whose values it may give away, and those of them that can certainly be read in it. */
  reveals: readonly Identity[];
  copies: readonly Identity[];
  /** The parents that it stands for, as after a `cast`. To hide it is to hide them. */
  replaces: readonly Identity[];
  /** It was given a tag, as opposed to being made from a column that has one. */
  tagged: boolean;
  /** It is what a step such as `mask` made of the columns that it protects. */
  masked?: boolean;
  /** It was made from rejected rows. */
  rejected?: boolean;
}

export interface Link {
  step: PlannedStep;
  port: string;
}

export interface Trigger {
  step: PlannedStep;
  on: "done" | "failed";
}

/** What happens to rejected rows that no step reads. `note` is for a preview: they are dropped, and the first is reported. */
export type OnError = "stop" | "discard" | "note";

export interface PlannedStep {
  id: string;
  definition: StepDefinition;
  type?: StepType;
  kind?: Kind;
  inputPorts: Port[];
  outputPorts: Port[];
  /** The connected data inputs, in the order of the ports. */
  inputs: Record<string, Link>;
  triggers: Trigger[];
  /** The columns of each data output, `errors` too. */
  outputs: Record<string, PlannedField[]>;
  configured: Configured;
  plugins?: PluginAccess;
  /** It is configured and can run. */
  complete: boolean;
  problems: Problem[];
  /** Columns whose values its messages must not quote. */
  sensitive: string[];
  /** The hidden columns that it reads; of a source, those that it gives. */
  hidden?: string[];
  /** Of a source that retries rejected rows. */
  changes?: Change[];
}

export interface Plan {
  definition: Definition;
  steps: PlannedStep[];
  problems: Problem[];
}

export function unplanned(definition: StepDefinition): PlannedStep {
  const empty = { inputPorts: [], outputPorts: [], inputs: {}, triggers: [], outputs: {}, configured: {} };
  return { id: definition.id, definition, ...empty, complete: false, problems: [], sensitive: [] };
}

/** A step that no pipeline file wrote. */
export function defineStep(id: string, parts: Partial<StepDefinition> = {}): StepDefinition {
  return { id, use: id, with: {}, after: [], onError: "stop", untag: [], unmasked: [], ...parts };
}

/** A step of the engine's own, which takes rows out of a plan or puts them in. */
export function syntheticStep(id: string, step: Partial<PlannedStep>): PlannedStep {
  return { ...unplanned(defineStep(id)), complete: true, ...step };
}

export function isFileSink({ configured }: PlannedStep): boolean {
  return configured.writes !== undefined;
}

export function fieldsOf({ step, port }: Link): PlannedField[] {
  return step.outputs[port] ?? [];
}

export function inputFields(step: PlannedStep): Record<string, PlannedField[]> {
  return Object.fromEntries(Object.entries(step.inputs).map(([port, link]) => [port, fieldsOf(link)]));
}

/** The inputs whose rows pass through the step, as opposed to those that it only gathers. */
export function streamedInputs({ inputs, configured }: PlannedStep): string[] {
  return Object.keys(inputs).filter((port) => configured.gather?.[port] !== "only");
}

/** The steps whose rows reach these, and these, each after its own inputs. */
export function withUpstream(steps: readonly PlannedStep[]): PlannedStep[] {
  const found = new Set<PlannedStep>();
  const visit = (step: PlannedStep): void => {
    if (found.has(step)) return;
    for (const link of Object.values(step.inputs)) visit(link.step);
    found.add(step);
  };
  steps.forEach(visit);
  return [...found];
}
