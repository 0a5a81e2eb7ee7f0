// What one instance's bindings find when they look for their imports.
import { runError } from "../support/errors.ts";
import type { CoreInstance } from "./core-instance.ts";
import { createWasi, type WasiHost } from "./wasi.ts";

/** The host's functions, by bare interface name. */
export type Imports = Readonly<Record<string, object | undefined>>;

export type Callable = (...args: unknown[]) => unknown;

export interface Caller {
  core: CoreInstance;
  /** Start-up and `describe` are over, so capabilities may be used. */
  working: boolean;
  afterHostCall(): void;
}

export function serveImports(imports: Imports, caller: Caller): object {
  const callHost = (from: string, name: string, ...args: unknown[]): unknown => {
    const functions = imports[from] as Record<string, Callable> | undefined;
    if (functions?.[name]) return functions[name](...args);
    throw runError(
      "plugin-trap",
      `Plugin "${caller.core.owner.plugin}" called ${from}.${name}, which is not available.`,
    );
  };
  const capability =
    (from: string, name: string): Callable =>
    (...args) => {
      try {
        return callHost(from, name, ...args);
      } finally {
        caller.afterHostCall();
      }
    };
  const abort = (message: string): void => {
    caller.core.lastWords = message;
  };
  let wasi: ReturnType<typeof createWasi> | undefined;
  return lookUp((interfaceName) =>
    lookUp((member) => {
      if (interfaceName === "sluiceway:plugin/log" && member === "abort") return abort;
      if (!interfaceName.startsWith("wasi:")) return capability(interfaceName.replace("sluiceway:plugin/", ""), member);
      wasi ??= createWasi(wasiHost(caller, callHost));
      return wasi(interfaceName, member);
    }),
  );
}

function lookUp(find: (name: string) => unknown): object {
  return new Proxy({}, { get: (_, name: string) => find(name) });
}

/** Language runtimes read the clock and seed themselves as they start, when no capability works yet. */
function wasiHost(caller: Caller, callHost: (from: string, name: string, ...args: unknown[]) => unknown): WasiHost {
  const milliseconds = (name: string): bigint => (caller.working ? (callHost("clock", name) as bigint) : 0n);
  return {
    log: (level, line) => void (caller.working && callHost("log", "write", level, line)),
    now: () => milliseconds("now"),
    elapsed: () => milliseconds("elapsed"),
    random: (count) =>
      caller.working
        ? (callHost("random", "bytes", count) as Uint8Array)
        : crypto.getRandomValues(new Uint8Array(Math.min(count, 65_536))),
    lastWords: (text) => caller.core.noteOutput(text),
  };
}
