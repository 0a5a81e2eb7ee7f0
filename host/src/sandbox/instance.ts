// Runs a prepared component on this thread, within its limits.
import { join } from "node:path";
import { runError } from "../support/errors.ts";
import { compileRecorded, recordOnce } from "../support/launch.ts";
import { type Component, FILES, meteredFile, readCode } from "./component.ts";
import { CappedCode, CoreInstance } from "./core-instance.ts";
import { type Owner, Timer } from "./deadline.ts";
import { invalidCode, returnedFailure, tooLargeToStart } from "./faults.ts";
import { Meter, type Payer } from "./fuel.ts";
import { gate, Loan } from "./gate.ts";
import { type Callable, type Caller, type Imports, serveImports } from "./imports.ts";

export interface Limits {
  /** Bytes, for all of an instance's memories together. */
  memory: number;
  /** Milliseconds of the plugin's own time for one call. */
  callTime: number;
  /** Fuel for one call, which may be infinite. Without it the code is not metered, and only the watchdog can end a call. */
  fuel?: number;
}

export const DEFAULT_LIMITS: Limits = { memory: 256 * 2 ** 20, callTime: 10_000 };

export type { Imports };

export interface Factory {
  create(imports: Imports, owner: Owner, payer?: Payer): Instance;
}

type Exports = Record<string, Record<string, Callable>>;
type Instantiate = (
  module: (name: string) => string,
  imports: object,
  instantiate: (name: string, imports?: object) => object,
) => Exports;

const MOST_KEPT = 64;
const factories = new Map<string, Factory>();
const bindings = new Map<string, Instantiate>();

/** Compiles a component for these limits. A factory holds only code, so it is kept for the next step that asks. */
export async function loadFactory(component: Component, limits: Limits): Promise<Factory> {
  return remembered(factories, `${component.digest} ${limits.memory} ${limits.callTime} ${limits.fuel}`, () =>
    compile(component, limits),
  );
}

function remembered<T>(kept: Map<string, T>, key: string, make: () => T): T {
  const value = kept.get(key) ?? make();
  kept.delete(key);
  kept.set(key, value);
  for (const oldest of [...kept.keys()].slice(0, -MOST_KEPT)) kept.delete(oldest);
  return value;
}

function compile(component: Component, limits: Limits): Factory {
  const { folder, modules } = component;
  const source = readCode(component, FILES.bindings);
  // Plugins with the same imports and exports have the same bindings, which take milliseconds to parse.
  const instantiate = remembered(bindings, source.toString(), (): Instantiate => {
    const { script, record } = compileRecorded(join(folder, FILES.bindings), source);
    if (record) recordOnce(record);
    return script.runInThisContext()(gate);
  });
  const metered = limits.fuel !== undefined;
  const files = new Map(modules.map((name) => [name, readCode(component, metered ? meteredFile(name) : name)]));
  let code: CappedCode;
  try {
    code = new CappedCode(files, limits.memory, metered ? (name) => readCode(component, name) : undefined);
  } catch (error) {
    throw invalidCode(error, join(folder, FILES.component));
  }
  return {
    create(imports: Imports, owner: Owner, payer?: Payer): Instance {
      if (!code.fits) throw tooLargeToStart(owner, limits.memory);
      const core = new CoreInstance(code, owner, metered ? new Meter(limits.fuel, payer) : undefined);
      return new Instance(instantiate, core, new Timer(owner, limits.callTime, metered), imports);
    },
  };
}

/** One plugin instance. After any failure but a returned one it is dead, and holds nothing of the guest's. */
export class Instance {
  private readonly core: CoreInstance;
  private readonly timer: Timer;
  private readonly caller: Caller;
  private readonly loan = new Loan();
  private exports: Exports | undefined;
  private borrowing: Loan | undefined;

  constructor(instantiate: Instantiate, core: CoreInstance, timer: Timer, imports: Imports) {
    this.core = core;
    this.timer = timer;
    this.caller = { core, working: false, afterHostCall: () => gate.expectReply(this.borrowing) };
    const served = serveImports(imports, this.caller);
    this.exports = this.enter(() => instantiate(String, served, (name, given) => core.instantiate(name, given)));
  }

  get dead(): boolean {
    return this.exports === undefined;
  }

  /** Calls an export. A byte list may be given as a `LazyBytes`. Each in the result has an ArrayBuffer of its own. */
  call(interfaceName: string, name: string, ...args: unknown[]): unknown {
    return this.invoke(interfaceName, name, args, undefined);
  }

  /** Like `call`, but copies nothing: byte lists are views of the guest's memory, good until its next call. */
  borrow(interfaceName: string, name: string, ...args: unknown[]): unknown {
    return this.invoke(interfaceName, name, args, this.loan);
  }

  memories(): Uint8Array[] {
    return this.core.memories();
  }

  private invoke(interfaceName: string, name: string, args: unknown[], loan: Loan | undefined): unknown {
    const { step, plugin } = this.core.owner;
    if (!this.exports) throw runError("plugin-dead", `Plugin "${plugin}" has already failed.`, { step });
    const exported = this.exports[interfaceName][name];
    this.borrowing = loan;
    this.caller.working ||= name !== "describe";
    this.core.lastWords = undefined;
    return this.enter(() => {
      this.loan.end();
      return exported(...args);
    });
  }

  private enter<T>(call: () => T): T {
    gate.expectReply(this.borrowing);
    try {
      const { meter } = this.core;
      return this.timer.time(meter ? () => meter.count(call) : call);
    } catch (error) {
      const failure = this.exports && returnedFailure(error, this.core.owner);
      if (failure) throw failure;
      this.exports = undefined;
      throw this.core.fail(error);
    }
  }
}
