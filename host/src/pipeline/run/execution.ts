import { setMaxListeners } from "node:events";
import { cancelled, unlessAborted } from "../../support/cancellation.ts";
import type { PipelineContext } from "../pipeline-context.ts";
import { emptyTally, type Tally } from "../worker/node-emitter.ts";

export interface ExecutionOptions {
  /** Names the run; one that resumes keeps its name. */
  run?: string;
  stopping?: AbortSignal;
  catchUp?: boolean;
  inputs?: ReadonlySet<string>;
  /** Keep every step apart and work on one batch at a time, so that no row is computed before it is wanted. */
  lazy?: boolean;
  batchRows?: number;
  batchBytes?: number;
  everyWorker?: boolean;
}

/** One pass of rows through tracks: what its runners share. */
export class Execution {
  readonly run: string;
  readonly batchRows: number;
  readonly stopping: AbortSignal;
  /** Tells workers what `signal` tells the main thread. */
  readonly halt = new Int32Array(new SharedArrayBuffer(4));
  /** Bytes read and to read, by source. */
  readonly progress = new Map<string, { done: number; total?: number }>();
  private readonly controller = new AbortController();
  private readonly stopper = new AbortController();
  private readonly cancel = (): void => this.fail(cancelled());
  private serialStages = 0;

  constructor(
    readonly pipelineContext: PipelineContext,
    readonly options: ExecutionOptions = {},
    readonly tallies = new Map<string, Tally>(),
  ) {
    this.run = options.run ?? newRunName();
    this.batchRows = options.batchRows ?? pipelineContext.hostContext.batchRows;
    this.stopping = options.stopping ? AbortSignal.any([options.stopping, this.stopper.signal]) : this.stopper.signal;
    setMaxListeners(0, this.signal);
    if (pipelineContext.signal.aborted) this.cancel();
    pipelineContext.signal.addEventListener("abort", this.cancel);
  }

  /** Its reason is the first failure. */
  get signal(): AbortSignal {
    return this.controller.signal;
  }

  /** Ends it at the next checkpoint, as a stop from outside does. */
  stop(): void {
    this.stopper.abort();
  }

  fail(error: unknown): void {
    Atomics.store(this.halt, 0, 1);
    Atomics.notify(this.halt, 0);
    this.controller.abort(error);
  }

  /** Settles as `work` does, or as soon as the execution fails, with its first failure. */
  until<Result>(work: Promise<Result>): Promise<Result> {
    work.catch((error) => this.fail(error));
    return unlessAborted(work, this.signal);
  }

  tally(step: string): Tally {
    const tally = this.tallies.get(step) ?? emptyTally();
    this.tallies.set(step, tally);
    return tally;
  }

  /** Where a stage begins: past the threads of the stages before it that need one thread, so that they work side by side. */
  firstThread(serial: boolean): number {
    if (this.options.lazy) return 0;
    return serial ? this.serialStages++ : this.serialStages;
  }

  end(): void {
    this.pipelineContext.signal.removeEventListener("abort", this.cancel);
  }
}

/** It only has to differ from other runs, and `node:crypto` is slow to load. */
export function newRunName(): string {
  return [Date.now(), Math.random() * 2 ** 52, Math.random() * 2 ** 52]
    .map((part) => Math.floor(part).toString(36))
    .join("");
}
