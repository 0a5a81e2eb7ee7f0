import { Writer } from "../values/writer";

const DIGIT_BITS: u64 = 11;
const DIGITS: usize = 1 << 11;
const ENTRY: usize = 12;

/** Sorts numbered things by a rank that is not negative. Equal ranks keep their order. */
@final
export class RankSorter {
  length: i32 = 0;
  /** A rank and its number each. */
  private entries: Writer = new Writer();
  private spare: Writer = new Writer();
  private starts: Writer = new Writer();

  /** Empties it, and makes room for `count` entries. */
  reset(count: i32): void {
    this.length = 0;
    this.entries.clear().reserve(count * <i32>ENTRY);
  }

  @inline
  add(rank: i64, number: i32): void {
    this.entries.put<i64>(rank).put<i32>(number);
    this.length++;
  }

  @inline
  rankAt(index: i32): i64 {
    return load<i64>(this.entry(index));
  }

  @inline
  numberAt(index: i32): i32 {
    return load<i32>(this.entry(index), 8);
  }

  /** A radix sort, over only the bits in which ranks differ. */
  sort(): void {
    let differing: u64 = 0;
    let falls = false;
    for (let index = 1; index < this.length; index++) {
      differing |= this.rankAt(index) ^ this.rankAt(index - 1);
      if (this.rankAt(index) < this.rankAt(index - 1)) falls = true;
    }
    while (falls && differing) {
      const shift = ctz(differing);
      this.distribute(shift);
      differing = (((differing >> shift) >> DIGIT_BITS) << DIGIT_BITS) << shift;
    }
  }

  @inline
  private entry(index: i32): usize {
    if (<u32>index >= <u32>this.length) throw new RangeError("The sorter has no such entry.");
    return this.entries.start + <usize>index * ENTRY;
  }

  private distribute(shift: u64): void {
    const from = this.entries;
    const end = from.start + from.length;
    const starts = this.starts.clear().fill(0, 4 * <i32>DIGITS).start;
    for (let entry = from.start; entry < end; entry += ENTRY) {
      const count = starts + 4 * digit(entry, shift);
      store<usize>(count, load<usize>(count) + ENTRY);
    }
    let next = this.spare.clear().extend(from.length);
    for (let start = starts; start < starts + 4 * DIGITS; start += 4) {
      const size = load<usize>(start);
      store<usize>(start, next);
      next += size;
    }
    for (let entry = from.start; entry < end; entry += ENTRY) {
      const start = starts + 4 * digit(entry, shift);
      const to = load<usize>(start);
      store<i64>(to, load<i64>(entry));
      store<i32>(to, load<i32>(entry, 8), 8);
      store<usize>(start, to + ENTRY);
    }
    this.entries = this.spare;
    this.spare = from;
  }
}

function digit(entry: usize, shift: u64): usize {
  return <usize>(load<u64>(entry) >> shift) & (DIGITS - 1);
}
