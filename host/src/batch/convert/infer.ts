// `types: infer`: the type that every value of a text column converts to with nothing lost.
import { isValid, MOST_DIGITS, offsetsOf, valuesOf } from "../layout.ts";
import type { Column, Type } from "../types.ts";
import { Moment } from "./calendar.ts";
import type { ConvertOptions } from "./conversion.ts";
import { type DecimalMark, decimalMark } from "./locale.ts";
import {
  keepsDigits,
  type Numeral,
  numeralToFloat,
  PlainScanner,
  readNumeral,
  SAFE_DIGITS,
} from "./number-spelling.ts";
import { spells } from "./plain.ts";
import { spellings } from "./spelling.ts";
import { TimeReader } from "./time-spelling.ts";
import { findZone, offsetOfWallClock, type Zone } from "./zone.ts";

// What has been seen, a bit each.
const TEXT = 1;
const BOOL = 2;
const NUMBER = 4;
const DATE = 8;
const TIME = 16;
const WALL_CLOCK = 32;
const INSTANT = 64;
const EXPONENT = 128;
const BEYOND_FLOAT = 256;
const NANOS = 512;
const BEYOND_NANOS = 1024;
const DAY_FIRST = 2048;
const MONTH_FIRST = 4096;
const UNCLEAR_IN_ZONE = 8192;
const ANY_TIMESTAMP = DATE | WALL_CLOCK | INSTANT;
const FAMILIES = [BOOL, NUMBER, TIME, ANY_TIMESTAMP];

/** The most digits that Parquet and databases store in 64 bits. */
const NARROW_DIGITS = 18;
const DAYS_IN_NANOS = 106_750;
const DAYS_IN_MICROS = 106_750_000;

/** What a guess has learned. Notes merge in any order, so the result does not depend on batches or workers. */
export interface GuessNote {
  seen: number;
  wholeDigits: number;
  scale: number;
}

export class TypeGuess {
  private seen = 0;
  private wholeDigits = 0;
  private scale = 0;
  private readonly mark: DecimalMark | undefined;
  private readonly scanner: PlainScanner;
  private readonly times: TimeReader;
  private readonly zone: Zone | undefined;
  private readonly moment = new Moment();

  constructor(private readonly options: ConvertOptions = {}) {
    this.mark = decimalMark(options.locale);
    this.scanner = new PlainScanner(this.mark);
    this.times = new TimeReader("timestamp", options);
    this.zone = options.timeZone === undefined ? undefined : findZone(options.timeZone);
  }

  /** True once no more values can change the result: the column stays text. */
  get settled(): boolean {
    return (this.seen & TEXT) !== 0 || FAMILIES.filter((family) => this.seen & family).length > 1;
  }

  add(column: Column): void {
    if (this.settled) return;
    this.addRows(column);
    this.noteOrders();
  }

  private addRows(column: Column): void {
    const { length, validity } = column;
    const offsets = offsetsOf(column);
    const bytes = valuesOf(column);
    const spelling = spellings(column);
    for (let row = 0; row < length && (this.seen & TEXT) === 0; row++) {
      if (this.seen & NUMBER && !validity) row = this.pastNumbers(bytes, offsets, row, length);
      if (row === length || !isValid(validity, row) || offsets[row] === offsets[row + 1]) continue;
      this.seen |= this.scan(bytes, offsets[row], offsets[row + 1]) || this.read(spelling(row));
    }
  }

  /** Takes in plain numbers from `first` on, and gives the row after them. */
  private pastNumbers(bytes: Uint8Array, offsets: Int32Array, first: number, length: number): number {
    let row = first;
    while (row < length && this.scanNumber(bytes, offsets[row], offsets[row + 1]) === NUMBER) row++;
    return row;
  }

  private noteOrders(): void {
    if (this.times.ordersSeen.has("day-first")) this.seen |= DAY_FIRST;
    if (this.times.ordersSeen.has("month-first")) this.seen |= MONTH_FIRST;
  }

  note(): GuessNote {
    return { seen: this.seen, wholeDigits: this.wholeDigits, scale: this.scale };
  }

  merge({ seen, wholeDigits, scale }: GuessNote): void {
    this.seen |= seen;
    this.widen(wholeDigits, scale);
  }

  /** Undefined if the column stays text, as one without any value does. */
  result(): Type | undefined {
    const has = (bits: number): boolean => (this.seen & bits) === bits;
    if (this.settled || this.seen === 0) return undefined;
    if (has(BOOL)) return { kind: "bool" };
    if (has(TIME)) return { kind: "time" };
    if (has(NUMBER)) {
      const digits = this.wholeDigits + this.scale;
      if (has(EXPONENT) || digits > MOST_DIGITS) return has(BEYOND_FLOAT) ? undefined : { kind: "float64" };
      if (this.scale === 0) return { kind: "int64" };
      return { kind: "decimal", precision: digits > NARROW_DIGITS ? MOST_DIGITS : NARROW_DIGITS, scale: this.scale };
    }
    if (has(DAY_FIRST | MONTH_FIRST) || has(NANOS | BEYOND_NANOS)) return undefined;
    if ((this.seen & ANY_TIMESTAMP) === DATE) return { kind: "date" };
    const unit = has(NANOS) ? "ns" : "us";
    const { timeZone } = this.options;
    if (timeZone) return has(UNCLEAR_IN_ZONE) ? undefined : { kind: "timestamp", unit, zone: timeZone };
    if (!has(INSTANT)) return { kind: "timestamp", unit };
    return (this.seen & ANY_TIMESTAMP) === INSTANT ? { kind: "timestamp", unit, zone: "UTC" } : undefined;
  }

  /** The common spellings, from bytes. Returns 0 for the rest. */
  private scan(bytes: Uint8Array, start: number, end: number): number {
    const seen = this.scanNumber(bytes, start, end);
    if (seen) return seen;
    if (this.times.scan(bytes, start, end, this.moment)) return this.judgeMoment();
    return spells(bytes, start, end, "true") || spells(bytes, start, end, "false") ? BOOL : 0;
  }

  private scanNumber(bytes: Uint8Array, start: number, end: number): number {
    if (Number.isNaN(this.scanner.scan(bytes, start, end))) return 0;
    const { scale } = this.scanner;
    const first = bytes[start] === 0x2d ? start + 1 : start;
    const wholeDigits = end - first - (scale > 0 ? scale + 1 : 0);
    if ((wholeDigits > 1 && bytes[first] === 0x30) || bytes[end - 1] < 0x30) return TEXT;
    this.widen(wholeDigits, scale);
    return NUMBER;
  }

  private read(text: string): number {
    if (text === "") return 0;
    if (/^(true|false)$/i.test(text)) return BOOL;
    const numeral = readNumeral(text, this.mark);
    if (typeof numeral !== "string") return this.judgeNumeral(numeral, text);
    return this.times.read(text, this.moment) === undefined ? this.judgeMoment() : TEXT;
  }

  private judgeNumeral(numeral: Numeral, text: string): number {
    const { sign, whole, fraction } = numeral;
    const hasExponent = /e/i.test(text);
    // Phone numbers, codes such as 12E3 and lists such as 1,200,300 only look like numbers.
    const isCode = sign === "+" || /^0\d/.test(whole) || /^-?\d+e\d|\D$/i.test(text);
    if (isCode || (!this.mark && /[^\d.e+-]/i.test(text))) return TEXT;
    if (!hasExponent && fraction === "" && whole.length > SAFE_DIGITS) return TEXT;
    this.widen(whole.length, fraction.length);
    const float = numeralToFloat(numeral);
    const fitsFloat = Number.isFinite(float) && keepsDigits(float, numeral);
    return NUMBER | (hasExponent ? EXPONENT : 0) | (fitsFloat ? 0 : BEYOND_FLOAT);
  }

  private judgeMoment(): number {
    const { days, seconds, nanos, offset } = this.moment;
    const hasOffset = !Number.isNaN(offset);
    if (Number.isNaN(days)) return hasOffset ? TEXT : TIME;
    if (Math.abs(days) > DAYS_IN_MICROS) return TEXT;
    let seen = seconds < 0 ? DATE : hasOffset ? INSTANT : WALL_CLOCK;
    if (nanos % 1000 !== 0) seen |= NANOS;
    if (Math.abs(days) > DAYS_IN_NANOS) seen |= BEYOND_NANOS;
    if (!this.zone || hasOffset) return seen;
    this.moment.seconds = Math.max(seconds, 0);
    return typeof offsetOfWallClock(this.zone, this.moment.epochSeconds()) === "string" ? seen | UNCLEAR_IN_ZONE : seen;
  }

  private widen(wholeDigits: number, scale: number): void {
    if (wholeDigits > this.wholeDigits) this.wholeDigits = wholeDigits;
    if (scale > this.scale) this.scale = scale;
  }
}
