// Builds a column from runs of rows of others. Taking, slicing and joining are all this.
import {
  allocate,
  allocateInts,
  asInts,
  bitBytes,
  childrenOf,
  childTypes,
  getBit,
  hasNulls,
  holdsBytes,
  LARGEST_BUFFER,
  offsetsOf,
  setBit,
  tooLarge,
  valuesOf,
  widthOf,
} from "./layout.ts";
import { SHORT_COPY, Spans } from "./spans.ts";
import type { Column, Type } from "./types.ts";

/** Pairs of a first row and a count. A first row of -1 stands for that many nulls. */
export type Runs = Int32Array;

export interface Piece {
  column: Column;
  runs: Runs;
}

/** Refuses a result before it is allocated: a short list of row numbers can ask for a large value very often. */
export class Allowance {
  private spent = 0;

  constructor(private readonly limit: number) {}

  spend(bytes: number): number {
    this.spent += bytes;
    if (this.spent > this.limit || bytes > LARGEST_BUFFER) throw tooLarge(Math.min(this.limit, LARGEST_BUFFER));
    return bytes;
  }
}

/** `length` is the sum of the runs' counts. */
export function gather(type: Type, pieces: readonly Piece[], length: number, allowance: Allowance): Column {
  const result: Column = { type, length, validity: gatherValidity(pieces, length, allowance) };
  const width = widthOf(type);
  // The values of one run of rows need no copy.
  const start = pieces[0]?.runs[0];
  const slice = pieces.length === 1 && pieces[0].runs.length === 2 && start >= 0 ? pieces[0].column : undefined;
  if (width > 0) {
    result.values =
      slice?.values?.subarray(start * width, (start + length) * width) ??
      gatherWords(pieces, width >>> 2, allocate(allowance.spend(length * width)));
    if (type.kind === "number") result.scales = gatherRowBytes(pieces, "scales", length, allowance);
  } else if (type.kind === "bool") {
    result.values = gatherBits(pieces, "values", length, allowance);
  } else if (type.kind === "struct") {
    result.children = gatherChildren(type, pieces, length, allowance);
  } else {
    const total = pieces.reduce((sum, { column, runs }) => sum + spanOf(offsetsOf(column), runs), 0);
    allowance.spend(total);
    allowance.spend(length * 4);
    result.offsets = gatherOffsets(pieces, length);
    const from = slice?.offsets?.[start] ?? 0;
    if (holdsBytes(type)) result.values = slice?.values?.subarray(from, from + total) ?? gatherSpans(pieces, total);
    else result.children = gatherChildren(type, pieces.map(itemsOf), total, allowance);
  }
  if (pieces.some(({ column }) => column.styles)) result.styles = gatherRowBytes(pieces, "styles", length, allowance);
  return result;
}

function gatherChildren(type: Type, pieces: readonly Piece[], length: number, allowance: Allowance): Column[] {
  return childTypes(type).map((child, index) => {
    const parts = pieces.map(({ column, runs }) => ({ column: childrenOf(column)[index] ?? column, runs }));
    return gather(child, parts, length, allowance);
  });
}

function gatherValidity(pieces: readonly Piece[], length: number, allowance: Allowance): Uint8Array | undefined {
  if (!pieces.some(({ column, runs }) => column.validity || runs.includes(-1))) return undefined;
  const validity = gatherBits(pieces, "validity", length, allowance);
  return hasNulls(validity, length) ? validity : undefined;
}

/** A column without the buffer counts as all ones. */
function gatherBits(
  pieces: readonly Piece[],
  buffer: "validity" | "values",
  length: number,
  allowance: Allowance,
): Uint8Array {
  const target = allocate(allowance.spend(bitBytes(length)));
  let to = 0;
  for (const { column, runs } of pieces) {
    const source = column[buffer];
    for (let run = 0; run < runs.length; run += 2) {
      if (runs[run] >= 0) copyBits(source, runs[run], target, to, runs[run + 1]);
      to += runs[run + 1];
    }
  }
  return target;
}

function copyBits(source: Uint8Array | undefined, start: number, target: Uint8Array, at: number, count: number): void {
  const end = start + count;
  for (let from = start, to = at; from < end; ) {
    if ((to & 7) === 0 && from + 8 < end) {
      target[to >>> 3] = source ? (source[from >>> 3] | (source[(from >>> 3) + 1] << 8)) >>> (from & 7) : 0xff;
      from += 8;
      to += 8;
    } else {
      if (!source || getBit(source, from)) setBit(target, to);
      from++;
      to++;
    }
  }
}

function gatherWords(pieces: readonly Piece[], size: number, bytes: Uint8Array): Uint8Array {
  const target = asInts(bytes);
  let to = 0;
  for (const { column, runs } of pieces) {
    const source = asInts(valuesOf(column));
    for (let run = 0; run < runs.length; run += 2) {
      const from = runs[run] * size;
      const count = runs[run + 1] * size;
      if (from >= 0 && count * 2 > SHORT_COPY) target.set(source.subarray(from, from + count), to);
      else if (from >= 0) for (let word = 0; word < count; word++) target[to + word] = source[from + word];
      to += count;
    }
  }
  return bytes;
}

function gatherRowBytes(
  pieces: readonly Piece[],
  buffer: "scales" | "styles",
  length: number,
  allowance: Allowance,
): Uint8Array {
  const target = allocate(allowance.spend(length));
  let to = 0;
  for (const { column, runs } of pieces) {
    const source = column[buffer];
    for (let run = 0; run < runs.length; run += 2) {
      const from = runs[run];
      if (source && from >= 0) for (let row = 0; row < runs[run + 1]; row++) target[to + row] = source[from + row];
      to += runs[run + 1];
    }
  }
  return target;
}

function spanOf(offsets: Int32Array, runs: Runs): number {
  let total = 0;
  for (let run = 0; run < runs.length; run += 2) {
    const first = runs[run];
    if (first >= 0) total += offsets[first + runs[run + 1]] - offsets[first];
  }
  return total;
}

function gatherOffsets(pieces: readonly Piece[], length: number): Int32Array {
  const target = allocateInts(length + 1);
  let to = 0;
  for (const { column, runs } of pieces) {
    const source = offsetsOf(column);
    for (let run = 0; run < runs.length; run += 2) {
      const first = runs[run];
      const count = runs[run + 1];
      const shift = first < 0 ? 0 : target[to] - source[first];
      if (first < 0) target.fill(target[to], to, to + count + 1);
      else for (let row = 1; row <= count; row++) target[to + row] = source[first + row] + shift;
      to += count;
    }
  }
  return target;
}

function gatherSpans(pieces: readonly Piece[], total: number): Uint8Array {
  const target = new Spans(allocate(total));
  let to = 0;
  for (const { column, runs } of pieces)
    to = copySpans(offsetsOf(column), new Spans(valuesOf(column)), runs, target, to);
  return target.bytes;
}

function copySpans(offsets: Int32Array, source: Spans, runs: Runs, target: Spans, start: number): number {
  let to = start;
  for (let run = 0; run < runs.length; run += 2) {
    if (runs[run] < 0) continue;
    const from = offsets[runs[run]];
    const size = offsets[runs[run] + runs[run + 1]] - from;
    target.copy(to, source, from, size);
    to += size;
  }
  return to;
}

/** The runs of a list's or map's items that its runs of rows cover. */
function itemsOf({ column, runs }: Piece): Piece {
  const offsets = offsetsOf(column);
  const items = allocateInts(runs.length);
  for (let run = 0; run < runs.length; run += 2) {
    const first = runs[run];
    items[run] = first < 0 ? -1 : offsets[first];
    items[run + 1] = first < 0 ? 0 : offsets[first + runs[run + 1]] - offsets[first];
  }
  return { column, runs: items };
}
