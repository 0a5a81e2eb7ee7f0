// One check of a connector: runs on the real host, with the connector at one end and a known step at the other.
import { join } from "node:path";
import type { Sink } from "../../../connectors/api/sink.ts";
import type { Source } from "../../../connectors/api/source.ts";
import { connectorSteps } from "../../../connectors/api/steps.ts";
import { createHost, type Host, type RunOptions } from "../../../host.ts";
import { type Problem, runError, SluicewayError, throwProblems } from "../../../support/errors.ts";
import { makeScratchFolder } from "../../../support/scratch.ts";

/** Milliseconds that one run may take. */
const DEADLINE = 30_000;
/** Small batches and a checkpoint after each, so that a few rows meet every case. */
const TUNING = { workers: 1, batchRows: 2, batchBytes: 64, checkpointInterval: 0 };

export interface Ends {
  source: Source;
  sink: Sink;
  with: { source?: Record<string, unknown>; sink?: Record<string, unknown> };
}

/** The runs of one trial share a state folder. */
export class Trial {
  private readonly scratch = makeScratchFolder();
  /** The `close` calls that a crash left out. */
  readonly unclosed: (() => unknown)[] = [];

  constructor(readonly host: Host) {}

  async run(ends: Ends, options: RunOptions & { stateless?: boolean; preview?: boolean } = {}): Promise<void> {
    const { source, sink, with: given } = ends;
    const { host } = this;
    const steps = {
      source: { use: "source", with: given.source ?? {} },
      sink: { use: "sink", with: given.sink ?? {} },
    };
    const state = options.stateless ? undefined : join(this.scratch.path, "state");
    const signal = AbortSignal.timeout(DEADLINE);
    const call = { signal, steps: connectorSteps({ source, sink }, []) };
    try {
      await (options.preview ? host.preview({ steps }, call) : host.run({ steps }, { ...options, ...call, state }));
    } catch (error) {
      throw signal.aborted
        ? failure(`a run did not end in ${DEADLINE / 1000} s. No call may wait without end.`)
        : error;
    }
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.unclosed.map(async (close) => close()));
    this.scratch.remove();
  }
}

export async function inTrial<Result>(host: Host, work: (trial: Trial) => Promise<Result>): Promise<Result> {
  const trial = new Trial(host);
  return work(trial).finally(() => trial.close());
}

/** A check gives false where it does not apply. Returns the names of those that passed, or throws with each failure. */
export async function runChecks<Name extends string>(
  checks: Record<Name, (trial: Trial) => Promise<unknown>>,
  skip: readonly Name[] = [],
): Promise<Name[]> {
  const passed: Name[] = [];
  const problems: Problem[] = [];
  const host = await createHost(TUNING);
  for (const name of (Object.keys(checks) as Name[]).filter((each) => !skip.includes(each))) {
    try {
      if ((await inTrial(host, checks[name])) !== false) passed.push(name);
    } catch (error) {
      if (!(error instanceof SluicewayError)) throw error;
      problems.push(
        ...error.problems.map((each) => ({ ...each, step: undefined, message: `${name}: ${each.message}` })),
      );
    }
  }
  await host.close();
  throwProblems(problems);
  return passed;
}

/** Compares rows in any order, and values by their text, since a destination has types of its own. */
export function expectRows(actual: readonly object[], expected: readonly object[], when: string): void {
  const surplus = new Map<string, number>();
  for (const row of actual.map(textOf)) surplus.set(row, (surplus.get(row) ?? 0) + 1);
  const wanted = expected.map(textOf);
  for (const row of wanted) surplus.set(row, (surplus.get(row) ?? 0) - 1);
  const [row, count] = [...surplus].find(([, each]) => each !== 0) ?? [];
  if (row === undefined || count === undefined) return;
  const what = count < 0 ? "is missing" : wanted.includes(row) ? "is there twice" : "should not be there";
  throw failure(`${when}, there are ${actual.length} rows for ${expected.length}, and this one ${what}: ${row}`);
}

function textOf(row: object): string {
  const entries = Object.entries(row).filter(([, value]) => value !== null && value !== undefined);
  const sorted = Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
  return JSON.stringify(sorted, (_, value) => (typeof value === "object" ? value : String(value)));
}

export function failure(message: string): SluicewayError {
  return runError("check-failed", message);
}
