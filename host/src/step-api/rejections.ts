import { childColumn, takeBatch, takeColumn } from "../batch/select.ts";
import type { BatchData, Column } from "../batch/types.ts";
import type { Emitter, Rejection } from "./payload.ts";

/** The rows of one batch that a step turns away, each for the first reason found. */
export class Rejections {
  private readonly rows: number[] = [];
  /** By row. */
  private readonly reasons: (Rejection | undefined)[] = [];

  get size(): number {
    return this.rows.length;
  }

  has(row: number): boolean {
    return this.reasons[row] !== undefined;
  }

  add(row: number, rejection: Rejection): void {
    if (this.has(row)) return;
    this.rows.push(row);
    this.reasons[row] = rejection;
  }

  reasonFor(row: number): Rejection | undefined {
    return this.reasons[row];
  }

  /** A bit for each of `count` rows, set where it is rejected. */
  bitmap(count: number): Uint8Array {
    const bits = new Uint8Array((count + 7) >> 3);
    for (const row of this.rows) bits[row >> 3] |= 1 << (row & 7);
    return bits;
  }

  /** The rows below `count` that are not rejected; undefined when that is all of them. */
  others(count: number): Int32Array | undefined {
    return this.size === 0 ? undefined : rowsBut(this.sorted(), count);
  }

  /** The rejected rows of `batch` in their order, and the reason for each. */
  of(batch: BatchData): [BatchData, Rejection[]] {
    const rows = this.sorted();
    return [takeBatch(batch, rows), Array.from(rows, (row) => this.reasons[row] as Rejection)];
  }

  send(batch: BatchData, emitter: Emitter): void {
    if (this.size > 0 && !emitter.discard?.(this.size)) emitter.reject(...this.of(batch));
  }

  private sorted(): Int32Array {
    return new Int32Array(this.rows).sort();
  }
}

function rowsBut(left: Int32Array, count: number): Int32Array {
  const kept = new Int32Array(count - left.length);
  for (let row = 0, passed = 0; row < count; row++) {
    if (passed < left.length && left[passed] === row) passed++;
    else kept[row - passed] = row;
  }
  return kept;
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
