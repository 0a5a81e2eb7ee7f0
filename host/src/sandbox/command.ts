// Runs a WASI preview 1 program on @wasmer/wasi, under the admission and limits of a plugin.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { compileFunction } from "node:vm";
import type { WASI } from "@wasmer/wasi";
import { runError, usageError } from "../support/errors.ts";
import { checkCounts } from "./admit.ts";
import { CappedCode, CoreInstance } from "./core-instance.ts";
import { type Owner, offTheClock, sleep, Timer } from "./deadline.ts";
import { invalidCode, tooLargeToStart } from "./faults.ts";
import type { Limits } from "./instance.ts";
import { readModule } from "./wasm/module.ts";
import { formatOf, Inadmissible } from "./wasm/reader.ts";

const WASI_MODULE = "wasi_snapshot_preview1";
const [STDIN, STDOUT, STDERR, EMPTY_ROOT, ROOT] = [0, 1, 2, 3, 4];
const CLOCK = 0;
const INVALID = 28;
const MOST_POLLED = 1024;

type Wasmer = Pick<typeof import("@wasmer/wasi"), "WASI" | "MemFS"> & {
  initSync(module: WebAssembly.Module): Record<string, unknown>;
};
type Syscalls = Record<string, (...args: number[]) => number>;

export interface Command {
  program: Uint8Array;
  args: string[];
  /** What it finds in its working folder, which is in memory. */
  files: { name: string; bytes: Uint8Array }[];
  limits: Limits;
  owner: Owner;
  /** The next piece of its standard input, or undefined at the end. Each piece renews its time limit. */
  read(): Uint8Array | undefined;
  write(bytes: Uint8Array): void;
}

class Exit extends Error {
  readonly status: number;

  constructor(status: number) {
    super();
    this.status = status;
  }
}

export function admitCommand(bytes: Uint8Array, file: string): void {
  try {
    if (formatOf(bytes) === "component") throw new Inadmissible("is a component; a plugin goes in a step's `use`");
    if (formatOf(bytes) !== "module") throw new Inadmissible("is not a WebAssembly module");
    const module = readModule(bytes);
    checkCounts([module], [0]);
    const foreign = module.imports.find((entry) => entry.module !== WASI_MODULE || entry.kind !== 0);
    if (foreign) throw new Inadmissible(`imports ${foreign.module}.${foreign.name}, which the host does not offer`);
    const missing = ["_start", "memory"].find((name) => !module.exports.includes(name));
    if (missing) throw new Inadmissible(`does not export ${missing}`);
  } catch (error) {
    if (!(error instanceof Inadmissible)) throw error;
    throw usageError("bad-plugin", `This file cannot run as a WASI preview 1 command: it ${error.message}.`, { file });
  }
}

/** Runs an admitted program to its end. */
export function runCommand(command: Command): void {
  const { owner, limits } = command;
  const { wasmer, engine } = loadWasmer();
  let code: CappedCode;
  try {
    // Wasmer keeps the program's files and pipes in a memory of its own, so that shares the limit.
    code = new CappedCode(
      new Map([
        ["program", command.program],
        ["wasmer", engine],
      ]),
      limits.memory,
    );
  } catch (error) {
    throw invalidCode(error, owner.plugin);
  }
  if (!code.fits) throw tooLargeToStart(owner, limits.memory);
  const core = new CoreInstance(code, owner);
  const timer = new Timer(owner, limits.callTime);
  try {
    timer.time(() => {
      core.watch("wasmer", wasmer.initSync(code.compiled("wasmer")));
      const wasi = new wasmer.WASI({ args: ["program", ...command.args], env: {}, preopens: { "/": "/" } });
      for (const { name, bytes } of command.files) wasi.fs.open(`/${name}`, { write: true, create: true }).write(bytes);
      const syscalls = (wasi.getImports(code.compiled("program")) as Record<string, Syscalls>)[WASI_MODULE];
      const piped = withPipes(syscalls, wasi, command, core, timer);
      const instance = core.instantiate("program", { [WASI_MODULE]: piped });
      wasi.instantiate(instance);
      (instance.exports._start as () => void)();
    });
  } catch (error) {
    if (!(error instanceof Exit)) throw core.fail(error);
    if (error.status === 0) return;
    const said = core.lastWords?.trim();
    if (said && /out of memory/i.test(said)) throw core.fail(error);
    throw runError("command-failed", `${owner.plugin} ended with status ${error.status}.`, {
      step: owner.step,
      detail: said?.split("\n").slice(-20).join("\n"),
    });
  }
}

/** Wasmer's pipes are buffers. Filling and emptying them call by call keeps them small. */
function withPipes(syscalls: Syscalls, wasi: WASI, command: Command, core: CoreInstance, timer: Timer): Syscalls {
  const memory = (): DataView => new DataView(core.memories()[1].buffer);
  // Wasmer offers an empty "/" before the real one, and some programs take the first that they find.
  const onPaths = Object.entries(syscalls)
    .filter(([name]) => name.startsWith("path_"))
    .map(([name, call]) => [
      name,
      (folder: number, ...rest: number[]) => call(folder === EMPTY_ROOT ? ROOT : folder, ...rest),
    ]);
  return {
    ...syscalls,
    ...Object.fromEntries(onPaths),
    poll_oneoff: (asked, events, count, result) => poll(memory(), asked >>> 0, events >>> 0, count >>> 0, result >>> 0),
    fd_read(descriptor, vectors, count, result) {
      const read = (): number => syscalls.fd_read(descriptor, vectors, count, result);
      const failure = read();
      if (failure !== 0 || descriptor !== STDIN) return failure;
      if (memory().getUint32(result >>> 0, true) > 0) return 0;
      const more = offTheClock(command.read);
      if (!more) return 0;
      timer.renew();
      wasi.setStdinBuffer(more);
      return read();
    },
    fd_write(descriptor, vectors, count, result) {
      const failure = syscalls.fd_write(descriptor, vectors, count, result);
      if (descriptor === STDOUT) command.write(wasi.getStdoutBuffer());
      if (descriptor === STDERR) core.noteOutput(Buffer.from(wasi.getStderrBuffer().subarray(0, 4096)).toString());
      return failure;
    },
    proc_exit(status) {
      throw new Exit(status);
    },
  };
}

/** Wasmer's own `poll_oneoff` traps. Here every descriptor is always ready, so only a poll of clocks alone waits. */
function poll(memory: DataView, asked: number, events: number, count: number, result: number): number {
  if (count === 0 || count > MOST_POLLED) return INVALID;
  const subscriptions = Array.from({ length: count }, (_, index) => {
    const at = asked + 48 * index;
    const type = memory.getUint8(at + 8);
    const absolute = (memory.getUint16(at + 40, true) & 1) === 1;
    // All of Wasmer's clocks tell the time since 1970.
    const wait = Number(memory.getBigUint64(at + 24, true)) / 1e6 - (absolute ? Date.now() : 0);
    return { userData: memory.getBigUint64(at, true), type, wait: type === CLOCK ? Math.max(0, wait) : 0 };
  });
  const shortest = Math.min(...subscriptions.map(({ wait }) => wait));
  sleep(shortest);
  const ready = subscriptions.filter(({ wait }) => wait === shortest);
  for (const [index, { userData, type }] of ready.entries()) {
    new Uint8Array(memory.buffer, events + 32 * index, 32).fill(0)[10] = type;
    memory.setBigUint64(events + 32 * index, userData, true);
  }
  memory.setUint32(result, ready.length, true);
  return 0;
}

/**
 * The package keeps one engine in module variables, and offers neither a second nor its bytes. Evaluating it
 * afresh gives each program an engine of its own, and its text has the bytes to cap. package.json pins its version.
 */
function loadWasmer(): { wasmer: Wasmer; engine: Uint8Array } {
  const load = createRequire(import.meta.url);
  const filename = load.resolve("@wasmer/wasi");
  const source = readFileSync(filename, "utf8");
  const wasmer = {} as Wasmer;
  // Its random numbers come from `module.require("crypto")`.
  compileFunction(source, ["exports", "require", "module"], { filename })(wasmer, load, { require: load });
  const [, encoded = ""] = /data:application\/wasm;base64,([^"]+)/.exec(source) ?? [];
  return { wasmer, engine: Buffer.from(encoded, "base64") };
}
