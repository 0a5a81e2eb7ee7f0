// Little-endian integers of 1, 2 or 4 words. Those that a double holds exactly never become a BigInt.
const WORD = 2 ** 32;
const SAFE_HIGH_WORD = 2 ** 21;

export const POWERS_OF_TEN = Float64Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));

/** The integer in `size` words from `at`, or NaN if a double may not hold it. */
export function readSmall(words: Int32Array, at: number, size: number): number {
  const low = words[at];
  if (size === 1) return low;
  const high = words[at + 1];
  if (high >= SAFE_HIGH_WORD || high <= -SAFE_HIGH_WORD) return Number.NaN;
  if (size === 4 && (words[at + 2] !== high >> 31 || words[at + 3] !== high >> 31)) return Number.NaN;
  return high * WORD + (low >>> 0);
}

/** Stores a whole number that a double holds exactly. */
export function writeSmall(words: Int32Array, at: number, size: number, value: number): void {
  words[at] = value;
  if (size === 1) return;
  const high = Math.floor(value / WORD) | 0;
  words[at + 1] = high;
  if (size === 2) return;
  words[at + 2] = high >> 31;
  words[at + 3] = high >> 31;
}

/** Stores `billions * 1e9 + rest`, which must fit 64 bits, without a BigInt. */
export function writeLong(words: Int32Array, at: number, size: number, billions: number, rest: number): void {
  const low = (Math.imul(billions, 1e9) + rest) >>> 0;
  // The sum is off by far less than a word, so rounding finds the high word.
  const high = Math.round((billions * 1e9 + rest - low) / WORD) | 0;
  words[at] = low;
  words[at + 1] = high;
  if (size === 4) words.fill(high >> 31, at + 2, at + 4);
}

export function readBig(words: Int32Array, at: number, size: number): bigint {
  let value = BigInt(words[at + size - 1]);
  for (let word = size - 2; word >= 0; word--) value = (value << 32n) | BigInt(words[at + word] >>> 0);
  return value;
}

export function writeBig(words: Int32Array, at: number, size: number, value: bigint): void {
  for (let word = 0; word < size; word++) words[at + word] = Number(BigInt.asIntN(32, value >> BigInt(32 * word)));
}
