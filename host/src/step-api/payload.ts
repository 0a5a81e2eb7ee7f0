// What flows between the parts of steps.
import type { BatchData } from "../batch/types.ts";

/** Bytes on their way to a parser or from an exporter. */
export interface Block<Note = unknown> {
  bytes: Uint8Array;
  /** The input that they came from, for messages. */
  file?: string;
  /** Plain data that the two parts of a step have agreed on. */
  note: Note;
}

export type Payload = BatchData | Block;

export function isBatch(payload: Payload): payload is BatchData {
  return "columns" in payload;
}

/** What an operator or actor is told with each payload, and how it answers. */
export interface Emitter<Sent = void> {
  input: string;
  /** Rises from payload to payload. */
  order: number;
  /** Rows that this input had before. */
  first: number;
  emit(port: string, payload: Payload): Sent;
  /** Turns rows away. `errors` are in the order of the batch's rows, one each. */
  reject(batch: BatchData, errors: Rejection[]): Sent;
  /** Counts rejected rows in place of `reject`, and returns true, if neither they nor the reasons would be read. */
  discard?(rows: number): boolean;
  /** Counts empty records that were left out. */
  skip(records: number): void;
}

export interface Rejection {
  code: string;
  message: string;
  column?: string;
  /** Shown below the message when the row stops the run, such as the stack of a trap. */
  detail?: string;
  /** The text of a record that could not be parsed. */
  record?: string;
}
