import { Writer } from "sluiceway/sdk";
import { Exact, Rounding, writeDigits } from "../exact";
import { binary, overflow, refuse, ternary, unary } from "../kernel";
import { arena } from "../window";

/** Rounding to more places than this, either way, gives what rounding to this many does. */
const MOST_PLACES: i64 = 400;

export function defineNumbers(): void {
  binary<i64, i64, i64>("+:int", add);
  binary<i64, i64, i64>("-:int", subtract);
  binary<i64, i64, i64>("*:int", multiply);
  binary<i64, i64, i64>("//:int", (a, b) => (b === 0 ? byZero<i64>() : b === -1 ? subtract(0, a) : a / b));
  binary<i64, i64, i64>("%:int", (a, b) => (b === 0 ? byZero<i64>() : a % b));
  unary<i64, i64>("negate:int", (a) => subtract(0, a));
  unary<i64, i64>("abs:int", (a) => (a === i64.MIN_VALUE ? overflow<i64>() : abs(a)));
  unary<i64, i64>("sign:int", (a) => i64(a > 0) - i64(a < 0));
  binary<i64, i64, i64>("round:int", (a, places) => roundInteger(a, places, Rounding.Nearest));
  binary<i64, i64, i64>("trunc:int", (a, places) => roundInteger(a, places, Rounding.TowardsZero));
  binary<i64, i64, i64>("floor:int", (a, _places) => a);
  binary<i64, i64, i64>("ceil:int", (a, _places) => a);
  unary<i64, i64>("exact:int", (a) => Exact.of(a, 0));
  unary<i64, f64>("float:int", (a) => <f64>a);
  unary<i64, i64>("int32:int", (a) => (<i64>(<i32>a) === a ? a : overflow<i64>()));
  unary<i64, Writer>("text:int", (a) => writeDigits(a, 0, arena));

  binary<i64, i64, i64>("+:exact", (a, b) => fitting(Exact.add(a, b, 1)));
  binary<i64, i64, i64>("-:exact", (a, b) => fitting(Exact.add(a, b, -1)));
  binary<i64, i64, i64>("*:exact", (a, b) => fitting(Exact.multiply(a, b)));
  binary<i64, i64, i64>("%:exact", (a, b) => (Exact.sign(b) === 0 ? byZero<i64>() : fitting(Exact.remainder(a, b))));
  unary<i64, i64>("negate:exact", (a) => Exact.negate(a));
  unary<i64, i64>("abs:exact", (a) => (Exact.sign(a) < 0 ? Exact.negate(a) : a));
  unary<i64, i64>("sign:exact", (a) => Exact.sign(a));
  binary<i64, i64, i64>("round:exact", (a, places) => roundExact(a, places, Rounding.Nearest));
  binary<i64, i64, i64>("trunc:exact", (a, places) => roundExact(a, places, Rounding.TowardsZero));
  binary<i64, i64, i64>("floor:exact", (a, places) => roundExact(a, places, Rounding.Down));
  binary<i64, i64, i64>("ceil:exact", (a, places) => roundExact(a, places, Rounding.Up));
  ternary<i64, i32, i32, i64>("decimal:exact", (a, precision, scale) => fitting(Exact.toScale(a, precision, scale)));
  unary<i64, i64>("int:exact", toInteger);
  unary<i64, f64>("float:exact", (a) => Exact.toDecimal(a).toFloat());
  unary<i64, Writer>("text:exact", (a) => Exact.write(a, arena));

  binary<f64, f64, f64>("+:float", (a, b) => finite(a + b, a, b));
  binary<f64, f64, f64>("-:float", (a, b) => finite(a - b, a, b));
  binary<f64, f64, f64>("*:float", (a, b) => finite(a * b, a, b));
  binary<f64, f64, f64>("/:float", (a, b) => (b === 0 ? byZero<f64>() : finite(a / b, a, b)));
  binary<f64, f64, f64>("%:float", (a, b) => (b === 0 ? byZero<f64>() : a % b));
  unary<f64, f64>("negate:float", (a) => -a);
  unary<f64, f64>("abs:float", (a) => abs(a));
  unary<f64, i64>("sign:float", (a) => i64(a > 0) - i64(a < 0));
  binary<f64, i64, f64>("round:float", (a, places) => roundFloat(a, places, 0.5));
  binary<f64, i64, f64>("trunc:float", (a, places) => roundFloat(a, places, 1));
  binary<f64, i64, f64>("floor:float", (a, _places) => floor(a));
  binary<f64, i64, f64>("ceil:float", (a, _places) => ceil(a));
  unary<f64, f64>("nearest", (a) => nearest(a));
  unary<f64, i64>("int:float", nearestInteger);
  unary<f64, bool>("isnan", (a) => isNaN(a));
  unary<f64, bool>("isfinite", (a) => isFinite(a));

  binary<f64, f64, f64>("pow", (a, b) => finite(Math.pow(a, b), a, b));
  binary<f64, f64, f64>("atan2", (y, x) => Math.atan2(y, x));
  unary<f64, f64>("sqrt", (a) => finite(sqrt(a), a));
  unary<f64, f64>("cbrt", (a) => Math.cbrt(a));
  unary<f64, f64>("exp", (a) => finite(Math.exp(a), a));
  unary<f64, f64>("ln", (a) => finite(Math.log(a), a));
  unary<f64, f64>("log10", (a) => finite(Math.log10(a), a));
  unary<f64, f64>("log2", (a) => finite(Math.log2(a), a));
  unary<f64, f64>("sin", (a) => Math.sin(a));
  unary<f64, f64>("cos", (a) => Math.cos(a));
  unary<f64, f64>("tan", (a) => Math.tan(a));
  unary<f64, f64>("asin", (a) => finite(Math.asin(a), a));
  unary<f64, f64>("acos", (a) => finite(Math.acos(a), a));
  unary<f64, f64>("atan", (a) => Math.atan(a));
  unary<f64, f64>("radians", (a) => a * (Math.PI / 180));
  unary<f64, f64>("degrees", (a) => finite(a * (180 / Math.PI), a));
}

export function add(a: i64, b: i64): i64 {
  const sum = a + b;
  return ((a ^ sum) & (b ^ sum)) < 0 ? overflow<i64>() : sum;
}

export function subtract(a: i64, b: i64): i64 {
  const difference = a - b;
  return ((a ^ b) & (a ^ difference)) < 0 ? overflow<i64>() : difference;
}

export function multiply(a: i64, b: i64): i64 {
  if (a === 0 || clz(abs(a)) + clz(abs(b)) > 64) return a * b;
  if (a === -1) return subtract(0, b);
  return (a * b) / a === b ? a * b : overflow<i64>();
}

/** Halves go to the even neighbour. */
export function nearestInteger(value: f64): i64 {
  const whole = nearest(value);
  return whole >= -9223372036854775808.0 && whole < 9223372036854775808.0 ? <i64>whole : overflow<i64>();
}

function byZero<R>(): R {
  return refuse<R>("division by zero", "division-by-zero");
}

function fitting(exact: i64): i64 {
  return exact === Exact.OVERFLOW ? overflow<i64>() : exact;
}

/** NaN and the infinities pass through, but none is made of ordinary numbers. */
function finite(result: f64, a: f64, b: f64 = 0): f64 {
  if (isFinite(result) || !isFinite(a) || !isFinite(b)) return result;
  return isNaN(result) ? refuse<f64>("the function has no value for this number") : overflow<f64>();
}

function roundExact(exact: i64, places: i64, rounding: Rounding): i64 {
  return fitting(Exact.round(exact, <i32>min(max(places, -MOST_PLACES), MOST_PLACES), rounding));
}

function roundInteger(value: i64, places: i64, rounding: Rounding): i64 {
  return places >= 0 ? value : toInteger(roundExact(Exact.of(value, 0), places, rounding));
}

function toInteger(exact: i64): i64 {
  const whole = Exact.round(exact, 0, Rounding.TowardsZero);
  if (Exact.compare(whole, exact) !== 0) return refuse<i64>("a value is not a whole number", "not-convertible");
  const value = Exact.toDecimal(whole);
  return value.high === value.unscaled >> 63 ? value.unscaled : overflow<i64>();
}

let lastPlaces: i64 = 0;
let lastUnit: f64 = 1;

/** A fraction of at least `threshold` goes away from zero. */
function roundFloat(value: f64, places: i64, threshold: f64): f64 {
  if (places !== lastPlaces) lastUnit = Math.pow(10, abs(<f64>places));
  lastPlaces = places;
  const scaled = places < 0 ? value / lastUnit : value * lastUnit;
  const whole = trunc(scaled) + copysign<f64>(f64(abs(scaled - trunc(scaled)) >= threshold), scaled);
  const rounded = places < 0 ? whole * lastUnit : whole / lastUnit;
  if (isFinite(rounded)) return rounded;
  return places >= 0 || !isFinite(value) ? value : whole === 0 ? 0 : overflow<f64>();
}
