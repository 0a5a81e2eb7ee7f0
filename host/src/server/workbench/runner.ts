import type { Host } from "../../host.ts";
import type { PipelineOptions } from "../../pipeline/job.ts";
import type { PipelineSource } from "../../pipeline/load/index.ts";
import { RunError } from "../../pipeline/run/run-error.ts";
import { SluicewayError, usageError } from "../../support/errors.ts";
import type { RunEvent } from "./api.ts";

const MOST_LOG_ENTRIES = 2000;

/** One run at a time, so that two pages cannot write the same files at once. */
export class Runner {
  private current?: AbortController;

  constructor(private readonly host: Host) {}

  /** Ends with one `ended` event, however the run does. */
  async run(pipeline: PipelineSource, options: PipelineOptions, tell: (event: RunEvent) => void): Promise<void> {
    if (this.current) {
      const { problems } = usageError("already-running", "Another page is running a pipeline. Wait for it to end.");
      return tell({ ended: null, problems: [...problems] });
    }
    const current = new AbortController();
    this.current = current;
    options.signal?.addEventListener("abort", () => current.abort());
    let logged = 0;
    try {
      const summary = await this.host.run(pipeline, {
        ...options,
        signal: current.signal,
        onProgress: (progress) => tell({ progress }),
        onLog(log) {
          if (++logged < MOST_LOG_ENTRIES) tell({ log });
          else if (logged === MOST_LOG_ENTRIES)
            tell({ log: { ...log, level: "warn", message: "The rest of the log is left out.", detail: undefined } });
        },
      });
      tell({ ended: summary, problems: [] });
    } catch (error) {
      if (!(error instanceof SluicewayError)) throw error;
      tell({ ended: error instanceof RunError ? error.summary : null, problems: [...error.problems] });
    } finally {
      this.current = undefined;
    }
  }

  stop(): void {
    this.current?.abort();
  }
}
