import { Decimal, Type, Value, Writer } from "sluiceway/sdk";
import { Exact } from "./exact";
import { Node, Vector } from "./node";
import { Item, Slot } from "./slots";
import { Rows, Window } from "./window";

/** The same value in every row. */
@final
export class Constant extends Node {
  slot: i64 = 0;
  // A slot is a plain number to the heap, so these keep what it points to alive.
  private buffers: Writer[] = [];
  private decimals: Decimal[] = [];
  private source: Node | null = null;
  private isNull: bool = false;
  private filled: bool = false;

  /** What a node has computed from constants. */
  static of(slot: i64, source: Node): Constant {
    const constant = new Constant();
    constant.source = source;
    constant.slot = slot;
    return constant;
  }

  static read(value: Value, type: Type): Constant {
    const constant = new Constant();
    constant.isNull = value.isNil;
    if (!value.isNil) constant.slot = constant.slotOf(value, type);
    return constant;
  }

  evaluate(_rows: Rows): Vector {
    for (let row = 0; !this.filled && row < Window.capacity; row++) this.vector.set(row, this.slot, this.isNull);
    this.filled = true;
    return this.vector;
  }

  private slotOf(value: Value, type: Type): i64 {
    const kind = type.kind;
    if (type.isFloat) return Slot.of<f64>(value.float);
    if (kind === "decimal" || kind === "number") {
      const slot = Exact.from(Decimal.parse(value.text));
      this.decimals.push(Exact.toDecimal(slot));
      return slot;
    }
    if (kind === "bool" || type.isExact || type.isTemporal) return wholeNumber(value);
    const bytes = new Writer();
    const items = value.items;
    this.buffers.push(bytes);
    if (kind === "list") {
      const list = Slot.span(bytes.extend(items.length * Item.SIZE), items.length);
      for (let index = 0; index < items.length; index++)
        Item.of(list, index).set(this.slotOf(items[index], type.fields[0].type));
      return list;
    }
    if (kind !== "interval") return Slot.span(bytes.write(value.text).start, bytes.length);
    return bytes
      .put<i32>(<i32>wholeNumber(items[0]))
      .put<i32>(<i32>wholeNumber(items[1]))
      .put<i64>(wholeNumber(items[2])).start;
  }
}

function wholeNumber(digits: Value): i64 {
  return i64.parse(digits.string);
}
