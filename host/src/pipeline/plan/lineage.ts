// Follows columns through steps, so that tags, denials and protection follow them too.
import type { Type } from "../../batch/types.ts";
import { carried, plainField } from "../../steps/outputs.ts";
import type { ColumnRef, OutputField } from "../../steps/step.ts";
import { ERROR_COLUMN, errorType } from "../worker/error-column.ts";
import { inputFields, type PlannedField, type PlannedStep, streamedInputs } from "./planned.ts";
import { ERRORS } from "./ports.ts";

/** The planned columns of every data output of a configured step. */
export function traceOutputs(step: PlannedStep): Record<string, PlannedField[]> {
  const { outputs = {}, needs = {}, protects = [], rejects, parses } = step.configured;
  const inputs = inputFields(step);
  const at = ({ input, index }: ColumnRef): PlannedField => inputs[input][index];
  const needed = Object.entries(needs).flatMap(([input, indexes]) => indexes.map((index) => at({ input, index })));
  const hidden = new Set(protects.flatMap((ref) => [...at(ref).holds, ...(at(ref).shows ?? [])]));
  const shownBy = (fields: PlannedField[]): string[] =>
    union(fields.flatMap(({ holds, shows = [] }) => [holds, shows])).filter((identity) => !hidden.has(identity));
  const needsRejected = needed.some(({ rejected }) => rejected);
  const showsAll = shownBy(needed);
  const everything = origins(needed);
  const neededByName = new Map(needed.toReversed().map((field) => [field.name, field]));

  const trace = (field: OutputField): PlannedField => {
    if (field.carries) {
      const from = at(field.carries);
      const aliases = field.name === from.name ? from.aliases : union([from.aliases, [from.name]]);
      return {
        ...from,
        name: field.name,
        tags: field.tags,
        spelling: field.spelling,
        aliases,
        carries: field.carries,
        madeFrom: undefined,
      };
    }
    const parents = field.madeFrom?.map(at);
    const from = parents ? origins(parents) : everything;
    const source = `${step.id}.${field.name}`;
    // A column made in the place of another, as by `cast`, holds the same values unless the step hides them.
    const replaced = parents ? parents.find(({ name }) => name === field.name) : neededByName.get(field.name);
    return {
      ...plainField(field),
      spelling: field.spelling,
      tags: union([from.tags, field.tags ?? []]),
      aliases: from.aliases,
      source,
      madeFrom: from.names,
      holds: [source, ...(replaced?.holds.filter((identity) => !hidden.has(identity)) ?? [])],
      shows: parents ? shownBy(parents) : showsAll,
      lineage: from.lineage,
      rejected: parents ? parents.some(({ rejected }) => rejected) : needsRejected,
    };
  };

  const traced = Object.entries(outputs).map(([port, fields]) => [
    port,
    fields.map((field) => untagged(trace(field), step.definition.untag)),
  ]);
  const rejected = (rejects ?? rejectedColumns(step)).map(trace);
  const error = errorField(step, rejects ? rejected : needed, errorType(parses === true), parses ? rejected : []);
  const errors = [...rejected.filter(({ name }) => name !== ERROR_COLUMN), error].map((field) => ({
    ...field,
    rejected: true,
  }));
  return { ...Object.fromEntries(traced), [ERRORS]: errors };
}

/** Rows of any streamed input may be rejected, so the columns of all but the first are named `input.column`. */
function rejectedColumns(step: PlannedStep): OutputField[] {
  const inputs = inputFields(step);
  return streamedInputs(step).flatMap((input, index) =>
    carried(input, inputs[input]).map((field) => (index === 0 ? field : { ...field, name: `${input}.${field.name}` })),
  );
}

/** Its message may quote what the step read, and its `record` holds every column of a row that did not parse. */
function errorField(step: PlannedStep, read: PlannedField[], type: Type, inRecord: PlannedField[]): PlannedField {
  const source = `${step.id}.${ERROR_COLUMN}`;
  const { tags, aliases, lineage } = origins(read);
  return {
    name: ERROR_COLUMN,
    type,
    tags,
    aliases,
    source,
    holds: [source, ...inRecord.flatMap(({ holds }) => holds)],
    lineage,
  };
}

function origins(fields: PlannedField[]): { names: string[]; tags: string[]; aliases: string[]; lineage: string[] } {
  const names = union([fields.map(({ name }) => name)]);
  return {
    names,
    tags: union(fields.map(({ tags = [] }) => tags)),
    aliases: union([names, ...fields.map(({ aliases }) => aliases)]),
    lineage: union([fields.map(({ source }) => source), ...fields.map(({ lineage }) => lineage)]),
  };
}

function untagged(field: PlannedField, untag: string[]): PlannedField {
  if (untag.length === 0) return field;
  const cleared = new Set(untag.map((name) => name.replace(/^tag:/i, "").toLowerCase()));
  const kept = (name: string): boolean => !cleared.has(name.toLowerCase());
  return { ...field, tags: field.tags?.filter(kept), aliases: field.aliases.filter(kept) };
}

function union(lists: string[][]): string[] {
  const all = new Set<string>();
  for (const list of new Set(lists)) for (const item of list) all.add(item);
  return [...all];
}
