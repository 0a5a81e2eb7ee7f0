// Moves values between slots and the SDK's columns.
import {
  BoolBuilder,
  BoolColumn,
  Builder,
  Column,
  DecimalBuilder,
  DecimalColumn,
  Float32Builder,
  Float32Column,
  Float64Builder,
  Float64Column,
  Int32Builder,
  Int32Column,
  Int64Builder,
  Int64Column,
  ListBuilder,
  ListColumn,
  Reader,
  StructBuilder,
  TextBuilder,
  TextColumn,
  Type,
  Writer,
} from "sluiceway/sdk";
import { Exact } from "./exact";
import { Vector } from "./node";
import { Item, Slot } from "./slots";
import { Rows } from "./window";

enum Layout {
  Text,
  Bool,
  Int32,
  Int64,
  Float32,
  Float64,
  Decimal,
  /** A list, or a map, whose keys and values take turns. */
  List,
  Struct,
}

export const DENSE = -1;

const packed = new Writer();

/** Reads and writes the cells of one type. */
@final
export class Cells {
  private layout: Layout;
  /** Of a decimal, or -1 where each row has its own. */
  private scale: i32;
  private children: Cells[] = [];

  constructor(type: Type) {
    this.layout = layoutOf(type);
    this.scale = type.kind === "decimal" ? type.scale : -1;
    for (let index = 0; index < type.fields.length; index++) this.children.push(new Cells(type.fields[index].type));
  }

  /** Each row's cell is at `first + row`. With `DENSE`, the column has only these rows. */
  load(column: Column, first: i32, rows: Rows, result: Vector): void {
    const layout = this.layout;
    const values = column.values;
    const validity = column.validity;
    for (let at = 0, count = rows.count; at < count; at++) {
      const row = rows.at(at);
      const cell = first === DENSE ? at : first + row;
      if (validity && column.isNull(cell)) result.setNull(row);
      else if (layout === Layout.Text) result.set(row, Cells.textAt(changetype<TextColumn>(column), cell));
      else if (layout === Layout.Int64 || layout === Layout.Float64) result.set(row, load<i64>(values + (cell << 3)));
      else if (layout === Layout.Decimal && this.scale >= 0 && isShort(values + (cell << 4)))
        result.set(row, Exact.of(load<i64>(values + (cell << 4)), this.scale));
      else result.set(row, this.read(column, cell));
    }
  }

  /** The other way. Nulls are passed over, which makes them null. */
  store(values: Vector, rows: Rows, builder: Builder, first: i32): void {
    const isText = this.layout === Layout.Text;
    const isInt64 = this.layout === Layout.Int64 || this.layout === Layout.Float64;
    for (let at = 0, count = rows.count; at < count; at++) {
      const row = rows.at(at);
      if (values.isNull(row)) continue;
      const cell = first === DENSE ? at : first + row;
      const slot = values.slot(row);
      if (isText) changetype<TextBuilder>(builder).at(cell).copy(Slot.start(slot), Slot.length(slot));
      else if (isInt64) changetype<Int64Builder>(builder).set(cell, slot);
      else this.write(slot, builder, cell);
    }
  }

  @inline
  private static textAt(column: TextColumn, cell: i32): i64 {
    const offset = column.offsets + (cell << 2);
    return Slot.span(column.values + load<i32>(offset), load<i32>(offset, 4) - load<i32>(offset));
  }

  private read(column: Column, cell: i32): i64 {
    switch (this.layout) {
      case Layout.Text:
        return Cells.textAt(changetype<TextColumn>(column), cell);
      case Layout.Bool:
        return i64(changetype<BoolColumn>(column).get(cell));
      case Layout.Int32:
        return changetype<Int32Column>(column).get(cell);
      case Layout.Int64:
        return changetype<Int64Column>(column).get(cell);
      case Layout.Float32:
        return Slot.of<f32>(changetype<Float32Column>(column).get(cell));
      case Layout.Float64:
        return Slot.of<f64>(changetype<Float64Column>(column).get(cell));
      case Layout.Decimal:
        return Exact.from(changetype<DecimalColumn>(column).get(cell));
      case Layout.List:
        return this.readItems(
          column,
          changetype<ListColumn>(column).start(cell),
          changetype<ListColumn>(column).end(cell),
        );
      default:
        return this.readItems(column, cell, cell + 1);
    }
  }

  private readItems(column: Column, start: i32, end: i32): i64 {
    const children = this.children;
    const list = Item.newList((end - start) * children.length);
    for (let cell = start, index = 0; cell < end; cell++) {
      for (let child = 0; child < children.length; child++) {
        const inner = column.children[child];
        const isNull = inner.isNull(cell);
        Item.of(list, index++).set(isNull ? 0 : children[child].read(inner, cell), isNull);
      }
    }
    return list;
  }

  private write(slot: i64, builder: Builder, cell: i32): void {
    const layout = this.layout;
    if (layout === Layout.Text) changetype<TextBuilder>(builder).at(cell).copy(Slot.start(slot), Slot.length(slot));
    else if (layout === Layout.Bool) changetype<BoolBuilder>(builder).set(cell, slot !== 0);
    else if (layout === Layout.Int32) changetype<Int32Builder>(builder).set(cell, <i32>slot);
    else if (layout === Layout.Int64) changetype<Int64Builder>(builder).set(cell, slot);
    else if (layout === Layout.Float32) changetype<Float32Builder>(builder).set(cell, Slot.read<f32>(slot));
    else if (layout === Layout.Float64) changetype<Float64Builder>(builder).set(cell, Slot.read<f64>(slot));
    else if (layout === Layout.Decimal) writeDecimal(slot, builder, cell);
    else this.writeItems(slot, builder, cell);
  }

  private writeItems(list: i64, builder: Builder, cell: i32): void {
    const children = this.children;
    const isList = this.layout === Layout.List;
    if (isList) changetype<ListBuilder>(builder).begin(cell);
    else changetype<StructBuilder>(builder).begin(cell);
    for (let index = 0; index < Slot.length(list); ) {
      const inner = isList ? changetype<ListBuilder>(builder).add() : cell;
      for (let child = 0; child < children.length; child++) {
        const item = Item.of(list, index++);
        if (!item.isNull) children[child].write(item.slot, builder.children[child], inner);
      }
    }
  }
}

/** A `number` goes into a column as text, and to a plugin's function as it is. */
function writeDecimal(slot: i64, builder: Builder, cell: i32): void {
  if (builder instanceof TextBuilder) {
    Exact.write(slot, changetype<TextBuilder>(builder).at(cell));
    return;
  }
  const value = Exact.toDecimal(slot);
  if (builder instanceof DecimalBuilder) {
    assert(changetype<DecimalBuilder>(builder).set(cell, value), "A decimal does not fit the type that it was given.");
    return;
  }
  packed.clear().byte(1).put<u64>(value.low).put<i64>(value.high).byte(value.scale);
  builder.unpack(cell, new Reader(packed.toText()));
}

/** Whether the 128-bit integer at this address fits 64 bits. */
function isShort(at: usize): bool {
  return load<i64>(at, 8) === load<i64>(at) >> 63;
}

function layoutOf(type: Type): Layout {
  const kind = type.kind;
  if (kind === "bool") return Layout.Bool;
  if (kind === "int32" || kind === "date") return Layout.Int32;
  if (kind === "int64" || type.isTemporal) return Layout.Int64;
  if (type.isFloat) return kind === "float32" ? Layout.Float32 : Layout.Float64;
  if (type.isExact) return Layout.Decimal;
  if (type.isNested) return kind === "struct" ? Layout.Struct : Layout.List;
  return Layout.Text;
}
