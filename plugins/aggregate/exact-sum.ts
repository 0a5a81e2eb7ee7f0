import {
  Builder,
  Decimal,
  DecimalBuilder,
  DecimalColumn,
  fail,
  Int64Builder,
  Reader,
  TextBuilder,
  Writer,
} from "sluiceway/sdk";
import { Measure } from "./measure";

/** A group's state is four numbers in a row: the sum's two halves and scale, and the count. */
const EXACT_SIZE = 4;

/** The sum or average of integers, decimals or numbers in text. */
export class ExactSum extends Measure {
  private states: i64[] = [];

  /** `scale` is the digits of an average after the point, or -1 for a sum. */
  constructor(
    private name: string,
    private numbers: DecimalColumn,
    private results: Builder,
    private scale: i32,
  ) {
    super();
  }

  addGroup(): void {
    for (let index = 0; index < EXACT_SIZE; index++) this.states.push(0);
  }

  forget(): void {
    this.states.length = 0;
  }

  bytes(): i64 {
    return <i64>this.states.length * 8;
  }

  add(groups: i32[], _place: i64): void {
    const numbers = this.numbers;
    for (let row = 0; row < groups.length; row++) {
      if (!numbers.isNull(row)) this.addTo(groups[row], numbers.get(row), 1);
    }
  }

  save(group: i32, out: Writer): void {
    for (let index = 0; index < EXACT_SIZE; index++) out.put(this.states[group * EXACT_SIZE + index]);
  }

  merge(group: i32, saved: Reader): void {
    this.addTo(group, Decimal.fromBits(saved.get<i64>(), saved.get<i64>(), <i32>saved.get<i64>()), saved.get<i64>());
  }

  output(groups: i32[]): void {
    for (let row = 0; row < groups.length; row++) {
      const count = this.states[groups[row] * EXACT_SIZE + 3];
      if (count === 0) continue;
      const sum = this.sum(groups[row]);
      if (this.set(row, this.scale < 0 ? sum : sum.dividedBy(Decimal.of(count), this.scale))) continue;
      const advice =
        this.scale > 0 ? "Give it a lower `scale`." : "For a rounded result, make the column float64 with `types`.";
      fail("too-many-digits", `"${this.name}" has more digits than its type can hold. ${advice}`);
    }
  }

  private set(row: i32, result: Decimal): bool {
    const results = this.results;
    if (results instanceof DecimalBuilder) return (<DecimalBuilder>results).set(row, result);
    if (results instanceof TextBuilder) {
      (this.scale < 0 ? result : result.normalized()).writeTo((<TextBuilder>results).at(row));
      return result.isValid;
    }
    (<Int64Builder>results).set(row, result.unscaled);
    return result.isSmall;
  }

  @inline
  private sum(group: i32): Decimal {
    const at = group * EXACT_SIZE;
    return Decimal.fromBits(this.states[at], this.states[at + 1], <i32>this.states[at + 2]);
  }

  private addTo(group: i32, number: Decimal, count: i64): void {
    const sum = this.sum(group).plus(number);
    const states = this.states;
    const at = group * EXACT_SIZE;
    states[at] = sum.low;
    states[at + 1] = sum.high;
    states[at + 2] = sum.scale;
    states[at + 3] += count;
  }
}
