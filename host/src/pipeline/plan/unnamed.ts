// A plugin chooses the columns that it reads. One that is not bundled may not choose a hidden or tagged one.
import { allowsColumns, unnamedColumnProblem } from "../../grants/index.ts";
import type { ConfiguredPlugin } from "../../plugin-adapter/configured.ts";
import type { Problem } from "../../support/errors.ts";
import { isMapping } from "../../support/plain.ts";
import { foldName, type Hidden } from "./hidden.ts";
import { reaching } from "./lineage.ts";
import type { PlannedField, PlannedStep } from "./planned.ts";

const WORDS = /[\p{L}\p{N}_]+/gu;

/** The columns that a step's plugins would see by their own choice: the pipeline and the grant name none of them. */
export function unnamedColumns({ plugins, definition }: PlannedStep): [ConfiguredPlugin, PlannedField[]][] {
  // A parser has the whole file, and a function only the arguments of a call that the user wrote.
  const choosing = (plugins?.configured ?? []).filter(
    ({ loaded, kind, grant }) => !loaded.bundled && kind !== "parser" && kind !== "function" && !allowsColumns(grant),
  );
  if (choosing.length === 0) return [];
  // What the user wrote, since a property's default is the plugin's own word.
  const texts = textsIn([definition.with, definition.writer ?? {}].map(Object.values)).map(foldName);
  const words = new Set([...texts, ...texts.flatMap((text) => text.match(WORDS) ?? [])]);
  const inTemplate = (name: string): boolean =>
    texts.some((text) => text.includes(`{${name}}`) || text.includes(`"${name}"`));
  const isNamed = ({ name, tags = [] }: PlannedField): boolean =>
    [name, ...tags.map((tag) => `tag:${tag}`)].some((text) => words.has(foldName(text))) || inTemplate(foldName(name));
  return choosing.map((plugin) => [plugin, (plugin.sees as PlannedField[]).filter((field) => !isNamed(field))]);
}

/** The missing grants of a step whose plugin chose such a column. */
export function unnamedProblems(step: PlannedStep, hidden: Hidden): Problem[] {
  const isTagged = reaching("reveals", ({ tagged }) => tagged);
  // A plugin that finds a column and protects it is the very step that the column is meant for.
  const isHidden = reaching("copies", (identity) => [...(hidden.get(identity)?.steps ?? [])].some((by) => by !== step));
  return unnamedColumns(step).flatMap(([{ grant, sees }, fields]) => {
    const field = fields.find(({ identity, tags }) => (tags?.length && isTagged(identity)) || isHidden(identity));
    return field ? [unnamedColumnProblem(grant, field.name, sees)] : [];
  });
}

function textsIn(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(textsIn);
  if (isMapping(value)) return Object.entries(value).flatMap(textsIn);
  return value === undefined || value === null ? [] : [String(value)];
}
