import { setMaxListeners } from "node:events";
import { basename, join } from "node:path";
import type { BrokerSetup } from "../capabilities/broker/options.ts";
import { type BrokerOptions, CapabilityBroker, type LogEntry } from "../capabilities/broker.ts";
import type { FuelLedger, Tenant } from "../capabilities/fuel-account.ts";
import type { Manifest } from "../contract/documents.ts";
import type { Grants } from "../grants/index.ts";
import type { PluginScope } from "../plugin-adapter/loader.ts";
import { HOST_STEPS } from "../registry/steps.ts";
import { type Executor, type HostCallHandler, OwnThreads, type ThreadPool, type ThreadSet } from "../sandbox/thread.ts";
import type { StepContext } from "../step-api/step.ts";
import { cancelled } from "../support/cancellation.ts";
import { type Problem, printable, SluicewayError } from "../support/errors.ts";
import { cacheFolder, libraryFolder } from "../support/paths.ts";
import { makeScratchFolder, type ScratchFolder } from "../support/scratch.ts";
import { type HidePaths, withoutPaths } from "../support/server-paths.ts";
import type { Definition } from "./definition.ts";

/** How long plugins get to close before their threads are ended. */
const GRACE = 2000;

interface Closable {
  close(): Promise<void>;
}

export interface Tuning {
  /** Threads for each pipeline. By default one for each core, up to 8. */
  workers: number;
  /** The size of the chunks that a file is parsed in, and the most rows in a batch. No result depends on them. */
  batchBytes: number;
  batchRows: number;
  /** How often to repeat work that may succeed later. */
  retries: number;
  /** Milliseconds between checkpoints. */
  checkpointInterval: number;
  /** The most threads that sessions share. As many again serve plugins that wait. */
  maxThreads: number;
  /** Bytes in the plugin instances of all sessions. */
  maxMemory: number;
  /** Milliseconds after which a session's unused instances are dropped, if they keep no state. */
  idleTime: number;
}

/** What all the pipelines of one host share. */
export interface HostContext extends Tuning {
  pool: ThreadPool;
  manifests: Map<string, Manifest>;
  tenant(name: string): Tenant;
  capabilities: BrokerOptions;
}

export interface PipelineSetup {
  definition: Pick<Definition, "folder" | "settings" | "file">;
  grants: Grants;
  readOnly: boolean;
  fuel: FuelLedger;
  /** Set for a session: it shares its threads, so its plugins are metered, and end without ending one. */
  lease?: (waits: boolean, onHostCall: HostCallHandler) => ThreadSet;
  signal: AbortSignal;
  stateFolder?: string;
  caller?: Pick<BrokerSetup, "tenant" | "secrets" | "opened" | "confined">;
  plugins?: Pick<PluginScope, "given" | "listed">;
  hidePaths?: HidePaths;
}

/** What one pipeline has while it is planned and run: its threads, its capabilities and a scratch folder. */
export class PipelineContext {
  readonly broker: CapabilityBroker;
  private readonly ending = new AbortController();
  readonly cancel = (): void => this.ending.abort(cancelled());
  /** Aborts when the caller cancels, and once the pipeline context is closed. */
  readonly signal: AbortSignal = this.ending.signal;
  private threads?: ThreadSet;
  private readonly taken = new Set<ThreadSet>();
  private readonly owned = new Set<Closable>();
  private scratchFolder?: ScratchFolder;

  constructor(
    readonly hostContext: HostContext,
    readonly setup: PipelineSetup,
    private readonly parent?: PipelineContext,
  ) {
    const { definition, grants, readOnly, stateFolder } = setup;
    const { folder, settings, file } = definition;
    const protectedPaths = [
      grants.file,
      file && join(folder, basename(file)),
      stateFolder,
      libraryFolder(),
      cacheFolder(),
    ].filter((path) => path !== undefined);
    this.broker = new CapabilityBroker(
      { ...hostContext.capabilities, ...setup.caller, readOnly, folder, settings, protectedPaths, stateFolder },
      parent?.broker,
    );
    setMaxListeners(0, this.signal);
    if (setup.signal.aborted) this.cancel();
    setup.signal.addEventListener("abort", this.cancel);
  }

  /** For one plan of a session: it has capabilities and a scratch folder of its own, and shares the threads. */
  child(): PipelineContext {
    return new PipelineContext(this.hostContext, { ...this.setup, signal: this.signal }, this);
  }

  /** One of the threads that the pipeline's stages share. */
  sharedThread(index: number): Executor {
    // Cancelled work runs on for a moment, by when the thread may be serving another pipeline.
    this.signal.throwIfAborted();
    if (this.parent) return this.parent.sharedThread(index);
    this.threads ??= this.acquireThreads(false);
    return this.threads.at(index);
  }

  startThreads(): void {
    for (let index = 0; index < this.hostContext.workers; index++) this.sharedThread(index);
  }

  /** A stage that `waits` blocks its threads meanwhile, so it has a set to itself. */
  acquireThreads(waits: boolean): ThreadSet {
    const onHostCall: HostCallHandler = (message) => this.broker.handle(message);
    const threads = this.setup.lease?.(waits, onHostCall) ?? new OwnThreads(this.hostContext.pool, onHostCall);
    this.taken.add(threads);
    return threads;
  }

  releaseThreads(threads: ThreadSet): void {
    if (this.taken.delete(threads)) threads.release();
  }

  pluginScope(purpose: StepContext["purpose"], form: boolean): PluginScope {
    const { definition, grants } = this.setup;
    const { folder, settings } = definition;
    const preview = purpose === "preview" || purpose === "form";
    const hostSteps = Object.keys(HOST_STEPS);
    return {
      ...this.setup.plugins,
      folder,
      confine: this.hostContext.capabilities.confine,
      settings,
      grants,
      broker: this.broker,
      preview,
      form,
      hostSteps,
      manifests: this.hostContext.manifests,
      signal: this.signal,
      fuel: this.setup.fuel,
      meterAll: this.setup.lease !== undefined || this.setup.fuel.tenant !== undefined,
      workers: this.hostContext.workers,
      thread: (index) => this.sharedThread(index),
    };
  }

  /** Closes it with the pipeline context. */
  own<Thing extends Closable>(thing: Thing): Thing {
    this.owned.add(thing);
    return thing;
  }

  closeOwned(thing: Closable): Promise<void> {
    this.owned.delete(thing);
    return thing.close();
  }

  scratch(): string {
    this.signal.throwIfAborted();
    this.scratchFolder ??= makeScratchFolder();
    return this.scratchFolder.path;
  }

  log(level: LogEntry["level"], message: string, step?: { id: string; use: string }): void {
    const text = printable(this.broker.redact(message));
    this.hostContext.capabilities.onLog?.({
      time: new Date().toISOString(),
      level,
      step: step?.id ?? "",
      plugin: step?.use ?? "",
      message: text,
    });
  }

  redact(problem: Problem): Problem {
    const { message, detail } = problem;
    const { hidePaths } = this.setup;
    const clean = {
      ...problem,
      message: this.broker.redact(message),
      ...(detail && { detail: this.broker.redact(detail) }),
    };
    return hidePaths ? withoutPaths(clean, hidePaths) : clean;
  }

  /** Without secrets, and with the step's first denial: a plugin that fails after one most likely failed because of it. */
  explained({ problems: [first, ...rest] }: SluicewayError): SluicewayError {
    const denials = first.step ? this.broker.denials(first.step).slice(0, 1) : [];
    return new SluicewayError([this.redact(first), ...[...rest, ...denials].map((problem) => this.redact(problem))]);
  }

  /**
   * Waits for things to close, and ends the threads of plugins that take too long over it. A failure is only
   * logged, since the result or the first error is already settled.
   */
  async closeAll(closing: Promise<void>[]): Promise<void> {
    const timer = setTimeout(() => {
      for (const { all } of this.taken) for (const thread of all) if (thread.pending > 0) void thread.terminate();
    }, GRACE);
    for (const result of await Promise.allSettled(closing)) {
      if (result.status === "rejected" && result.reason?.code !== "cancelled")
        this.log("warn", `Could not close in good order: ${result.reason?.message}`);
    }
    clearTimeout(timer);
  }

  async close(): Promise<void> {
    this.setup.signal.removeEventListener("abort", this.cancel);
    this.cancel();
    await this.closeAll([...this.owned].map((thing) => this.closeOwned(thing)));
    for (const threads of [...this.taken].reverse()) this.releaseThreads(threads);
    this.scratchFolder?.remove();
    await this.broker.close();
  }
}
