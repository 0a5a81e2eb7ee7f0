import { Decimal, Text, Writer } from "sluiceway/sdk";
import { Exact, writeDigits } from "../exact";
import { Arguments, binary, nothing, ternary, unary, variadic } from "../kernel";
import { Order } from "../order";
import { Item, Slot } from "../slots";
import { arena } from "../window";

/** Shorter lists are sorted by insertion, which allocates nothing. */
const LONG_LIST = 32;

export function defineLists(): void {
  variadic<i64>("list", (args) => {
    const list = Item.newList(args.count);
    for (let index = 0; index < args.count; index++) Item.of(list, index).set(args.get<i64>(index), args.isNull(index));
    return list;
  });
  unary<i64, i64>("list_length", (list) => Slot.length(list));
  binary<i64, i64, i64>("list_extract", (list, index) => {
    const at = index < 0 ? index + Slot.length(list) : index - 1;
    return <u64>at < <u64>Slot.length(list) ? valueOf(Item.of(list, <i32>at)) : nothing<i64>();
  });
  ternary<i64, i64, i64, i64>("list_slice", (list, first, last) => {
    const start = firstOfSlice(first, Slot.length(list));
    return Slot.span(changetype<usize>(Item.of(list, start)), max(endOfSlice(last, Slot.length(list)) - start, 0));
  });
  variadic<i64>("list_concat", concat);
  unary<i64, i64>("list_reverse", (list) => {
    const from = arena.length;
    for (let index = Slot.length(list) - 1; index >= 0; index--)
      Item.append(Item.of(list, index).slot, Item.of(list, index).isNull);
    return Item.appended(from);
  });
  binary<i64, Text, Writer>("join:text", (list, separator) =>
    join(list, separator, (slot) => arena.copy(Slot.start(slot), Slot.length(slot))),
  );
  binary<i64, Text, Writer>("join:int", (list, separator) =>
    join(list, separator, (slot) => writeDigits(slot, 0, arena)),
  );
  binary<i64, Text, Writer>("join:exact", (list, separator) =>
    join(list, separator, (slot) => Exact.write(slot, arena)),
  );
  defineFor<i64>("int");
  defineFor<f64>("float");
  defineFor<Decimal>("exact");
  defineFor<Text>("text");
}

function defineFor<T>(kind: string): void {
  binary<i64, i64, bool>(`list_contains:${kind}`, (list, value) => indexOf<T>(list, value, 1) >= 0);
  variadic<i64>(`list_position:${kind}`, (args) => {
    if (args.isNull(0)) return nothing<i64>();
    const list = args.get<i64>(0);
    const index = args.isNull(1) ? indexOfNull(list) : indexOf<T>(list, args.get<i64>(1), 1);
    return index < 0 ? nothing<i64>() : index + 1;
  });
  binary<i64, i64, i64>(`map_value:${kind}`, (map, key) => {
    const index = indexOf<T>(map, key, 2);
    return index < 0 ? nothing<i64>() : valueOf(Item.of(map, index + 1));
  });
  unary<i64, i64>(`list_sort:${kind}`, (list) => sorted<T>(list, false));
  // For a constant list, which must stay in its own memory.
  unary<i64, i64>(`sort in place:${kind}`, (list) => {
    memory.copy(Slot.start(list), Slot.start(sorted<T>(list, false)), Slot.length(list) * Item.SIZE);
    return list;
  });
  unary<i64, i64>(`list_distinct:${kind}`, (list) => sorted<T>(list, true));
}

/** Where a slice starts, from 0. Its bounds count from 1, or from the end if negative, and both are in it. */
export function firstOfSlice(first: i64, length: i32): i32 {
  return <i32>min(max(first < 0 ? first + length : first - 1, 0), <i64>length);
}

export function endOfSlice(last: i64, length: i32): i32 {
  return <i32>min(max(last < 0 ? last + length + 1 : last, 0), <i64>length);
}

function valueOf(item: Item): i64 {
  return item.isNull ? nothing<i64>() : item.slot;
}

function indexOf<T>(list: i64, value: i64, stride: i32): i32 {
  for (let index = 0; index < Slot.length(list); index += stride) {
    if (!Item.of(list, index).isNull && Order.same<T>(Item.of(list, index).slot, value)) return index;
  }
  return -1;
}

function indexOfNull(list: i64): i32 {
  for (let index = 0; index < Slot.length(list); index++) if (Item.of(list, index).isNull) return index;
  return -1;
}

function concat(args: Arguments): i64 {
  const from = arena.length;
  for (let index = 0; index < args.count; index++) {
    const list = args.get<i64>(index);
    if (!args.isNull(index)) arena.copy(Slot.start(list), Slot.length(list) * Item.SIZE);
  }
  return Item.appended(from);
}

function join(list: i64, separator: Text, write: (slot: i64) => Writer): Writer {
  let written = 0;
  for (let index = 0; index < Slot.length(list); index++) {
    if (Item.of(list, index).isNull) continue;
    if (written++ > 0) arena.write(separator);
    write(Item.of(list, index).slot);
  }
  return written === 0 && Slot.length(list) > 0 ? nothing<Writer>() : arena;
}

const slots: i64[] = [];

/** With nulls last, or with neither nulls nor repeats. */
function sorted<T>(list: i64, distinct: bool): i64 {
  const isShort = Slot.length(list) < LONG_LIST;
  slots.length = 0;
  for (let index = 0; index < Slot.length(list); index++) {
    const item = Item.of(list, index);
    if (item.isNull) continue;
    let at = slots.push(item.slot) - 1;
    for (; isShort && at > 0 && Order.of<T>(slots[at - 1], item.slot) > 0; at--) slots[at] = slots[at - 1];
    slots[at] = item.slot;
  }
  if (!isShort) slots.sort((a: i64, b: i64) => Order.of<T>(a, b));
  const from = arena.length;
  for (let index = 0; index < slots.length; index++) {
    if (!distinct || index === 0 || !Order.same<T>(slots[index - 1], slots[index])) Item.append(slots[index]);
  }
  for (let index = slots.length; !distinct && index < Slot.length(list); index++) Item.append(0, true);
  return Item.appended(from);
}
