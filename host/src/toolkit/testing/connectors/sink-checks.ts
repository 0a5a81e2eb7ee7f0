import { Batch, type SchemaInput } from "../../../batch/batch.ts";
import type { Awaitable } from "../../../connectors/api/connector.ts";
import type { Sink } from "../../../connectors/api/sink.ts";
import { defineSource, type SourceContext } from "../../../connectors/api/source.ts";
import { runError, SluicewayError } from "../../../support/errors.ts";
import { type CrashOptions, crashEverywhere } from "./crash.ts";
import { type Ends, expectRows, failure, runChecks } from "./trial.ts";

export type SinkCheck = "rows" | "empty" | "failure" | "resume" | "rerun";

/** An empty destination of its own for one check, such as a new table. */
export interface SinkFixture {
  with?: Record<string, unknown>;
  /** At least three different rows that the sink accepts. */
  rows: readonly object[];
  /** Types of their columns, where the values do not tell. */
  types?: SchemaInput;
  /** The rows that a reader of the destination sees now, in any order. */
  stored(): Awaitable<readonly object[]>;
}

/** Runs the checks on a sink. Gives their names, or throws with each failure. */
export function checkSink(
  sink: Sink,
  fixture: () => Awaitable<SinkFixture>,
  options: CrashOptions & { skip?: readonly SinkCheck[] } = {},
): Promise<SinkCheck[]> {
  const fresh = async (): Promise<SinkCase> => new SinkCase(sink, await fixture());
  return runChecks<SinkCheck>(
    {
      async rows(trial) {
        const own = await fresh();
        await trial.run(own.ends, { stateless: true });
        await own.verify("after a run");
      },
      async empty(trial) {
        const own = await fresh();
        own.available = 0;
        await trial.run(own.ends, { stateless: true });
        await own.verify("after a run with no rows");
      },
      async failure(trial) {
        const own = await fresh();
        own.failsAtEnd = true;
        await trial.run(own.ends, { stateless: true }).catch((error) => {
          if (!(error instanceof SluicewayError) || error.code !== "source-failed") throw error;
        });
        own.available = 0;
        await own.verify("after a run without checkpoints that failed");
      },
      resume: (trial) => crashEverywhere(trial, fresh, options),
      async rerun(trial) {
        const own = await fresh();
        for (const available of [1, 1, own.available]) {
          own.available = available;
          await trial.run(own.ends);
          await own.verify("after a rerun");
        }
      },
    },
    options.skip,
  );
}

class SinkCase {
  readonly ends: Ends;
  /** How many of the fixture's rows the source has. */
  available: number;
  failsAtEnd = false;

  constructor(
    sink: Sink,
    private readonly fixture: SinkFixture,
  ) {
    const { rows, types } = fixture;
    if (rows.length < 3) throw failure("the fixture needs at least three rows.");
    this.available = rows.length;
    const size = Math.ceil(rows.length / 4);
    const open = ({ position = 0 }: SourceContext<number>) => {
      let next = position;
      const read = (): object[] | undefined => {
        const page = rows.slice(next, Math.min(next + size, this.available));
        next += page.length;
        if (page.length === 0 && this.failsAtEnd) throw runError("source-failed", "a simulated failure.");
        return page.length > 0 ? page : undefined;
      };
      return { read, checkpoint: () => next };
    };
    const columns = Batch.fromRows(rows, types).schema;
    const source = defineSource({
      description: "Gives the fixture's rows.",
      configure: () => ({ columns, incremental: true, open }),
    });
    this.ends = { source, sink, with: { sink: fixture.with } };
  }

  readonly verify = async (when: string): Promise<void> =>
    expectRows(await this.fixture.stored(), this.fixture.rows.slice(0, this.available), when);
}
