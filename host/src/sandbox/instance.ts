// Runs a prepared component on this thread, within its limits.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { compileFunction } from "node:vm";
import { runError } from "../support/errors.ts";
import { type Component, FILES } from "./component.ts";
import { type Owner, Timer } from "./deadline.ts";
import { invalidCode, returnedFailure, tooLargeToStart } from "./faults.ts";
import { gate, ReplyBuffer } from "./gate.ts";
import { CappedCode, Guest } from "./guest.ts";

export interface Limits {
  /** Bytes, for all of an instance's memories together. */
  memory: number;
  /** Milliseconds of the plugin's own time for one call. */
  callTime: number;
}

export const DEFAULT_LIMITS: Limits = { memory: 256 * 2 ** 20, callTime: 10_000 };

/** The host's functions, by bare interface name. */
export type Imports = Readonly<Record<string, object | undefined>>;

export interface Factory {
  create(imports: Imports, owner: Owner): Instance;
}

type Callable = (...args: unknown[]) => unknown;
type Exports = Record<string, Record<string, Callable>>;
type Instantiate = (
  module: (name: string) => string,
  imports: object,
  instantiate: (name: string, imports?: object) => object,
) => Exports;

const MOST_KEPT = 64;
const factories = new Map<string, Promise<Factory>>();

/** Compiles a component for these limits. A factory holds only code, so it is kept for the next step that asks. */
export function loadFactory(component: Component, limits: Limits): Promise<Factory> {
  const key = `${component.digest} ${limits.memory} ${limits.callTime}`;
  const factory = factories.get(key) ?? compile(component, limits);
  factories.delete(key);
  factories.set(key, factory);
  factory.catch(() => factories.delete(key));
  for (const oldest of [...factories.keys()].slice(0, -MOST_KEPT)) factories.delete(oldest);
  return factory;
}

async function compile({ folder, modules }: Component, limits: Limits): Promise<Factory> {
  const filename = join(folder, FILES.bindings);
  const bindings = compileFunction(readFileSync(filename, "utf8"), ["gate"], { filename });
  const instantiate: Instantiate = bindings(gate);
  let code: CappedCode;
  try {
    code = new CappedCode(new Map(modules.map((name) => [name, readFileSync(join(folder, name))])), limits.memory);
  } catch (error) {
    throw invalidCode(error, join(folder, FILES.component));
  }
  return {
    create(imports: Imports, owner: Owner): Instance {
      if (!code.fits) throw tooLargeToStart(owner, limits.memory);
      return new Instance(instantiate, new Guest(code, owner), new Timer(owner, limits.callTime), imports);
    },
  };
}

/** One plugin instance. After any failure but a returned one it is dead, and holds nothing of the guest's. */
export class Instance {
  private readonly guest: Guest;
  private readonly timer: Timer;
  private readonly replies = new ReplyBuffer();
  private exports: Exports | undefined;
  private replyInto: ReplyBuffer | undefined;

  constructor(instantiate: Instantiate, guest: Guest, timer: Timer, imports: Imports) {
    this.guest = guest;
    this.timer = timer;
    const served = new Proxy(
      {},
      { get: (_, name: string) => this.serve(name.replace("sluiceway:plugin/", ""), imports) },
    );
    this.exports = this.enter(() => instantiate(String, served, (name, given) => guest.instantiate(name, given)));
  }

  get dead(): boolean {
    return this.exports === undefined;
  }

  /** Calls an export. Each byte list in the result has an ArrayBuffer of its own. */
  call(interfaceName: string, name: string, ...args: unknown[]): unknown {
    return this.invoke(interfaceName, name, args, undefined);
  }

  /** Like `call`, but allocates nothing: byte lists, aligned to 8, are good until this instance's next `borrow`. */
  borrow(interfaceName: string, name: string, ...args: unknown[]): unknown {
    this.replies.reset();
    return this.invoke(interfaceName, name, args, this.replies);
  }

  memories(): Uint8Array[] {
    return this.guest.memories();
  }

  private invoke(interfaceName: string, name: string, args: unknown[], into: ReplyBuffer | undefined): unknown {
    const { step, plugin } = this.guest.owner;
    if (!this.exports) throw runError("plugin-dead", `Plugin "${plugin}" has already failed.`, { step });
    const exported = this.exports[interfaceName][name];
    this.replyInto = into;
    return this.enter(() => exported(...args));
  }

  private enter<T>(call: () => T): T {
    gate.expectReply(this.replyInto);
    try {
      return this.timer.time(call);
    } catch (error) {
      const failure = this.exports && returnedFailure(error, this.guest.owner);
      if (failure) throw failure;
      this.exports = undefined;
      throw this.guest.fail(error);
    }
  }

  /** The functions of one imported interface. Each is looked up when it is called. */
  private serve(interfaceName: string, imports: Imports): object {
    const serveOne = (name: string): Callable => {
      if (interfaceName === "log" && name === "abort") return (message) => this.guest.noteAbort(String(message));
      return (...args) => {
        const functions = imports[interfaceName] as Record<string, Callable> | undefined;
        try {
          if (!functions?.[name]) throw new Error(`${interfaceName}.${name} is not available`);
          return functions[name](...args);
        } finally {
          gate.expectReply(this.replyInto);
        }
      };
    };
    return new Proxy({}, { get: (_, name: string) => serveOne(name) });
  }
}
