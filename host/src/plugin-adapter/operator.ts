import type { BatchData } from "../batch/types.ts";
import { MOST_CROSSING_MIB } from "../sandbox/gate.ts";
import type { Operator } from "../step-api/operator.ts";
import { runError, SluicewayError } from "../support/errors.ts";
import { Feeder, type FeedSpec } from "./feeder.ts";
import type { Guest, GuestSpec } from "./guest.ts";

export interface PluginSpec extends FeedSpec {
  guest: GuestSpec;
  /** A fresh instance could not take over from one that failed. */
  keepsState: boolean;
}

/** What every kind of plugin does alike as an operator. */
export abstract class PluginOperator<Spec extends PluginSpec> implements Operator {
  protected readonly feeder: Feeder;

  constructor(
    protected readonly guest: Guest,
    protected readonly spec: Spec,
  ) {
    this.feeder = new Feeder(guest, spec);
    this.guarded(() => guest.open());
  }

  gather(input: string, batch: BatchData): void {
    this.guarded(() => this.feeder.gather(input, batch));
  }

  gathered(input: string, rows: number): void {
    this.guarded(() => this.feeder.gathered(input, rows));
  }

  snapshot(): Uint8Array {
    return this.guarded(() => {
      this.guest.call("lifecycle", "flush");
      return takeSnapshot(this.guest);
    });
  }

  restore(state: Uint8Array): void {
    this.guarded(() => this.guest.call("lifecycle", "restore", state));
  }

  memory(): number {
    return this.guest.memory();
  }

  close(): void {
    this.guest.close();
  }

  /** Runs calls and the checks of their replies. Whatever fails, the instance is not used again. */
  protected guarded<Result>(work: () => Result): Result {
    try {
      return work();
    } catch (error) {
      this.guest.abandon(this.spec.keepsState);
      throw blame(error, this.spec.guest.plugin);
    }
  }
}

/** A snapshot is made beside the state that it copies, and must fit there again to be restored. */
function takeSnapshot(guest: Guest): Uint8Array {
  const { plugin, limits } = guest.spec;
  try {
    return guest.call("lifecycle", "snapshot");
  } catch (error) {
    if (!(error instanceof SluicewayError) || !["plugin-memory", "bad-reply"].includes(error.code)) throw error;
    const room = `${MOST_CROSSING_MIB} MiB, and beside its state in ${Math.round(limits.memory / 2 ** 20)} MiB of memory`;
    const advice = "Have the plugin spill its state, raise limits.memory in its grant, or run without --state.";
    const message = `The snapshot of plugin "${plugin}" is too large for a checkpoint: it must fit in ${room}.`;
    throw runError("snapshot-too-large", `${message} ${advice}`, { detail: error.problems[0].message });
  }
}

/** Says which plugin a bad reply came from. */
export function blame(error: unknown, plugin: string): unknown {
  if (!(error instanceof SluicewayError) || error.code !== "bad-reply") return error;
  const [problem] = error.problems;
  if (problem.message.startsWith('Plugin "')) return error;
  const reason = problem.message.replace(/^The plugin's/, "its");
  return new SluicewayError([{ ...problem, message: `Plugin "${plugin}" broke the contract: ${reason}` }]);
}
