import { batchBytes, nullColumn, sliceBatch } from "../../batch/select.ts";
import type { BatchData, Type } from "../../batch/types.ts";
import type { StepReport } from "../../capabilities/broker/step-facts.ts";
import { type Emitter, isBatch, type Payload, type Rejection } from "../../step-api/payload.ts";
import { type Problem, SluicewayError } from "../../support/errors.ts";
import type { OnError } from "../plan/planned.ts";
import type { StepSummary } from "../results.ts";
import { errorColumn, lineOf } from "./error-column.ts";

/** No batch that goes to a step is much larger, unless one row is. */
const LARGEST_BATCH = 8 * 2 ** 20;

/** What the engine needs to account for a node's rows, as plain data. */
export interface NodeFacts {
  step: string;
  /** Its place among its step's parts. */
  first: boolean;
  last: boolean;
  onError: OnError;
  /** Set when something reads the `errors` port: its columns, null where unread, and the type of `_error`. */
  rejects?: {
    columns: ({ type: Type; input?: string; index: number } | null)[];
    errorType: Type;
    hiddenKeys: string[];
  };
}

export interface Tally
  extends Pick<StepSummary, "rowsIn" | "rowsOut" | "rejected" | "discarded" | "empty" | "milliseconds" | "memory"> {
  /** With `note`: the first row rejected. */
  noted?: Problem;
  /** What to add to its plugins' own report. */
  carried?: StepReport;
}

export function emptyTally(): Tally {
  return { rowsIn: 0, rowsOut: {}, rejected: 0, discarded: 0, empty: 0, milliseconds: 0 };
}

export function addTally(total: Tally, part: Tally): void {
  for (const key of ["rowsIn", "rejected", "discarded", "empty", "milliseconds"] as const) total[key] += part[key];
  for (const port in part.rowsOut) total.rowsOut[port] = (total.rowsOut[port] ?? 0) + part.rowsOut[port];
  if (part.memory) total.memory = Math.max(total.memory ?? 0, part.memory);
  if (part.noted) total.noted ??= part.noted;
}

/** The turn of an operator or an actor: it counts what leaves a node, and applies the step's `on-error`. */
export class NodeEmitter<Sent> implements Emitter<Sent> {
  input = "in";
  order = 0;
  first = 0;

  constructor(
    private readonly node: NodeFacts,
    public tally: Tally,
    private readonly batchRows: number,
    private readonly deliver: (port: string, payloads: Payload[]) => Sent,
  ) {}

  /** A payload has come for the node. */
  receive(input: string, payload: Payload, order: number, first: number): void {
    this.input = input;
    this.order = order;
    this.first = first;
    if (this.node.first && isBatch(payload)) this.tally.rowsIn += payload.rows;
  }

  emit(port: string, payload: Payload): Sent {
    if (!isBatch(payload)) return this.deliver(port, [payload]);
    if (this.node.last) this.tally.rowsOut[port] = (this.tally.rowsOut[port] ?? 0) + payload.rows;
    return this.deliver(port, bounded(payload, this.batchRows));
  }

  reject(batch: BatchData, reasons: Rejection[]): Sent {
    const { step, onError, rejects } = this.node;
    this.tally.rejected += reasons.length;
    if (!rejects) {
      if (onError === "stop") throw new SluicewayError([stopping(step, batch, reasons[0])]);
      if (onError === "note") this.tally.noted ??= stopping(step, batch, reasons[0]);
      this.tally.discarded += reasons.length;
      return this.deliver("errors", []);
    }
    const columns = rejects.columns.map((column) => {
      if (!column) return null;
      return (column.input ?? this.input) === this.input
        ? batch.columns[column.index]
        : nullColumn(column.type, batch.rows);
    });
    columns.push(errorColumn(rejects.errorType, step, batch, reasons, rejects.hiddenKeys));
    return this.deliver("errors", bounded({ ...batch, columns }, this.batchRows));
  }

  discard(rows: number): boolean {
    if (this.node.rejects || this.node.onError !== "discard") return false;
    this.tally.rejected += rows;
    this.tally.discarded += rows;
    return true;
  }

  skip(records: number): void {
    this.tally.empty += records;
  }
}

/** The batch in pieces of at most `rows` rows and about `bytes` bytes; none when it is empty. */
export function bounded(batch: BatchData, rows: number, bytes = LARGEST_BATCH): BatchData[] {
  if (batch.rows <= 1) return batch.rows === 0 ? [] : [batch];
  const size = Math.max(1, Math.min(rows, Math.floor((batch.rows * bytes) / Math.max(1, batchBytes(batch)))));
  if (size >= batch.rows) return [batch];
  const pieces: BatchData[] = [];
  for (let start = 0; start < batch.rows; start += size) pieces.push(sliceBatch(batch, start, start + size));
  return pieces;
}

function stopping(step: string, { origin }: BatchData, { code, message, column, detail }: Rejection): Problem {
  const advice = `To go on past such rows, read \`${step}.errors\` or say \`on-error: discard\`.`;
  const sentence = /[.?!]$/.test(message) ? message : `${message}.`;
  return {
    code,
    category: "run",
    message: `${sentence} ${advice}`,
    detail,
    step,
    column,
    file: origin?.file,
    line: lineOf(origin, 0),
  };
}
