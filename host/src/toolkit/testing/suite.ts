// What `sluiceway test` runs: a folder's cases, and the conformance checks on each that passes.
import { join } from "node:path";
import { formatProblem, SluicewayError } from "../../support/errors.ts";
import type { CargoOptions } from "../cargo.ts";
import { PROJECT_FILES, projectSource } from "../project.ts";
import { type Case, jobOf, readCases } from "./cases.ts";
import { type CheckName, checkConformance } from "./conformance.ts";
import { checkCase } from "./expect.ts";
import { Rig, type TestRun } from "./rig.ts";

export interface Verdict {
  name: string;
  /** Lines that say what went wrong. Absent when it passed. */
  failure?: string;
}

export async function* runSuite(folder: string, options: CargoOptions = {}): AsyncGenerator<Verdict> {
  projectSource(folder);
  const { cases, skip, env } = readCases(join(folder, PROJECT_FILES.cases));
  const rig = await Rig.open(folder, { ...options, env });
  try {
    // By what they configure: other rows for the same step would only repeat the checks.
    const working = new Map<string, [Case, TestRun]>();
    for (const written of cases) {
      try {
        const job = jobOf(rig, written);
        await checkCase(rig, job, written);
        const key = JSON.stringify([
          job.kind,
          job.call,
          job.with,
          Object.values(job.inputs ?? {}).map(({ schema }) => schema),
        ]);
        if (!written.expect.fails && sizeOf(job) >= sizeOf(working.get(key)?.[1])) working.set(key, [written, job]);
        yield { name: written.name };
      } catch (error) {
        if (!(error instanceof SluicewayError)) throw error;
        const { file, line } = written.place;
        const logs = rig.logs.map(({ level, message }) => `${level}: ${message}`);
        yield { name: written.name, failure: [`${file}:${line}`, explained(error), ...logs].join("\n") };
      }
    }
    const verdicts = new Map<CheckName, Verdict>();
    for (const [written, job] of working.values()) {
      const failed = [...verdicts].flatMap(([check, { failure }]) => (failure ? [check] : []));
      for (const { check, failure } of await checkConformance(rig, job, [...skip, ...failed])) {
        verdicts.set(check, {
          name: `conformance: ${check}`,
          failure: failure && `From the case "${written.name}":\n${explained(failure)}`,
        });
      }
    }
    yield* verdicts.values();
  } finally {
    await rig.close();
  }
}

function sizeOf(job: TestRun | undefined): number {
  return Object.values(job?.inputs ?? {}).reduce((sum, batch) => sum + batch.length, job?.file?.bytes.length ?? 0);
}

/** Without the step and the file, which are the test's own. */
function explained({ problems }: SluicewayError): string {
  return problems
    .map((problem) => `${problem.code}: ${formatProblem({ ...problem, step: undefined, file: undefined })}`)
    .join("\n");
}
