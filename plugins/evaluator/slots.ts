// Every value is a slot of 64 bits, so that `case`, lists and the like work on all types alike:
//   bool, integers, dates and times: the number itself
//   floats: the bits of a float64
//   decimals: see exact.ts
//   text, JSON and bytes: an address, with the length in the upper half
//   lists, maps and structs: the address of their items, with the count in the upper half
//   intervals, patterns and zones: an address
import { Text } from "sluiceway/sdk";
import { arena } from "./window";

/** Room for the views of a kernel's arguments, which would otherwise cost a cell for each row. */
const VIEWS = memory.data(16 * 4, 16);

export class Slot {
  @inline
  static span(start: usize, length: i32): i64 {
    return <i64>start | ((<i64>length) << 32);
  }

  @inline
  static start(slot: i64): usize {
    return <usize>slot;
  }

  @inline
  static length(slot: i64): i32 {
    return <i32>(slot >> 32);
  }

  /** All that has been written to the arena since it had this length. */
  @inline
  static written(from: i32): i64 {
    return Slot.span(arena.start + from, arena.length - from);
  }

  /** A `Text` is good only until the next is read with the same `view`, 0 to 3. */
  @inline
  static read<T>(slot: i64, view: i32 = 0): T {
    if (isFloat<T>()) return <T>reinterpret<f64>(slot);
    else if (!isReference<T>()) return <T>slot;
    else if (Slot.holdsText<T>()) {
      store<i64>(VIEWS + view * 16 + offsetof<Text>("start"), slot);
      return changetype<T>(VIEWS + view * 16);
    } else return changetype<T>(<usize>slot);
  }

  @inline
  static of<T>(value: T): i64 {
    if (isFloat<T>()) return reinterpret<i64>(<f64>value);
    else if (!isReference<T>()) return <i64>value;
    else if (value instanceof Text) return Slot.span(value.start, value.length);
    else return <i64>changetype<usize>(value);
  }

  @inline
  private static holdsText<T>(): bool {
    if (isManaged<T>()) return idof<T>() === idof<Text>();
    else return false;
  }
}

/** An item of a list, a field of a struct, or a key or value of a map. */
@unmanaged
@final
export class Item {
  @inline static readonly SIZE: i32 = 16;

  slot: i64 = 0;
  isNull: bool = false;

  /** Counted from 0. */
  @inline
  static of(list: i64, index: i32): Item {
    return changetype<Item>(Slot.start(list) + index * Item.SIZE);
  }

  /** A list whose items are yet to be set. */
  static newList(count: i32): i64 {
    return Slot.span(arena.extend(count * Item.SIZE), count);
  }

  /** Adds an item to the list that is growing at the end of the arena. */
  @inline
  static append(slot: i64, isNull: bool = false): void {
    changetype<Item>(arena.extend(Item.SIZE)).set(slot, isNull);
  }

  /** The items that have been appended since the arena had this length. */
  static appended(from: i32): i64 {
    return Slot.span(arena.start + from, (arena.length - from) / Item.SIZE);
  }

  @inline
  set(slot: i64, isNull: bool = false): void {
    this.slot = slot;
    this.isNull = isNull;
  }
}

/** Months and days differ in length, so an interval keeps them apart from its microseconds. */
@unmanaged
@final
export class Interval {
  months: i32 = 0;
  days: i32 = 0;
  micros: i64 = 0;

  static of(months: i32, days: i32, micros: i64): Interval {
    const interval = changetype<Interval>(arena.extend(<i32>offsetof<Interval>()));
    interval.months = months;
    interval.days = days;
    interval.micros = micros;
    return interval;
  }
}
