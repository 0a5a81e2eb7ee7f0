import { statSync } from "node:fs";
import { formatType } from "../batch/schema.ts";
import type { ConfiguredPlugin } from "../plugin-adapter/configured.ts";
import { stamp } from "../store/local-object.ts";
import { formatProblem, SluicewayError } from "../support/errors.ts";
import { type Job, withPlan } from "./job.ts";
import type { Plan } from "./plan/planned.ts";
import type { PlanOptions } from "./plan/planner.ts";

type Log = (level: "info" | "warn", message: string) => void;

const POLL_MS = 500;

/** Notices that a plugin's file has changed under a long-lived plan, and whether the new one may take over. */
export class PluginWatch {
  private readonly files: string[];
  private stamps: string;
  private busy = false;
  private polling?: NodeJS.Timeout;

  constructor(
    private readonly job: Job,
    private readonly plan: Plan,
  ) {
    const paths = pluginsOf(plan).flatMap(({ loaded }) => loaded.path ?? []);
    // A swap that was refused is tried again when the grant file changes.
    this.files = paths.length > 0 && job.grantFile ? [...paths, job.grantFile] : paths;
    this.stamps = this.look();
  }

  /** Calls `swap` with the plugins that may be replaced. Nothing awaits this, so a failure is only logged. */
  start(options: PlanOptions, log: Log, swap: (uses: string[]) => void): this {
    const poll = async (): Promise<void> => {
      try {
        const uses = await this.changed(options, log);
        if (uses.length > 0 && this.polling) swap(uses);
      } catch (error) {
        log("warn", `Keeping the running plugins: ${(error as Error).message}`);
      }
    };
    if (this.files.length > 0) this.polling = setInterval(poll, POLL_MS).unref();
    return this;
  }

  stop(): void {
    clearInterval(this.polling);
    this.polling = undefined;
  }

  /** The plugins to swap. It plans the pipeline anew, so changed bytes get only what is granted to their digest. */
  private async changed(options: PlanOptions, log: Log): Promise<string[]> {
    const stamps = this.look();
    if (this.busy || stamps === this.stamps) return [];
    [this.stamps, this.busy] = [stamps, true];
    try {
      const swapped = await withPlan(this.job, options, (next) => {
        const digests = new Map(pluginsOf(next).map(({ loaded }) => [loaded.use, loaded.component.digest]));
        const replaced = pluginsOf(this.plan).filter(
          ({ loaded }) => digests.get(loaded.use) !== loaded.component.digest,
        );
        const uses = [...new Set(replaced.map(({ loaded }) => loaded.use))];
        const objection = uses.length > 0 && this.objection(next, replaced);
        if (objection) log("warn", `Keeping the running ${uses.join(", ")}: ${objection}`);
        return objection ? [] : uses;
      });
      if (swapped.length > 0) log("info", `Swapping in the changed ${swapped.join(", ")}.`);
      return swapped;
    } catch (error) {
      if (!(error instanceof SluicewayError)) throw error;
      if (error.code !== "cancelled") log("warn", `Keeping the running plugins: ${error.message}`);
      return [];
    } finally {
      this.busy = false;
    }
  }

  private objection(next: Plan, replaced: ConfiguredPlugin[]): string | undefined {
    if (next.problems.length > 0) return formatProblem(next.problems[0]);
    const stale = pluginsOf(next).find(({ grant }) => grant.stale);
    if (stale) return "its grant is for other bytes. Run `sluiceway grant`.";
    if (replaced.some(({ kind, shape }) => kind !== "parser" && kind !== "function" && shape.mode !== "stateless")) {
      return "it keeps state, which a changed plugin cannot take over. Restart to use it.";
    }
    return columnsOf(next) === columnsOf(this.plan) ? undefined : "its columns have changed. Restart to use it.";
  }

  private look(): string {
    return this.files.map(stampOf).join();
  }
}

/** A file that cannot be looked at has changed like any other, and planning says what is wrong with it. */
function stampOf(file: string): string | undefined {
  try {
    return stamp(statSync(file));
  } catch (error) {
    return (error as NodeJS.ErrnoException).code;
  }
}

function pluginsOf({ steps }: Plan): ConfiguredPlugin[] {
  return steps.flatMap(({ plugins }) => plugins?.configured ?? []);
}

function columnsOf({ steps }: Plan): string {
  return JSON.stringify(
    steps.map(({ outputs }) =>
      Object.values(outputs).map((fields) => fields.map(({ name, type }) => [name, formatType(type)])),
    ),
  );
}
