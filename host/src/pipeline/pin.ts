// Writes inferred types into a pipeline file, so that its output has one schema whatever a day's rows are.
import { resolve } from "node:path";
import { doubtedMark, familyOf, inferredType } from "../batch/convert/infer.ts";
import { type Findings, Seen } from "../batch/convert/survey.ts";
import { findColumn, formatType } from "../batch/schema.ts";
import type { Type } from "../batch/types.ts";
import { settled, TYPES } from "../step-api/typing.ts";
import { throwProblems, usageError } from "../support/errors.ts";
import { isMapping } from "../support/plain.ts";
import { readTextFile, readYaml } from "../support/yaml.ts";
import { applyEdit, type Written } from "../support/yaml-edit.ts";
import { type Job, loadJob, withPlan } from "./job.ts";
import { literal } from "./load/params.ts";
import type { PipelineContext } from "./pipeline-context.ts";
import { fieldsOf, type PlannedField, type PlannedStep } from "./plan/planned.ts";
import { inferInput } from "./run/scan.ts";

export interface Pinned {
  /** The pipeline file's new text. */
  text: string;
  /** Each column that had no declared type: the type that it has now, or the reason why it has none. */
  columns: { step: string; column: string; type?: string; reason?: string }[];
  /** By step: the `locale` that was set, for a decimal mark that tomorrow's rows may not prove. */
  locales: Record<string, string>;
}

interface Choice {
  column: string;
  type?: Type;
  reason?: string;
  /** The decimal mark, where the type alone would not read the column. */
  mark?: string;
}

const LOCALES: Record<string, { locale: string; against: number }> = {
  ",": { locale: "de-DE", against: Seen.MONTH_FIRST },
  ".": { locale: "en-US", against: Seen.DAY_FIRST },
};

export async function pinJob(job: Job, source: string | { text: string; file: string }): Promise<Pinned> {
  const { file, text: original } =
    typeof source === "string"
      ? { file: source, text: readTextFile(resolve(job.options.cwd ?? "", source), "pipeline file") }
      : source;
  const pinned: Pinned = { text: original, columns: [], locales: {} };
  await withPlan(job, { purpose: "validate" }, async ({ steps, problems }, pipelineContext) => {
    throwProblems(problems);
    for (const step of steps) {
      if (!step.type?.manifest.kinds[step.type.kind]?.properties?.includes(TYPES)) continue;
      const { choices, locale } = await choose(step, steps, pipelineContext);
      for (const { column, type, reason } of choices)
        pinned.columns.push({ step: step.id, column, ...(type ? { type: formatType(type) } : { reason }) });
      if (locale) pinned.locales[step.id] = locale;
      pinned.text = withTypes(pinned.text, step, choices, locale);
    }
  });
  if (pinned.text === original) return pinned;
  // A later step may take a column as text and not as a number.
  const changed = loadJob(job.hostContext, { text: pinned.text, file }, job.options);
  const [problem] = await withPlan(changed, { purpose: "validate" }, ({ problems }) => problems);
  if (!problem) return Object.keys(pinned.locales).length > 0 ? pinUnderLocales(changed, file, pinned) : pinned;
  const advice = "Declare the columns that it needs as text with `types`, and pin again.";
  throw usageError("cannot-pin", `with the inferred types it would fail: ${problem.message} ${advice}`, {
    step: problem.step,
  });
}

/** A locale that has just been written settles further columns, such as one of `1.200` and `5`. */
async function pinUnderLocales(job: Job, file: string, first: Pinned): Promise<Pinned> {
  const { text, columns, locales } = await pinJob(job, { text: first.text, file });
  const latest = first.columns.map(
    (old) => columns.find(({ step, column }) => step === old.step && column === old.column) ?? old,
  );
  return { text, columns: latest, locales: { ...first.locales, ...locales } };
}

async function choose(
  step: PlannedStep,
  steps: PlannedStep[],
  pipelineContext: PipelineContext,
): Promise<{ choices: Choice[]; locale?: string }> {
  const link = { step, port: "out" };
  const fields = fieldsOf(link);
  const before = step.inputs.in ? fieldsOf(step.inputs.in) : (step.configured.rejects ?? []);
  const asked = askedTypes(step);
  const open = fields.flatMap(({ untyped }, at) =>
    asked[at] === "infer" ? (before[at]?.untyped ? [at] : []) : untyped && step.kind === "source" ? [at] : [],
  );
  const untyped = open.filter((at) => fields[at].untyped);
  const findings = untyped.length > 0 ? await inferInput(link, pipelineContext, "validate", untyped) : [];
  const choices = open.map((at) => chooseFor(fields[at], findings[at], readersOf(fields[at], steps)));

  const marks = new Set(choices.flatMap(({ mark }) => mark ?? []));
  if (marks.size === 0) return { choices };
  const { locale, against } = LOCALES[[...marks][0]];
  // A locale also settles the order of days and months, and the marks of all other columns.
  const dates = findings.reduce((seen, found) => seen | (found?.seen ?? 0), 0);
  const isGuess = dates & against || (dates & Seen.EITHER_ORDER && !(dates & (Seen.DAY_FIRST | Seen.MONTH_FIRST)));
  const hasPoints = choices.some(({ type, mark }) => !mark && /decimal|float/.test(type?.kind ?? ""));
  if (marks.size === 1 && !isGuess && !(marks.has(",") && hasPoints)) return { choices, locale };
  const reason = "its decimal mark needs a `locale`";
  return { choices: choices.map((choice) => (choice.mark ? { column: choice.column, reason } : choice)) };
}

function chooseFor(field: PlannedField, found: Findings | undefined, readers: PlannedStep[]): Choice {
  const { name: column, spelling } = field;
  const typed = (type: Type): Choice => {
    const mark = /int|decimal|float/.test(type.kind) && !spelling?.locale && settled(spelling, found)?.decimalMark;
    return { column, type, mark: mark && mark !== "unknown" ? mark : undefined };
  };
  if (!field.untyped) return typed(field.type);
  if (!found) return { column, reason: "its rows cannot be read twice" };
  const caster = readers.find(({ definition }) => "types" in definition.with);
  if (caster) return { column, reason: `step "${caster.id}" types it` };
  if ((found.seen & ~Seen.UNUSUAL) === 0) return { column, reason: "it has no values" };
  if (doubtedMark(found)) return { column, reason: "its decimal mark needs a `locale`" };
  const type = inferredType(found, spelling);
  if (type) return typed(type);
  if (familyOf(found) === "moment" && found.seen & Seen.EITHER_ORDER)
    return { column, reason: "its order of day and month needs a `locale` or a `pattern`" };
  // Declared text is ordered as text, so `9` would come after `100`.
  if (familyOf(found) && readers.length > 0)
    return { column, reason: `its values have no one spelling, and step "${readers[0].id}" may order them` };
  return { column, type: { kind: "text" } };
}

/** What the step's `types` says of each of its columns. */
function askedTypes(step: PlannedStep): unknown[] {
  const { types } = step.definition.with;
  const { "*": others, ...named } = isMapping(types) ? types : { "*": types };
  const fields = step.outputs.out;
  const asked = fields.map(() => others);
  for (const [name, type] of Object.entries(named)) {
    const found = findColumn(fields, name);
    if ("path" in found) asked[found.path[0]] = type;
  }
  return asked;
}

/** The steps but for sinks that read the column, or set how it is spelled. */
function readersOf({ source, spelling }: PlannedField, steps: PlannedStep[]): PlannedStep[] {
  const respells = (field: PlannedField): boolean =>
    field.source === source && JSON.stringify(field.spelling ?? {}) !== JSON.stringify(spelling ?? {});
  return steps.filter(
    ({ kind, inputs, outputs, configured: { needs = {} } }) =>
      kind !== "sink" &&
      (outputs.out?.some(respells) ||
        Object.entries(inputs).some(([port, link]) => needs[port]?.some((at) => fieldsOf(link)[at].source === source))),
  );
}

/** Later rows may have more digits than today's, and must not be rounded to fit. */
function declared(type: Type): string {
  return /^(decimal|float|date|time)/.test(type.kind) ? `${formatType(type)} exact` : formatType(type);
}

function withTypes(text: string, { id }: PlannedStep, choices: Choice[], locale: string | undefined): string {
  const path = ["steps", id, "with"];
  const written = [...path, "types"].reduce(
    (held, key) => (isMapping(held) ? held[key] : undefined),
    readYaml(text).value,
  );
  const given = Object.entries(isMapping(written) ? written : written ? { "*": written } : {});
  const kept = given.filter(([, type]) => type !== "infer");
  const added = choices.flatMap(({ column, type }) => (type ? [[literal(column), literal(declared(type))]] : []));
  if (added.length === 0 && kept.length === given.length) return text;
  const value = Object.fromEntries([...kept, ...added]) as Record<string, Written>;
  const isEmpty = Object.keys(value).length === 0;
  const typed = applyEdit(text, { path: [...path, "types"], value: isEmpty ? null : value, block: added.length > 3 });
  return locale ? applyEdit(typed, { path: [...path, "locale"], value: locale }) : typed;
}
