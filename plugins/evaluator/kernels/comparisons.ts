import { Decimal, Text } from "sluiceway/sdk";
import { trimSpaces } from "sluiceway/sdk/std";
import { Arguments, binary, nothing, refuse, unary, variadic } from "../kernel";
import { Order } from "../order";
import { Interval, Item, Slot } from "../slots";

export function defineComparisons(): void {
  defineFor<i64>("int");
  defineFor<f64>("float");
  defineFor<Decimal>("exact");
  defineFor<Text>("text");
  defineFor<Interval>("interval");

  unary<bool, bool>("not", (value) => !value);
  variadic<bool>("is null", (args) => args.isNull(0));
  unary<Text, bool>("error", (message) => refuse<bool>(message.toString(), "raised"));
  // Reached when two untyped texts could not be ordered. Blank text is null, whatever its use.
  binary<Text, Text, bool>("unordered", (a, b) =>
    trimSpaces(a).trim().isEmpty || trimSpaces(b).trim().isEmpty
      ? nothing<bool>()
      : refuse<bool>("the two are not both numbers or both times; to order text, write `::text`", "not-convertible"),
  );
}

function defineFor<T>(kind: string): void {
  binary<i64, i64, bool>(`=:${kind}`, (a, b) => Order.same<T>(a, b));
  binary<i64, i64, bool>(`<>:${kind}`, (a, b) => !Order.same<T>(a, b));
  binary<i64, i64, bool>(`<:${kind}`, (a, b) => Order.of<T>(a, b) < 0);
  binary<i64, i64, bool>(`<=:${kind}`, (a, b) => Order.of<T>(a, b) <= 0);
  binary<i64, i64, bool>(`in:${kind}`, (value, list) => isInSorted<T>(value, list));
  variadic<i64>(`greatest:${kind}`, (args) => extreme<T>(args, 1));
  variadic<i64>(`least:${kind}`, (args) => extreme<T>(args, -1));
}

function isInSorted<T>(value: i64, list: i64): bool {
  for (let low = 0, high = Slot.length(list); low < high; ) {
    const middle = (low + high) >> 1;
    const order = Order.of<T>(value, Item.of(list, middle).slot);
    if (order === 0) return true;
    if (order < 0) high = middle;
    else low = middle + 1;
  }
  return false;
}

function extreme<T>(args: Arguments, direction: i32): i64 {
  let best: i64 = 0;
  let found = false;
  for (let index = 0; index < args.count; index++) {
    if (args.isNull(index)) continue;
    const value = args.get<i64>(index);
    if (!found || Order.of<T>(value, best) * direction > 0) best = value;
    found = true;
  }
  return found ? best : nothing<i64>();
}
