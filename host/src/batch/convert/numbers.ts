// Conversions into the numeric types.
import { POWERS_OF_TEN, readBig, readSmall, writeBig, writeLong, writeSmall } from "../integers.ts";
import { allocate, asFloats, asInts, isValid, MOST_DIGITS, NO_BYTES, offsetsOf, valuesOf, widthOf } from "../layout.ts";
import { formatType } from "../schema.ts";
import type { Column, Type } from "../types.ts";
import { ConversionResult, type Convert, type ConvertOptions } from "./conversion.ts";
import { knownMark } from "./locale.ts";
import {
  keepsDigits,
  NOT_A_NUMBER,
  type Numeral,
  numeralToFloat,
  PlainScanner,
  readNonFinite,
  readNumeral,
  SAFE_DIGITS,
  scanDigits,
  shortestFloat32,
} from "./number-spelling.ts";
import { spellings } from "./spelling.ts";

const MIXED =
  ', and its column mixes sources with different separators or locales; read and type each kind in a step of its own, with its "locale"';
const SAFE_LIMIT = 10 ** SAFE_DIGITS;
/** A numeral with a greater exponent is out of range or rounds to zero, whatever its digits. */
const FARTHEST_SHIFT = 1000;

export function isFloat({ kind }: Type): boolean {
  return kind === "float32" || kind === "float64";
}

export function isScaled({ kind }: Type): boolean {
  return kind === "int32" || kind === "int64" || kind === "decimal" || kind === "number";
}

/** A numeric column being filled. */
interface Target {
  readonly column: Column;
  /** Stores `value` over ten to the `scale` if that is quick and needs no rounding. Never stores NaN. */
  trySmall(row: number, value: number, scale: number): boolean;
  /** Stores a whole number that is too long for `trySmall`, such as an id, if that is quick. */
  tryLong?(row: number, bytes: Uint8Array, start: number, end: number): boolean;
  /** Returns the reason if it cannot. */
  store(row: number, numeral: Numeral): string | undefined;
}

/** The integers, `decimal` and `number`: all an integer and a scale. */
class ScaledTarget implements Target {
  readonly column: Column;
  private readonly words: Int32Array;
  private readonly size: number;
  /** -1 where each row has its own. */
  private readonly scale: number;
  private readonly scales: Uint8Array;
  private readonly smallLimit: number;

  constructor(
    private readonly type: Type,
    length: number,
    private readonly exact: boolean,
  ) {
    const values = allocate(length * widthOf(type));
    this.words = asInts(values);
    this.size = widthOf(type) >>> 2;
    this.scale = type.kind === "number" ? -1 : type.kind === "decimal" ? type.scale : 0;
    this.scales = this.scale < 0 ? allocate(length) : NO_BYTES;
    const digits = type.kind === "decimal" ? type.precision : type.kind === "int32" ? 9 : SAFE_DIGITS;
    this.smallLimit = POWERS_OF_TEN[Math.min(digits, SAFE_DIGITS)];
    this.column = this.scale < 0 ? { type, length, values, scales: this.scales } : { type, length, values };
  }

  trySmall(row: number, value: number, scale: number): boolean {
    const shift = this.scale < 0 ? 0 : this.scale - scale;
    if (shift < 0 || shift > SAFE_DIGITS) return false;
    const shifted = value * POWERS_OF_TEN[shift];
    if (!(Math.abs(shifted) < this.smallLimit)) return false;
    writeSmall(this.words, row * this.size, this.size, shifted);
    if (this.scale < 0) this.scales[row] = scale;
    return true;
  }

  tryLong(row: number, bytes: Uint8Array, start: number, end: number): boolean {
    const { type } = this;
    const holdsAny = type.kind === "decimal" ? type.scale === 0 && type.precision >= 19 : this.size > 1;
    if (!holdsAny || end - start <= SAFE_DIGITS) return false;
    const billions = scanDigits(bytes, start, end - 9);
    const rest = scanDigits(bytes, end - 9, end);
    if (!(billions < 9e9 && rest >= 0)) return false;
    writeLong(this.words, row * this.size, this.size, billions, rest);
    return true;
  }

  store(row: number, { sign, whole, fraction, exponent }: Numeral): string | undefined {
    const { type } = this;
    const given = fraction.length - exponent;
    const room = Math.max(0, MOST_DIGITS - Math.max(0, whole.replace(/^0+/, "").length + exponent));
    const scale = this.scale < 0 ? Math.max(0, Math.min(given, whole === "0" ? MOST_DIGITS : room)) : this.scale;
    const power = 10n ** BigInt(Math.min(Math.abs(scale - given), FARTHEST_SHIFT));
    const digits = BigInt(whole + fraction);
    let size = digits * power;
    if (scale < given) {
      const dropped = digits % power;
      if (dropped > 0n && (this.exact || type.kind !== "decimal")) return this.tooFine();
      size = digits / power + (dropped * 2n >= power ? 1n : 0n);
    }
    const value = sign === "-" ? -size : size;
    const precision = type.kind === "decimal" ? type.precision : MOST_DIGITS;
    const fits = this.size < 4 ? BigInt.asIntN(this.size * 32, value) === value : size < 10n ** BigInt(precision);
    if (!fits) return this.scale < 0 ? this.tooFine() : `is too large for ${formatType(type)}`;
    writeBig(this.words, row * this.size, this.size, value);
    if (this.scale < 0) this.scales[row] = scale;
    return undefined;
  }

  private tooFine(): string {
    if (this.scale < 0) return `has more than ${MOST_DIGITS} digits; to round it, say float64 under \`types\``;
    return this.scale === 0 ? "is not a whole number" : `has more than ${this.scale} digits after the point`;
  }
}

class FloatTarget implements Target {
  readonly column: Column;
  private readonly floats: Float32Array | Float64Array;
  private readonly smallLimit: number;

  constructor(
    private readonly type: Type,
    length: number,
    private readonly exact: boolean,
  ) {
    const values = allocate(length * widthOf(type));
    this.floats = asFloats(values, type);
    this.smallLimit = exact && type.kind === "float32" ? 1e6 : SAFE_LIMIT;
    this.column = { type, length, values };
  }

  trySmall(row: number, value: number, scale: number): boolean {
    if (!(Math.abs(value) < this.smallLimit) || scale >= POWERS_OF_TEN.length) return false;
    // Both are exact, so the division rounds once, as reading the text would.
    this.floats[row] = value / POWERS_OF_TEN[scale];
    return true;
  }

  tryNonFinite(row: number, text: string): boolean {
    const value = readNonFinite(text);
    if (value !== undefined) this.floats[row] = value;
    return value !== undefined;
  }

  store(row: number, numeral: Numeral): string | undefined {
    const { kind } = this.type;
    this.floats[row] = numeralToFloat(numeral);
    const stored = this.floats[row];
    if (!Number.isFinite(stored)) return `is too large for ${kind}`;
    if (!this.exact || keepsDigits(kind === "float32" ? shortestFloat32(stored) : stored, numeral)) return undefined;
    return `has more digits than ${kind} holds`;
  }
}

function targetFor(type: Type, length: number, exact = false): Target {
  return isFloat(type) ? new FloatTarget(type, length, exact) : new ScaledTarget(type, length, exact);
}

export function textToNumber(to: Type, options: ConvertOptions): Convert {
  const { exact } = options;
  const mark = knownMark(options) ?? options.decimalMark;
  const scanner = new PlainScanner(mark);
  const advised = (reason: string): string => (options.mixed ? reason.replace(/; set "locale".*/, MIXED) : reason);
  return (column) => {
    const target = targetFor(to, column.length, exact);
    const outcome = new ConversionResult(column);
    const spelling = spellings(column);
    for (let row = 0; ; row++) {
      row = storePlain(column, row, scanner, target);
      if (row === column.length) return outcome.finish(target.column);
      // Words such as `unknown` are what mostly stands in a number's place, and need no closer look.
      if (!(target instanceof FloatTarget) && startsWithLetter(column, row)) {
        outcome.fail(row, NOT_A_NUMBER);
        continue;
      }
      const text = spelling(row);
      const numeral = readNumeral(text, mark);
      const reason = typeof numeral === "string" ? numeral : target.store(row, numeral);
      if (reason === undefined) continue;
      if (text === "") outcome.setNull(row);
      else if (!(target instanceof FloatTarget && target.tryNonFinite(row, text))) outcome.fail(row, advised(reason));
    }
  };
}

function startsWithLetter(column: Column, row: number): boolean {
  const offsets = offsetsOf(column);
  const lowerCase = valuesOf(column)[offsets[row]] | 0x20;
  return offsets[row] < offsets[row + 1] && lowerCase >= 0x61 && lowerCase <= 0x7a;
}

/** Stores rows from `first` on, and returns the first that needs the slow path. */
function storePlain(column: Column, first: number, scanner: PlainScanner, target: Target): number {
  const { length, validity } = column;
  const offsets = offsetsOf(column);
  const bytes = valuesOf(column);
  for (let row = first; row < length; row++) {
    if (!isValid(validity, row)) continue;
    const value = scanner.scan(bytes, offsets[row], offsets[row + 1]);
    if (target.trySmall(row, value, scanner.scale)) continue;
    if (!target.tryLong?.(row, bytes, offsets[row], offsets[row + 1])) return row;
  }
  return length;
}

export function scaledToNumber(from: Type, to: Type, { exact }: ConvertOptions): Convert {
  const size = widthOf(from) >>> 2;
  const fixedScale = from.kind === "decimal" ? from.scale : 0;
  return (column) => {
    const { length, validity, scales } = column;
    const words = asInts(valuesOf(column));
    const target = targetFor(to, length, exact);
    const outcome = new ConversionResult(column);
    for (let row = 0; row < length; row++) {
      const scale = scales ? scales[row] : fixedScale;
      if (!isValid(validity, row) || target.trySmall(row, readSmall(words, row * size, size), scale)) continue;
      const reason = target.store(row, scaledNumeral(readBig(words, row * size, size), scale));
      if (reason) outcome.fail(row, reason);
    }
    return outcome.finish(target.column);
  };
}

export function scaledText(value: bigint, scale: number): string {
  const { sign, whole, fraction } = scaledNumeral(value, scale);
  return scale > 0 ? `${sign}${whole}.${fraction}` : sign + whole;
}

function scaledNumeral(value: bigint, scale: number): Numeral {
  const digits = String(value < 0n ? -value : value).padStart(scale + 1, "0");
  const point = digits.length - scale;
  return { sign: value < 0n ? "-" : "", whole: digits.slice(0, point), fraction: digits.slice(point), exponent: 0 };
}
