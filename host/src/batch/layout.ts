// What every reader and writer of columns needs to know about their buffers.
import { runError, type SluicewayError } from "../support/errors.ts";
import type { Column, Type } from "./types.ts";

/** Offsets are int32, so no buffer is longer. */
export const LARGEST_BUFFER = 2 ** 31 - 1;
export const MOST_DIGITS = 38;
export const NANOS_PER_DAY = 86_400e9;
export const NO_BYTES: Uint8Array = new Uint8Array(0);
const NO_OFFSETS = new Int32Array(1);

const WIDTHS: Partial<Record<Type["kind"], number>> = {
  int32: 4,
  float32: 4,
  date: 4,
  int64: 8,
  float64: 8,
  time: 8,
  timestamp: 8,
  decimal: 16,
  number: 16,
};

/** Bytes a row, or 0 for a type that is not fixed-width. */
export function widthOf(type: Type): number {
  return WIDTHS[type.kind] ?? 0;
}

/** Whether each value is a stretch of bytes between two offsets. */
export function holdsBytes({ kind }: Type): boolean {
  return kind === "text" || kind === "json" || kind === "bytes" || kind === "file";
}

export function childTypes(type: Type): Type[] {
  if (type.kind === "list") return [type.item];
  if (type.kind === "map") return [type.key, type.value];
  return type.kind === "struct" ? type.fields.map((field) => field.type) : [];
}

export function valuesOf(column: Column): Uint8Array {
  return column.values ?? NO_BYTES;
}

export function offsetsOf(column: Column): Int32Array {
  return column.offsets ?? NO_OFFSETS;
}

export function childrenOf(column: Column): Column[] {
  return column.children ?? [];
}

export function bitBytes(bits: number): number {
  return (bits + 7) >>> 3;
}

export function getBit(bits: Uint8Array, index: number): boolean {
  return (bits[index >>> 3] & (1 << (index & 7))) !== 0;
}

export function setBit(bits: Uint8Array, index: number): void {
  bits[index >>> 3] |= 1 << (index & 7);
}

export function isValid(validity: Uint8Array | undefined, row: number): boolean {
  return validity === undefined || (validity[row >>> 3] & (1 << (row & 7))) !== 0;
}

/** Makes a row null in validity bits that the caller owns, making them first if there are none. */
export function withNull(validity: Uint8Array | undefined, length: number, row: number): Uint8Array {
  const bits = validity ?? allocate(bitBytes(length)).fill(0xff);
  bits[row >>> 3] &= ~(1 << (row & 7));
  return bits;
}

export function hasNulls(validity: Uint8Array | undefined, length: number): boolean {
  if (validity === undefined) return false;
  const whole = length >>> 3;
  for (let index = 0; index < whole; index++) if (validity[index] !== 0xff) return true;
  const rest = (1 << (length & 7)) - 1;
  return rest !== 0 && (validity[whole] & rest) !== rest;
}

const SLAB_BYTES = 8192;
const LARGEST_FROM_SLAB = 512;
let slab = new ArrayBuffer(SLAB_BYTES);
let slabUsed = 0;

/** Zeroed bytes at a multiple of 8. Small ones share an ArrayBuffer, which costs more to make than a row to process. */
export function allocate(length: number): Uint8Array {
  if (length > LARGEST_FROM_SLAB) return new Uint8Array(length);
  if (slabUsed + length > SLAB_BYTES) {
    slab = new ArrayBuffer(SLAB_BYTES);
    slabUsed = 0;
  }
  const bytes = new Uint8Array(slab, slabUsed, length);
  slabUsed += (length + 7) & ~7;
  return bytes;
}

export function allocateInts(length: number): Int32Array {
  return asInts(allocate(length * 4));
}

/** The same bytes, copied only if they do not start at a multiple of `alignment`. */
export function aligned(bytes: Uint8Array, alignment: number): Uint8Array {
  return bytes.byteOffset % alignment === 0 ? bytes : new Uint8Array(bytes);
}

export function asInts(bytes: Uint8Array): Int32Array {
  return new Int32Array(bytes.buffer, bytes.byteOffset, bytes.length >>> 2);
}

export function asBigInts(bytes: Uint8Array): BigInt64Array {
  return new BigInt64Array(bytes.buffer, bytes.byteOffset, bytes.length >>> 3);
}

export function asFloats(bytes: Uint8Array, type: Type): Float32Array | Float64Array {
  return type.kind === "float32"
    ? new Float32Array(bytes.buffer, bytes.byteOffset, bytes.length >>> 2)
    : new Float64Array(bytes.buffer, bytes.byteOffset, bytes.length >>> 3);
}

export function asBytes(view: ArrayBufferView): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

export function asBuffer(view: ArrayBufferView): Buffer {
  return Buffer.from(view.buffer, view.byteOffset, view.byteLength);
}

const LONG_COPY = 8192;

/** To or from shared memory, `set` moves a word at a time, and takes three times as long as `fill`. */
export function copyBytes(source: Uint8Array, target: Uint8Array, at: number): void {
  if (source.length < LONG_COPY) target.set(source, at);
  else asBuffer(target).fill(source, at, at + source.length);
}

export function asDataView(view: ArrayBufferView): DataView {
  return new DataView(view.buffer, view.byteOffset, view.byteLength);
}

export function tooLarge(limit: number): SluicewayError {
  const size = `${Math.round(limit / 2 ** 20)} MiB`;
  return runError("batch-too-large", `One batch would take more than ${size}. Use batches of fewer rows.`);
}
