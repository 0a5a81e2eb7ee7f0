import { compare, Decimal, Text } from "sluiceway/sdk";
import { floorDivide, MICROS_A_DAY } from "sluiceway/sdk/std";
import { Exact } from "./exact";
import { Interval, Slot } from "./slots";

/** Orders slots that hold a `T`, which is `i64`, `f64`, `Text`, `Decimal` or `Interval`. */
export class Order {
  /** Negative, zero or positive. */
  @inline
  static of<T>(a: i64, b: i64): i32 {
    if (isFloat<T>()) return compare<f64>(Slot.read<f64>(a), Slot.read<f64>(b));
    else if (!isReference<T>()) return i32(a > b) - i32(a < b);
    else if (!isManaged<T>()) return orderIntervals(Slot.read<Interval>(a), Slot.read<Interval>(b));
    else if (idof<T>() === idof<Decimal>()) return Exact.compare(a, b);
    else return Slot.read<Text>(a, 2).compare(Slot.read<Text>(b, 3));
  }

  @inline
  static same<T>(a: i64, b: i64): bool {
    if (isManaged<T>()) {
      if (idof<T>() === idof<Text>()) return Slot.read<Text>(a, 2).equals(Slot.read<Text>(b, 3));
    }
    return Order.of<T>(a, b) === 0;
  }
}

/** A month counts as 30 days. */
function orderIntervals(a: Interval, b: Interval): i32 {
  const order = compare<i64>(daysOf(a), daysOf(b));
  return order ? order : compare<i64>(restOf(a), restOf(b));
}

function daysOf(interval: Interval): i64 {
  return <i64>interval.months * 30 + interval.days + floorDivide(interval.micros, MICROS_A_DAY);
}

function restOf(interval: Interval): i64 {
  return interval.micros - floorDivide(interval.micros, MICROS_A_DAY) * MICROS_A_DAY;
}
