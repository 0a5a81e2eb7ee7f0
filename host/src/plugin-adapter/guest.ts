import type { Access } from "../capabilities/broker.ts";
import type { FuelAccount } from "../capabilities/fuel-account.ts";
import { createCapabilities } from "../capabilities/imports.ts";
import type { FunctionSignature } from "../contract/documents.ts";
import { type PlannedConversion, withServices } from "../expressions/services.ts";
import { noteDiscarded } from "../sandbox/collect.ts";
import type { Component } from "../sandbox/component.ts";
import { type Factory, type Instance, type Limits, loadFactory } from "../sandbox/instance.ts";
import type { OperatorContext } from "../step-api/operator.ts";
import { backOff } from "../support/back-off.ts";
import { runError, SluicewayError } from "../support/errors.ts";
import type { ComputedMessages } from "./computed-messages.ts";
import { FuelBill } from "./fuel-bill.ts";
import { relayFunctions } from "./functions.ts";
import { OutputBudget } from "./output-budget.ts";

/** All that a worker needs to make an instance of a plugin for one step. */
export interface GuestSpec {
  component: Component;
  limits: Limits;
  step: string;
  plugin: string;
  /** Without it no capability works, which is how a plugin is described. */
  access?: Access;
  /** Set when it is metered. */
  account?: FuelAccount;
  setup?: Uint8Array;
  /** Set where the instance that planning configured can go on to do the work. No other step has the same. */
  handover?: number;
  /** Plugins whose functions this one may call. */
  functions?: { guest: GuestSpec; signatures: FunctionSignature[] }[];
  /** The conversions that its expressions ask of the host. */
  conversions?: PlannedConversion[];
  messages?: ComputedMessages;
}

type Capabilities = ReturnType<typeof createCapabilities>;
type RetryPolicy = Pick<OperatorContext, "retries" | "pause">;

/** The instances on this thread that have been configured and nothing more, by `handover`. */
const justConfigured = new Map<number | undefined, Guest>();

/** A plugin's instance on a worker, with its capabilities. It is made on first use, and again after a failure. */
export class Guest {
  private running?: { instance: Instance; capabilities: Capabilities };
  private configured = false;
  private opened = false;
  private lost = false;
  private readonly budget: OutputBudget;
  private bill?: FuelBill;

  private constructor(
    readonly spec: GuestSpec,
    private readonly factory: Factory,
    private readonly callees: Guest[],
    private readonly retryPolicy?: RetryPolicy,
  ) {
    this.budget = new OutputBudget(spec.plugin, spec.limits.memory);
    this.bill = spec.account && new FuelBill(spec.account);
  }

  static async load(spec: GuestSpec, retryPolicy?: RetryPolicy): Promise<Guest> {
    const callees = await Promise.all((spec.functions ?? []).map(({ guest }) => Guest.load(guest, retryPolicy)));
    const guest = new Guest(spec, await loadFactory(spec.component, spec.limits), callees, retryPolicy);
    const planned = justConfigured.get(spec.handover);
    if (planned) {
      justConfigured.delete(spec.handover);
      [guest.running, guest.configured, planned.running] = [planned.running, true, undefined];
      guest.bill = planned.bill;
    }
    return guest;
  }

  /** Calls an export once the plugin is configured and open, repeating it while it asks for that. */
  call<Result>(name: string, method: string, ...args: unknown[]): Result {
    this.open();
    return this.repeat(name, method, args);
  }

  /** Like `call`, but the bytes it returns are the plugin's own, good only until its next call. */
  borrow<Result>(name: string, method: string, ...args: unknown[]): Result {
    this.open();
    return this.repeat(name, method, args, "borrow");
  }

  open(): void {
    if (this.opened) return;
    if (this.lost) throw runError("state-lost", `${this.spec.plugin} failed and its state is gone; open it again.`);
    this.bill?.opening();
    if (!this.configured) this.repeat("lifecycle", "configure", [this.spec.setup]);
    this.repeat("lifecycle", "open", []);
    this.opened = true;
  }

  private invoke<Result>(name: string, method: string, args: unknown[], how: "call" | "borrow" = "call"): Result {
    if (!this.bill) return this.attempt(name, method, args, how);
    return this.bill.cover(method, () => this.attempt(name, method, args, how));
  }

  private attempt<Result>(name: string, method: string, args: unknown[], how: "call" | "borrow"): Result {
    const { instance } = this.start();
    try {
      const result = instance[how](name, method, ...args);
      this.budget.count(method, args, result);
      return result as Result;
    } catch (error) {
      if (instance.dead) this.discard();
      throw error instanceof SluicewayError ? error.at({ step: this.spec.step }) : error;
    }
  }

  /** Calls a life-cycle export as the instance stands. After `configure`, the instance is offered to the step's operator. */
  plan<Result>(method: string, args: unknown[]): Result {
    const { handover } = this.spec;
    justConfigured.delete(handover);
    const result = this.invoke<Result>("lifecycle", method, args);
    // What it has learnt from the host, such as another step's count, may have changed by the time of the work.
    const isFresh = method === "configure" && !this.running?.capabilities.hasCalled();
    if (isFresh && handover !== undefined) justConfigured.set(handover, this);
    return result;
  }

  /** Runs `work` with handles that open these files and no others. */
  lending<Result>(paths: string[], work: (handles: Int32Array) => Result): Result {
    const { capabilities } = this.start();
    try {
      return work(capabilities.lend(paths));
    } finally {
      capabilities.unlend();
    }
  }

  /** A handle that lasts until the next one is lent. */
  lend(path: string): number {
    const { capabilities } = this.start();
    capabilities.unlend();
    this.budget.begin(path);
    return capabilities.lend([path])[0];
  }

  /** Bytes of memory that the plugin has now. */
  memory(): number {
    return this.running?.instance.memories().reduce((sum, memory) => sum + memory.length, 0) ?? 0;
  }

  /** After a failure. A plugin that kept state must not go on with a fresh instance as if it still had it. */
  abandon(keptState: boolean): void {
    this.lost = keptState;
    try {
      this.close();
    } catch {
      // The failure that led here is the one to report.
    }
  }

  close(): void {
    try {
      if (this.running && this.spec.access) this.invoke("lifecycle", "close", []);
    } finally {
      this.discard();
      for (const callee of this.callees) callee.abandon(false);
    }
  }

  private start(): { instance: Instance; capabilities: Capabilities } {
    if (!this.running) {
      const { access, step, plugin, functions = [] } = this.spec;
      const callFunction = relayFunctions(
        functions.map(({ signatures }, at) => ({ guest: this.callees[at], signatures })),
      );
      const capabilities = createCapabilities(access, {
        callFunction: withServices(this.spec.conversions ?? [], callFunction),
        onSpillRead: (end) => this.budget.spilled(end),
      });
      const instance = this.factory.create(capabilities.imports, { step, plugin }, this.bill);
      // Start-up code has run by now, with no capability.
      if (access) capabilities.enable();
      this.running = { instance, capabilities };
    }
    return this.running;
  }

  private discard(): void {
    if (this.bill) noteDiscarded(this.memory());
    this.running?.capabilities.release();
    if (justConfigured.get(this.spec.handover) === this) justConfigured.delete(this.spec.handover);
    this.running = undefined;
    this.configured = false;
    this.opened = false;
  }

  private repeat<Result>(name: string, method: string, args: unknown[], how?: "borrow"): Result {
    for (let attempt = 0; ; attempt++) {
      try {
        return this.invoke(name, method, args, how);
      } catch (error) {
        if (!this.retryPolicy) throw error;
        this.retryPolicy.pause(backOff(error, attempt, this.retryPolicy.retries));
      }
    }
  }
}
