import { setMaxListeners } from "node:events";
import { availableParallelism } from "node:os";
import { isArrayBuffer, isUint8Array } from "node:util/types";
import type { Batch } from "./batch/batch.ts";
import type { BrokerOptions } from "./capabilities/broker.ts";
import { Tenant } from "./capabilities/fuel-account.ts";
import type { Sink } from "./connectors/api/sink.ts";
import type { Source } from "./connectors/api/source.ts";
import type { Parsed } from "./pipeline/bytes.ts";
import type { CatalogEntry } from "./pipeline/catalog.ts";
import type { ExplainOptions } from "./pipeline/explain.ts";
import type { FormOptions } from "./pipeline/form.ts";
import type { GrantSource, Job, PipelineOptions } from "./pipeline/job.ts";
import type { PipelineSource } from "./pipeline/load/index.ts";
import type { Pinned } from "./pipeline/pin.ts";
import type { HostContext, Tuning } from "./pipeline/pipeline-context.ts";
import type { PreviewOptions } from "./pipeline/preview.ts";
import type { Explanation, Form, PluginFacts, RunSummary } from "./pipeline/results.ts";
import type { RunOptions as EngineRunOptions } from "./pipeline/run-options.ts";
import type { OpenOptions, OpenPipelineOptions } from "./pipeline/session/open.ts";
import type { Session, SessionSetup } from "./pipeline/session/session.ts";
import type { StreamOptions } from "./pipeline/streams.ts";
import type { Plugin } from "./plugin-adapter/plugin.ts";
import { HOST_STEPS } from "./registry/steps.ts";
import { ThreadPool } from "./sandbox/thread.ts";
import type { StepType } from "./step-api/step.ts";
import { DEFAULT_RETRIES } from "./support/back-off.ts";
import { type Problem, usageError } from "./support/errors.ts";
import { packagePath } from "./support/paths.ts";

export interface HostOptions extends Partial<Tuning>, BrokerOptions {
  /** For every call that gives none, unless it is a tenant's. By default `grants.yaml` beside each pipeline file. */
  grants?: GrantSource;
  /** Sources and sinks of your own, by the name that a step gives as `use`. */
  steps?: Record<string, Source | Sink>;
}

export interface RunOptions extends EngineRunOptions, StreamOptions {}

const LIMITS: Record<keyof Tuning, { usual: number; least: number; most: number }> = {
  workers: { usual: Math.min(availableParallelism(), 8), least: 1, most: 256 },
  batchBytes: { usual: 2 ** 20, least: 1, most: 16 * 2 ** 20 },
  batchRows: { usual: 65_536, least: 1, most: 2 ** 20 },
  retries: { usual: DEFAULT_RETRIES, least: 0, most: 10_000 },
  checkpointInterval: { usual: 1000, least: 0, most: 86_400_000 },
  maxThreads: { usual: 16, least: 1, most: 1024 },
  maxMemory: { usual: 4 * 2 ** 30, least: 1, most: Number.MAX_SAFE_INTEGER },
  idleTime: { usual: 60_000, least: 1, most: 86_400_000 },
};

export async function createHost(options: HostOptions = {}): Promise<Host> {
  if (options.functions) (await import("./capabilities/broker/host-functions.ts")).signaturesOf(options.functions);
  const api = options.steps && (await import("./connectors/api/steps.ts"));
  return new Host(options, api?.connectorSteps(options.steps ?? {}, Object.keys(HOST_STEPS)));
}

/** Plans and runs pipelines on a pool of worker threads. Each call loads only the code that it needs. */
export class Host {
  private readonly hostContext: HostContext;
  private readonly closing = new AbortController();
  private readonly calls = new Set<Promise<unknown>>();
  private readonly sessions = new Set<Session>();
  private readonly tenants = new Map<string, Tenant>();

  /** @internal */
  constructor(
    private readonly options: HostOptions,
    private readonly steps: Record<string, StepType> = {},
  ) {
    const tuning = readTuning(options);
    const pool = new ThreadPool(packagePath("dist/worker.cjs"));
    // A thread takes longer to start than a small pipeline takes to plan, so the first starts now.
    pool.warm(1);
    this.hostContext = {
      ...tuning,
      pool,
      manifests: new Map(),
      tenant: (name) => this.tenant(name),
      capabilities: options,
    };
    setMaxListeners(0, this.closing.signal);
  }

  /** Runs a pipeline to its end. A failure is a `SluicewayError`; once rows have moved, a `RunError`. */
  run(pipeline: PipelineSource, options: RunOptions = {}): Promise<RunSummary> {
    return this.working(pipeline, options, async (job) => {
      const { runJob } = await import("./pipeline/run.ts");
      const run = (own: Job): Promise<RunSummary> => runJob(own, own.options);
      if (!options.inputs && !options.outputs) return run(job);
      return (await import("./pipeline/streams.ts")).withStreams(job, options, run);
    });
  }

  /** The plan: every step's ports, columns and plugins, and every problem. It has no side effects. */
  explain(pipeline: PipelineSource, options: ExplainOptions = {}): Promise<Explanation> {
    return this.working(pipeline, options, async (job) =>
      (await import("./pipeline/explain.ts")).explainJob(job, options),
    );
  }

  /** Every problem at once; none means that the pipeline can run. */
  async validate(pipeline: PipelineSource, options: PipelineOptions = {}): Promise<Problem[]> {
    return (await this.explain(pipeline, options)).problems;
  }

  /** The pipeline file's text with the types that its inputs have today written in. It writes no file. */
  pin(pipeline: string | { text: string; file: string }, options: PipelineOptions = {}): Promise<Pinned> {
    return this.working(pipeline, options, async (job) => (await import("./pipeline/pin.ts")).pinJob(job, pipeline));
  }

  /** The first rows of a port. No sink runs. */
  preview(pipeline: PipelineSource, options: PreviewOptions = {}): Promise<Batch> {
    return this.working(pipeline, options, async (job) =>
      (await import("./pipeline/preview.ts")).previewJob(job, options),
    );
  }

  /** A step's properties as a form shows them. */
  form(pipeline: PipelineSource, step: string, options: FormOptions = {}): Promise<Form> {
    return this.working(pipeline, options, async (job) =>
      (await import("./pipeline/form.ts")).formOf(job, step, options),
    );
  }

  /** A plugin's manifest and digest. */
  inspect(use: string, options: Pick<PipelineOptions, "cwd"> = {}): Promise<PluginFacts> {
    return this.working({ steps: {} }, { ...options, grants: {} }, async (job) =>
      (await import("./pipeline/catalog.ts")).inspectPlugin(job, use),
    );
  }

  /** Admits a plugin from its bytes, for `open` and for a pipeline's `plugins`. It is granted nothing. */
  async load(
    bytes: Uint8Array | ArrayBuffer,
    options: Pick<PipelineOptions, "tenant" | "signal"> = {},
  ): Promise<Plugin> {
    if (!isUint8Array(bytes) && !isArrayBuffer(bytes))
      throw usageError("bad-option", "give `load` a plugin's bytes, as a Uint8Array or an ArrayBuffer.");
    // What is checked must be what runs, whatever the caller does with its buffer.
    const copy = new Uint8Array(isArrayBuffer(bytes) ? bytes.slice(0) : bytes);
    return this.working({ steps: {} }, { ...options, allow: {} }, async (job) =>
      (await import("./pipeline/load-plugin.ts")).loadPlugin(job, copy),
    );
  }

  /** Every step and plugin that ships, is installed or was given as `steps`. */
  catalog(): Promise<CatalogEntry[]> {
    const own = Object.entries(this.steps).map(([use, { manifest }]) => ({ use, manifest, host: true }));
    return this.working({ steps: {} }, { grants: {} }, async (job) => {
      const shipped = await (await import("./pipeline/catalog.ts")).listCatalog(job);
      return [...shipped.filter(({ use }) => !Object.hasOwn(this.steps, use)), ...own];
    });
  }

  /** Reads bytes in any format that `read` knows, with its properties. Records that do not parse come back as `errors`. */
  parse(bytes: Uint8Array, format: string, properties: Record<string, unknown> = {}): Promise<Parsed> {
    return this.working({ steps: {} }, {}, async (job) =>
      (await import("./pipeline/bytes.ts")).parseBytes(job, bytes, { ...properties, format }),
    );
  }

  /** Writes a batch in any format that `write` knows, with its properties. */
  format(batch: Batch, format: string, properties: Record<string, unknown> = {}): Promise<Uint8Array> {
    return this.working({ steps: {} }, {}, async (job) =>
      (await import("./pipeline/bytes.ts")).formatBatch(job, batch, { ...properties, format }),
    );
  }

  /** Opens one step for batches from the caller. */
  async open(use: string | Plugin, options: OpenOptions = {}): Promise<Session> {
    const { stepSession } = await import("./pipeline/session/open.ts");
    return this.session(
      await stepSession(this.hostContext, use, {
        ...options,
        steps: { ...this.steps, ...options.steps },
        grants: options.grant || typeof use !== "string" ? options.grants : this.grantsFor(options),
      }),
    );
  }

  /** Opens a pipeline for batches from the caller, which stand in for its source. Its `write` steps become the answer. */
  openPipeline(pipeline: PipelineSource, options: OpenPipelineOptions = {}): Promise<Session> {
    return this.working(pipeline, options, async (job) => {
      const { pipelineSession } = await import("./pipeline/session/open.ts");
      return this.session(
        await pipelineSession({ ...job, options: { ...options, steps: job.options.steps } }, options),
      );
    });
  }

  /** The fuel and the budget of the calls that name this `tenant`. */
  tenant(name: string): Tenant {
    const tenant = this.tenants.get(name) ?? new Tenant();
    this.tenants.set(name, tenant);
    return tenant;
  }

  /** Cancels what is still running and ends the threads. An idle host never keeps Node alive, closed or not. */
  async close(): Promise<void> {
    this.closing.abort();
    await Promise.allSettled([...this.calls, ...[...this.sessions].map((session) => session.close())]);
    await this.hostContext.pool.close();
  }

  private async session(opening: [Job, SessionSetup]): Promise<Session> {
    this.refuseIfClosed();
    const { startSession } = await import("./pipeline/session/open.ts");
    const session = await startSession(opening, (closed) => this.sessions.delete(closed));
    this.sessions.add(session);
    // The host may have been closed while the session opened.
    if (this.closing.signal.aborted) await session.close();
    this.refuseIfClosed();
    return session;
  }

  private async working<Result>(
    pipeline: PipelineSource,
    options: PipelineOptions,
    work: (job: Job) => Promise<Result>,
  ): Promise<Result> {
    this.refuseIfClosed();
    const cancel = new AbortController();
    const abort = (): void => cancel.abort();
    const signals = [this.closing.signal, ...(options.signal ? [options.signal] : [])];
    for (const signal of signals) signal.addEventListener("abort", abort);
    if (options.signal?.aborted) abort();
    setMaxListeners(0, cancel.signal);
    const steps = { ...this.steps, ...options.steps };
    const all = { ...options, steps, grants: this.grantsFor(options), signal: cancel.signal };
    const call = import("./pipeline/job.ts").then(({ loadJob, errorFor }) => {
      const job = loadJob(this.hostContext, pipeline, all);
      return work(job).catch((error) => Promise.reject(errorFor(job, error)));
    });
    this.calls.add(call);
    return call.finally(() => {
      this.calls.delete(call);
      for (const signal of signals) signal.removeEventListener("abort", abort);
    });
  }

  /** The host's grants are for the embedder's own pipelines. */
  private grantsFor({ grants, tenant, allow }: PipelineOptions): GrantSource | undefined {
    return grants ?? (tenant === undefined && !allow ? this.options.grants : undefined);
  }

  private refuseIfClosed(): void {
    if (this.closing.signal.aborted) throw usageError("closed", "this host is closed. Create another.");
  }
}

function readTuning(options: Partial<Tuning>): Tuning {
  const entries = Object.entries(LIMITS).map(([name, { usual, least, most }]) => {
    const value = options[name as keyof Tuning] ?? usual;
    if (Number.isInteger(value) && value >= least && value <= most) return [name, value];
    throw usageError("bad-option", `\`${name}\` must be a whole number from ${least} to ${most}, not ${value}.`);
  });
  return Object.fromEntries(entries);
}
