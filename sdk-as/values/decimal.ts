import { Cell } from "../runtime/heap";
import { Text } from "./text";
import { Value } from "./value";
import { Wide } from "./wide";
import { Writer } from "./writer";

export const MOST_DIGITS = 38;
const INVALID_SCALE = 0xff;
/** Ten to the power of 0 to 18. */
const POWERS = memory.data<i64>([
  1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000, 1000000000, 10000000000, 100000000000, 1000000000000,
  10000000000000, 100000000000000, 1000000000000000, 10000000000000000, 100000000000000000, 1000000000000000000,
]);
/** The upper half of ten to the power of 38. A sum whose upper half is nearer to zero has at most 38 digits. */
const LIMIT_HIGH: i64 = 0x4b3b4ca85a86c47a;

const left = new Wide();
const right = new Wide();
const spare = new Wide();

/**
 * An exact number of up to 38 digits that never changes: an integer and how many of its digits are after
 * the point. It is as cheap to make as a `Text`. Rounding takes halves away from zero. A result that does
 * not fit is not `isValid`, and nor is anything made from it.
 */
@final
export class Decimal {
  private constructor() {}

  /** `Decimal.of(1250, 2)` is 12.50. */
  @inline
  static of(unscaled: i64, scale: i32 = 0): Decimal {
    return Decimal.fromBits(unscaled, unscaled >> 63, scale);
  }

  /** From the halves of a 128-bit two's complement integer. */
  @inline
  static fromBits(low: u64, high: i64, scale: i32): Decimal {
    const cell = Cell.take();
    // The odd first word tells the heap that this cell refers to nothing.
    store<i32>(cell, (scale << 1) | 1);
    store<u64>(cell, low, 4);
    store<i64>(cell, high, 12);
    return changetype<Decimal>(cell);
  }

  static invalid(): Decimal {
    return Decimal.fromBits(0, i64.MIN_VALUE, INVALID_SCALE);
  }

  /** Reads text such as `-12.50` or `1e3`. Anything else gives a decimal that is not valid. */
  static parse<T>(from: T): Decimal {
    const text = Text.from(from).trim().toLowerCase();
    const mark = text.indexOf("e");
    if (mark < 0) return parseDigits(text, 0);
    const exponent = parseDigits(text.slice(mark + 1), 0);
    const sound = exponent.isSmall && exponent.scale === 0 && abs(exponent.unscaled) <= 2 * MOST_DIGITS;
    return sound ? parseDigits(text.slice(0, mark), <i32>exponent.unscaled) : Decimal.invalid();
  }

  @inline
  get scale(): i32 {
    return load<i32>(changetype<usize>(this)) >> 1;
  }

  @inline
  get low(): u64 {
    return load<u64>(changetype<usize>(this), 4);
  }

  @inline
  get high(): i64 {
    return load<i64>(changetype<usize>(this), 12);
  }

  @inline
  get isValid(): bool {
    return this.scale !== INVALID_SCALE;
  }

  @inline
  get isNegative(): bool {
    return this.high < 0;
  }

  /** Whether `unscaled` holds all the digits. */
  @inline
  get isSmall(): bool {
    return this.high === this.unscaled >> 63 && this.unscaled !== i64.MIN_VALUE;
  }

  @inline
  get unscaled(): i64 {
    return <i64>this.low;
  }

  /** Whether it has at most `precision` digits. */
  fits(precision: i32): bool {
    if (this.isSmall) return precision > 18 || abs(this.unscaled) < power(precision);
    return this.isValid && (precision >= MOST_DIGITS || below(this.magnitude(left), precision));
  }

  negated(): Decimal {
    return this.isValid ? Decimal.fromBits(0 - this.low, ~this.high + i64(this.low === 0), this.scale) : this;
  }

  /** The sum, with the larger of the two scales. */
  plus(other: Decimal): Decimal {
    const scale = max(this.scale, other.scale);
    if (scale === INVALID_SCALE) return Decimal.invalid();
    const a = this.round(scale);
    const b = other.round(scale);
    const low = a.low + b.low;
    const high = a.high + b.high + i64(low < a.low);
    // Two halves below the limit cannot wrap round to below it again.
    if (a.isValid && b.isValid && high < LIMIT_HIGH && high > -LIMIT_HIGH) return Decimal.fromBits(low, high, scale);

    this.magnitude(left).shift(scale - this.scale);
    other.magnitude(right).shift(scale - other.scale);
    const sign = this.isNegative === other.isNegative ? 1 : -1;
    if (left.compare(right) >= 0) return signed(left.add(right, sign), this.isNegative, scale);
    return signed(right.add(left, sign), other.isNegative, scale);
  }

  minus(other: Decimal): Decimal {
    return this.plus(other.negated());
  }

  /** The product, rounded once to `scale` digits after the point. */
  times(other: Decimal, scale: i32): Decimal {
    const shift = scale - this.scale - other.scale;
    if (this.isSmall && other.isSmall && canMultiply(this.unscaled, other.unscaled)) {
      const product = this.unscaled * other.unscaled;
      if (canShift(product, shift)) return Decimal.of(shifted(product, shift), scale);
    }
    if (!this.isValid || !other.isValid) return Decimal.invalid();
    spare.setProduct(this.magnitude(left), other.magnitude(right));
    return signed(spare.shift(shift), this.isNegative !== other.isNegative, scale);
  }

  /** The quotient, rounded to `scale` digits after the point. Dividing by zero is not valid. */
  dividedBy(other: Decimal, scale: i32): Decimal {
    if (!this.isValid || !other.isValid || (other.isSmall && other.unscaled === 0)) return Decimal.invalid();
    const shift = scale - this.scale + other.scale;
    if (this.isSmall && other.isSmall && other.unscaled > 0 && shift >= 0 && canShift(this.unscaled, shift)) {
      return Decimal.of(divideRounding(shifted(this.unscaled, shift), other.unscaled), scale);
    }
    this.magnitude(left).shift(max(shift, 0));
    other.magnitude(right).shift(max(-shift, 0));
    left.divide(right, spare);
    left.multiplyAdd(1, u32(spare.multiplyAdd(2, 0).compare(right) >= 0));
    return signed(left, this.isNegative !== other.isNegative, scale);
  }

  /** The nearest number with `scale` digits after the point. */
  @inline
  round(scale: i32): Decimal {
    return scale === this.scale ? this : this.rescale(scale);
  }

  /** Negative, zero or positive. Both must be valid. */
  compare(other: Decimal): i32 {
    const up = max(other.scale - this.scale, 0);
    const otherUp = max(this.scale - other.scale, 0);
    if (this.isSmall && other.isSmall && canShift(this.unscaled, up) && canShift(other.unscaled, otherUp)) {
      const a = this.unscaled * power(up);
      const b = other.unscaled * power(otherUp);
      return i32(a > b) - i32(a < b);
    }
    assert(this.isValid && other.isValid, "A decimal that is not valid cannot be compared.");
    if (this.isNegative !== other.isNegative) return this.isNegative ? -1 : 1;
    const order = this.magnitude(left).shift(up).compare(other.magnitude(right).shift(otherUp));
    return this.isNegative ? -order : order;
  }

  /** The same number without zeros at the end of its fraction, so that equal numbers have equal bits. */
  normalized(): Decimal {
    let shortest: Decimal = this;
    while (shortest.isValid && shortest.scale > 0) {
      const shorter = shortest.round(shortest.scale - 1);
      if (shorter.compare(shortest) !== 0) break;
      shortest = shorter;
    }
    return shortest;
  }

  toFloat(): f64 {
    const exact = this.isSmall && abs(this.unscaled) < (<i64>1) << 53 && this.scale <= 18;
    return exact ? <f64>this.unscaled / <f64>power(this.scale) : parseFloat(this.toString());
  }

  writeTo(out: Writer): Writer {
    if (!this.isValid) return out.write("NaN");
    if (this.isNegative) out.byte(0x2d);
    const start = out.length;
    if (this.isSmall) out.write(abs(this.unscaled));
    else writeWide(this.magnitude(left), out);
    if (this.scale === 0) return out;
    const digits = Text.copy(out.start + start, out.length - start);
    const whole = max(digits.length - this.scale, 0);
    out.length = start + whole;
    if (whole === 0) out.byte(0x30);
    return out
      .byte(0x2e)
      .fill(0x30, this.scale - digits.length)
      .write(digits.slice(whole));
  }

  toString(): string {
    return this.writeTo(new Writer()).toString();
  }

  toValue(): Value {
    return Value.of(this.toString());
  }

  private rescale(scale: i32): Decimal {
    const shift = scale - this.scale;
    if (this.isSmall && canShift(this.unscaled, shift)) return Decimal.of(shifted(this.unscaled, shift), scale);
    return this.isValid ? signed(this.magnitude(left).shift(shift), this.isNegative, scale) : this;
  }

  private magnitude(into: Wide): Wide {
    return into.setMagnitude(this.low, this.high);
  }
}

function power(digits: i32): i64 {
  return load<i64>(POWERS + digits * 8);
}

function canMultiply(a: i64, b: i64): bool {
  return clz(abs(a)) + clz(abs(b)) > 64;
}

function canShift(value: i64, digits: i32): bool {
  return abs(digits) <= 18 && (digits <= 0 || canMultiply(value, power(digits)));
}

function shifted(value: i64, digits: i32): i64 {
  return digits >= 0 ? value * power(digits) : divideRounding(value, power(-digits));
}

function divideRounding(value: i64, divisor: i64): i64 {
  const quotient = <i64>((<u64>abs(value) + <u64>(divisor >> 1)) / <u64>divisor);
  return value < 0 ? -quotient : quotient;
}

const limit = new Wide();

function below(magnitude: Wide, digits: i32): bool {
  return magnitude.compare(limit.setMagnitude(1, 0).shift(digits)) < 0;
}

function signed(magnitude: Wide, negative: bool, scale: i32): Decimal {
  const surelyFits = magnitude.size <= 4 && magnitude.word(1) < <u64>LIMIT_HIGH;
  if (<u32>scale > <u32>MOST_DIGITS || !(surelyFits || below(magnitude, MOST_DIGITS))) return Decimal.invalid();
  const result = Decimal.fromBits(magnitude.word(0), <i64>magnitude.word(1), scale);
  return negative ? result.negated() : result;
}

function parseDigits(text: Text, exponent: i32): Decimal {
  const negative = text.startsWith("-");
  const digits = negative || text.startsWith("+") ? text.slice(1) : text;
  const point = digits.indexOf(".");
  if (digits.length === i32(point >= 0)) return Decimal.invalid();
  left.setMagnitude(0, 0);
  for (let at = 0; at < digits.length; at++) {
    if (at === point) continue;
    const digit = <u32>digits.byteAt(at) - 0x30;
    if (digit > 9 || left.multiplyAdd(10, digit).size > 4) return Decimal.invalid();
  }
  const scale = (point < 0 ? 0 : digits.length - point - 1) - exponent;
  return signed(left.shift(max(-scale, 0)), negative, max(scale, 0));
}

function writeWide(magnitude: Wide, out: Writer): void {
  const digit = magnitude.divideSmall(10);
  if (magnitude.size > 0) writeWide(magnitude, out);
  out.byte(0x30 + digit);
}
