import type { FunctionSignature } from "../../contract/documents.ts";
import type { ConfiguredPlugin } from "../../plugin-adapter/configured.ts";
import { ThreadPool } from "../../sandbox/thread.ts";
import { runError } from "../../support/errors.ts";
import { packagePath } from "../../support/paths.ts";
import type { DatabaseSpec, FunctionCall, Requests, Table } from "./messages.ts";

export interface Callee {
  plugin: ConfiguredPlugin;
  signature: FunctionSignature;
}

export type EngineSpec = Omit<DatabaseSpec, "halt" | "functions"> & { callees: Callee[] };

type Replies = { [Method in keyof Requests]: Awaited<ReturnType<Requests[Method]>> };

/** Planning and running each open a database, and a thread takes long to load DuckDB. */
const pool = new ThreadPool(packagePath("dist/sql-worker.js"));

/** The main thread's side of one DuckDB. */
export class Engine {
  private readonly thread = pool.take();
  private readonly halt = new Int32Array(new SharedArrayBuffer(4));
  private readonly interrupt = (): void => void Atomics.store(this.halt, 0, 1);
  private closing?: Promise<void>;

  private constructor(private readonly signal: AbortSignal) {
    signal.addEventListener("abort", this.interrupt);
  }

  static async open({ callees, ...spec }: EngineSpec, signal: AbortSignal, tables: Table[] = []): Promise<Engine> {
    const engine = new Engine(signal);
    engine.thread.onHostCall = ({ callee, args }: FunctionCall) => {
      signal.throwIfAborted();
      return callees[callee].plugin.remote.call("function", "call", args);
    };
    const functions = callees.map(({ signature }) => signature);
    try {
      await engine.ask("open", { ...spec, functions, halt: engine.halt });
      for (const table of tables) await engine.ask("create", table);
      return engine;
    } catch (error) {
      await engine.close();
      throw error;
    }
  }

  async ask<Method extends keyof Requests>(
    method: Method,
    ...args: Parameters<Requests[Method]>
  ): Promise<Replies[Method]> {
    this.signal.throwIfAborted();
    // The thread may be serving another database by now.
    if (this.closing) throw runError("cancelled", "The query was cancelled.");
    const transfer = args.flatMap((arg) => (arg instanceof Uint8Array ? [arg.buffer as ArrayBuffer] : []));
    return this.thread.request([method, ...args], transfer);
  }

  /** The thread is given up only once DuckDB has nothing under way, since native code would not survive it. */
  close(): Promise<void> {
    this.signal.removeEventListener("abort", this.interrupt);
    this.interrupt();
    this.closing ??= this.thread.request<void>(["close"]).then(
      () => pool.give(this.thread),
      (error) => this.thread.terminate().then(() => Promise.reject(error)),
    );
    return this.closing;
  }
}
