// How many instances a step has depends on the machine and its load, and what it pays must not. So planning pays
// for configuring, the first instance for opening and gathering, and the others only if they fail.
import { addFailedTime, checkBudget, type FuelAccount, isFirstToOpen, pay } from "../capabilities/fuel-account.ts";
import type { Payer } from "../sandbox/fuel.ts";

/** A host asks once for the manifest of any bytes, and closes however many instances it made. */
const ALWAYS_WAIVED = ["describe", "close"];
const WAIVED_FOR_FIRST = [...ALWAYS_WAIVED, "configure"];
const WAIVED_FOR_OTHERS = [...WAIVED_FOR_FIRST, "open", "gather", "gathered"];

/** Decides which of the fuel that one guest uses goes on its account. */
export class FuelBill implements Payer {
  private waived = ALWAYS_WAIVED;
  private hasOpened = false;
  /** Set during a call that is paid for only if it fails. */
  private deferred: number | undefined;
  private closing = false;

  constructor(private readonly account: FuelAccount) {}

  /** An instance is about to be configured for work, and opened. One that replaces a failed one pays for that. */
  opening(): void {
    if (this.hasOpened) this.waived = ALWAYS_WAIVED;
    else this.waived = isFirstToOpen(this.account) ? WAIVED_FOR_FIRST : WAIVED_FOR_OTHERS;
    this.hasOpened = true;
  }

  /** Runs a call of the export `method`, with the start-up code if there is no instance yet. */
  cover<Result>(method: string, call: () => Result): Result {
    this.closing = method === "close";
    this.approve();
    this.deferred = this.waived.includes(method) ? 0 : undefined;
    const start = performance.now();
    try {
      return call();
    } catch (error) {
      pay(this.account, this.deferred ?? 0);
      addFailedTime(this.account, performance.now() - start);
      throw error;
    } finally {
      this.deferred = undefined;
    }
  }

  pay(fuel: number): void {
    if (this.deferred === undefined) pay(this.account, fuel);
    else this.deferred += fuel;
  }

  approve(): void {
    if (!this.closing) checkBudget(this.account.tenant);
  }
}
