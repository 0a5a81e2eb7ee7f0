// What the readers and writers of the binary formats share.
import { packBatch, unpackBatch } from "../batch/codec.ts";
import { batchBytes, sliceBatch } from "../batch/select.ts";
import type { BatchData } from "../batch/types.ts";
import { runError, SluicewayError } from "../support/errors.ts";
import { fileProblem } from "../support/files.ts";
import type { BatchSize } from "./format.ts";

/** Cuts a file's own batches down to the run's size, and numbers their rows from 1. */
export async function* resized(
  batches: AsyncIterable<BatchData>,
  file: string,
  { batchRows, batchBytes: mostBytes }: BatchSize,
): AsyncIterable<BatchData> {
  let firstLine = 1;
  for await (const batch of batches) {
    const whole = { ...batch, origin: { file, firstLine } };
    // Cutting copies the offsets, so a batch of less than twice the bytes stays whole.
    const parts = Math.max(Math.ceil(batch.rows / batchRows), Math.floor(batchBytes(batch) / mostBytes));
    const step = Math.ceil(batch.rows / parts);
    for (let start = 0; start < batch.rows; start += step) yield sliceBatch(whole, start, start + step);
    firstLine += batch.rows;
  }
}

/** Libraries throw all kinds of errors at a damaged file. This gives the one that names it. */
export function unreadable(error: unknown, file: string, format: string, noun: string): SluicewayError {
  if (error instanceof SluicewayError) return error.at({ file });
  if (error instanceof Error && "syscall" in error) return runError(...fileProblem(error, "read the file"), { file });
  const cause = (error instanceof Error ? error.message : String(error)).slice(0, 200).replace(/\.$/, "");
  const advice = 'Check that the file is whole, or set "format" to what it is.';
  return runError(`bad-${format}`, `This is not ${noun}, or it is damaged (${cause}). ${advice}`, { file });
}

/** Collects small batches, so that each write is worth its fixed cost. */
export class Backlog {
  private batches: BatchData[] = [];
  private bytes = 0;

  constructor(private readonly enough: number) {}

  /** Returns whether there is enough to write. If not, it keeps a copy, since the batch is only borrowed. */
  add(batch: BatchData): boolean {
    this.bytes += batchBytes(batch);
    const isEnough = this.bytes >= this.enough;
    this.batches.push(isEnough ? batch : unpackBatch(packBatch(batch)));
    return isEnough;
  }

  take(): BatchData[] {
    this.bytes = 0;
    return this.batches.splice(0);
  }
}
