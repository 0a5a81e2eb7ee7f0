// Decimals in slots. Most have their digits in the upper 56 bits and their scale in the lowest 8, and need nothing
// but integer arithmetic. The others hold the address of a `Decimal`.
import { Decimal, Writer } from "sluiceway/sdk";

const WIDE = 0xff;
const MOST_DIGITS = 38;
const POWERS: StaticArray<i64> = [
  1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000, 1000000000, 10000000000, 100000000000, 1000000000000,
  10000000000000, 100000000000000, 1000000000000000, 10000000000000000, 100000000000000000, 1000000000000000000,
];

export enum Rounding {
  Nearest,
  TowardsZero,
  Down,
  Up,
}

export class Exact {
  /** A result with more than 38 digits. */
  @inline static readonly OVERFLOW: i64 = WIDE;

  @inline
  static of(digits: i64, scale: i32): i64 {
    return (digits << 8) >> 8 === digits ? (digits << 8) | scale : wide(Decimal.of(digits, scale));
  }

  @inline
  static from(value: Decimal): i64 {
    return value.isSmall ? Exact.of(value.unscaled, value.scale) : wide(value);
  }

  @inline
  static toDecimal(slot: i64): Decimal {
    return Exact.isWide(slot) ? changetype<Decimal>(<usize>(slot >> 8)) : Decimal.of(slot >> 8, Exact.tag(slot));
  }

  @inline
  static sign(slot: i64): i32 {
    if (Exact.isWide(slot)) return Exact.toDecimal(slot).isNegative ? -1 : 1;
    return i32(slot >> 8 > 0) - i32(slot < 0);
  }

  static negate(slot: i64): i64 {
    return Exact.isWide(slot) ? Exact.from(Exact.toDecimal(slot).negated()) : Exact.of(-(slot >> 8), Exact.tag(slot));
  }

  /** `sign` is 1 or -1. */
  @inline
  static add(a: i64, b: i64, sign: i64): i64 {
    if (Exact.alignable(a, b))
      return Exact.of(Exact.aligned(a, b) + sign * Exact.aligned(b, a), max(Exact.tag(a), Exact.tag(b)));
    return Exact.from(Exact.toDecimal(a).plus(Exact.toDecimal(sign < 0 ? Exact.negate(b) : b)));
  }

  static multiply(a: i64, b: i64): i64 {
    const scale = Exact.tag(a) + Exact.tag(b);
    if (scale <= MOST_DIGITS && clz(abs(a >> 8)) + clz(abs(b >> 8)) > 64) return Exact.of((a >> 8) * (b >> 8), scale);
    const x = Exact.toDecimal(a);
    const y = Exact.toDecimal(b);
    return x.scale + y.scale > MOST_DIGITS ? Exact.OVERFLOW : Exact.from(x.times(y, x.scale + y.scale));
  }

  /** With the sign of `a`. `b` must not be zero. */
  static remainder(a: i64, b: i64): i64 {
    if (Exact.alignable(a, b))
      return Exact.of(Exact.aligned(a, b) % Exact.aligned(b, a), max(Exact.tag(a), Exact.tag(b)));
    const x = Exact.toDecimal(a);
    const y = Exact.toDecimal(Exact.sign(a) === Exact.sign(b) ? b : Exact.negate(b));
    const rest = x.minus(x.dividedBy(y, 0).times(y, y.scale));
    // The quotient was rounded, and may have gone one too far.
    return Exact.from(rest.isValid && Exact.sign(Exact.from(rest)) * Exact.sign(a) < 0 ? rest.plus(y) : rest);
  }

  @inline
  static compare(a: i64, b: i64): i32 {
    if (!Exact.alignable(a, b)) return Exact.toDecimal(a).compare(Exact.toDecimal(b));
    const x = Exact.aligned(a, b);
    const y = Exact.aligned(b, a);
    return i32(x > y) - i32(x < y);
  }

  /** To at most `places` digits after the point, or to tens, hundreds and so on if that is negative. */
  static round(slot: i64, places: i32, rounding: Rounding): i64 {
    const dropped = Exact.tag(slot) - places;
    const sign = Exact.sign(slot);
    const direction = rounding === Rounding.Up ? 1 : rounding === Rounding.Down ? -1 : -sign;
    if (!Exact.isWide(slot) && dropped <= 0) return slot;
    if (!Exact.isWide(slot) && dropped <= 17) {
      const unit = POWERS[dropped];
      const rest = (slot >> 8) % unit;
      const grows = rounding === Rounding.Nearest ? abs(rest) * 2 >= unit : rest !== 0 && direction === sign;
      const kept = (slot >> 8) / unit + (grows ? sign : 0);
      return Exact.of(kept * POWERS[max(-places, 0)], max(places, 0));
    }
    const value = Exact.toDecimal(slot);
    if (places >= value.scale) return slot;
    if (places <= -MOST_DIGITS) return 0;
    const unit = places < 0 ? Decimal.parse(`1e${-places}`) : Decimal.of(1, places);
    const nearest = places < 0 ? value.dividedBy(unit, 0).times(unit, 0) : value.round(places);
    if (rounding === Rounding.Nearest || !nearest.isValid || nearest.compare(value) * direction >= 0)
      return Exact.from(nearest);
    return Exact.from(direction > 0 ? nearest.plus(unit) : nearest.minus(unit));
  }

  /** With exactly this scale, rounded to the nearest. */
  static toScale(slot: i64, precision: i32, scale: i32): i64 {
    const value = Exact.toDecimal(slot).round(scale);
    return value.fits(precision) ? Exact.from(value) : Exact.OVERFLOW;
  }

  static write(slot: i64, out: Writer): Writer {
    if (Exact.isWide(slot)) return Exact.toDecimal(slot).writeTo(out);
    return writeDigits(slot >> 8, Exact.tag(slot), out);
  }

  @inline
  private static tag(slot: i64): i32 {
    return <i32>slot & 0xff;
  }

  @inline
  private static isWide(slot: i64): bool {
    return Exact.tag(slot) === WIDE;
  }

  /** Whether both fit 62 bits at the larger of their scales. A digit takes less than four bits. */
  @inline
  private static alignable(a: i64, b: i64): bool {
    const shift = abs(Exact.tag(a) - Exact.tag(b));
    return Exact.tag(a | b) !== WIDE && <i32>clz(abs(a >> 8) | abs(b >> 8)) > 2 + 4 * shift;
  }

  @inline
  private static aligned(slot: i64, other: i64): i64 {
    return (slot >> 8) * unchecked(POWERS[max(Exact.tag(other) - Exact.tag(slot), 0)]);
  }
}

function wide(value: Decimal): i64 {
  return value.isValid ? ((<i64>changetype<usize>(value)) << 8) | WIDE : Exact.OVERFLOW;
}

/** Writes an integer with a point before its last `scale` digits. */
export function writeDigits(digits: i64, scale: i32, out: Writer): Writer {
  if (digits < 0) out.byte(0x2d);
  let rest = <u64>abs(digits);
  let count = 1;
  while (count < POWERS.length && rest >= <u64>unchecked(POWERS[count])) count++;
  const size = max(count, scale + 1) + i32(scale > 0);
  const start = out.extend(size);
  const point = scale > 0 ? size - 1 - scale : -1;
  for (let at = size - 1; at >= 0; at--) {
    if (at === point) store<u8>(start + at--, 0x2e);
    // Dividing 32 bits by a constant is a multiplication, and dividing 64 is not.
    const tenth = rest >> 32 ? rest / 10 : <u64>(<u32>rest / 10);
    store<u8>(start + at, 0x30 + <u32>(rest - tenth * 10));
    rest = tenth;
  }
  return out;
}
