import { setTimeout as sleep } from "node:timers/promises";
import type { Awaitable } from "../../../connectors/api/connector.ts";
import { defineSink, type Sink } from "../../../connectors/api/sink.ts";
import { defineSource, type Source, type SourcePlan } from "../../../connectors/api/source.ts";
import { type CrashOptions, crashEverywhere } from "./crash.ts";
import { type Ends, expectRows, failure, runChecks } from "./trial.ts";

export type SourceCheck = "rows" | "preview" | "resume" | "rerun" | "follow";

/** A system of its own for one check, such as a new table, that holds a few rows. */
export interface SourceFixture {
  with?: Record<string, unknown>;
  /** The rows that the source should give, in any order. */
  rows: readonly object[];
  /** Adds rows to the system, and returns them. A source that is incremental or follows needs it. */
  add?(): Awaitable<readonly object[]>;
}

/** Milliseconds for added rows to arrive, beyond the source's own interval. */
const PATIENCE = 10_000;

/** Runs the checks that apply to a source. Gives their names, or throws with each failure. */
export function checkSource(
  source: Source,
  fixture: () => Awaitable<SourceFixture>,
  options: CrashOptions & { skip?: readonly SourceCheck[] } = {},
): Promise<SourceCheck[]> {
  const fresh = async (): Promise<SourceCase> => new SourceCase(source, await fixture());
  return runChecks<SourceCheck>(
    {
      async rows(trial) {
        const own = await fresh();
        await trial.run(own.ends, { stateless: true });
        own.verify("after a run");
      },
      async preview(trial) {
        const own = await fresh();
        await trial.run(own.ends, { preview: true });
        await trial.run(own.ends, { stateless: true });
        own.verify("after a preview and a run");
      },
      resume: (trial) => crashEverywhere(trial, fresh, options),
      async rerun(trial) {
        const own = await fresh();
        await trial.run(own.ends);
        if (!own.plan?.incremental) return false;
        await trial.run(own.ends);
        own.verify("after a second run with nothing new");
        await own.add();
        await trial.run(own.ends);
        own.verify("after a run with added rows");
      },
      async follow(trial) {
        const own = await fresh();
        await trial.run(own.ends, { catchUp: true });
        const interval = own.plan?.pollInterval;
        if (interval === undefined) return false;
        own.verify("after catching up");
        const stop = new AbortController();
        const adding = async (): Promise<void> => {
          for (let round = 0; round < 2; round++) {
            await own.add();
            await own.arrival(PATIENCE + interval, stop.signal);
          }
        };
        const both = [trial.run(own.ends, { follow: true, stop: stop.signal }), adding()];
        for (const result of await Promise.allSettled(both.map((each) => each.finally(() => stop.abort()))))
          if (result.status === "rejected") throw result.reason;
        own.verify("after following");
      },
    },
    options.skip,
  );
}

class SourceCase {
  readonly ends: Ends;
  /** The latest that `configure` gave. */
  plan?: SourcePlan<unknown>;
  private readonly expected: object[];
  private readonly committed = new Map<string, object[]>();

  constructor(
    { definition }: Source,
    private readonly fixture: SourceFixture,
  ) {
    if (fixture.rows.length < 3) throw failure("the fixture needs at least three rows.");
    this.expected = [...fixture.rows];
    const configure: typeof definition.configure = async (context) => {
      this.plan = await definition.configure(context);
      return this.plan;
    };
    const source = defineSource({ ...definition, configure });
    this.ends = { source, sink: memorySink(this.committed), with: { source: fixture.with } };
  }

  async add(): Promise<void> {
    const added = (await this.fixture.add?.()) ?? [];
    if (added.length === 0) throw failure("the fixture needs an `add` that returns the rows that it added.");
    this.expected.push(...added);
  }

  async arrival(milliseconds: number, signal: AbortSignal): Promise<void> {
    const until = performance.now() + milliseconds;
    while (this.rows().length < this.expected.length && performance.now() < until && !signal.aborted) await sleep(10);
  }

  readonly verify = (when: string): void => expectRows(this.rows(), this.expected, when);

  private rows(): object[] {
    return [...this.committed.values()].flat();
  }
}

/** Appends exactly once. */
function memorySink(committed: Map<string, object[]>): Sink {
  const prepared = new Map<string, object[]>();
  return defineSink({
    description: "Keeps rows in memory.",
    configure: () => ({
      open({ id }) {
        const held: object[][] = [];
        return {
          write: (batch) => void held.push(batch.toRows()),
          checkpoint({ number }) {
            prepared.set(`${id} ${number}`, held.splice(0).flat());
            return `${id} ${number}`;
          },
          commit: (key: string) => committed.set(key, prepared.get(key) ?? []),
        };
      },
    }),
  });
}
