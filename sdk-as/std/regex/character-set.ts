import { casemap } from "util/casemap";
import { LAST_WITH_CASE } from "../text";
import { CATEGORY_NAMES, CATEGORY_RUNS } from "./category-table";

export const LAST_CHARACTER = 0x10ffff;
/** Each name, and then the first and last character of each of its ranges. */
const ASCII_CLASSES =
  "alnum:09AZaz;alpha:AZaz;ascii:\0\x7f;blank:\t\t  ;cntrl:\0\x1f\x7f\x7f;digit:09;graph:!~;lower:az;print: ~;punct:!/:@[`{~;space:\t\r  ;upper:AZ;word:09AZ__az;xdigit:09AFaf";

/** A set of code points, as ranges. */
@final
export class CharacterSet {
  /** A range's first character in the upper half, and its last in the lower. */
  private ranges: i64[] = [];

  /** From a text of the first and last character of each range. */
  static of(pairs: string): CharacterSet {
    const set = new CharacterSet();
    for (let at = 0; at < pairs.length; at += 2) set.add(pairs.charCodeAt(at), pairs.charCodeAt(at + 1));
    return set;
  }

  /** A class such as `alpha`, or null. */
  static posix(name: string): CharacterSet | null {
    const classes = ASCII_CLASSES.split(";");
    for (let index = 0; index < classes.length; index++) {
      if (classes[index].startsWith(`${name}:`)) return CharacterSet.of(classes[index].slice(name.length + 1));
    }
    return null;
  }

  /** A general category such as `L` or `Lu`, or null. */
  static category(name: string): CharacterSet | null {
    const names = CATEGORY_NAMES.split(" ");
    let wanted = 0;
    for (let index = 1; index < names.length; index++) {
      if (name !== "" && names[index].startsWith(name)) wanted |= 1 << index;
    }
    const set = new CharacterSet();
    for (let run = 0; run < CATEGORY_RUNS.length; run++) {
      if (!((wanted >> (CATEGORY_RUNS[run] & 31)) & 1)) continue;
      set.add(
        CATEGORY_RUNS[run] >> 5,
        run + 1 < CATEGORY_RUNS.length ? (CATEGORY_RUNS[run + 1] >> 5) - 1 : LAST_CHARACTER,
      );
    }
    return wanted ? set : null;
  }

  get size(): i32 {
    return this.ranges.length;
  }

  first(range: i32): i32 {
    return <i32>(this.ranges[range] >> 32);
  }

  last(range: i32): i32 {
    return <i32>this.ranges[range];
  }

  add(first: i32, last: i32): CharacterSet {
    this.ranges.push(((<i64>first) << 32) | last);
    return this;
  }

  addAll(other: CharacterSet): CharacterSet {
    for (let range = 0; range < other.size; range++) this.ranges.push(other.ranges[range]);
    return this;
  }

  /** The same set, with its ranges in order and apart. */
  merged(): CharacterSet {
    this.ranges.sort();
    const set = new CharacterSet();
    for (let range = 0; range < this.size; ) {
      const first = this.first(range);
      let last = this.last(range);
      for (; range < this.size && this.first(range) <= last + 1; range++) last = max(last, this.last(range));
      set.add(first, last);
    }
    return set;
  }

  negated(): CharacterSet {
    const inside = this.merged();
    const set = new CharacterSet();
    let next = 0;
    for (let range = 0; range < inside.size; range++) {
      if (inside.first(range) > next) set.add(next, inside.first(range) - 1);
      next = inside.last(range) + 1;
    }
    return next <= LAST_CHARACTER ? set.add(next, LAST_CHARACTER) : set;
  }

  /** With the other letter cases of its characters. */
  inAnyCase(): CharacterSet {
    const set = new CharacterSet().addAll(this);
    for (let range = 0; range < this.size; range++) {
      for (let point = this.first(range); point <= min(this.last(range), LAST_WITH_CASE); point++) {
        // The dotted and dotless i of Turkish pair with no English letter.
        if (point === 0x130 || point === 0x131) continue;
        const upper = casemap(point, 1);
        const lower = casemap(upper, 0);
        if (upper !== point) set.add(upper, upper);
        if (lower !== point) set.add(lower, lower);
        // The final sigma, the long s and the Kelvin sign are a third form.
        const third = lower === 0x3c3 ? 0x3c2 : lower === 0x73 ? 0x17f : lower === 0x6b ? 0x212a : 0;
        if (third) set.add(third, third);
      }
    }
    return set.merged();
  }
}
