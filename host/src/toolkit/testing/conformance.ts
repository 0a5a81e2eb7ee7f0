// What every plugin must do, whatever it is for. Each check starts from a job that is known to work.
import { isUtf8 } from "node:buffer";
import { Batch } from "../../batch/batch.ts";
import { runError, SluicewayError } from "../../support/errors.ts";
import { firstDifference } from "./difference.ts";
import {
  asArguments,
  callFunction,
  memoryOfParser,
  memoryOfSource,
  perform,
  readPages,
  signatureOf,
} from "./direct.ts";
import { type Pace, type Rig, rejectionsOf, type TestResult, type TestRun } from "./rig.ts";
import { cycled, emptyValues, extremes, NON_ASCII, nonAscii, type Probes, withNulls, withProbes } from "./variants.ts";

export const CHECKS = ["nulls", "empty", "extremes", "non-ascii", "batch-size", "memory", "resume", "merge"] as const;
export type CheckName = (typeof CHECKS)[number];

export interface CheckResult {
  check: CheckName;
  /** Absent when it passed. */
  failure?: SluicewayError;
}

/** A plugin may refuse an awkward value with an error of its own, but never with one of these. */
const FAULTS = new Set(["plugin-trap", "plugin-memory", "plugin-time", "bad-reply", "uneven-columns", "unsupported"]);
const VARIED_ROWS = 64;
const GROWTH_ALLOWED = 2 ** 20;

/** Runs the checks that apply to the job's kind. */
export async function checkConformance(
  rig: Rig,
  job: TestRun,
  skip: readonly CheckName[] = [],
): Promise<CheckResult[]> {
  const checks = await checksFor(rig, job);
  const results: CheckResult[] = [];
  for (const check of CHECKS.filter((name) => checks[name] && !skip.includes(name))) {
    try {
      await checks[check]?.();
      results.push({ check });
    } catch (failure) {
      if (!(failure instanceof SluicewayError)) throw failure;
      results.push({ check, failure });
    }
  }
  return results;
}

type Checks = Partial<Record<CheckName, () => Promise<unknown>>>;

async function checksFor(rig: Rig, job: TestRun): Promise<Checks> {
  if (job.kind === "source") return sourceChecks(rig, job);
  if (job.kind === "parser") return parserChecks(rig, job);
  if (job.kind !== "function")
    return Object.keys(job.inputs ?? {}).length > 0 ? rowChecks(rig, job, await traitsOf(rig, job)) : {};
  const signature = signatureOf(rig, job.call);
  const inputs = { in: asArguments(signature, job.inputs?.in ?? Batch.fromRows([])) };
  return rowChecks(rig, { ...job, inputs }, { merges: signature.aggregate === true, gathers: false, calls: false });
}

interface Traits {
  merges: boolean;
  /** It says that it holds a whole input. */
  gathers: boolean;
  /** It sends HTTP requests, which makes many rows slow. */
  calls: boolean;
}

async function traitsOf(rig: Rig, job: TestRun): Promise<Traits> {
  const { mode, gather = {} } = await rig.directly(job, async (instance) => (await instance()).shape);
  await perform(rig, job);
  const gathers = Object.keys(job.inputs ?? {})[0] in gather;
  return { merges: job.kind === "transform" && mode === "partial", gathers, calls: rig.requests.length > 0 };
}

function rowChecks(rig: Rig, job: TestRun, { merges, gathers, calls }: Traits): Checks {
  const changed = (change: (batch: Batch) => Batch): TestRun => ({
    ...job,
    inputs: Object.fromEntries(Object.entries(job.inputs ?? {}).map(([port, batch]) => [port, change(batch)])),
  });
  const probe = (probes: Probes) =>
    survive(
      rig,
      changed((batch) => withProbes(batch, probes)),
    );
  const [port, first] = Object.entries(job.inputs ?? {})[0];
  const withRows = (rows: number): TestRun => ({ ...job, inputs: { ...job.inputs, [port]: cycled(first, rows) } });
  const [many, large] = [withRows(Math.max(first.length, VARIED_ROWS)), withRows(calls ? 4 : 1024)];
  const memory = async (repeat: number): Promise<number> =>
    job.kind === "function"
      ? (await callFunction(rig, large, { repeat })).memory
      : ((await rig.run(large, { repeat })).summary?.memory ?? 0);
  const aggregate = merges && job.kind === "function";

  return {
    async nulls() {
      const withRequests = async (variant: "blank" | "stale") => ({
        ...(await survive(
          rig,
          changed((batch) => withNulls(batch)[variant]),
        )),
        requests: rig.requests.map(({ url, body }) => `${url} ${body}`).sort(),
      });
      const advice = "The plugin reads what lies under a null. Test for null first.";
      agree(
        await withRequests("blank"),
        await withRequests("stale"),
        "with one value under the nulls",
        "with another",
        advice,
      );
    },
    async empty() {
      await perform(
        rig,
        changed((batch) => cycled(batch, 0)),
      );
      await probe(emptyValues);
    },
    extremes: () => probe(extremes),
    "non-ascii": () => probe(nonAscii),
    ...(!aggregate && {
      "batch-size": () => samePace(rig, many, [{ batchRows: 1 }, { batchRows: 7, workers: merges ? 1 : 2 }]),
    }),
    ...(!gathers && { memory: () => steadyMemory(memory, 100) }),
    ...(merges && {
      merge: () =>
        samePace(
          rig,
          many,
          [
            { batchRows: 1, workers: 2 },
            { batchRows: 7, workers: 2 },
          ],
          "States must merge in any order.",
        ),
    }),
  };
}

function parserChecks(rig: Rig, job: TestRun): Checks {
  const withBytes = (bytes: Uint8Array): TestRun => ({ ...job, file: { ...job.file, bytes } });
  const text = Buffer.from(job.file?.bytes ?? []).toString();
  const replaced = (pattern: RegExp, values: string[]) => async () => {
    for (const value of values) await survive(rig, withBytes(Buffer.from(text.replace(pattern, value))));
  };
  return {
    empty: () => survive(rig, withBytes(new Uint8Array())),
    ...(rig.role("parser").text && {
      extremes: replaced(/\d+/g, ["9223372036854775808", "9".repeat(40)]),
      // The first letter of a word stays, so that names still differ.
      "non-ascii": replaced(/(?<=[a-z])[a-z]+/gi, [NON_ASCII[2], NON_ASCII[4]]),
    }),
    "batch-size": () =>
      samePace(rig, job, [{ batchBytes: 1 }, { batchBytes: 7, workers: 2 }], "A chunk can end anywhere in a record."),
    memory: () => steadyMemory((times) => memoryOfParser(rig, job, times), 500),
  };
}

function sourceChecks(rig: Rig, job: TestRun): Checks {
  const read = async (rows: number, pageRows: number, restart = false) => ({
    rows: await readPages(rig, job, { rows, pageRows, restart }),
  });
  return {
    async "batch-size"() {
      const whole = await read(VARIED_ROWS, VARIED_ROWS);
      for (const size of [1, 7])
        agree(
          whole,
          await read(VARIED_ROWS, size),
          "in one page",
          `in pages of ${size}`,
          "No row may depend on the page size.",
        );
    },
    memory: () => steadyMemory((times) => memoryOfSource(rig, job, times, 1024), 100),
    async resume() {
      const advice = "The offset must be all that a source needs to go on.";
      agree(await read(8, 1), await read(8, 1, true), "from one instance", "after a restart", advice);
    },
  };
}

/** What the job gives, or the code of the plugin's own refusal. */
async function survive(rig: Rig, job: TestRun, pace?: Pace): Promise<object> {
  let outcome: TestResult;
  try {
    outcome = await perform(rig, job, pace);
  } catch (error) {
    if (error instanceof SluicewayError && !FAULTS.has(error.code)) return { refusal: error.code };
    throw error;
  }
  return observed(rig, job, outcome);
}

function observed(rig: Rig, job: TestRun, { ports: { errors, ...ports }, bytes }: TestResult): object {
  const isText = bytes && rig.role(job.kind).text;
  if (isText && !isUtf8(bytes))
    throw runError("not-utf-8", "The exporter wrote text that is not UTF-8. Cut text between characters.");
  return {
    ...Object.fromEntries(Object.entries(ports).map(([port, batch]) => [port, batch.toRows()])),
    errors: rejectionsOf(errors)
      .map(({ code }) => code)
      .sort(),
    file: isText ? Buffer.from(bytes).toString() : bytes,
  };
}

async function samePace(
  rig: Rig,
  job: TestRun,
  paces: Pace[],
  advice = "No result may depend on where a batch ends.",
): Promise<void> {
  const whole = observed(rig, job, await perform(rig, job));
  for (const pace of paces) {
    const size = pace.batchRows ? `${pace.batchRows}-row batches` : `${pace.batchBytes}-byte chunks`;
    agree(
      whole,
      await survive(rig, job, pace),
      "in one piece",
      `in ${size}${pace.workers === 2 ? " on 2 workers" : ""}`,
      advice,
    );
  }
}

function agree(left: object, right: object, leftIs: string, rightIs: string, advice: string): void {
  const found = firstDifference(left, right);
  if (found)
    throw runError(
      "results-differ",
      `${found.path} is ${found.left} ${leftIs}, but ${found.right} ${rightIs}. ${advice}`,
    );
}

/** The first run lets buffers and the collector reach their size. */
async function steadyMemory(after: (calls: number) => Promise<number>, calls: number): Promise<void> {
  const [early, late] = [await after(calls), await after(4 * calls)];
  if (late - early <= GROWTH_ALLOWED) return;
  const size = (bytes: number): string => `${(bytes / 2 ** 20).toFixed(1)} MiB`;
  const facts = `Memory is ${size(early)} after ${calls} calls on the same data, and ${size(late)} after ${4 * calls}.`;
  throw runError("memory-grows", `${facts} Keep nothing from call to call, or skip this check if the plugin must.`);
}
