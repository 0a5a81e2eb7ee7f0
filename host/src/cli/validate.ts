import { throwProblems } from "../support/errors.ts";
import { type PipelineOptions, withHost } from "./session.ts";
import { print, say, toJson } from "./terminal.ts";

export async function validate(pipeline: string, options: PipelineOptions): Promise<void> {
  const problems = await withHost(options, (host, call) => host.validate(pipeline, call));
  if (options.json) print(toJson({ ok: problems.length === 0, problems }));
  throwProblems(problems);
  if (!options.json) say("The pipeline is valid.");
}
