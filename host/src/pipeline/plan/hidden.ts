// Which columns a pipeline hides: those that a step protects, and tagged ones that a step replaces or leaves out.
import type { Field } from "../../batch/types.ts";
import { matchColumns } from "../../step-api/alignment.ts";
import { withoutValues } from "../../store/partition-names.ts";
import { closure } from "./lineage.ts";
import { type Identity, inputFields, type PlannedField, type PlannedStep } from "./planned.ts";
import { ERRORS } from "./ports.ts";

export interface Hiding {
  /** The column's name where it is first hidden. */
  name: string;
  steps: Set<PlannedStep>;
  /** Set for a column that may be the hidden one under another name, because it is in a file that lacks that. */
  stray?: { file: string; position: number; headless: boolean };
}

export type Hidden = Map<Identity, Hiding>;

export function hiddenColumns(all: readonly PlannedStep[]): Hidden {
  const steps = all.filter(({ complete }) => complete);
  const hidden: Hidden = new Map();
  const taken = steps.flatMap((step) => (step.kind === "sink" ? takenBy(step) : []));
  const delivered = taken.filter(({ rejected }) => !rejected);
  for (const step of steps) {
    const inputs = inputFields(step);
    const protects = (step.configured.protects ?? []).map(({ input, index }) => inputs[input][index]);
    // A sink that leaves out what another delivers has only made a choice of columns.
    const dropped = taggedIn(Object.values(inputs).flat(), step.kind === "sink" ? delivered : dataOutputs(step));
    for (const { name, identity } of [...protects, ...dropped]) {
      // Masking a second time, as in a list of rejected rows, does not make a secret of the first result.
      for (const each of closure([identity], "replaces")) {
        if (each.masked) continue;
        hidden.set(each, hidden.get(each) ?? { name, steps: new Set() });
        hidden.get(each)?.steps.add(step);
      }
    }
  }
  const sources = hidden.size > 0 ? steps.filter(({ kind }) => kind === "source") : [];
  addRereadings(sources, hidden);
  for (const source of sources) addLookalikes(source, hidden);
  return hidden;
}

/** A column is no less hidden when another step reads its file, table or topic again. */
function addRereadings(sources: PlannedStep[], hidden: Hidden): void {
  const origins = new Map(sources.map((source) => [source, new Set(originsOf(source))]));
  for (const [source, own] of origins) {
    const hidings = new Map(
      dataOutputs(source).flatMap(({ name, identity }) =>
        hidden.has(identity) ? [[foldName(name), hidden.get(identity)]] : [],
      ),
    );
    for (const [other, theirs] of origins) {
      if (other === source || hidings.size === 0 || ![...own].some((origin) => theirs.has(origin))) continue;
      for (const { name, identity } of dataOutputs(other)) {
        const hiding = hidings.get(foldName(name));
        if (hiding && !hidden.has(identity)) hidden.set(identity, hiding);
      }
    }
  }
}

function originsOf({ definition, configured }: PlannedStep): string[] {
  const { path, url, table, sheet, query, topic } = definition.with;
  const places = configured.tracked?.length ? configured.tracked : [path ?? url ?? topic ?? []].flat();
  return places.map((place) => JSON.stringify([place, table, sheet, query]));
}

/** The columns that a step reads. */
export function takenBy(step: PlannedStep): PlannedField[] {
  return Object.entries(inputFields(step)).flatMap(([input, fields]) =>
    (step.configured.needs?.[input] ?? []).map((index) => fields[index]),
  );
}

export function dataOutputs({ outputs }: PlannedStep): PlannedField[] {
  return Object.entries(outputs).flatMap(([port, fields]) => (port === ERRORS ? [] : fields));
}

export function identitiesOf(fields: readonly PlannedField[]): Identity[] {
  return fields.map(({ identity }) => identity);
}

export function foldName(name: string): string {
  return name.trim().normalize().toLowerCase();
}

/** The tagged values that can be read in `fields` and not in `kept`. Rejected rows may be cut down freely. */
function taggedIn(fields: PlannedField[], kept: PlannedField[]): { name: string; identity: Identity }[] {
  const tagged = fields.filter(({ tags, rejected }) => tags?.length && !rejected);
  if (tagged.length === 0) return [];
  const passed = closure(identitiesOf(kept), "copies");
  const names = new Map(tagged.map(({ identity, name }) => [identity, name]));
  return [...closure(names.keys(), "copies")]
    .filter((identity) => identity.tagged && !passed.has(identity))
    .map((identity) => ({ name: names.get(identity) ?? identity.name, identity }));
}

/**
 * A source's columns that differ from a hidden one only in case or by the count that a repeated name gets, that
 * name a folder with its value, or that come in files which lack it.
 */
function addLookalikes(source: PlannedStep, hidden: Hidden): void {
  const fields = dataOutputs(source);
  const own = fields.flatMap(({ identity }, place) => {
    const hiding = hidden.get(identity);
    return hiding ? [{ hiding, place }] : [];
  });
  if (own.length === 0) return;
  const add = (place: number, hiding: Hiding): void => {
    if (!hidden.has(fields[place].identity)) hidden.set(fields[place].identity, hiding);
  };
  const byName = new Map(own.map(({ hiding, place }) => [foldName(fields[place].name), hiding]));
  fields.forEach(({ name }, place) => {
    const hiding = byName.get(foldName(name)) ?? byName.get(foldName(name.replace(/_\d+$/, "")));
    if (hiding) add(place, hiding);
  });

  const { "file-column": fileColumn, format } = source.definition.with;
  const paths = [fileColumn, ...(format === "whole-file" ? ["file", "path"] : [])];
  const named = fields.flatMap(({ name }, place) => (paths.includes(name) ? [place] : []));
  const files = named.length > 0 ? (source.configured.files ?? []).filter(({ name }) => name.includes("=")) : [];
  for (const [key, hiding] of byName)
    if (files.some(({ name }) => withoutValues(name, [key]) !== name)) for (const place of named) add(place, hiding);

  const layouts = layoutsOf(fields, source.configured.files ?? []);
  const judged = new Set<string>();
  for (const { hiding, place } of own) {
    const has = layouts.map(({ places }) => places.has(place));
    if (judged.has(has.join()) || !has.includes(true)) continue;
    judged.add(has.join());
    const having = layouts.filter((_, at) => has[at]);
    for (const { file, places } of layouts.filter((_, at) => !has[at])) {
      const strays = [...places].filter(([other]) => !having.every((layout) => layout.places.has(other)));
      const headless = strays.length === places.size;
      for (const [other, position] of strays) add(other, { ...hiding, stray: { file, position, headless } });
    }
  }
}

/** One file of each set of columns, with the position in it of each of the source's columns. */
function layoutsOf(
  fields: readonly Field[],
  files: readonly { name: string; columns: readonly Field[] }[],
): { file: string; places: Map<number, number> }[] {
  const names = new Map(files.toReversed().map(({ name, columns }) => [columns, name]));
  const layouts = [...names].map(([columns, file]) => {
    const places = matchColumns(fields, columns);
    const positions = places.flatMap((place, at) => (place === undefined ? [] : [[place, at + 1] as const]));
    return [places.join(), { file, places: new Map(positions) }] as const;
  });
  return [...new Map(layouts).values()];
}
