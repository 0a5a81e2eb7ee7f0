// What the values of a text column are spelled like. `infer.ts` makes a type of that.
import { isValid, offsetsOf, valuesOf } from "../layout.ts";
import type { Column } from "../types.ts";
import { Moment } from "./calendar.ts";
import type { ConvertOptions } from "./conversion.ts";
import { type DecimalMark, knownMark } from "./locale.ts";
import { keepsDigits, type Numeral, numeralToFloat, readNumeral, SAFE_DIGITS } from "./number-spelling.ts";
import { spells } from "./plain.ts";
import { highestBit, PlainNumbers } from "./plain-numbers.ts";
import { spellings } from "./spelling.ts";
import { EITHER_ORDER, NO_SUCH_DAY, SHORT_YEAR, TimeReader } from "./time-spelling.ts";
import { findZone, offsetOfWallClock, type Zone } from "./zone.ts";

/** What has been seen in a column, a bit each. */
export const Seen = {
  WORD: 1,
  BOOL: 2,
  NUMBER: 4,
  DATE: 8,
  TIME: 16,
  WALL_CLOCK: 32,
  INSTANT: 64,
  /** Looks like a number or a time but does not convert, as `$5` or `3/4/24`. */
  UNREADABLE: 128,
  /** Converts, but is more likely a name than a quantity, as `007` or `2024.1.5`. */
  CODE: 256,
  NANOS: 512,
  BEYOND_NANOS: 1024,
  DAY_FIRST: 2048,
  MONTH_FIRST: 4096,
  EITHER_ORDER: 8192,
  UNCLEAR_IN_ZONE: 1 << 14,
  /** A value that is a number only with that decimal mark. */
  POINT: 1 << 15,
  COMMA: 1 << 16,
  /** `1.200` where the point is in doubt, and `1,200`. */
  EITHER_POINT: 1 << 17,
  EITHER_COMMA: 1 << 18,
  EXPONENT: 1 << 19,
  BEYOND_FLOAT: 1 << 20,
  /** Thousands marks such as a phone number or an address has too. */
  LOOSE_GROUPS: 1 << 21,
  /** Blank, or a number or time that is spelled neither as `-12.50` nor in ISO 8601. */
  UNUSUAL: 1 << 22,
} as const;

/** The numbers of a column, read with one decimal mark. */
export interface Digits {
  whole: number;
  /** The most digits after the mark, also with the exponent applied. */
  scale: number;
  /** A bit for each scale that was written, the last for all greater ones. */
  scales: number;
  /** A bit for each scale at which a fraction ended in 0. */
  padded: number;
}

/** Plain data. Findings merge in any order, so they do not depend on batches or workers. */
export interface Findings {
  seen: number;
  ".": Digits;
  ",": Digits;
  /** Values that look like numbers, and like dates or times. */
  numbers: number;
  moments: number;
  /** All others, but for those that mark a missing value. */
  words: number;
  /** The hashes of two words, which differ unless all words are one. */
  wordHashes: [number, number];
}

export interface SurveyOptions extends ConvertOptions {
  /** Goes on past the first value that keeps the column text. */
  thorough?: boolean;
}

export const ANY_TIMESTAMP = Seen.DATE | Seen.WALL_CLOCK | Seen.INSTANT;
const FAMILIES = [Seen.BOOL, Seen.NUMBER, Seen.TIME, ANY_TIMESTAMP];
const DAYS_IN_NANOS = 106_750;
const DAYS_IN_MICROS = 106_750_000;
/** With a sign and a mark. */
const LONGEST_PLAIN = SAFE_DIGITS + 2;
const MISSING = /^(#?n[/.]?a\.?|nan|null|none|nil|unknown|missing|\\n|[-?.*]+)$/i;
const MISSING_STARTS = new Set(Buffer.from("#nNuUmM\\-?.*"));
const LONGEST_MISSING = 7;
const AMOUNT = /^[-+(]?(\p{Sc} ?-?\d[\d.,' ]*|\d[\d.,' ]*[%\p{Sc}]|(?<=\()\d[\d.,]*(?=\)))\)?$/u;
const VERSION = /^\d{4}\.(\d\.\d\d?|\d\d\.\d)$/;

export function noFindings(): Findings {
  const digits = (): Digits => ({ whole: 0, scale: 0, scales: 0, padded: 0 });
  return { seen: 0, ".": digits(), ",": digits(), numbers: 0, moments: 0, words: 0, wordHashes: [2 ** 29, -1] };
}

export function mergeFindings(a: Findings, b: Findings): Findings {
  const digits = (mark: DecimalMark): Digits => ({
    whole: Math.max(a[mark].whole, b[mark].whole),
    scale: Math.max(a[mark].scale, b[mark].scale),
    scales: a[mark].scales | b[mark].scales,
    padded: a[mark].padded | b[mark].padded,
  });
  return {
    seen: a.seen | b.seen,
    ".": digits("."),
    ",": digits(","),
    numbers: a.numbers + b.numbers,
    moments: a.moments + b.moments,
    words: a.words + b.words,
    wordHashes: [Math.min(a.wordHashes[0], b.wordHashes[0]), Math.max(a.wordHashes[1], b.wordHashes[1])],
  };
}

/** True once no more values can give the column a type. */
export function staysText({ seen }: Findings): boolean {
  const { WORD, UNREADABLE, CODE } = Seen;
  return (seen & (WORD | UNREADABLE | CODE)) !== 0 || FAMILIES.filter((family) => seen & family).length > 1;
}

export class Surveyor {
  private found = noFindings();
  private readonly mark: DecimalMark | undefined;
  private readonly plain: Record<DecimalMark, PlainNumbers>;
  private readonly times: TimeReader;
  private eitherOrder?: TimeReader;
  private readonly zone: Zone | undefined;
  private readonly moment = new Moment();

  constructor(private readonly options: SurveyOptions = {}) {
    this.mark = knownMark(options);
    this.plain = { ".": new PlainNumbers("."), ",": new PlainNumbers(",") };
    this.times = new TimeReader("timestamp", options);
    this.zone = options.timeZone === undefined ? undefined : findZone(options.timeZone);
  }

  /** The findings of these values alone, but that a decimal mark which earlier ones proved is taken as known. */
  survey(column: Column): Findings {
    const proved = this.found.seen & (Seen.POINT | Seen.COMMA);
    const found = noFindings();
    found.seen = proved;
    this.found = found;
    const { length, validity } = column;
    const offsets = offsetsOf(column);
    const bytes = valuesOf(column);
    const spelling = spellings(column);
    const last = this.options.thorough ? 0 : Seen.WORD | Seen.UNREADABLE | Seen.CODE;
    let nextNull = validity ? 0 : length;
    for (let row = 0; row < length && (found.seen & last) === 0; row++) {
      if (row >= nextNull) {
        for (nextNull = row; nextNull < length && isValid(validity, nextNull); ) nextNull++;
        if (row === nextNull) continue;
      }
      const next =
        bytes[offsets[row]] <= 0x39 && offsets[row + 1] - offsets[row] <= LONGEST_PLAIN
          ? this.takeNumbers(bytes, offsets, row, nextNull)
          : row;
      if (next > row) {
        row = next - 1;
        continue;
      }
      let seen = this.scan(bytes, offsets[row], offsets[row + 1]);
      if (seen === 0) {
        seen = this.read(spelling(row));
        if (seen !== Seen.WORD) seen |= Seen.UNUSUAL;
      }
      found.seen |= seen;
      if (seen & Seen.WORD) this.countWord(bytes, offsets[row], offsets[row + 1]);
    }
    if (this.times.ordersSeen.has("day-first")) found.seen |= Seen.DAY_FIRST;
    if (this.times.ordersSeen.has("month-first")) found.seen |= Seen.MONTH_FIRST;
    return found;
  }

  /** The other common spellings, from bytes. Returns 0 for the rest. */
  private scan(bytes: Uint8Array, start: number, end: number): number {
    if (start === end) return Seen.UNUSUAL;
    if (this.times.scan(bytes, start, end, this.moment)) return this.judgeMoment();
    if (spells(bytes, start, end, "true") || spells(bytes, start, end, "false")) return Seen.BOOL;
    return this.options.pattern === undefined && isPlainlyWord(bytes, start, end) ? Seen.WORD : 0;
  }

  /** Takes in plain numbers from the row `first` up to `last` at most, and gives the row after them. */
  private takeNumbers(bytes: Uint8Array, offsets: Int32Array, first: number, last: number): number {
    const { found } = this;
    const mark = this.mark ?? (found.seen & Seen.COMMA ? "," : ".");
    const run = mark === "." ? this.plain["."] : this.plain[","];
    const doubtedScale = this.options.decimalMark === "unknown" && !(found.seen & proofOf(mark)) ? 3 : -1;
    const next = run.measure(bytes, offsets, first, last, doubtedScale);
    if (next === first) return next;
    const own = mark === "." ? found["."] : found[","];
    own.whole = Math.max(own.whole, highestBit(run.wholes));
    own.scale = Math.max(own.scale, highestBit(run.scales));
    own.scales |= run.scales;
    own.padded |= run.padded;
    if (run.integers !== 0) widen(mark === "." ? found[","] : found["."], highestBit(run.integers), 0, false);
    found.numbers += next - first;
    found.seen |= Seen.NUMBER | (run.scales === 1 ? 0 : mark === "." ? Seen.POINT : Seen.COMMA | Seen.UNUSUAL);
    return next;
  }

  private read(text: string): number {
    if (text === "") return 0;
    if (/^(true|false)$/i.test(text)) return Seen.BOOL;
    if (!/\d/.test(text)) return Seen.WORD;
    const seen = this.readNumber(text) || (AMOUNT.test(text) ? Seen.UNREADABLE : 0);
    if (seen) this.found.numbers++;
    return seen || this.readMoment(text);
  }

  private readNumber(text: string): number {
    const [point, comma] = ([".", ","] as const).map((mark) => {
      const numeral = readNumeral(text, mark);
      return typeof numeral === "string" ? undefined : numeral;
    });
    if (!point && !comma) return 0;
    const as = (mark: DecimalMark): number => {
      const numeral = mark === "." ? point : comma;
      return numeral ? this.judgeNumeral(numeral, mark, text) : Seen.UNREADABLE;
    };
    if (this.mark) return as(this.mark) | proofOf(this.mark);
    if (!comma) return as(".") | Seen.POINT;
    if (!point) return as(",") | Seen.COMMA;
    const hasPoint = text.includes(".");
    if (hasPoint && this.options.decimalMark !== "unknown") return as(".") | Seen.POINT;
    return as(".") | as(",") | (hasPoint ? Seen.EITHER_POINT : text.includes(",") ? Seen.EITHER_COMMA : 0);
  }

  private judgeNumeral(numeral: Numeral, mark: DecimalMark, text: string): number {
    const { sign, whole, fraction, exponent } = numeral;
    const digits = this.found[mark];
    const float = numeralToFloat(numeral);
    let seen: number = Seen.NUMBER;
    if (!Number.isFinite(float) || !keepsDigits(float, numeral)) seen |= Seen.BEYOND_FLOAT;
    // Phone numbers, card numbers and codes such as 12E3 only look like quantities.
    if (sign === "+" || /^0\d/.test(whole) || /^-?\d+e\d|\D$/i.test(text)) seen |= Seen.CODE;
    if (/e/i.test(text)) {
      digits.whole = Math.max(digits.whole, whole.length + exponent);
      digits.scale = Math.max(digits.scale, fraction.length - exponent);
      return seen | Seen.EXPONENT;
    }
    if (fraction === "" && whole.length > SAFE_DIGITS) seen |= Seen.CODE;
    const loose = mark === "." || this.options.decimalMark === "unknown" ? /[^\d.,-]/ : /[^\d,-]/;
    if (!this.mark && loose.test(text)) seen |= Seen.LOOSE_GROUPS;
    widen(digits, whole.length, fraction.length, fraction.endsWith("0"));
    return seen;
  }

  private readMoment(text: string): number {
    const reason = this.times.read(text, this.moment);
    if (reason === undefined) {
      const isVersion = !this.options.locale && !this.options.pattern && VERSION.test(text);
      return this.judgeMoment() | (isVersion ? Seen.CODE : 0);
    }
    if (reason === EITHER_ORDER) {
      this.eitherOrder ??= new TimeReader("timestamp", { ...this.options, dateOrder: "day-first" });
      if (this.eitherOrder.read(text, this.moment) === undefined) return this.judgeMoment() | Seen.EITHER_ORDER;
    } else if (reason !== SHORT_YEAR && reason !== NO_SUCH_DAY && !/^\d\d?([-/])\d\d?\1\d{4}\b/.test(text)) {
      return Seen.WORD;
    }
    this.found.moments++;
    return Seen.UNREADABLE;
  }

  private judgeMoment(): number {
    const { days, seconds, nanos, offset } = this.moment;
    const hasOffset = !Number.isNaN(offset);
    this.found.moments++;
    if (Number.isNaN(days)) return hasOffset ? Seen.UNREADABLE : Seen.TIME;
    if (Math.abs(days) > DAYS_IN_MICROS) return Seen.UNREADABLE;
    let seen: number = seconds < 0 ? Seen.DATE : hasOffset ? Seen.INSTANT : Seen.WALL_CLOCK;
    if (nanos % 1000 !== 0) seen |= Seen.NANOS;
    if (Math.abs(days) > DAYS_IN_NANOS) seen |= Seen.BEYOND_NANOS;
    if (!this.zone || hasOffset) return seen;
    this.moment.seconds = Math.max(seconds, 0);
    const isUnclear = typeof offsetOfWallClock(this.zone, this.moment.epochSeconds()) === "string";
    return isUnclear ? seen | Seen.UNCLEAR_IN_ZONE : seen;
  }

  private countWord(bytes: Uint8Array, start: number, end: number): void {
    if (end - start <= LONGEST_MISSING && MISSING_STARTS.has(bytes[start])) {
      if (MISSING.test(String.fromCharCode(...bytes.subarray(start, end)))) return;
    }
    const { wordHashes } = this.found;
    this.found.words++;
    if (wordHashes[0] < wordHashes[1]) return;
    let hash = 0;
    for (let at = start; at < end; at++) hash = (Math.imul(hash, 31) + bytes[at]) & (2 ** 29 - 1);
    if (hash < wordHashes[0]) wordHashes[0] = hash;
    if (hash > wordHashes[1]) wordHashes[1] = hash;
  }
}

function proofOf(mark: DecimalMark): number {
  return mark === "." ? Seen.POINT : Seen.COMMA;
}

function widen(digits: Digits, whole: number, scale: number, padded: boolean): void {
  if (whole > digits.whole) digits.whole = whole;
  if (scale > digits.scale) digits.scale = scale;
  const bit = 1 << Math.min(scale, 29);
  digits.scales |= bit;
  if (padded) digits.padded |= bit;
}

/**
 * Spares most names, addresses and hashes the patterns. A number or time with letters in it has two runs of digits
 * or more, and at most two of them follow a letter.
 */
function isPlainlyWord(bytes: Uint8Array, start: number, end: number): boolean {
  let runs = 0;
  let afterLetters = 0;
  let hasLetter = false;
  let before = 0;
  for (let at = start; at < end && afterLetters < 3; at++) {
    const byte = bytes[at];
    if (byte > 0x7e) return false;
    if (byte > 0x40) hasLetter = true;
    else if (byte >= 0x30 && byte <= 0x39 && (before < 0x30 || before > 0x39)) {
      runs++;
      if (before > 0x40) afterLetters++;
    }
    before = byte;
  }
  return afterLetters === 3 || (hasLetter && runs < 2 && bytes[start] > 0x20 && before > 0x20);
}
