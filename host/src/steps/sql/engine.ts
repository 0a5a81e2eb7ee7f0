import type { FunctionSignature } from "../../contract/documents.ts";
import { Thread } from "../../sandbox/thread.ts";
import { packagePath } from "../../support/paths.ts";
import type { ConfiguredPlugin } from "../plugin/access.ts";
import type { DatabaseSpec, FunctionCall, Requests, Table } from "./messages.ts";

export interface Callee {
  plugin: ConfiguredPlugin;
  signature: FunctionSignature;
}

export type EngineSpec = Omit<DatabaseSpec, "halt" | "functions"> & { callees: Callee[] };

type Replies = { [Method in keyof Requests]: Awaited<ReturnType<Requests[Method]>> };

/** The main thread's side of one DuckDB. */
export class Engine {
  private readonly thread = new Thread(packagePath("dist/sql-worker.js"));
  private readonly halt = new Int32Array(new SharedArrayBuffer(4));
  private readonly interrupt = (): void => void Atomics.store(this.halt, 0, 1);
  private closing?: Promise<void>;

  private constructor(private readonly signal: AbortSignal) {
    signal.addEventListener("abort", this.interrupt);
  }

  static async open({ callees, ...spec }: EngineSpec, signal: AbortSignal, tables: Table[] = []): Promise<Engine> {
    const engine = new Engine(signal);
    engine.thread.onHostCall = ({ callee, args: [name, method, ...args] }: FunctionCall) => {
      signal.throwIfAborted();
      return callees[callee].plugin.remote.call(name as string, method as string, args);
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
    const transfer = args.flatMap((arg) => (arg instanceof Uint8Array ? [arg.buffer as ArrayBuffer] : []));
    return this.thread.request([method, ...args], transfer);
  }

  /** The thread is ended only once DuckDB has nothing under way, since native code would not survive it. */
  close(): Promise<void> {
    this.signal.removeEventListener("abort", this.interrupt);
    this.interrupt();
    this.closing ??= this.thread.request<void>(["close"]).finally(() => this.thread.terminate());
    return this.closing;
  }
}
