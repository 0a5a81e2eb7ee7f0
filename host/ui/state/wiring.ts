// The edits that add, join, rename and remove steps.
import type { Edit, StepView, Written } from "../../src/server/workbench/api.ts";
import { isMapping } from "../../src/support/plain.ts";
import { listOf, type Mapping, mappingOf, textOf, valueAt } from "./written.ts";

/** The input that stands for a step's `after` key. */
export const AFTER = "@after";

/** A step as it is written, with what the plan knows of it. A step that cannot be read has no `view`. */
export interface Step {
  id: string;
  use: string;
  keys: Mapping;
  view?: StepView;
  links: Link[];
  /** The port of `step` that its bare name means on this input. */
  usualPort(input: string, step: string): string;
}

export interface Link {
  input: string;
  step: string;
  port: string;
}

export function stepsOf(content: Written | undefined, views: readonly StepView[]): Step[] {
  const byId = new Map(views.map((view) => [view.id, view]));
  return Object.entries(mappingOf(valueAt(content, ["steps"]))).map(([id, written]) => {
    const [keys, view] = [mappingOf(written), byId.get(id)];
    const usualPort = (input: string, step: string): string => {
      if (input === AFTER || view?.inputs.some(({ name, process }) => name === input && process)) return "done";
      return byId.get(step)?.outputs.find(({ process }) => !process)?.name ?? "out";
    };
    const link = (input: string, reference: Written): Link => {
      const [step, port = usualPort(input, step)] = textOf(reference).split(/\.(.*)/s);
      return { input, step, port };
    };
    const links = [
      ...Object.entries(inputsOf(keys, view)).flatMap(([input, references]) =>
        listOf(references).map((reference) => link(input, reference)),
      ),
      ...listOf(keys.after ?? null).map((reference) => link(AFTER, reference)),
    ];
    return { id, use: textOf(keys.use), keys, view, links, usualPort };
  });
}

function inputsOf({ from = null, after, if: condition }: Mapping, view: StepView | undefined): Mapping {
  if (from !== null) return isMapping(from) ? mappingOf(from) : { [firstInput(view)]: from };
  // Without `from`, only the plan knows whether the step reads the one above, or waits for it.
  const [awaited] = after || condition ? [] : (view?.after ?? []);
  return awaited ? { [firstInput(view)]: awaited } : (view?.from ?? {});
}

function firstInput(view: StepView | undefined): string {
  return (view?.inputs.find(({ process }) => !process) ?? view?.inputs[0])?.name ?? "in";
}

/** `from: {}` says that nothing is joined, where no `from` would mean the step above. */
function relinked(step: Step, links: Link[]): Edit[] {
  const text = (link: Link): string =>
    link.port === step.usualPort(link.input, link.step) ? link.step : `${link.step}.${link.port}`;
  const [data, after] = [links.filter(({ input }) => input !== AFTER), links.filter(({ input }) => input === AFTER)];
  const inputs = [...new Set(data.map(({ input }) => input))].map((name) => {
    const texts = [...new Set(data.filter(({ input }) => input === name).map(text))];
    return [name, texts.length > 1 ? texts : texts[0]] as const;
  });
  const from =
    inputs.length === 1 && inputs[0][0] === firstInput(step.view) ? inputs[0][1] : Object.fromEntries(inputs);
  const differs = (kind: Link[], ordering: boolean): boolean =>
    JSON.stringify(kind) !== JSON.stringify(step.links.filter(({ input }) => (input === AFTER) === ordering));
  const waits = after.length > 1 ? after.map(text) : (after.map(text)[0] ?? null);
  return [
    ...(differs(data, false) ? [{ path: ["steps", step.id, "from"], value: from }] : []),
    ...(differs(after, true) ? [{ path: ["steps", step.id, "after"], value: waits }] : []),
  ];
}

const same = (a: Link, b: Link): boolean => a.input === b.input && a.step === b.step && a.port === b.port;

export function joining(step: Step, link: Link): Edit[] {
  const isList = step.use === "union" || step.links.filter(({ input }) => input === link.input).length > 1;
  const kept = step.links.filter((old) =>
    link.input === AFTER || isList ? !same(old, link) : old.input !== link.input,
  );
  return relinked(step, [...kept, link]);
}

export function parting(step: Step, link: Link): Edit[] {
  return relinked(
    step,
    step.links.filter((old) => !same(old, link)),
  );
}

/** A new last step, named after its plugin. With `from`, it reads that port. */
export function adding(steps: Step[], use: string, keys: Mapping): { id: string; edits: Edit[] } {
  const stem = use.replace(/(\/plugin)?\.wasm$|@\d+$/g, "").replace(/^.*\//, "");
  const name = stem.replace(/[^\p{L}\p{N}_-]+/gu, "-").replace(/^(?![\p{L}_])/u, "step-");
  let id = name;
  for (let copy = 2; steps.some((step) => step.id === id); copy++) id = `${name}-${copy}`;
  return { id, edits: [{ path: ["steps", id], value: { use, ...keys } }] };
}

/** Steps that read its rows are given the rows that it read, so a chain closes up. */
export function removing(steps: Step[], gone: Step): Edit[] {
  const first = gone.links.find(({ input }) => input !== AFTER);
  const feeds = gone.links.filter(({ input }) => input === first?.input);
  const bridged = (link: Link): Link[] => {
    if (link.step !== gone.id) return [link];
    const carriesRows = !["errors", "done", "failed"].includes(link.port) && link.input !== AFTER;
    return carriesRows ? feeds.map((feed) => ({ ...feed, input: link.input })) : [];
  };
  const others = steps.filter((step) => step !== gone);
  return [
    ...others.flatMap((step) => relinked(step, step.links.flatMap(bridged))),
    { path: ["steps", gone.id], value: null },
  ];
}

export function renaming(steps: Step[], from: string, to: string): Edit[] {
  const renamed = (value: Written): Written => {
    if (typeof value === "string") return value.replace(/^[^.]*/, (name) => (name === from ? to : name));
    if (Array.isArray(value)) return value.map(renamed);
    return isMapping(value)
      ? Object.fromEntries(Object.entries(mappingOf(value)).map(([key, each]) => [key, renamed(each)]))
      : value;
  };
  // Quoted text is matched first, so that a name inside it stays.
  const inCondition = (text: string): string =>
    text.replace(/"[^"]*"|'[^']*'|[\p{L}_][\p{L}\p{N}_-]*\./gu, (word) => (word === `${from}.` ? `${to}.` : word));
  const references = steps.flatMap(({ id, keys }) =>
    (["from", "after", "if"] as const).flatMap((key) => {
      const old = keys[key] ?? null;
      const value = key === "if" && typeof old === "string" ? inCondition(old) : renamed(old);
      return JSON.stringify(value) === JSON.stringify(old) ? [] : [{ path: ["steps", id, key], value }];
    }),
  );
  return [...references, { path: ["steps", from], rename: to }];
}
