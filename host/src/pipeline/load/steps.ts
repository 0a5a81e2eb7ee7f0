import { suggest } from "../../support/nearest.ts";
import { isMapping } from "../../support/plain.ts";
import type { Path } from "../../support/yaml.ts";
import type { PortRef, StepDefinition } from "../definition.ts";
import { defineStep } from "../plan/planned.ts";
import { readCondition } from "./condition.ts";
import { checkName, type Report, readKeys, STEP_KEYS } from "./keys.ts";
import type { Params } from "./params.ts";

const MOST_STEPS = 1000;
/** The properties that hold a query, by step. */
const QUERIES = new Map([
  ["sql", ["query"]],
  ["postgres-read", ["query"]],
  ["compute", ["set"]],
  ["check", ["rules"]],
  ["filter", ["where"]],
]);

/** The steps that can be read, as written. A step whose values are in doubt is left out, to spare false alarms. */
export function readSteps(written: Record<string, unknown>, params: Params, report: Report): StepDefinition[] {
  const ids = Object.keys(written);
  if (ids.length > MOST_STEPS) {
    report(["steps"], "too-many-steps", `A pipeline may have ${MOST_STEPS} steps at most. Split it.`);
    return [];
  }
  return ids.flatMap((id, index) => {
    if (!checkName(["steps", id], report)) return [];
    const unions: StepDefinition[] = [];
    const step = readStep(id, written[id], { ids, params, report, unions });
    return step ? [...unions, { ...step, above: ids[index - 1] }] : [];
  });
}

/** A list under `from` is a `union` step named `step:from` or `step:from:input`, whose place is that of the list. */
export function writtenPath(path: Path): Path {
  const [top, id] = path;
  return top === "steps" && typeof id === "string" && id.includes(":from") ? [top, ...id.split(":")] : path;
}

interface Scope {
  ids: string[];
  params: Params;
  report: Report;
  /** The steps that this one's lists under `from` stand for. */
  unions: StepDefinition[];
}

function readStep(id: string, written: unknown, scope: Scope): StepDefinition | undefined {
  const { params, report } = scope;
  const path = ["steps", id];
  const given = isMapping(written) ? written : {};
  const keys = readKeys(STEP_KEYS, given, path, report, ' Properties go under "with".');
  if (!given.use) report(path, "use-required", 'A step needs "use", as in { use: read }.', "key");

  const properties = params.fill(keys.with ?? {}, [...path, "with"], QUERIES.get(keys.use ?? ""));
  const writer = params.fill(keys.writer ?? {}, [...path, "writer"]);
  const from = keys.from === undefined ? undefined : readFrom(keys.from, keys.use, [...path, "from"], scope);
  const after = listOf(keys.after).map((text, index) => readPort(text, [...path, "after", index], scope));
  const condition = keys.if === undefined ? undefined : readCondition(String(keys.if), [...path, "if"], params, report);
  for (const step of condition?.steps ?? []) checkStep(step, [...path, "if"], scope);

  const malformed = (["with", "from"] as const).some((key) => (given[key] ?? undefined) !== keys[key]);
  if (!keys.use || !properties || !writer || malformed) return undefined;
  return {
    id,
    use: keys.use,
    with: properties,
    from,
    after,
    condition,
    onError: keys["on-error"] ?? "stop",
    untag: listOf(keys.untag),
    unmasked: listOf(keys.unmasked),
    writer: keys.writer && writer,
  };
}

function readFrom(
  from: string | string[] | Record<string, unknown>,
  use: string | undefined,
  path: Path,
  scope: Scope,
): StepDefinition["from"] {
  if (Array.isArray(from) && use === "union") return readList(from, path, scope);
  if (typeof from === "string" || Array.isArray(from)) return readInput(from, path, scope);
  const inputs = Object.entries(from).flatMap(([input, written]) => {
    if (listOf(written as string[]).every((text) => typeof text === "string") && written !== null)
      return [[input, readInput(written as string | string[], [...path, input], scope)] as const];
    scope.report([...path, input], "bad-value", `Input "${input}" takes a step, a step.port or a list of them.`);
    return [];
  });
  return { inputs: Object.fromEntries(inputs) };
}

function readInput(written: string | string[], path: Path, scope: Scope): PortRef {
  const texts = listOf(written);
  if (texts.length === 1) return readPort(texts[0], path, scope);
  const id = path.slice(1).join(":");
  scope.unions.push(defineStep(id, { use: "union", from: readList(texts, path, scope) }));
  return { step: id };
}

/** Each input is named as it is written. */
function readList(texts: string[], path: Path, scope: Scope): StepDefinition["from"] {
  const inputs = new Map<string, PortRef>();
  texts.forEach((text, index) => {
    if (inputs.has(text)) scope.report([...path, index], "bad-value", `"${text}" is listed twice. Remove one.`);
    inputs.set(text, readPort(text, [...path, index], scope));
  });
  return { inputs: Object.fromEntries(inputs) };
}

function readPort(text: string, path: Path, scope: Scope): PortRef {
  const dot = text.indexOf(".");
  const port = dot < 0 ? { step: text } : { step: text.slice(0, dot), port: text.slice(dot + 1) };
  checkStep(port.step, path, scope);
  return port;
}

function checkStep(step: string, path: Path, { ids, report }: Scope): void {
  if (!ids.includes(step)) report(path, "unknown-step", `There is no step "${step}". ${suggest(step, ids)}`);
}

function listOf(names: string | string[] | undefined): string[] {
  return [names ?? []].flat();
}
