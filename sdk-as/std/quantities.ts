import { DecimalColumn, Int64Column } from "../columns/column";
import { Type } from "../columns/type";
import { Input } from "../step/input";
import { Decimal } from "../values/decimal";

/** Snapshots hold these numbers. Values of different kinds have no order. */
export enum Quantity {
  None,
  Number,
  Moment,
  TimeOfDay,
}

const NAMES = ["nothing", "numbers", "dates", "times of day"];

/** The message for a group whose values cannot be put in one order. */
export function mixture(a: Quantity, b: Quantity, column: string): string {
  const advice = "Give the column a type with `types`, so that the odd rows are rejected.";
  return `One group has both ${NAMES[min(a, b)]} and ${NAMES[max(a, b)]} in "${column}". ${advice}`;
}

/**
 * Text with no declared type, for ordering. The host reads each value on its own as a number, a date or timestamp,
 * or a time of day, as the column is spelled, and rejects a row that is none of these.
 */
@final
export class Quantities {
  private numbers: DecimalColumn;
  private nanoseconds: Int64Column;
  /** For the years that nanoseconds do not reach, such as 9999. */
  private microseconds: Int64Column;
  private times: Int64Column;

  constructor(input: Input, name: string) {
    this.numbers = input.number(name);
    this.nanoseconds = <Int64Column>input.otherwise(name, Type.timestamp("ns", "UTC"));
    this.microseconds = <Int64Column>input.otherwise(name, Type.timestamp("us", "UTC"));
    this.times = <Int64Column>input.otherwise(name, Type.time);
  }

  @inline
  kind(row: i32): Quantity {
    if (!this.numbers.isNull(row)) return Quantity.Number;
    if (!this.nanoseconds.isNull(row) || !this.microseconds.isNull(row)) return Quantity.Moment;
    return this.times.isNull(row) ? Quantity.None : Quantity.TimeOfDay;
  }

  /** The number, or the seconds since 1970 or since midnight. */
  @inline
  get(row: i32): Decimal {
    if (!this.numbers.isNull(row)) return this.numbers.get(row);
    if (!this.microseconds.isNull(row)) return Decimal.of(this.microseconds.get(row), 6);
    return Decimal.of((this.times.isNull(row) ? this.nanoseconds : this.times).get(row), 9);
  }
}
