// The host's side of metered code, which runs on one slice of fuel at a time. Between slices the host can end
// the call by throwing, and its thread goes on.
import { checkInterrupts } from "./deadline.ts";
import { METER_EXPORTS } from "./wasm/metered.ts";

/** A fraction of a millisecond of most code. */
const SLICE = 500_000;

/** `(module (import "" "" (func)) (export "" (func 0)))`, since a table takes only a module's functions. */
const WRAPPER = "0061736d0100000001040160000002050100000000070401000000";

/** A call has used more than its `limits.fuel`. */
export class OutOfFuel extends Error {
  constructor(readonly limit: number) {
    super();
  }
}

export interface Payer {
  /** Is told of fuel as it is used. */
  pay(fuel: number): void;
  /** Comes before each slice, and may throw to end the call. */
  approve(): void;
}

let running: Meter | undefined;
let refill: unknown;

/** Counts the work of one instance's modules, and holds each call to a limit. */
export class Meter {
  private readonly counters: WebAssembly.Global[] = [];
  private readonly slice: number;
  private used = 0;

  constructor(
    private readonly limit = Number.POSITIVE_INFINITY,
    private readonly payer?: Payer,
  ) {
    this.slice = Math.min(SLICE, limit);
  }

  /** Connects a module's new instance, and runs its start function. */
  attach(exports: Record<string, unknown>): void {
    const counter = exports[METER_EXPORTS.counter] as WebAssembly.Global | undefined;
    if (!counter) return;
    refill ??= new WebAssembly.Instance(new WebAssembly.Module(Buffer.from(WRAPPER, "hex")), {
      "": { "": () => running?.refill() },
    }).exports[""];
    (exports[METER_EXPORTS.table] as WebAssembly.Table).set(0, refill);
    counter.value = this.slice;
    this.counters.push(counter);
    (exports[METER_EXPORTS.start] as (() => void) | undefined)?.();
  }

  /** A call fails exactly when it uses more than the limit, wherever the slices happen to end. */
  count<T>(call: () => T): T {
    const outer = running;
    running = this;
    this.used = 0;
    try {
      const result = call();
      this.settle();
      return result;
    } catch (error) {
      try {
        this.settle();
      } catch {
        // The first failure is the one to report.
      }
      throw error;
    } finally {
      running = outer;
    }
  }

  private refill(): void {
    this.settle();
    this.payer?.approve();
    checkInterrupts();
  }

  private settle(): void {
    let fuel = 0;
    for (const counter of this.counters) {
      const used = this.slice - counter.value;
      if (used !== 0) counter.value = this.slice;
      fuel += used;
    }
    // The charge that passes the limit is for work that is then not done, such as a huge `memory.fill`.
    const allowed = Math.min(fuel, Math.max(0, this.limit - this.used));
    this.used += fuel;
    this.payer?.pay(allowed);
    if (this.used > this.limit) throw new OutOfFuel(this.limit);
  }
}
