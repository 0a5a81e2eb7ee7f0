import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { strictStamp } from "../../store/local-object.ts";
import type { Plan } from "../plan/planned.ts";
import { fieldsOf, type PlannedField, type PlannedStep } from "../plan/planned.ts";
import { appends } from "./demand.ts";

/** What a stored position depends on, by step. */
export type Fingerprint = Record<string, StepPrint>;

export interface StepPrint {
  use: string;
  /** Digests of its own properties, settings, plugins and files; of its links; of its data files; of its columns. */
  definition: string;
  links: string;
  data: string;
  columns: string;
  /** A checkpoint holds nothing of it. */
  stateless: boolean;
  source: boolean;
  appends: boolean;
}

export function fingerprintOf(plan: Plan): Fingerprint {
  return Object.fromEntries(plan.steps.map((step) => [step.id, printOf(step, plan)]));
}

function printOf(step: PlannedStep, { definition: { params, settings } }: Plan): StepPrint {
  const { kind, inputs, triggers, outputs, configured } = step;
  const { use, with: properties, onError, writer, untag, condition } = step.definition;
  const plugins = step.plugins?.configured ?? [];
  const tracked = new Set(configured.tracked);
  // An expression reads its parameters by name.
  const text = JSON.stringify(properties, plain);
  const used = Object.entries(params).filter(([name]) => text.includes(`$${name}`));
  const named = (fields: PlannedField[]): unknown => fields.map(({ name, type }) => [name, type]);
  return {
    use,
    definition: digest([
      [use, properties, onError, writer, untag, configured.writes, condition ? params : used, settings[use]],
      // Bundled plugins change with every release, and each restores what an earlier one stored.
      plugins.map(({ loaded }) => [settings[loaded.use], loaded.bundled || loaded.component.digest]),
      configured.reads?.filter((path) => !tracked.has(path)).map(contentOf),
    ]),
    links: digest([
      Object.entries(inputs).map(([input, link]) => [input, link.step.id, link.port]),
      triggers.map(({ step: awaited, on }) => [awaited.id, on]),
    ]),
    // Nothing says that a stream brings the same bytes again.
    data: digest([[...tracked].map(stampOf), configured.consumes && !configured.endless && Math.random()]),
    columns: digest(
      kind === "source" ? Object.values(outputs).map(named) : Object.values(inputs).map(fieldsOf).map(named),
    ),
    stateless:
      kind === "transform" &&
      !configured.blocking &&
      plugins.every(({ kind, shape }) => kind === "function" || shape.mode === "stateless"),
    source: kind === "source",
    appends: appends(step),
  };
}

function stampOf(path: string): unknown {
  const stats = statSync(path, { throwIfNoEntry: false });
  return [path, stats?.isFile() && strictStamp(stats)];
}

/** A file that is given as a property is small, and a deployment may copy it anew. */
function contentOf(path: string): unknown {
  return statSync(path, { throwIfNoEntry: false })?.isFile() && readFileSync(path, "latin1");
}

export function digest(value: unknown): string {
  const text = JSON.stringify(value, plain);
  return createHash("sha256").update(text).digest("base64url").slice(0, 22);
}

function plain(_: string, value: unknown): unknown {
  return typeof value === "bigint" ? `${value}` : value;
}
