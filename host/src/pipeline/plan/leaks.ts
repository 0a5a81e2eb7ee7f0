// Keeps hidden columns from sinks and messages.
import { deniesColumn } from "../../grants/index.ts";
import { columnFacts } from "../../plugin-adapter/setup.ts";
import type { Problem } from "../../support/errors.ts";
import { ERROR_COLUMN } from "../worker/error-column.ts";
import { dataOutputs, foldName, type Hidden, type Hiding, identitiesOf, takenBy } from "./hidden.ts";
import { closure, reaching } from "./lineage.ts";
import { memo } from "./memo.ts";
import { type Identity, inputFields, type PlannedField, type PlannedStep } from "./planned.ts";
import { ERRORS } from "./ports.ts";

const MOST_NAMED = 12;

/** Hidden identities. */
type Exposed = ReadonlySet<Identity>;
const NOTHING: Exposed = new Set();

/** Gives each step the columns that no message may quote, and the hidden ones that it reads. */
export function markSensitive(steps: readonly PlannedStep[], hidden: Hidden): void {
  const grants = steps
    .flatMap(({ plugins }) => plugins?.configured.map(({ grant }) => grant) ?? [])
    .filter(({ columns }) => columns);
  const fromHidden = reaching("parents", (identity) => hidden.has(identity));
  const holdsHidden = reaching("copies", (identity) => hidden.has(identity));
  const isSensitive = (field: PlannedField): boolean =>
    fromHidden(field.identity) ||
    field.tags?.some((tag) => tag.toLowerCase() === "pii") === true ||
    grants.some((grant) => deniesColumn(grant, columnFacts(field)));
  // A column that a later step tags or renames into a denial has the same values from the start.
  const everywhere = steps.flatMap(({ outputs }) => Object.values(outputs).flat());
  const marked = everywhere.filter((field) => field.name !== ERROR_COLUMN && isSensitive(field));
  const identities = closure(identitiesOf(marked), "replaces");
  const holdsMarked = reaching("copies", (identity) => identities.has(identity));
  for (const step of steps) {
    step.sensitive = [...Object.values(inputFields(step)).flat(), ...(step.outputs[ERRORS] ?? [])]
      .filter((field) => isSensitive(field) || holdsMarked(field.identity))
      .map(({ name }) => name);
    const read = step.kind === "source" ? dataOutputs(step) : takenBy(step);
    step.hidden = read.filter(({ identity }) => holdsHidden(identity)).map(({ name }) => name);
  }
}

/** A file that shares no column with the others may lack its header, and then its names are a row's values. */
export function withoutHeadlessNames(problems: Problem[], hidden: Hidden): Problem[] {
  if (problems.length === 0) return problems;
  const names = [...hidden].flatMap(([{ name }, { stray }]) => (stray?.headless && name.length >= 4 ? [name] : []));
  const hide = (text: string, name: string): string => text.replaceAll(name, "[hidden]");
  names.sort((a, b) => b.length - a.length);
  return problems.map((problem) => ({ ...problem, message: names.reduce(hide, problem.message) }));
}

/** For each sink that would get a hidden column which it does not list under `unmasked`, what to tell the user. */
export function findLeaks(steps: readonly PlannedStep[], hidden: Hidden): [PlannedStep, string][] {
  if (hidden.size === 0) return [];
  const sinks = steps.filter(({ kind, complete }) => kind === "sink" && complete);
  const { readable, revealed } = exposure(hidden, sinks);
  return sinks.flatMap((sink): [PlannedStep, string][] => {
    const allowed = new Set(sink.definition.unmasked.map(foldName));
    const hidingOf = (identity: Identity): Hiding => hidden.get(identity) as Hiding;
    const unlisted = memo((exposed: Exposed) =>
      [...exposed].filter((one) => ![one, hidingOf(one)].some(({ name }) => allowed.has(foldName(name)))),
    );
    const leaks = new Map<string, { hiding: Hiding; field: PlannedField }>();
    for (const field of takenBy(sink)) {
      if (allowed.has(foldName(field.name))) continue;
      const [held] = unlisted(readable(field.identity));
      const [shown] = held ? [] : unlisted(revealed(field.identity));
      const isRecord = field.name === ERROR_COLUMN;
      for (const one of isRecord ? unlisted(readable(field.identity)) : []) {
        const hiding = hidingOf(one);
        if (!leaks.has(hiding.name)) leaks.set(hiding.name, { hiding, field });
      }
      if (shown || (held && !isRecord)) leaks.set(field.name, { hiding: hidingOf(held ?? shown), field });
    }
    return leaks.size > 0 ? [[sink, describe(leaks)]] : [];
  });
}

/** The hidden values that can be read in a column, and those that it may give away. */
function exposure(
  hidden: Hidden,
  sinks: PlannedStep[],
): Record<"readable" | "revealed", (identity: Identity) => Exposed> {
  const readableIn = memo((list: readonly Identity[]) => united(list.map(readable)));
  const readable: (identity: Identity) => Exposed = memo((identity) =>
    united([readableIn(identity.copies), hidden.has(identity) ? new Set([identity]) : NOTHING]),
  );

  // What is computed from a column, such as a card's network, is meant to be seen if it leaves the very step
  // that hides the column, and the pipeline goes on to deliver it.
  const taken = sinks.flatMap(takenBy).filter(({ rejected }) => !rejected);
  const delivered = closure(identitiesOf(taken), "reveals");
  const hiders = [...new Set([...hidden.values()].flatMap(({ steps }) => [...steps]))].map((step) => ({
    gives: new Set(identitiesOf(step.kind === "sink" ? takenBy(step) : dataOutputs(step))),
    others: memo(
      (exposed: Exposed): Exposed => new Set([...exposed].filter((one) => !hidden.get(one)?.steps.has(step))),
    ),
  }));
  const revealedBy = memo((list: readonly Identity[]) => united([readableIn(list), ...list.map(revealed)]));
  const revealed: (identity: Identity) => Exposed = memo((identity) => {
    const passed =
      delivered.has(identity) || identity.rejected ? hiders.filter(({ gives }) => gives.has(identity)) : [];
    return passed.reduce((exposed, { others }) => others(exposed), revealedBy(identity.reveals));
  });
  return { readable, revealed };
}

function united(all: Exposed[]): Exposed {
  const sets = [...new Set(all)].filter(({ size }) => size > 0);
  return sets.length > 1 ? new Set(sets.flatMap((set) => [...set])) : (sets[0] ?? NOTHING);
}

function describe(leaks: Map<string, { hiding: Hiding; field: PlannedField }>): string {
  const known = [...leaks].filter(([, { hiding }]) => !hiding.stray);
  const [{ hiding, field }] = known.length > 0 ? known.map(([, leak]) => leak) : leaks.values();
  const [{ id }] = hiding.steps;
  if (hiding.stray) {
    // Its name is not given, since the file may have no header, and then that is a value.
    const { file, position } = hiding.stray;
    return `${file} has no column "${hiding.name}", which step "${id}" hides, and its column ${position} may be that under another name. Mend the file's header, hide or drop that column too, or list it under \`unmasked\` on this step.`;
  }
  const names = known.slice(0, MOST_NAMED).map(([name]) => name);
  const list = `${names.join(", ")}${known.length > MOST_NAMED ? ", …" : ""}`;
  const way =
    field.name === ERROR_COLUMN
      ? `\`_error.record\` would bring ${list} here in the clear`
      : `${field.rejected ? "rejected rows" : "this path"} would bring ${list} here unprotected`;
  const advice =
    field.name === ERROR_COLUMN ? "Select the other fields of `_error`" : "Hide or drop it on this path too";
  return `${way}, though step "${id}" hides "${hiding.name}". ${advice}, or say \`unmasked: [${list}]\` on this step.`;
}
