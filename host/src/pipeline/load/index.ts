import { dirname, resolve } from "node:path";
import type { Place, Problem } from "../../support/errors.ts";
import { isMapping } from "../../support/plain.ts";
import { type Path, readTextFile, readYaml, type YamlFile } from "../../support/yaml.ts";
import type { Definition } from "../definition.ts";
import { type PARAM_TYPES, PIPELINE_KEYS, type Report, readKeys } from "./keys.ts";
import { orderSteps } from "./order.ts";
import { Params, type ParamValue } from "./params.ts";
import { readSteps, writtenPath } from "./steps.ts";

/** A pipeline file's content as an object. Its paths start at the working folder. */
export interface PipelineObject {
  version?: 1;
  description?: string;
  params?: Record<string, ParamObject | string | number | boolean | null>;
  settings?: Record<string, Record<string, unknown>>;
  steps: Record<string, StepObject>;
}

interface ParamObject {
  type?: (typeof PARAM_TYPES)[number];
  default?: string | number | boolean;
  choices?: (string | number | boolean)[];
  help?: string;
}

interface StepObject {
  use: string;
  with?: Record<string, unknown>;
  from?: string | string[] | Record<string, string | string[]>;
  "on-error"?: "stop" | "discard";
  after?: string | string[];
  if?: string | boolean;
  untag?: string | string[];
  unmasked?: string | string[];
  writer?: Record<string, unknown>;
}

/** A path, an object, or the unsaved text of a file. */
export type PipelineSource = string | PipelineObject | { text: string; file: string };

export interface LoadOptions {
  params?: Record<string, ParamValue | undefined>;
  /** The working folder. */
  cwd?: string;
}

/** Reads a pipeline and finds all that is wrong with its form. Throws only if the file cannot be read. */
export function loadPipeline(source: PipelineSource, options: LoadOptions = {}): Definition {
  const { cwd = process.cwd() } = options;
  const { file, yaml } = open(source, options.cwd);
  const problems: Problem[] = [...yaml.problems];
  const place = (path: Path, part?: "key" | "value"): Place => ({
    ...yaml.locate(writtenPath(path), part),
    ...(path[0] === "steps" && path.length > 1 && { step: String(path[1]) }),
  });
  const report: Report = (path, code, message, part) => {
    problems.push({ code, category: "usage", message, ...place(path, part) });
  };
  const definition: Definition = {
    file,
    folder: file === undefined ? resolve(cwd) : dirname(resolve(cwd, file)),
    params: {},
    settings: {},
    steps: [],
    problems,
    locate: (...path) => place(path),
  };
  if (problems.length > 0) return definition;

  const given = isMapping(yaml.value) ? yaml.value : {};
  const keys = readKeys(PIPELINE_KEYS, given, [], report);
  if (Object.keys(given.steps ?? {}).length === 0) {
    report(["steps"], "no-steps", 'A pipeline needs "steps", as in steps: { rides: { use: read, with: … } }.');
  }
  const params = new Params(keys.params ?? {}, options.params ?? {}, cwd, report);
  const settings = readSettings(keys.settings ?? {}, params, report);
  const steps = orderSteps(readSteps(keys.steps ?? {}, params, report), report);
  problems.sort((a, b) => (a.line ?? 0) - (b.line ?? 0));
  const typed = Object.keys(params.texts()).map((name) => [name, params.get(name, ["params"])]);
  return { ...definition, typedParams: Object.fromEntries(typed), params: params.texts(), settings, steps };
}

function open(source: PipelineSource, cwd?: string): { file?: string; yaml: YamlFile } {
  if (typeof source === "string") {
    const text = readTextFile(cwd ? resolve(cwd, source) : source, "pipeline file");
    return { file: source, yaml: readYaml(text, source) };
  }
  if (isMapping(source) && "text" in source && typeof source.text === "string" && typeof source.file === "string") {
    return { file: source.file, yaml: readYaml(source.text, source.file) };
  }
  return { yaml: { value: source, problems: [], locate: () => ({}) } };
}

function readSettings(written: Record<string, unknown>, params: Params, report: Report): Definition["settings"] {
  const entries = Object.entries(written).flatMap(([plugin, settings]) => {
    const path = ["settings", plugin];
    if (isMapping(settings)) return [[plugin, params.fill(settings, path) ?? {}] as const];
    report(path, "bad-value", `The settings of "${plugin}" must be a mapping, such as { api-key: { env: API_KEY } }.`);
    return [];
  });
  return Object.fromEntries(entries);
}
