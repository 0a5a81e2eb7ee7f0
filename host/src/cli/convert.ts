import type { PipelineObject } from "../pipeline/load/index.ts";
import { literal } from "../pipeline/load/params.ts";
import { type Problem, SluicewayError, throwProblems, usageError } from "../support/errors.ts";
import { isMapping } from "../support/plain.ts";
import { readYaml } from "../support/yaml.ts";
import type { Pairs } from "./options.ts";
import { type RunOptions, run } from "./run.ts";

interface ConvertOptions extends RunOptions {
  in?: Pairs;
  out?: Pairs;
  rejects?: string;
}

export async function convert(input: string, output: string, options: ConvertOptions): Promise<void> {
  const steps: PipelineObject["steps"] = {
    read: { use: "read", with: { rejects: "keep", ...properties(input, options.in) } },
    write: { use: "write", with: properties(output, options.out) },
  };
  if (options.rejects) steps.rejects = { use: "write", from: "read.errors", with: properties(options.rejects) };
  await run({ steps }, options).catch((error: unknown) => {
    if (error instanceof SluicewayError) throwProblems(error.problems.map(withOwnAdvice));
    throw error;
  });
}

/** The engine advises a change to the pipeline, which this command does not show. */
function withOwnAdvice(problem: Problem): Problem {
  return {
    ...problem,
    message: problem.message.replace(/read `read\.errors` or say `on-error: discard`/, "add `--rejects FILE`"),
  };
}

/** `a=1` sets a property, `a.b=1` an entry of a mapping, and `a=[1, 2]` a list. */
function properties(path: string, pairs: Pairs = []): Record<string, unknown> {
  const values = new Map<string, unknown>([["path", literal(path)]]);
  for (const [key, text] of pairs) {
    const [name, ...rest] = key.split(".");
    const earlier = values.get(name);
    const value = parse(key, literal(text));
    values.set(name, rest.length > 0 ? { ...(isMapping(earlier) && earlier), [rest.join(".")]: value } : value);
  }
  return Object.fromEntries(values);
}

function parse(key: string, text: string): unknown {
  if (!/^[[{]./.test(text)) return text;
  const { value, problems } = readYaml(text);
  if (problems.length > 0) throw usageError("bad-value", `The value of "${key}" is wrong. ${problems[0].message}`);
  return value;
}
