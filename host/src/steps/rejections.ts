import { childColumn, takeBatch, takeColumn } from "../batch/select.ts";
import type { BatchData, Column } from "../batch/types.ts";
import type { Rejection, Turn } from "./step.ts";

/** The rows of one batch that a step turns away, each for the first reason found. */
export class Rejections {
  private readonly reasons = new Map<number, Rejection>();

  get size(): number {
    return this.reasons.size;
  }

  has(row: number): boolean {
    return this.reasons.has(row);
  }

  add(row: number, rejection: Rejection): void {
    if (!this.reasons.has(row)) this.reasons.set(row, rejection);
  }

  /** The rows below `count` that are not rejected; undefined when that is all of them. */
  others(count: number): Int32Array | undefined {
    if (this.size === 0) return undefined;
    const rejected = new Uint8Array(count);
    for (const row of this.reasons.keys()) rejected[row] = 1;
    const kept = new Int32Array(count - this.size);
    for (let row = 0, next = 0; row < count; row++) if (!rejected[row]) kept[next++] = row;
    return kept;
  }

  /** The rejected rows of `batch` in their order, and the reason for each. */
  of(batch: BatchData): [BatchData, Rejection[]] {
    const sorted = [...this.reasons].sort(([a], [b]) => a - b);
    const rows = Int32Array.from(sorted, ([row]) => row);
    return [takeBatch(batch, rows), sorted.map(([, rejection]) => rejection)];
  }

  send(batch: BatchData, turn: Turn): void {
    if (this.size > 0) turn.reject(...this.of(batch));
  }
}

/** The plan keeps every column that a step needs, so a missing one is a bug. */
export function columnAt(batch: BatchData, [index, ...inside]: readonly number[]): Column {
  const column = batch.columns[index];
  if (!column) throw new Error(`Column ${index} was dropped though a step needs it.`);
  return inside.length > 0 ? childColumn(column, inside) : column;
}

export function takeRows(column: Column, rows: Int32Array | undefined): Column {
  return rows ? takeColumn(column, rows) : column;
}

export function rowRange(count: number): Int32Array {
  const rows = new Int32Array(count);
  for (let row = 0; row < count; row++) rows[row] = row;
  return rows;
}
