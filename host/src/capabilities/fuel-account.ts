// Where fuel is added up. It is shared memory, so a call that fails, or whose thread is ended, is counted too.
import { runError, usageError } from "../support/errors.ts";

const [USED, FAILED_MICROSECONDS, BUDGET] = [0, 1, 1];
const NO_BUDGET = -1n;

/** What one plugin of one step pays into, as plain data. */
export interface FuelAccount {
  step: BigInt64Array;
  tenant?: BigInt64Array;
  /** Set by the first instance that opens. */
  opened: BigInt64Array;
}

/** One of the application's customers. */
export class Tenant {
  /** @internal */
  readonly counts = sharedCounts();

  /** @internal */
  constructor() {
    this.budget = undefined;
  }

  /** The fuel that its plugins have used on this host, up to this moment. */
  get fuel(): number {
    return Number(Atomics.load(this.counts, USED));
  }

  /** Once `fuel` reaches it, the tenant's calls fail with `tenant-fuel`, also those under way. */
  get budget(): number | undefined {
    const budget = Atomics.load(this.counts, BUDGET);
    return budget === NO_BUDGET ? undefined : Number(budget);
  }

  set budget(fuel: number | undefined) {
    if (fuel !== undefined && !(Number.isSafeInteger(fuel) && fuel >= 0))
      throw usageError("bad-option", `\`budget\` must be a whole number of at least 0, or undefined, not ${fuel}.`);
    Atomics.store(this.counts, BUDGET, fuel === undefined ? NO_BUDGET : BigInt(fuel));
  }
}

/** The fuel of one job's steps, over all the plans that it goes through. */
export class FuelLedger {
  private readonly steps = new Map<string, BigInt64Array>();

  constructor(readonly tenant?: Tenant) {}

  account(step: string): FuelAccount {
    const counts = this.steps.get(step) ?? sharedCounts();
    this.steps.set(step, counts);
    return { step: counts, tenant: this.tenant?.counts, opened: sharedCounts() };
  }

  /** Undefined unless the step has a metered plugin. A failed call sends no tally, so its time is kept here. */
  usage(step: string): { fuel: number; failedMilliseconds: number } | undefined {
    const counts = this.steps.get(step);
    const read = (index: number): number => Number(Atomics.load(counts as BigInt64Array, index));
    return counts && { fuel: read(USED), failedMilliseconds: read(FAILED_MICROSECONDS) / 1000 };
  }
}

export function pay({ step, tenant }: FuelAccount, fuel: number): void {
  const amount = BigInt(fuel);
  Atomics.add(step, USED, amount);
  if (tenant) Atomics.add(tenant, USED, amount);
}

export function addFailedTime({ step }: FuelAccount, milliseconds: number): void {
  Atomics.add(step, FAILED_MICROSECONDS, BigInt(Math.round(milliseconds * 1000)));
}

/** True for one instance only. */
export function isFirstToOpen({ opened }: FuelAccount): boolean {
  return Atomics.exchange(opened, 0, 1n) === 0n;
}

export function checkBudget(tenant: BigInt64Array | undefined): void {
  const budget = tenant ? Atomics.load(tenant, BUDGET) : NO_BUDGET;
  if (!tenant || budget === NO_BUDGET || Atomics.load(tenant, USED) < budget) return;
  throw runError("tenant-fuel", `The tenant has used up its budget of ${budget} fuel. Raise the budget to go on.`);
}

function sharedCounts(): BigInt64Array {
  return new BigInt64Array(new SharedArrayBuffer(16));
}
