// The `types`, `tags`, `locale`, `time-zone` and `pattern` properties, which `cast` and sources share.
import { inTimeZone } from "../batch/convert/index.ts";
import { doubtedMark, inferredType, numberType, provenMark } from "../batch/convert/infer.ts";
import { eitherMark } from "../batch/convert/number-spelling.ts";
import { type Findings, Seen } from "../batch/convert/survey.ts";
import { refuseAbbreviation } from "../batch/convert/zone.ts";
import { findColumn, parseType } from "../batch/schema.ts";
import type { Field, Type } from "../batch/types.ts";
import type { Properties, Property } from "../contract/documents.ts";
import { SluicewayError, usageError } from "../support/errors.ts";
import type { CastSpec } from "./caster.ts";
import type { OutputField, Spelling } from "./columns.ts";
import type { StepIssue, Usage } from "./configured.ts";
import { type Conversion, prepareConversion } from "./conversion.ts";
import type { OperatorPart } from "./operator.ts";
import { asPlainText } from "./plain-text.ts";
import type { StepContext } from "./step.ts";

export const TYPES: Property = {
  name: "types",
  kind: "map",
  value: { kind: "text" },
  every: true,
  label: "Types",
  help: "The type to give each column, such as `decimal(10,2)` or `timestamp`. With `exact` after it, a value that would be rounded is rejected. `infer` types every column that converts with nothing lost.",
};

export const SPELLING: Property[] = [
  { name: "locale", kind: "text", label: "Locale", help: "How numbers and dates are spelled, such as `de-DE`." },
  {
    name: "time-zone",
    kind: "text",
    label: "Time zone",
    help: "The zone of times that name none, such as `Europe/Paris`.",
  },
  { name: "pattern", kind: "text", label: "Date pattern", help: "How dates are spelled, such as `dd/MM/yyyy`." },
];

export const TAGS: Property = {
  name: "tags",
  kind: "map",
  value: { kind: "list", item: { kind: "text" } },
  label: "Tags",
  help: "Tags for each column, such as `pii`. Grants can deny columns by tag.",
};

const EXACT = /\s+exact\s*$/i;
const NUMERIC = /^\s*(int|float|decimal|number)/i;

export interface Typing {
  issues: StepIssue[];
  fields: OutputField[];
  casts: CastSpec["casts"];
}

function spellingOf(properties: Properties): Spelling {
  const { locale, "time-zone": timeZone, pattern } = properties as Record<string, string | undefined>;
  if (timeZone) refuseAbbreviation(timeZone);
  return { ...(locale && { locale }), ...(timeZone && { timeZone }), ...(pattern && { pattern }) };
}

/** The fields with their `tags` and the step's spelling. `separators` are those of the files that they are from. */
export function labelFields(
  fields: readonly OutputField[],
  properties: Properties,
  issues: StepIssue[],
  separators: unknown[] = [],
): OutputField[] {
  const spelling = spellingOf(properties);
  // Spreadsheets part cells with semicolons where the comma is the decimal mark.
  const doubt: Spelling = separators.includes(";") ? { decimalMark: "unknown" } : {};
  if (new Set(separators).size > 1) doubt.mixed = true;
  const labelled = fields.map((field) => ({
    ...field,
    spelling: { ...(field.untyped && doubt), ...field.spelling, ...spelling },
  }));
  for (const [name, tags] of Object.entries((properties.tags ?? {}) as Record<string, string[]>)) {
    const index = topColumn(fields, "tags", name, issues);
    if (index !== undefined) labelled[index].tags = [...new Set([...(labelled[index].tags ?? []), ...tags])];
  }
  return labelled;
}

/** Works out the casts that `types` asks for. `survey` is called only to infer a type or settle a decimal mark. */
export async function applyTypes(
  fields: readonly OutputField[],
  properties: Properties,
  survey: () => Promise<(Findings | undefined)[]>,
): Promise<Typing> {
  const issues: StepIssue[] = [];
  const { "*": others, ...named } = (properties.types ?? {}) as Record<string, string>;
  const wanted = fields.map((): string | undefined => others);
  const keys = fields.map(() => "*");
  for (const [name, type] of Object.entries(named)) {
    const index = topColumn(fields, "types", name, issues);
    if (index !== undefined) [wanted[index], keys[index]] = [type, name];
  }
  let findings: (Findings | undefined)[] = [];
  if (issues.length === 0 && wanted.includes("infer")) findings = await survey();
  else if (issues.length === 0 && fields.some((field, at) => markInDoubt(field) && NUMERIC.test(wanted[at] ?? "")))
    findings = await survey().catch((error) => (error.code === "cannot-infer" ? [] : Promise.reject(error)));
  const typing: Typing = { issues, fields: [...fields], casts: [] };
  wanted.forEach((text, index) => {
    try {
      const found = findings[index];
      if (text === "infer" && found) infer(typing, index, found, [".", ","]);
      else if (text !== "infer" && text !== undefined)
        retype(typing, index, parseType(text.replace(EXACT, "")), found, EXACT.test(text));
    } catch (error) {
      if (!(error instanceof SluicewayError)) throw error;
      const { code, message } = error.problems[0];
      issues.push({ property: "types", path: ["types", keys[index]], code, message });
    }
  });
  return typing;
}

/** The casts that give untyped columns their inferred types, for a destination that keeps types. */
export function inferredTyping(fields: readonly OutputField[], findings: readonly (Findings | undefined)[]): Typing {
  const typing: Typing = { issues: [], fields: [...fields], casts: [] };
  findings.forEach((found, index) => {
    // Nobody asked for types here, and `1,200` may be a list, so it stays text.
    if (found) infer(typing, index, found, ["."]);
  });
  typing.fields.forEach((field, index) => {
    if (asPlainText(field) !== field) retype(typing, index, { kind: "text" });
  });
  return typing;
}

export function castPart({ casts }: Typing, usage: Usage, more?: Pick<CastSpec, "nulls" | "retry">): OperatorPart {
  const spec: CastSpec = { ...more, casts, sensitive: usage.sensitive, live: usage.live.out };
  return { operator: "cast", spec, mode: "stateless" };
}

/** Only the whole column can tell whether its `1.200` is 1200. */
function markInDoubt({ untyped, spelling }: Pick<OutputField, "untyped" | "spelling">): boolean {
  return untyped === true && spelling?.decimalMark === "unknown" && !spelling.locale && !spelling.mixed;
}

/** The spelling with the decimal mark that the column proves, if it proves one. */
export function settled(spelling: Spelling | undefined, found: Findings | undefined): Spelling | undefined {
  const decimalMark = found && !spelling?.mixed && provenMark(found);
  // The point is the mark anyway, unless some value could be read otherwise.
  const matters = decimalMark === "," || spelling?.decimalMark || (found && found.seen & Seen.EITHER_COMMA);
  return decimalMark && matters ? { ...spelling, decimalMark } : spelling;
}

/** Gives conversions of an input's columns into numbers the decimal marks that those columns prove. */
export async function settleMarks(
  { inputs, inferTypes }: Pick<StepContext, "inputs" | "inferTypes">,
  input: string,
  conversions: { index: number; conversion: Pick<Conversion, "to" | "options"> }[],
): Promise<void> {
  const doubted = conversions.filter(
    ({ index, conversion }) => markInDoubt(inputs[input][index]) && NUMERIC.test(conversion.to.kind),
  );
  if (doubted.length === 0) return;
  const findings = await inferTypes(
    input,
    doubted.map(({ index }) => index),
  );
  for (const { index, conversion } of doubted)
    Object.assign(conversion.options, settled(inputs[input][index].spelling, findings[index]));
}

function infer(typing: Typing, index: number, found: Findings, askAbout: string[]): void {
  const field = typing.fields[index];
  const mark = doubtedMark(found);
  if (mark && askAbout.includes(mark))
    throw usageError(
      "ambiguous-number",
      `column "${field.name}" has numbers like 1${mark}200, which ${eitherMark(mark)}.`,
    );
  const type = field.numeric ? numberType(found) : inferredType(found, field.spelling);
  if (type) retype(typing, index, type, found);
}

function retype(typing: Typing, index: number, given: Type, found?: Findings, exact = false): void {
  const { name, type: from, tags, carries } = typing.fields[index];
  const spelling = settled(typing.fields[index].spelling, found);
  if (given.kind === "timestamp" && given.zone) refuseAbbreviation(given.zone);
  const type = inTimeZone(given, spelling?.timeZone);
  const cast = { index, name, from, to: type, options: { ...spelling, parse: true, ...(exact && { exact }) } };
  prepareConversion(cast, true);
  typing.casts.push(cast);
  // A value that had a type is written as text in the plain way.
  const isRespelled = type.kind === "text" && from.kind !== "text" && from.kind !== "json";
  typing.fields[index] = {
    name,
    type,
    tags,
    spelling: isRespelled ? undefined : spelling,
    madeFrom: carries ? [carries] : [],
  };
}

function topColumn(fields: readonly Field[], property: string, name: string, issues: StepIssue[]): number | undefined {
  const found = findColumn(fields, name);
  if ("path" in found && found.path.length === 1) return found.path[0];
  const message = "error" in found ? found.error : `"${name}" is inside another column; name the whole column.`;
  issues.push({ property, path: [property, name], code: "unknown-column", message });
  return undefined;
}
