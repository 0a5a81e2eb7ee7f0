// The `types`, `tags`, `locale`, `time-zone` and `pattern` properties, which `cast` and sources share.
import { inTimeZone } from "../batch/convert/index.ts";
import { findColumn, parseType } from "../batch/schema.ts";
import type { Field, Type } from "../batch/types.ts";
import type { Properties, Property } from "../contract/documents.ts";
import { SluicewayError } from "../support/errors.ts";
import type { CastSpec } from "./caster.ts";
import { prepareConversion } from "./conversion.ts";
import type { OperatorPart, OutputField, Spelling, StepIssue, Usage } from "./step.ts";

export const TYPES: Property = {
  name: "types",
  kind: "map",
  value: { kind: "text" },
  every: true,
  label: "Types",
  help: "The type to give each column, such as `decimal(10,2)` or `timestamp`. `infer` types every column that converts with nothing lost.",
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

export interface Typing {
  issues: StepIssue[];
  fields: OutputField[];
  casts: CastSpec["casts"];
}

function spellingOf(properties: Properties): Spelling {
  const { locale, "time-zone": timeZone, pattern } = properties as Record<string, string | undefined>;
  return { ...(locale && { locale }), ...(timeZone && { timeZone }), ...(pattern && { pattern }) };
}

/** The fields with their `tags` and the step's spelling. */
export function labelFields(
  fields: readonly OutputField[],
  properties: Properties,
  issues: StepIssue[],
): OutputField[] {
  const spelling = spellingOf(properties);
  const labelled = fields.map((field) => ({ ...field, spelling: { ...field.spelling, ...spelling } }));
  for (const [name, tags] of Object.entries((properties.tags ?? {}) as Record<string, string[]>)) {
    const index = topColumn(fields, "tags", name, issues);
    if (index !== undefined) labelled[index].tags = [...new Set([...(labelled[index].tags ?? []), ...tags])];
  }
  return labelled;
}

/** Works out the casts that `types` asks for. `infer` is called only where it asks for that. */
export async function applyTypes(
  fields: readonly OutputField[],
  properties: Properties,
  infer: () => Promise<(Type | undefined)[]>,
): Promise<Typing> {
  const issues: StepIssue[] = [];
  const { "*": others, ...named } = (properties.types ?? {}) as Record<string, string>;
  const wanted = fields.map((): string | undefined => others);
  const keys = fields.map(() => "*");
  for (const [name, type] of Object.entries(named)) {
    const index = topColumn(fields, "types", name, issues);
    if (index !== undefined) [wanted[index], keys[index]] = [type, name];
  }
  const inferred = issues.length === 0 && wanted.includes("infer") ? await infer() : [];
  const typing: Typing = { issues, fields: [...fields], casts: [] };
  wanted.forEach((text, index) => {
    try {
      const type = text === undefined ? undefined : text === "infer" ? inferred[index] : parseType(text);
      if (type) retype(typing, index, type);
    } catch (error) {
      if (!(error instanceof SluicewayError)) throw error;
      const { code, message } = error.problems[0];
      issues.push({ property: "types", path: ["types", keys[index]], code, message });
    }
  });
  return typing;
}

/** The casts that give untyped columns their inferred types, for a destination that keeps types. */
export function inferredTyping(fields: readonly OutputField[], types: readonly (Type | undefined)[]): Typing {
  const typing: Typing = { issues: [], fields: [...fields], casts: [] };
  types.forEach((type, index) => {
    if (type) retype(typing, index, type);
  });
  return typing;
}

export function castPart({ casts }: Typing, usage: Usage): OperatorPart {
  const spec: CastSpec = { casts, sensitive: usage.sensitive, live: usage.live.out };
  return { operator: "cast", spec, mode: "stateless" };
}

function retype(typing: Typing, index: number, given: Type): void {
  const { name, type: from, tags, spelling, carries } = typing.fields[index];
  const type = inTimeZone(given, spelling?.timeZone);
  const cast = { index, name, from, to: type, options: { ...spelling, parse: true } };
  prepareConversion(cast, true);
  typing.casts.push(cast);
  typing.fields[index] = { name, type, tags, spelling, madeFrom: carries ? [carries] : [] };
}

function topColumn(fields: readonly Field[], property: string, name: string, issues: StepIssue[]): number | undefined {
  const found = findColumn(fields, name);
  if ("path" in found && found.path.length === 1) return found.path[0];
  const message = "error" in found ? found.error : `"${name}" is inside another column; name the whole column.`;
  issues.push({ property, path: [property, name], code: "unknown-column", message });
  return undefined;
}
