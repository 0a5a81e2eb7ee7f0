// Follows columns through steps, so that tags, denials and protection follow them too.

import type { ColumnRef, OutputField } from "../../step-api/columns.ts";
import { carried, plainField } from "../../step-api/outputs.ts";
import { ERROR_COLUMN, errorType } from "../worker/error-column.ts";
import { memo } from "./memo.ts";
import { type Identity, inputFields, type PlannedField, type PlannedStep, streamedInputs } from "./planned.ts";
import { ERRORS } from "./ports.ts";

const NONE: ColumnRef[] = [];
/** An explanation that listed every column for each would grow as the square of a wide table. */
const MOST_NAMED = 100;

/** What a column inherits from those that it is made from. */
interface Origins {
  names: string[];
  tags: string[];
  identities: Identity[];
  rejected: boolean;
}

/** The planned columns of every data output of a configured step. */
export function traceOutputs(step: PlannedStep): Record<string, PlannedField[]> {
  const { outputs = {}, needs = {}, protects = [], rejects, parses, merges } = step.configured;
  const inputs = inputFields(step);
  const at = ({ input, index }: ColumnRef): PlannedField => inputs[input][index];
  const needed = Object.entries(needs).flatMap(([input, indexes]) => indexes.map((index) => ({ input, index })));
  const hidden = new Set(protects.map((ref) => at(ref).identity));
  const originsOf = memo((refs: ColumnRef[]) => origins(refs.map(at)));
  const aliasesOf = memo((refs: ColumnRef[]) => everyName(refs.map(at)));
  const unhidden = memo((refs: ColumnRef[]) => refs.map((ref) => at(ref).identity).filter((one) => !hidden.has(one)));
  const byName = memo((refs: ColumnRef[]) => new Map(refs.toReversed().map((ref) => [at(ref).name, at(ref)])));
  // A source's rejected rows have the same columns as those that it gives.
  const sourced = new Map<string, Identity>();

  const identityOf = (field: OutputField): Identity => {
    const { name, madeFrom = needed, copies = NONE, reveals = madeFrom, tags = [] } = field;
    const from = originsOf(madeFrom);
    const namesake = byName(reveals).get(name)?.identity;
    const replaces = merges ? from.identities : namesake && !hidden.has(namesake) ? [namesake] : [];
    return {
      name,
      parents: from.identities,
      reveals: unhidden(reveals),
      copies: unhidden(copies),
      replaces,
      tagged: tags.some((tag) => !from.tags.includes(tag)) || replaces.some(({ tagged }) => tagged),
      masked: unhidden(madeFrom).length < madeFrom.length,
      rejected: from.rejected,
    };
  };

  const trace = (field: OutputField): PlannedField => {
    const { name, tags, spelling, carries, madeFrom = needed } = field;
    if (carries) {
      const from = at(carries);
      // A later tag is about the same values.
      if (tags?.some((tag) => !from.tags?.includes(tag))) from.identity.tagged = true;
      const aliases = name === from.name ? from.aliases : union([from.aliases, [from.name]]);
      const { type, untyped, numeric, source, identity, rejected } = from;
      return { name, type, tags, untyped, numeric, spelling, aliases, source, identity, carries, rejected };
    }
    const from = originsOf(madeFrom);
    const identity = sourced.get(name) ?? identityOf(field);
    if (step.kind === "source") sourced.set(name, identity);
    const inPlace = madeFrom.length === 1 && from.names[0] === name;
    return Object.assign(plainField(field), {
      spelling,
      tags: tags?.length ? union([from.tags, tags]) : from.tags,
      aliases: inPlace ? at(madeFrom[0]).aliases : aliasesOf(madeFrom),
      source: `${step.id}.${name}`,
      identity,
      madeFrom: from.names,
      rejected: merges ? madeFrom.every((ref) => at(ref).rejected) : from.rejected,
    });
  };

  const untag = untagging(step.definition.untag);
  const traced = Object.entries(outputs).map(([port, fields]) => [port, fields.map((field) => untag(trace(field)))]);
  const rejected = (rejects ?? rejectedColumns(step)).map(trace);
  const read = rejects ? rejected : needed.map(at);
  const error = errorField(step, read, parses === true);
  const errors = [...rejected.filter(({ name }) => name !== ERROR_COLUMN), error];
  for (const field of errors) field.rejected = true;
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
function errorField(step: PlannedStep, read: PlannedField[], parses: boolean): PlannedField {
  const { tags, identities: parents } = origins(read);
  const inRecord = parses ? parents : [];
  const name = ERROR_COLUMN;
  const identity = { name, parents, reveals: inRecord, copies: inRecord, replaces: [], tagged: false };
  return { name, type: errorType(parses), tags, aliases: everyName(read), source: `${step.id}.${name}`, identity };
}

function origins(fields: PlannedField[]): Origins {
  return {
    names: union([fields.map(({ name }) => name)]).slice(0, MOST_NAMED),
    tags: union(fields.flatMap(({ tags }) => (tags?.length ? [tags] : []))),
    identities: fields.map(({ identity }) => identity),
    rejected: fields.some(({ rejected }) => rejected),
  };
}

function everyName(fields: PlannedField[]): string[] {
  return union([fields.map(({ name }) => name), ...fields.map(({ aliases }) => aliases)]);
}

function untagging(untag: string[]): (field: PlannedField) => PlannedField {
  if (untag.length === 0) return (field) => field;
  const cleared = new Set(untag.map((name) => name.replace(/^tag:/i, "").toLowerCase()));
  const kept = memo((names: string[]) => names.filter((name) => !cleared.has(name.toLowerCase())));
  return (field) => ({ ...field, tags: field.tags && kept(field.tags), aliases: kept(field.aliases) });
}

function union(lists: string[][]): string[] {
  const all = new Set<string>();
  for (const list of new Set(lists)) for (const item of list) all.add(item);
  return [...all];
}

/** These and all that an edge leads to from them. */
export function closure(start: Iterable<Identity>, edge: "parents" | "reveals" | "copies" | "replaces"): Set<Identity> {
  const found = new Set(start);
  const followed = new Set<readonly Identity[]>();
  for (const { [edge]: list } of found) {
    if (list.length === 0 || followed.has(list)) continue;
    followed.add(list);
    for (const identity of list) found.add(identity);
  }
  return found;
}

/** Tests whether an identity, or any that an edge leads to from it, is wanted. */
export function reaching(
  edge: "parents" | "reveals" | "copies",
  wanted: (identity: Identity) => boolean,
): (identity: Identity) => boolean {
  const any = memo((list: readonly Identity[]): boolean => list.some(reaches));
  const reaches = (identity: Identity): boolean => wanted(identity) || any(identity[edge]);
  return reaches;
}
