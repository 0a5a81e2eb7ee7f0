import { Decimal } from "./decimal";
import { Text } from "./text";

export const SECONDS_A_DAY = 86400;

/** A date, a time or both, from ISO 8601 text such as a property's. The host converts the values of columns. */
@final
export class Moment {
  hasDate: bool = false;
  hasTime: bool = false;
  hasOffset: bool = false;
  /** Since 1970, or without a date since midnight. With an offset they are in UTC. */
  seconds: Decimal = Decimal.of(0);
  private at: i32 = 0;
  private sound: bool = true;

  private constructor(private text: Text) {}

  /** Reads `2024-02-29`, `13:05`, `2024-02-29 13:05:09.25+01:00` and the like. Anything else gives null. */
  static parse<T>(text: T): Moment | null {
    const moment = new Moment(Text.from(text).trim());
    moment.read();
    return moment.sound && moment.at === moment.text.length ? moment : null;
  }

  private read(): void {
    this.hasDate = this.text.indexOf("-") === 4;
    let whole = this.hasDate ? this.days() * SECONDS_A_DAY : 0;
    this.hasTime = !this.hasDate || this.skip("T") || this.skip(" ");
    if (this.hasTime) whole += this.clock();
    if (this.hasTime && this.skip(":")) {
      whole += this.number(2, 0, 59);
      if (this.skip(".")) this.seconds = this.fraction();
    }
    if (this.hasDate && this.hasTime) {
      const sign = this.skip("+") ? 1 : this.skip("-") ? -1 : 0;
      this.hasOffset = sign !== 0 || this.skip("Z");
      if (sign) whole -= sign * this.clock();
    }
    this.seconds = this.seconds.plus(Decimal.of(whole));
  }

  private days(): i64 {
    const year = this.number(4, 0, 9999);
    const month = this.expect("-").number(2, 1, 12);
    const first = daysBefore(year, month);
    return first + this.expect("-").number(2, 1, daysBefore(year, month + 1) - first) - 1;
  }

  private clock(): i32 {
    return 3600 * this.number(2, 0, 23) + 60 * this.expect(":").number(2, 0, 59);
  }

  private fraction(): Decimal {
    let count = 1;
    while (count < 9 && this.digitAt(this.at + count) <= 9) count++;
    return Decimal.of(this.number(count, 0, i32.MAX_VALUE), count);
  }

  private number(count: i32, least: i32, most: i32): i32 {
    let value = 0;
    for (; count > 0; count--) {
      const digit = this.digitAt(this.at++);
      this.sound = this.sound && digit <= 9;
      value = value * 10 + digit;
    }
    this.sound = this.sound && value >= least && value <= most;
    return this.sound ? value : least;
  }

  private digitAt(position: i32): u32 {
    return position < this.text.length ? <u32>this.text.byteAt(position) - 0x30 : 10;
  }

  private skip(mark: string): bool {
    const found = this.text.slice(this.at).startsWith(mark);
    this.at += i32(found);
    return found;
  }

  private expect(mark: string): Moment {
    this.sound = this.skip(mark) && this.sound;
    return this;
  }
}

/** Days from 1970 to the first of a month, which may be 13. */
function daysBefore(year: i32, month: i32): i32 {
  // Years that start in March have their leap day last. Adding 400 of them keeps the divisions positive.
  const years = year + 400 - i32(month < 3);
  const days = years * 365 + years / 4 - years / 100 + years / 400 + (153 * ((month + 9) % 12) + 2) / 5;
  return days - 146097 - 719468;
}
