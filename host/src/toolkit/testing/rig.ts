// Runs one plugin on the real host, in a pipeline made for the purpose.
import { existsSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { inspect } from "node:util";
import { Batch } from "../../batch/batch.ts";
import { sliceBatch } from "../../batch/select.ts";
import type { BrokerOptions, HttpStandIn, LogEntry } from "../../capabilities/broker.ts";
import type { Kind, Manifest, Role } from "../../contract/documents.ts";
import type { GrantFile } from "../../grants/index.ts";
import { createHost, type Host } from "../../host.ts";
import type { PipelineObject } from "../../pipeline/load/index.ts";
import type { StepSummary } from "../../pipeline/results.ts";
import type { ConfiguredPlugin } from "../../plugin-adapter/configured.ts";
import { inputPorts, outputPorts } from "../../step-api/outputs.ts";
import { runError, SluicewayError, usageError } from "../../support/errors.ts";
import type { CargoOptions } from "../cargo.ts";
import { buildProject, PROJECT_FILES } from "../project.ts";
import { Collector, errand, STEP, TestPipeline } from "./steps.ts";

const FIXED_TIME = Date.UTC(2000, 0, 1);
const SOURCE_ROWS = 10_000;

export interface TestOptions extends Pick<BrokerOptions, "clock" | "seed" | "env" | "functions"> {
  /** A grant file or its content. By default the grants.yaml beside the plugin, if there is one. */
  grants?: string | GrantFile;
}

/** One use of a plugin. */
export interface TestRun {
  kind: Kind;
  with?: Record<string, unknown>;
  settings?: Record<string, unknown>;
  /** By input port. A function's arguments are the columns of `in`. */
  inputs?: Record<string, Batch>;
  /** What a parser reads. */
  file?: { name?: string; bytes: Uint8Array };
  /** The function to call. */
  call?: string;
  /** The most rows to take from a source. */
  limit?: number;
  /** Answers its HTTP requests. By default each gets an empty 200. A test never reaches the network. */
  http?: HttpStandIn;
}

/** How the host shares the work out, on which no result may depend. */
export interface Pace {
  batchRows?: number;
  batchBytes?: number;
  workers?: number;
  /** Sends the first input this many times and keeps no result, to see what memory that takes. */
  repeat?: number;
}

export interface SentRequest {
  method: string;
  url: string;
  headers: Record<string, string>;
  body: string;
}

export interface TestResult {
  /** By output port, `errors` included. */
  ports: Record<string, Batch>;
  /** What an exporter wrote. */
  bytes?: Uint8Array;
  summary?: StepSummary;
}

/** Why each row of an `errors` port is there. */
export function rejectionsOf(errors: Batch | undefined): { code: string; message: string }[] {
  return (errors?.toRows() ?? []).map(({ _error }) => _error as { code: string; message: string });
}

export class Rig {
  /** Of the latest job. */
  logs: LogEntry[] = [];
  requests: SentRequest[] = [];
  private http?: HttpStandIn;
  private readonly hosts = new Map<string, Host>();
  private described?: Manifest;

  private constructor(
    private readonly use: string,
    /** Relative paths start here. */
    readonly folder: string,
    private readonly options: TestOptions,
  ) {}

  /** `plugin` is a folder to build, a .wasm file, or a bundled or installed name. */
  static async open(plugin: string, options: TestOptions & CargoOptions = {}): Promise<Rig> {
    const isName = /^[\w-]+(@\d+)?$/.test(plugin) && !existsSync(plugin);
    const isFolder = !isName && statSync(plugin, { throwIfNoEntry: false })?.isDirectory();
    const path = resolve(isFolder ? (await buildProject(plugin, options)).path : plugin);
    const rig = isName ? new Rig(plugin, resolve(), options) : new Rig(`./${basename(path)}`, dirname(path), options);
    try {
      rig.described = (await (await rig.host({})).inspect(isName ? plugin : path)).manifest;
    } catch (error) {
      await rig.close();
      throw error;
    }
    return rig;
  }

  get manifest(): Manifest {
    return this.described as Manifest;
  }

  role(kind: Kind): Role {
    const role = this.manifest.kinds[kind];
    if (role) return role;
    throw usageError(
      "wrong-kind",
      `The plugin is no ${kind}; it offers: ${Object.keys(this.manifest.kinds).join(", ")}.`,
    );
  }

  /** The port that plain rows go to. */
  firstInput(kind: Kind): string {
    return inputPorts(kind, this.role(kind))[0]?.name ?? "in";
  }

  /** Runs a job of any kind but `function` as a step, or as the format of one. */
  async run(job: TestRun, pace: Pace = {}): Promise<TestResult> {
    const role = this.role(job.kind);
    const plan = new TestPipeline(job.inputs ?? {}, pace);
    const scratch = mkdtempSync(join(tmpdir(), "sluiceway-test-"));
    try {
      const path = join(scratch, basename(job.file?.name ?? `file.${role.extensions?.[0] ?? "data"}`));
      if (job.file) writeFileSync(path, job.file.bytes);
      const carrier = { parser: "read", exporter: "write" }[job.kind as string];
      const properties = carrier ? { ...job.with, path, format: this.use } : job.with;
      plan.addTested(carrier ?? this.use, properties);

      const stop = new AbortController();
      const most = pace.repeat ? 0 : job.kind === "source" ? (job.limit ?? SOURCE_ROWS) : Number.POSITIVE_INFINITY;
      const unmasked = Object.values(job.inputs ?? {}).flatMap(({ schema }) => schema.map(({ name }) => name));
      const outputs = outputPorts(job.kind === "parser" ? "source" : job.kind, role).filter(({ process }) => !process);
      const collectors = [...outputs.map(({ name }) => name), "errors"].map((port): [string, Collector] => {
        const collector = new Collector(most, () => stop.abort());
        plan.add(`collect-${port}`, collector, { from: `${STEP}.${port}`, unmasked });
        return [port, collector];
      });

      const summary = await this.execute(job, pace, plan, stop.signal);
      const ports = Object.fromEntries(collectors.map(([port, { batch }]) => [port, batch]));
      await this.failOnTrap(job, ports.errors);
      return { ports, summary, bytes: job.kind === "exporter" && !pace.repeat ? readFileSync(path) : undefined };
    } finally {
      rmSync(scratch, { recursive: true, force: true });
    }
  }

  /** Gives `work` a way to make instances of the plugin, each configured for the job, and to call them itself. */
  async directly<Result>(
    job: TestRun,
    work: (instance: () => Promise<ConfiguredPlugin>) => Promise<Result>,
  ): Promise<Result> {
    let result: Result | undefined;
    const { kind } = job;
    const role = { ...this.role(kind), inputs: inputPorts(kind, this.role(kind)) };
    const type = errand(role, async ({ plugins, properties, inputs }) => {
      result = await work(() => plugins.configure({ use: this.use, kind, properties, inputs }));
    });
    const plan = new TestPipeline(kind === "function" ? {} : (job.inputs ?? {}), {});
    plan.addTested(type, job.with);
    await this.execute(job, {}, plan);
    return result as Result;
  }

  async close(): Promise<void> {
    await Promise.all([...this.hosts.values()].map((host) => host.close()));
    this.hosts.clear();
  }

  /** A pipeline rejects a row that traps and keeps no stack. A test wants the stack, so that row runs again alone. */
  private async failOnTrap(job: TestRun, errors: Batch): Promise<void> {
    const index = rejectionsOf(errors).findIndex(({ code }) => code === "plugin-trap");
    if (index < 0) return;
    const { code, message } = rejectionsOf(errors)[index];
    const { rows, columns } = sliceBatch(errors.data, index, index + 1);
    const row = new Batch(errors.schema.slice(0, -1), { rows, columns: columns.slice(0, -1) });
    const plan = new TestPipeline({ ...job.inputs, [this.firstInput(job.kind)]: row }, {});
    plan.addTested(this.use, job.with);
    for (const { name, process } of outputPorts(job.kind, this.role(job.kind))) {
      if (!process) plan.add(`collect-${name}`, new Collector(0), { from: `${STEP}.${name}` });
    }
    const again = await this.execute(job, {}, plan).catch((error: unknown) => error);
    const stack = again instanceof SluicewayError && again.code === code && again.problems[0].detail;
    const shown = `  The row: ${inspect(row.toRows()[0], { breakLength: Number.POSITIVE_INFINITY })}`;
    throw runError(code, message, { detail: stack ? `${stack}\n${shown}` : shown });
  }

  private async execute(
    job: TestRun,
    pace: Pace,
    { steps, types }: TestPipeline,
    stop?: AbortSignal,
  ): Promise<StepSummary | undefined> {
    [this.logs, this.requests, this.http] = [[], [], job.http];
    const beside = join(this.folder, PROJECT_FILES.grants);
    const grants = this.options.grants ?? (existsSync(beside) ? beside : undefined);
    const pipeline = { steps, ...(job.settings && { settings: { [this.use]: job.settings } }) } as PipelineObject;
    // A source may be endless, and is stopped at its limit.
    const follow = job.kind === "source" && stop !== undefined;
    const host = await this.host(pace);
    const summary = await host.run(pipeline, {
      cwd: this.folder,
      grants,
      steps: types,
      stop,
      follow,
      everyWorker: true,
    });
    return summary.steps.find(({ id }) => id === STEP);
  }

  private async host({ batchRows, batchBytes, workers = 1 }: Pace): Promise<Host> {
    const key = `${batchRows} ${batchBytes} ${workers}`;
    const { clock = FIXED_TIME, seed = 1, env = {}, functions } = this.options;
    const http: HttpStandIn = (request) => {
      this.requests.push({ ...request, body: Buffer.from(request.body).toString() });
      return this.http?.(request) ?? {};
    };
    const onLog = (entry: LogEntry): void => void this.logs.push(entry);
    const capabilities = { clock, seed, env, functions, http, onLog, logLevels: { "*": "debug" } } as const;
    const host = this.hosts.get(key) ?? (await createHost({ batchRows, batchBytes, workers, ...capabilities }));
    this.hosts.set(key, host);
    return host;
  }
}
