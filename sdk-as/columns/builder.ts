// Columns that a plugin makes. Each is made once, and emptied when its rows go into a reply.
import { Decimal } from "../values/decimal";
import { Encoder } from "../values/msgpack";
import { Reader } from "../values/reader";
import { Simd } from "../values/simd";
import { Text } from "../values/text";
import { Writer } from "../values/writer";
import { Column, TextColumn } from "./column";
import { Type } from "./type";

const inTransit = new Writer();
const transitReader = new Reader(inTransit.toText());

/** Rows are set in rising order. A row that is passed over is null. */
export abstract class Builder {
  /** The first row that can still be set. */
  length: i32 = 0;
  /** A list's items, a map's keys and values, or a struct's fields. */
  children: Builder[] = [];
  protected values: Writer = new Writer();
  /** Written only as far as the last null. */
  protected validity: Writer = new Writer();

  constructor(readonly type: Type) {}

  /** Sets a row to a cell that `Column.pack` wrote from a column of the same type. */
  unpack(row: i32, packed: Reader): void {
    if (packed.get<u8>()) this.unpackValue(row, packed);
    else this.padTo(row + 1);
  }

  /** Sets a row to a cell of a column of the same type. */
  copy(row: i32, column: Column, from: i32): void {
    column.pack(from, inTransit.clear());
    this.unpack(row, transitReader.reset(inTransit.toText()));
  }

  /** Makes every row before `row` that was not set null. */
  padTo(row: i32): void {
    if (row < this.length) throw new RangeError("Set the rows of a column in rising order, once each.");
    const validity = this.validity;
    while (this.length < row) {
      const byte = this.length >> 3;
      validity.fill(0xff, byte + 1 - validity.length);
      store<u8>(validity.start + byte, load<u8>(validity.start + byte) & ~(1 << (<u8>this.length & 7)));
      this.padValue();
      this.length++;
    }
  }

  /** Writes the buffers of `rows` rows. */
  encode(out: Encoder, rows: i32): void {
    if (this.length > rows) throw new RangeError("A column has more rows than its output. Call `add` for each row.");
    this.padTo(rows);
    if (this.validity.length) this.validity.fill(0xff, ((rows + 7) >> 3) - this.validity.length);
    out.bufferOf(this.validity);
    this.encodeValues(out);
  }

  clear(): void {
    this.length = 0;
    this.values.clear();
    this.validity.clear();
    for (let index = 0; index < this.children.length; index++) this.children[index].clear();
  }

  @inline
  protected claim(row: i32): void {
    if (row !== this.length) this.padTo(row);
    this.length = row + 1;
  }

  protected encodeValues(out: Encoder): void {
    out.bufferOf(this.values);
  }

  /** Appends what lies under a null. */
  protected abstract padValue(): void;

  protected abstract unpackValue(row: i32, packed: Reader): void;
}

@final
export class BoolBuilder extends Builder {
  set(row: i32, value: bool): void {
    this.claim(row);
    if ((row & 7) === 0) this.values.byte(0);
    const at = this.values.start + (row >> 3);
    store<u8>(at, load<u8>(at) | (u8(value) << (<u8>row & 7)));
  }

  protected padValue(): void {
    if ((this.length & 7) === 0) this.values.byte(0);
  }

  protected unpackValue(row: i32, packed: Reader): void {
    this.set(row, packed.get<bool>());
  }
}

@final
export class FixedBuilder<T> extends Builder {
  @inline
  set(row: i32, value: T): void {
    this.claim(row);
    this.values.put<T>(value);
  }

  protected padValue(): void {
    this.values.put<T>(<T>0);
  }

  protected unpackValue(row: i32, packed: Reader): void {
    this.set(row, packed.get<T>());
  }
}

/** Also dates. */
export type Int32Builder = FixedBuilder<i32>;
/** Also times and timestamps. */
export type Int64Builder = FixedBuilder<i64>;
export type Float32Builder = FixedBuilder<f32>;
export type Float64Builder = FixedBuilder<f64>;

@final
export class DecimalBuilder extends Builder {
  /** Rounds to the column's scale. Returns false, and sets nothing, when the value has too many digits. */
  @inline
  set(row: i32, value: Decimal): bool {
    const rounded = value.round(this.type.scale);
    if (!rounded.fits(this.type.precision)) return false;
    this.claim(row);
    const at = this.values.extend(16);
    store<u64>(at, rounded.low);
    store<i64>(at, rounded.high, 8);
    return true;
  }

  protected padValue(): void {
    this.values.fill(0, 16);
  }

  protected unpackValue(row: i32, packed: Reader): void {
    this.set(row, Decimal.fromBits(packed.get<u64>(), packed.get<i64>(), packed.get<u8>()));
  }
}

/** Types `text`, `json` and `bytes`. */
@final
export class TextBuilder extends Builder {
  private offsets: Writer = new Writer();
  /** After `copyAll`: where the values came from, how many they are, and the first that can still be covered. */
  private copied: usize = 0;
  private copiedRows: i32 = 0;
  private uncovered: i32 = 0;

  /** Starts a row. Its value is all that is written to the result before the next row starts. */
  @inline
  at(row: i32): Writer {
    this.claim(row);
    this.offsets.put<i32>(this.values.length);
    return this.values;
  }

  /** Takes a `Text` or a `string`. */
  @inline
  set<T>(row: i32, value: T): void {
    const text = Text.borrow(value);
    this.at(row).write(text);
  }

  /** Sets every row, at once, to that of `column`. */
  copyAll(column: TextColumn): void {
    if (this.length > 0) throw new RangeError("`copyAll` sets every row, so none may be set before it.");
    this.length = column.length;
    this.uncovered = 0;
    this.copiedRows = column.length;
    if (column.validity) this.validity.copy(column.validity, (column.length + 7) >> 3);
    // The last offset is there for `cover`, but does not count until the column is encoded.
    this.offsets.copy(column.offsets, column.length * 4 + 4);
    this.offsets.length -= 4;
    this.values.copy(column.values, column.total);
    this.copied = column.values;
  }

  /** After `copyAll`, writes a character of one byte over the first `count` bytes of a row. */
  @inline
  cover(row: i32, count: i32, character: Text): void {
    if (row < this.uncovered || row >= this.copiedRows)
      throw new RangeError("Cover rows after `copyAll`, in rising order.");
    const at = this.offsets.start + <usize>row * 4;
    const start = load<i32>(at);
    if (<u32>count > <u32>(load<i32>(at, 4) - start)) throw new RangeError("The row has fewer bytes than that.");
    this.uncovered = row + 1;
    Simd.cover(this.values.start + start, this.copied + start, count, v128.load8_splat(character.start));
  }

  clear(): void {
    super.clear();
    this.copiedRows = 0;
    this.offsets.clear();
  }

  protected padValue(): void {
    this.offsets.put<i32>(this.values.length);
  }

  protected encodeValues(out: Encoder): void {
    this.padValue();
    out.bufferOf(this.offsets);
    out.bufferOf(this.values);
  }

  protected unpackValue(row: i32, packed: Reader): void {
    const size = packed.get<i32>();
    this.at(row).copy(packed.skip(size), size);
  }
}

/** Types `list` and `map`: `begin` a row, then `add` each item and set that row of the children. */
@final
export class ListBuilder extends Builder {
  private count: i32 = 0;

  /** A list's items, or a map's values. */
  items<B extends Builder>(): B {
    return <B>this.children[this.children.length - 1];
  }

  keys<B extends Builder>(): B {
    return <B>this.children[0];
  }

  begin(row: i32): void {
    this.claim(row);
    this.padValue();
  }

  /** Adds an item to the row that was begun, and returns its row in the children. */
  add(): i32 {
    return this.count++;
  }

  clear(): void {
    super.clear();
    this.count = 0;
  }

  protected padValue(): void {
    this.values.put<i32>(this.count);
  }

  protected encodeValues(out: Encoder): void {
    this.padValue();
    out.bufferOf(this.values);
    for (let index = 0; index < this.children.length; index++) this.children[index].encode(out, this.count);
  }

  protected unpackValue(row: i32, packed: Reader): void {
    this.begin(row);
    for (let left = packed.get<i32>(); left > 0; left--) {
      const item = this.add();
      for (let index = 0; index < this.children.length; index++) this.children[index].unpack(item, packed);
    }
  }
}

/** `begin` a row, then set the same row of its fields. */
@final
export class StructBuilder extends Builder {
  field<B extends Builder>(index: i32): B {
    return <B>this.children[index];
  }

  begin(row: i32): void {
    this.claim(row);
  }

  protected padValue(): void {}

  protected encodeValues(out: Encoder): void {
    for (let index = 0; index < this.children.length; index++) this.children[index].encode(out, this.length);
  }

  protected unpackValue(row: i32, packed: Reader): void {
    this.begin(row);
    for (let index = 0; index < this.children.length; index++) this.children[index].unpack(row, packed);
  }
}
