import type { PipelineOptions } from "./job.ts";
import type { Progress } from "./results.ts";

export interface RunOptions extends PipelineOptions {
  /** Called about ten times a second. */
  onProgress?(progress: Progress): void;
  /** A folder for checkpoints and caches. After a crash the same call resumes, and after success it delivers what is new. */
  state?: string;
  /** Forgets the runs in `state` first. */
  reset?: boolean;
  /** Goes ahead where a sink that appends may get rows that it already has. */
  allowRepeats?: boolean;
  /** Goes on as more input arrives, until `stop`. */
  follow?: boolean;
  /** As `follow`, but ends when nothing new is left. */
  catchUp?: boolean;
  /** Finishes what is in flight, takes a checkpoint and ends. */
  stop?: AbortSignal;
  /** @internal Opens each stage on every worker before any row, so that a test on a few rows shares them out. */
  everyWorker?: boolean;
}
