// Ends a run just before or after a call of its sink, as the death of the process would: nothing is closed.
import { defineSink, type Sink } from "../../../connectors/api/sink.ts";
import { defineSource, type Source } from "../../../connectors/api/source.ts";
import { runError, SluicewayError } from "../../../support/errors.ts";
import { type Ends, inTrial, type Trial } from "./trial.ts";

/** A long run repeats itself, so it is crashed only at this many moments from each end. */
const MOMENTS = 12;

export interface CrashOptions {
  /** Calls `close` after a simulated crash too, for a system that holds locks until the connection ends. */
  closeOnCrash?: boolean;
}

export interface CrashCase {
  ends: Ends;
  verify(when: string): void | Promise<void>;
}

/** For each moment, crashes a fresh case there, resumes it and has it verified. */
export async function crashEverywhere(
  { host }: Trial,
  fresh: () => Promise<CrashCase>,
  options: CrashOptions,
): Promise<void> {
  const attempt = (at: number): Promise<number> =>
    inTrial(host, async (trial) => {
      const { ends, verify } = await fresh();
      const crash = new Crash(at, trial, options);
      await trial.run({ ...ends, source: crash.source(ends.source), sink: crash.sink(ends.sink) }).catch((error) => {
        if (!(error instanceof SluicewayError) || error.code !== "crashed") throw error;
      });
      if (crash.happened) await trial.run(ends);
      await verify(crash.happened ? `after a crash ${crash.happened}` : "with checkpoints");
      return crash.moments;
    });
  const count = await attempt(Number.POSITIVE_INFINITY);
  for (let at = 1; at <= count; at++) if (at <= MOMENTS || at > count - MOMENTS) await attempt(at);
}

class Crash {
  moments = 0;
  happened?: string;
  private readonly calls: Record<string, number> = {};

  constructor(
    private readonly at: number,
    private readonly trial: Trial,
    private readonly options: CrashOptions,
  ) {}

  source({ definition }: Source): Source {
    return defineSource({
      ...definition,
      configure: async (context) => {
        const plan = await definition.configure(context);
        const open: typeof plan.open = async (opening) => {
          const reader = await plan.open(opening);
          return {
            read: () => reader.read(),
            checkpoint: reader.checkpoint?.bind(reader),
            commit: reader.commit?.bind(reader),
            close: this.closing(() => reader.close?.()),
          };
        };
        return { ...plan, open };
      },
    });
  }

  sink({ definition }: Sink): Sink {
    return defineSink({
      ...definition,
      configure: async (context) => {
        const plan = await definition.configure(context);
        const open: typeof plan.open = async (opening) => {
          const writer = await plan.open(opening);
          return {
            write: this.around("write", writer.write.bind(writer)),
            checkpoint: writer.checkpoint && this.around("checkpoint", writer.checkpoint.bind(writer)),
            commit: writer.commit && this.around("commit", writer.commit.bind(writer)),
            close: this.closing(() => writer.close?.()),
          };
        };
        return { ...plan, open };
      },
    });
  }

  private around<Argument, Result>(
    name: string,
    method: (argument: Argument) => Result,
  ): (argument: Argument) => Promise<Awaited<Result>> {
    return async (argument): Promise<Awaited<Result>> => {
      this.calls[name] = (this.calls[name] ?? 0) + 1;
      // Before any other call, things stand as they did after the one before it.
      if (name === "commit") this.moment(`before the sink's commit ${this.calls[name]}`);
      const result = await method(argument);
      this.moment(`after the sink's ${name} ${this.calls[name]}`);
      return result;
    };
  }

  private moment(name: string): void {
    if (++this.moments < this.at) return;
    this.happened ??= name;
    throw runError("crashed", "a simulated crash.");
  }

  private closing(close: () => unknown): () => unknown {
    return () => (this.happened && !this.options.closeOnCrash ? this.trial.unclosed.push(close) : close());
  }
}
