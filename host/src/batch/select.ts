// Picks, cuts and joins the rows of columns and batches.
import { Allowance, gather, type Runs } from "./gather.ts";
import { allocate, allocateInts, bitBytes, childrenOf } from "./layout.ts";
import type { BatchData, Column, Origin, Type } from "./types.ts";

/** What one take may make, unless the rows that it takes from are larger still. */
const LARGEST_TAKE = 512 * 2 ** 20;

/** The given rows, in the given order. Row -1 is a null. */
export function takeColumn(column: Column, rows: Int32Array): Column {
  const allowance = new Allowance(Math.max(LARGEST_TAKE, 2 * columnBytes(column)));
  return takeRuns(column, runsOf(rows), rows.length, allowance);
}

export function takeBatch(batch: BatchData, rows: Int32Array): BatchData {
  const runs = runsOf(rows);
  const allowance = new Allowance(Math.max(LARGEST_TAKE, 2 * batchBytes(batch)));
  const columns = batch.columns.map((column) => column && takeRuns(column, runs, rows.length, allowance));
  if (!batch.origin) return { rows: rows.length, columns };
  return { rows: rows.length, columns, origin: { ...batch.origin, lines: takeLines(batch.origin.lines, rows) } };
}

// Here and below, a long loop is the last thing in a function of its own. V8 compiles a function in the middle of
// such a loop, and throws that away when it reaches code after it that had never run.
function takeLines(lines: Int32Array | undefined, rows: Int32Array): Int32Array {
  const taken = allocateInts(rows.length);
  for (let at = 0; at < rows.length; at++) if (rows[at] >= 0) taken[at] = lines ? lines[rows[at]] : rows[at];
  return taken;
}

/** Rows from `start` up to but not including `end`, both cut to the rows that there are. */
export function sliceBatch(batch: BatchData, start: number, end: number): BatchData {
  const first = Math.min(start, batch.rows);
  const rows = Math.max(0, Math.min(end, batch.rows) - first);
  if (rows === batch.rows) return batch;
  const columns = batch.columns.map((column) => column && sliceColumn(column, first, first + rows));
  if (!batch.origin) return { rows, columns };
  const { lines, firstLine } = batch.origin;
  const moved = lines ? { firstLine, lines: lines.subarray(first, first + rows) } : { firstLine: firstLine + first };
  return { rows, columns, origin: { ...batch.origin, ...moved } };
}

export function sliceColumn(column: Column, start: number, end: number): Column {
  return takeRuns(column, Int32Array.of(start, end - start), end - start, unlimited());
}

/** Joins batches of one schema. A column that any of them lacks is null; the origin is kept if they share a file. */
export function concatBatches(batches: readonly BatchData[]): BatchData {
  if (batches.length <= 1) return batches[0] ?? { rows: 0, columns: [] };
  const rows = batches.reduce((sum, batch) => sum + batch.rows, 0);
  const columns = batches[0].columns.map((first, index) => {
    const parts = batches.flatMap((batch) => batch.columns[index] ?? []);
    return first && parts.length === batches.length ? concatColumns(first.type, parts) : null;
  });
  const origin = concatOrigins(batches, rows);
  return origin ? { rows, columns, origin } : { rows, columns };
}

export function concatColumns(type: Type, columns: readonly Column[]): Column {
  if (columns.length === 1) return columns[0];
  const pieces = columns.map((column) => ({ column, runs: Int32Array.of(0, column.length) }));
  const length = columns.reduce((sum, column) => sum + column.length, 0);
  return gather(type, pieces, length, unlimited());
}

function concatOrigins(batches: readonly BatchData[], rows: number): Origin | undefined {
  const first = batches[0].origin;
  const lines = allocateInts(rows);
  let to = 0;
  for (const { origin, rows: count } of batches) {
    if (!first || !origin || origin.file !== first.file) return undefined;
    const shift = origin.firstLine - first.firstLine;
    for (let row = 0; row < count; row++) lines[to++] = shift + (origin.lines ? origin.lines[row] : row);
  }
  return first && { ...first, lines };
}

export function nullColumn(type: Type, length: number): Column {
  return gather(type, [{ column: { type, length: 0 }, runs: Int32Array.of(-1, length) }], length, unlimited());
}

/** The field of a struct that `path` leads to, null wherever a struct on the way is. */
export function childColumn(column: Column, path: readonly number[]): Column {
  return path.reduce((parent, index) => nullWhere(childrenOf(parent)[index], parent.validity), column);
}

/** The same column, also null in the rows that `validity` does not set. */
export function nullWhere(column: Column, validity: Uint8Array | undefined): Column {
  if (!validity) return column;
  const both = allocate(bitBytes(column.length));
  for (let at = 0; at < both.length; at++) both[at] = validity[at] & (column.validity ? column.validity[at] : 0xff);
  return { ...column, validity: both };
}

export function batchBytes(batch: BatchData): number {
  return batch.columns.reduce((sum, column) => sum + (column ? columnBytes(column) : 0), 0);
}

function columnBytes(column: Column): number {
  const { validity, offsets, values, scales, styles } = column;
  const own = (validity?.length ?? 0) + (offsets?.byteLength ?? 0) + (values?.length ?? 0);
  const extra = (scales?.length ?? 0) + (styles?.length ?? 0);
  return childrenOf(column).reduce((sum, child) => sum + columnBytes(child), own + extra);
}

function takeRuns(column: Column, runs: Runs, length: number, allowance: Allowance): Column {
  if (runs.length === 2 && runs[0] === 0 && length === column.length) return column;
  return gather(column.type, [{ column, runs }], length, allowance);
}

function runsOf(rows: Int32Array): Runs {
  const runs = allocateInts(rows.length * 2);
  return runs.subarray(0, findRuns(rows, runs));
}

function findRuns(rows: Int32Array, runs: Runs): number {
  let used = 0;
  for (let at = 0; at < rows.length; ) {
    const first = rows[at];
    const step = first < 0 ? 0 : 1;
    let count = 1;
    while (at + count < rows.length && rows[at + count] === first + count * step) count++;
    runs[used++] = first;
    runs[used++] = count;
    at += count;
  }
  return used;
}

function unlimited(): Allowance {
  return new Allowance(Number.POSITIVE_INFINITY);
}
