// Reads numbers from text: the plain spelling straight from bytes, all others through a string.
import type { DecimalMark } from "./locale.ts";

/** So many digits always fit a double. */
export const SAFE_DIGITS = 15;
export const NOT_A_NUMBER = "is not a number";

/** Reads `-12.50` as -1250 with scale 2, without making a string. */
export class PlainScanner {
  scale = 0;
  private readonly point: number;
  /** Three digits after a point may be thousands, which `readNumeral` decides. */
  private readonly doubtedScale: number;

  constructor(mark: DecimalMark | "unknown" | undefined) {
    this.point = (mark === "," ? "," : ".").charCodeAt(0);
    this.doubtedScale = mark === "unknown" ? 3 : -1;
  }

  /** NaN for any other spelling, and for more than `SAFE_DIGITS` digits. */
  scan(bytes: Uint8Array, start: number, end: number): number {
    const first = start < end && bytes[start] === 0x2d ? start + 1 : start;
    let pointAt = -1;
    let value = 0;
    if (end - first > SAFE_DIGITS + 1) return Number.NaN;
    for (let at = first; at < end; at++) {
      const digit = bytes[at] - 0x30;
      if (digit >= 0 && digit <= 9) value = value * 10 + digit;
      else if (pointAt < 0 && bytes[at] === this.point) pointAt = at;
      else return Number.NaN;
    }
    const digits = end - first - (pointAt < 0 ? 0 : 1);
    if (digits === 0 || digits > SAFE_DIGITS) return Number.NaN;
    this.scale = pointAt < 0 ? 0 : end - pointAt - 1;
    if (this.scale === this.doubtedScale) return Number.NaN;
    return first === start ? value : -value;
  }
}

/** NaN unless every byte is a digit. */
export function scanDigits(bytes: Uint8Array, start: number, end: number): number {
  let value = 0;
  for (let at = start; at < end; at++) {
    const digit = bytes[at] - 0x30;
    if (digit < 0 || digit > 9) return Number.NaN;
    value = value * 10 + digit;
  }
  return value;
}

/** The number `sign whole . fraction` times ten to the `exponent`. */
export interface Numeral {
  sign: string;
  whole: string;
  fraction: string;
  exponent: number;
}

/** Whole digits are bare, in threes, or in the Indian way: twos and a last three. */
function grammar(point: string, marks: string): RegExp {
  const threes = String.raw`[1-9]\d{0,2}(?<mark>[${marks} '’٬])\d{3}(?:\k<mark>\d{3})*`;
  const twos = String.raw`[1-9]\d?(?:,\d\d)+,\d{3}`;
  const whole = String.raw`\d*|${threes}${marks === "," ? `|${twos}` : ""}`;
  return new RegExp(
    String.raw`^(?<sign>[+-]?)(?<whole>${whole})(?:[${point}٫](?<fraction>\d*))?(?:e(?<exponent>[+-]?\d{1,6}))?$`,
    "i",
  );
}

const WITH_POINT = grammar(".", ",");
const WITH_COMMA = grammar(",", ".");

function match(pattern: RegExp, text: string): Numeral | undefined {
  const groups = pattern.exec(text)?.groups;
  if (!groups || (!groups.whole && !groups.fraction)) return undefined;
  const { sign, whole, fraction = "", exponent = 0 } = groups;
  return { sign, whole: whole.length > 3 ? whole.replace(/\D/g, "") : whole, fraction, exponent: Number(exponent) };
}

/**
 * The numeral, or the reason why `text` is none. Without a locale the decimal mark is the point. To take `2,5` as well
 * would let a column that has both `2,5` and `1.000` be misread without a word.
 */
export function readNumeral(text: string, given: DecimalMark | "unknown" | undefined): Numeral | string {
  const mark = given === "unknown" ? undefined : given;
  const [own, other] = mark === "," ? [WITH_COMMA, WITH_POINT] : [WITH_POINT, WITH_COMMA];
  const numeral = match(own, text);
  if (numeral && given !== "unknown" && (mark || !text.includes(","))) return numeral;
  if (numeral && !/[.,]/.test(text)) return numeral;
  if (!match(other, text)) return numeral ?? NOT_A_NUMBER;
  if (mark) return `is not a number in this "locale", whose decimal mark is "${mark}"`;
  if (numeral) return eitherMark(text.includes(",") ? "," : ".");
  return 'has a decimal comma or thousands points; set "locale", such as de-DE';
}

/** Why a value such as `1,200` is not read. */
export function eitherMark(mark: DecimalMark): string {
  const name = mark === "," ? "comma" : "point";
  return `could have a thousands mark or a decimal ${name}; set "locale", such as en-US or de-DE`;
}

/** `NaN` and the infinities, which only floats hold. */
export function readNonFinite(text: string): number | undefined {
  if (/^[+-]?nan$/i.test(text)) return Number.NaN;
  if (!/^[+-]?(inf|infinity|∞)$/i.test(text)) return undefined;
  return text[0] === "-" ? Number.NEGATIVE_INFINITY : Number.POSITIVE_INFINITY;
}

export function numeralToFloat({ sign, whole, fraction, exponent }: Numeral): number {
  return Number(`${sign}${whole}.${fraction}e${exponent}`);
}

/** Whether the float, in its shortest spelling, has the numeral's digits. */
export function keepsDigits(shortest: number, { whole, fraction }: Numeral): boolean {
  const significant = (digits: string): string => digits.replace(/^0+/, "").replace(/0+$/, "");
  const kept = Math.abs(shortest).toExponential().split("e")[0].replace(".", "");
  return significant(kept) === significant(whole + fraction);
}

/** The double with the fewest digits that rounds to this float32. */
export function shortestFloat32(value: number): number {
  // No two numbers of six digits share a float32, so the first of them that fits is the one.
  for (let power = 1; power <= 1e9 && Math.abs(value) * power < 1e6; power *= 10) {
    const candidate = Math.round(value * power) / power;
    if (Math.fround(candidate) === value) return candidate;
  }
  for (let digits = 1; digits < 9; digits++) {
    const candidate = Number(value.toPrecision(digits));
    if (Math.fround(candidate) === value) return candidate;
  }
  return Number(value.toPrecision(9));
}
