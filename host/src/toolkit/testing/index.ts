// `sluiceway/testing`: runs a plugin of any kind, or a connector, on the real host, from any test runner.

import { Batch, type Row, type SchemaInput } from "../../batch/batch.ts";
import type { LogEntry } from "../../capabilities/broker.ts";
import type { Kind, Manifest } from "../../contract/documents.ts";
import { throwProblems } from "../../support/errors.ts";
import { Semaphore } from "../../support/semaphore.ts";
import { type CheckName, checkConformance } from "./conformance.ts";
import { perform, signatureOf } from "./direct.ts";
import { type Pace, Rig, type SentRequest, type TestOptions, type TestResult, type TestRun } from "./rig.ts";

export { checkSink, type SinkCheck, type SinkFixture } from "./connectors/sink-checks.ts";
export { checkSource, type SourceCheck, type SourceFixture } from "./connectors/source-checks.ts";
export type { CheckName, SentRequest, TestOptions };

export type Rows = readonly object[] | Batch;

/** One use of the plugin. */
export interface Use extends Pick<TestRun, "with" | "settings" | "http" | "limit">, Omit<Pace, "repeat"> {
  /** Types of the given columns, where their values do not tell. */
  types?: SchemaInput;
  /** Rows for the inputs after the first, by port. */
  inputs?: Record<string, Rows>;
  /** The name of a parser's file. */
  name?: string;
}

/** Rows by output port. Those in `errors` have an `_error` with `code` and `message`. */
export type Ports = Record<string, Row[]>;

/** Builds the plugin in a folder, or loads a .wasm file or a bundled name. Close it when the tests end. */
export async function loadPlugin(plugin: string, options: TestOptions = {}): Promise<PluginUnderTest> {
  return new PluginUnderTest(await Rig.open(plugin, options));
}

/** Each method is a run of its own, and they take turns. A failed run throws a `SluicewayError`. */
export class PluginUnderTest {
  private latest?: TestRun;
  /** Logs and requests belong to one run, so runs must not overlap. */
  private readonly queue = new Semaphore(1);

  /** @internal */
  constructor(private readonly rig: Rig) {}

  get manifest(): Manifest {
    return this.rig.manifest;
  }

  /** What the plugin logged in the latest run, at every level. */
  get logs(): LogEntry[] {
    return this.rig.logs;
  }

  /** The HTTP requests of the latest run, none of which left the process. */
  get requests(): SentRequest[] {
    return this.rig.requests;
  }

  /** A source's rows: at most `limit`, by default 10,000. */
  async source(use: Use = {}): Promise<Ports> {
    return rowsOf(await this.run("source", undefined, use));
  }

  async transform(rows: Rows, use: Use = {}): Promise<Ports> {
    return rowsOf(await this.run("transform", rows, use));
  }

  /** A process step takes no rows. */
  async sink(rows: Rows | undefined, use: Use = {}): Promise<Ports> {
    return rowsOf(await this.run("sink", rows, use));
  }

  async parse(content: string | Uint8Array, use: Use = {}): Promise<Ports> {
    return rowsOf(await this.run("parser", undefined, use, { file: { name: use.name, bytes: Buffer.from(content) } }));
  }

  async export(rows: Rows, use: Use = {}): Promise<{ bytes: Uint8Array; text: string; errors: Row[] }> {
    const { bytes = new Uint8Array(), ports } = await this.run("exporter", rows, use);
    return { bytes, text: Buffer.from(bytes).toString(), errors: ports.errors.toRows() };
  }

  /** Takes the arguments of each row. Gives a result for each, or for an aggregate a list of its one result. */
  async call(name: string, rows: readonly (readonly unknown[])[], use: Use = {}): Promise<unknown[]> {
    const types = signatureOf(this.rig, name).arguments;
    const schema = types.map((type, index) => ({
      name: `argument ${index + 1}`,
      type: type.kind === "number" ? ({ kind: "text" } as const) : type,
    }));
    const columns = Object.fromEntries(schema.map((field, index) => [field.name, rows.map((row) => row[index])]));
    const { ports } = await this.run("function", Batch.fromColumns(columns, schema), use, { call: name });
    return ports.out.toColumns().result;
  }

  /** Runs the conformance checks, starting from the latest run. Gives their names, or throws with each failure. */
  conforms({ skip }: { skip?: readonly CheckName[] } = {}): Promise<CheckName[]> {
    return this.queue.run(async () => {
      if (!this.latest) throw new TypeError("Run the plugin once first: the checks start from that run's rows.");
      const results = await checkConformance(this.rig, this.latest, skip);
      const problems = results.flatMap(({ check, failure }) =>
        (failure?.problems ?? []).map((problem) => ({
          ...problem,
          step: undefined,
          message: `${check}: ${problem.message}`,
        })),
      );
      throwProblems(problems);
      return results.map(({ check }) => check);
    });
  }

  close(): Promise<void> {
    return this.queue.run(() => this.rig.close());
  }

  private run(kind: Kind, rows: Rows | undefined, use: Use, more: Partial<TestRun> = {}): Promise<TestResult> {
    const { types, batchRows, batchBytes, workers, settings, http, limit } = use;
    const batchOf = (given: Rows, schema?: SchemaInput): Batch =>
      "schema" in given ? given : Batch.fromRows(given, schema);
    const others = Object.entries(use.inputs ?? {}).map(([port, given]) => [port, batchOf(given)]);
    const inputs = {
      ...(rows && { [this.rig.firstInput(kind)]: batchOf(rows, types) }),
      ...Object.fromEntries(others),
    };
    const job = { kind, with: use.with, settings, http, limit, inputs, ...more };
    return this.queue.run(() => {
      this.latest = job;
      return perform(this.rig, job, { batchRows, batchBytes, workers });
    });
  }
}

function rowsOf({ ports }: TestResult): Ports {
  return Object.fromEntries(Object.entries(ports).map(([port, batch]) => [port, batch.toRows()]));
}
