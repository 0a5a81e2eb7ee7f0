// The keys of a pipeline file. One declaration gives the checks, the types and the JSON Schema.
import * as v from "valibot";
import { suggest } from "../../support/nearest.ts";
import { isMapping } from "../../support/plain.ts";
import type { Path } from "../../support/yaml.ts";

/** Records a problem with the value, or the key, at `path`. */
export type Report = (path: Path, code: string, message: string, part?: "key" | "value") => void;

function key<Schema extends v.GenericSchema>(schema: Schema, expected: string, help: string) {
  return { schema, expected, help };
}

export type Keys = Record<string, ReturnType<typeof key>>;
type Read<Known extends Keys> = { [Name in keyof Known]?: v.InferOutput<Known[Name]["schema"]> };

// Not `v.record`, which takes lists and drops keys such as `constructor`.
const mapping = v.custom<Record<string, unknown>>(isMapping);
const names = v.union([v.string(), v.array(v.string())]);
const scalar = v.union([v.string(), v.number(), v.boolean()]);

export const PARAM_TYPES = ["text", "path", "number", "integer", "boolean"] as const;

export const PIPELINE_KEYS = {
  version: key(v.picklist([1, "1"]), "1. A later format needs a later Sluiceway", "The version of this file's format."),
  description: key(v.string(), "text", "What the pipeline is for."),
  params: key(mapping, "a mapping of parameters by name", "Values that a run can set with --param."),
  settings: key(mapping, "a mapping of settings by plugin", "Settings that a plugin's steps share."),
  steps: key(mapping, "a mapping of steps by name, not a list", "The steps, by name."),
};

export const PARAM_KEYS = {
  type: key(v.picklist(PARAM_TYPES), `one of ${PARAM_TYPES.join(", ")}`, "By default text."),
  default: key(scalar, "one value", "Without a default, the parameter is required."),
  choices: key(v.array(scalar), "a list of values", "The only values allowed."),
  help: key(v.string(), "text", "Shown when the parameter is missing."),
};

export const STEP_KEYS = {
  use: key(v.string(), "a step or plugin name", "A bundled name, an installed name@major, or ./path.wasm."),
  with: key(mapping, "a mapping of properties", "The step's properties."),
  from: key(
    v.union([v.string(), v.array(v.string()), mapping]),
    "a step, a step.port, a list of them, or a mapping of them by input",
    "Where the rows come from; a list gives the rows of all. By default the step above.",
  ),
  "on-error": key(
    v.picklist(["stop", "discard"]),
    "stop or discard",
    "What a rejected row does when nothing reads `errors`.",
  ),
  after: key(names, "a step, a step.port, or a list of them", "Start only after these steps or process ports."),
  if: key(v.union([v.string(), v.boolean()]), "a condition", "Run only if this condition holds."),
  untag: key(names, "a list of tags or names", "Tags and denials that the output columns no longer carry."),
  unmasked: key(names, "a list of columns", "Hidden columns that this sink may take in the clear."),
  writer: key(mapping, "a mapping of writer options", "How a sink writes: table, mode, keys, partitions."),
};

/** The keys of `given` that are known and well formed. The others are reported. */
export function readKeys<Known extends Keys>(
  known: Known,
  given: Record<string, unknown>,
  path: Path,
  report: Report,
  advice = "",
): Read<Known> {
  const good = Object.entries(given).filter(([name, value]) => {
    if (!Object.hasOwn(known, name)) {
      const hint = suggest(name, Object.keys(known));
      report(
        [...path, name],
        "unknown-key",
        `Unknown key "${name}". ${hint}${hint.endsWith("?") ? "" : advice}`,
        "key",
      );
      return false;
    }
    if (value === null || value === undefined) return false;
    if (v.is(known[name].schema, value)) return true;
    report([...path, name], "bad-value", `"${name}" must be ${known[name].expected}.`);
    return false;
  });
  return Object.fromEntries(good) as Read<Known>;
}

/** Whether the last part of `path` can name a step or parameter. If not, it is reported. */
export function checkName(path: Path, report: Report): boolean {
  const name = String(path.at(-1));
  // Unicode's tables take milliseconds to load, which a name in ASCII need not wait for.
  if (/^[a-z_][\w-]*$/i.test(name) || /^[\p{L}_][\p{L}\p{N}_-]*$/u.test(name)) return true;
  report(path, "bad-name", `"${name}" cannot be a name. Start with a letter; use letters, digits, "-" and "_".`, "key");
  return false;
}
