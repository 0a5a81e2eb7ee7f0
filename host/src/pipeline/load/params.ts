import { resolve, sep } from "node:path";
import { readScalar, type ScalarType } from "../../step-api/properties/scalars.ts";
import { suggest } from "../../support/nearest.ts";
import { isMapping, isScalar } from "../../support/plain.ts";
import { localPath } from "../../support/reach.ts";
import type { Path } from "../../support/yaml.ts";
import { checkName, PARAM_KEYS, type PARAM_TYPES, type Report, readKeys } from "./keys.ts";

const DEEPEST = 32;
/** `${name}`, or `$${name}` for that text itself. */
const REFERENCE = /\$(\$?)\{([^{}]*)\}/g;

type ParamType = (typeof PARAM_TYPES)[number];
export type ParamValue = string | number | bigint | boolean;

const SCALAR_TYPES: Record<ParamType, ScalarType> = {
  text: { kind: "text" },
  path: { kind: "text" },
  number: { kind: "number" },
  integer: { kind: "number", whole: true },
  boolean: { kind: "boolean" },
};

export interface Param {
  type: ParamType;
  text: string;
  /** It has `choices`, so the pipeline's author wrote every value that it can have. */
  chosen?: boolean;
}

/** A pipeline's parameters with their values. Methods give undefined for a problem, which is reported once. */
export class Params {
  /** Undefined for a parameter that is declared but has no good value. */
  private readonly byName = new Map<string, Param | undefined>();

  constructor(
    declared: Record<string, unknown>,
    given: Record<string, ParamValue | undefined>,
    private readonly cwd: string,
    private readonly report: Report,
  ) {
    const values = new Map(Object.entries(given));
    for (const [name, declaration] of Object.entries(declared)) {
      if (checkName(["params", name], report)) this.byName.set(name, this.read(name, declaration, values.get(name)));
    }
    for (const name of values.keys()) this.get(name, ["params"]);
  }

  texts(): Record<string, string> {
    return Object.fromEntries([...this.byName].flatMap(([name, param]) => (param ? [[name, param.text]] : [])));
  }

  get(name: string, path: Path): Param | undefined {
    if (this.byName.has(name)) return this.byName.get(name);
    const known = [...this.byName.keys()];
    const hint = known.length > 0 ? suggest(name, known) : 'Declare it under "params".';
    this.report(path, "unknown-param", `The pipeline has no parameter "${name}". ${hint}`);
    return undefined;
  }

  /** Puts values into text. What is put in is never read again, so a value cannot name another parameter. */
  fillText(text: string, path: Path, isQuery = false): string | undefined {
    let complete = true;
    const filled = text.replace(REFERENCE, (whole, escaped: string, name: string, at: number) => {
      if (escaped) return whole.slice(1);
      const param = this.get(name.trim(), path);
      complete &&= param !== undefined;
      if (!param || !isQuery) return param?.text ?? "";
      if (!param.chosen && (param.type === "text" || param.type === "path")) {
        complete = false;
        this.report(path, "param-in-query", textInQuery(name.trim()));
      }
      // Two minus signs would begin a comment.
      return text[at - 1] === "-" && param.text[0] === "-" ? ` ${param.text}` : param.text;
    });
    return complete ? filled : undefined;
  }

  /** Puts values into every key and text of a mapping. What is under one of the keys in `queries` is code. */
  fill(
    mapping: Record<string, unknown>,
    start: Path,
    queries: readonly string[] = [],
  ): Record<string, unknown> | undefined {
    let complete = true;
    let tooDeep = false;
    const text = (value: string, path: Path) => {
      const filled = this.fillText(value, path, queries.includes(String(path[start.length])));
      complete &&= filled !== undefined;
      return filled;
    };
    const entries = (value: Record<string, unknown>, path: Path): Record<string, unknown> =>
      Object.fromEntries(Object.entries(value).map(([key, each]) => [text(key, path), walk(each, [...path, key])]));
    const walk = (value: unknown, path: Path): unknown => {
      tooDeep ||= path.length > DEEPEST;
      if (tooDeep) return undefined;
      if (Array.isArray(value)) return value.map((each, index) => walk(each, [...path, index]));
      if (isMapping(value)) return entries(value, path);
      return typeof value === "string" ? text(value, path) : value;
    };
    const filled = entries(mapping, start);
    if (tooDeep) this.report(start, "too-deep", `Values may be nested ${DEEPEST} deep at most.`);
    return complete && !tooDeep ? filled : undefined;
  }

  private read(name: string, declaration: unknown, given: ParamValue | undefined): Param | undefined {
    const path = ["params", name];
    const keys = readKeys(
      PARAM_KEYS,
      isMapping(declaration) ? declaration : { default: declaration },
      path,
      this.report,
    );
    const type = keys.type ?? (typeof keys.default === "boolean" ? "boolean" : "text");
    const value = given ?? keys.default;
    if (!isScalar(value)) {
      const help = keys.help ? ` (${keys.help})` : "";
      this.report(path, "param-required", `Parameter "${name}"${help} has no value. Pass --param ${name}=…`, "key");
      return undefined;
    }
    const choices = keys.choices?.map((choice) => ({ value: String(choice) }));
    const chosen = readScalar({ kind: "choice", choices }, String(value));
    const reading = "value" in chosen ? readScalar(SCALAR_TYPES[type], String(value)) : chosen;
    if ("refusal" in reading) {
      this.report(path, "param-invalid", `Parameter "${name}" ${reading.refusal}`, "key");
      return undefined;
    }
    const text = String(reading.value);
    // A default is written in the pipeline file, so like every path there it starts at that file.
    const moved = type === "path" && given !== undefined;
    return { type, text: moved ? this.fromWorkingFolder(text) : text, chosen: choices !== undefined && !moved };
  }

  private fromWorkingFolder(path: string): string {
    if (path === "-" || path === "") return path;
    return resolve(this.cwd, localPath(path)) + (/.[/\\]$/.test(path) ? sep : "");
  }
}

function textInQuery(name: string): string {
  return (
    `Parameter "${name}" is text, which would become part of the query. Pass it as a value, ` +
    `with parameters: { ${name}: "\${${name}}" }, or declare it with "choices" or a "type" of number, integer or boolean.`
  );
}

/** Escapes text so that it stands for itself in a pipeline. */
export function literal(text: string): string {
  return text.replace(/\$\{[^{}]*\}/g, (reference) => `$${reference}`);
}
