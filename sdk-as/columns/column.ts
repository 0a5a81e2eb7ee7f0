// Columns that a plugin reads. Each is made once and shows the batch of the call in progress.
import { Decimal } from "../values/decimal";
import { Simd } from "../values/simd";
import { Bytes, Text } from "../values/text";
import { Writer } from "../values/writer";
import { Type } from "./type";

/** The buffers of a batch, in the order of its columns. */
export abstract class Buffers {
  abstract next(): Bytes;
}

/** For code that is generic over columns: anything with a value for each row. */
export interface Cells<T> {
  get(row: i32): T;
}

export abstract class Column {
  /** Rows in the batch; none between calls. */
  length: i32 = 0;
  /** The address of the validity bits, or 0 when no row is null. */
  validity: usize = 0;
  /** The address of the values, laid out as docs/batch-format.md says. */
  values: usize = 0;
  /** A list's items, a map's keys and values, or a struct's fields. */
  children: Column[] = [];

  constructor(readonly type: Type) {}

  @inline
  isNull(row: i32): bool {
    this.check(row);
    return this.validity !== 0 && !bitAt(this.validity, row);
  }

  /** Appends a cell in a form that `Builder.unpack` reads. With `asKey`, equal cells give equal bytes. */
  pack(row: i32, out: Writer, asKey: bool = false): void {
    const present = !this.isNull(row);
    out.byte(u32(present));
    if (present) this.packValue(row, out, asKey);
  }

  attach(buffers: Buffers, rows: i32): void {
    const validity = buffers.next();
    this.validity = validity.isEmpty ? 0 : validity.start;
    this.length = rows;
    this.attachValues(buffers);
  }

  detach(): void {
    this.length = 0;
    for (let index = 0; index < this.children.length; index++) this.children[index].detach();
  }

  protected attachValues(buffers: Buffers): void {
    this.values = buffers.next().start;
  }

  protected abstract packValue(row: i32, out: Writer, asKey: bool): void;

  @inline
  protected check(row: i32): void {
    if (<u32>row >= <u32>this.length) throw new RangeError("The row is not in this batch.");
  }
}

function bitAt(bits: usize, index: i32): bool {
  return ((load<u8>(bits + (index >> 3)) >> (<u8>index & 7)) & 1) !== 0;
}

@final
export class BoolColumn extends Column {
  @inline
  get(row: i32): bool {
    this.check(row);
    return bitAt(this.values, row);
  }

  protected packValue(row: i32, out: Writer, _asKey: bool): void {
    out.byte(u32(this.get(row)));
  }
}

@final
export class FixedColumn<T> extends Column {
  @inline
  get(row: i32): T {
    this.check(row);
    return load<T>(this.values + <usize>row * sizeof<T>());
  }

  protected packValue(row: i32, out: Writer, asKey: bool): void {
    const value = this.get(row);
    // Floats have two zeros and many NaNs, which must make one key each.
    if (isFloat<T>() && asKey) out.put<T>(isNaN(value) ? <T>NaN : value + <T>0);
    else out.put<T>(value);
  }
}

/** Also dates, as days since 1970, and file handles. */
export type Int32Column = FixedColumn<i32>;
/** Also times, as nanoseconds since midnight, and timestamps, as units since 1970. */
export type Int64Column = FixedColumn<i64>;
export type Float32Column = FixedColumn<f32>;
export type Float64Column = FixedColumn<f64>;

/** Types `decimal` and `number`. */
@final
export class DecimalColumn extends Column {
  private scales: usize = 0;

  @inline
  get(row: i32): Decimal {
    this.check(row);
    const at = this.values + <usize>row * 16;
    const scale = this.scales ? <i32>load<u8>(this.scales + row) : this.type.scale;
    return Decimal.fromBits(load<u64>(at), load<i64>(at, 8), scale);
  }

  protected attachValues(buffers: Buffers): void {
    this.values = buffers.next().start;
    if (this.type.kind === "number") this.scales = buffers.next().start;
  }

  protected packValue(row: i32, out: Writer, asKey: bool): void {
    const value = asKey && this.scales ? this.get(row).normalized() : this.get(row);
    out.put<u64>(value.low).put<i64>(value.high).byte(value.scale);
  }
}

/** A column whose rows are ranges: of bytes, or of the rows of its children. */
export abstract class RangeColumn extends Column {
  /** The address of `length + 1` int32 offsets. */
  offsets: usize = 0;

  @inline
  start(row: i32): i32 {
    this.check(row);
    return load<i32>(this.offsets + <usize>row * 4);
  }

  @inline
  end(row: i32): i32 {
    this.check(row);
    return load<i32>(this.offsets + <usize>row * 4, 4);
  }

  @inline
  size(row: i32): i32 {
    const start = this.start(row);
    return load<i32>(this.offsets + <usize>row * 4, 4) - start;
  }

  /** The size of all rows together. */
  get total(): i32 {
    return this.length ? this.end(this.length - 1) : 0;
  }
}

/** Types `text`, `json` and `bytes`. */
@final
export class TextColumn extends RangeColumn {
  @inline
  get(row: i32): Text {
    const start = this.start(row);
    return Text.view(this.values + start, load<i32>(this.offsets + <usize>row * 4, 4) - start);
  }

  /** Whether every character of every row is one byte. */
  get isAscii(): bool {
    const total = this.total;
    let at = Simd.asciiBlocks(this.values, total);
    while (at < total && load<i8>(this.values + at) >= 0) at++;
    return at === total;
  }

  protected attachValues(buffers: Buffers): void {
    this.offsets = buffers.next().start;
    this.values = buffers.next().start;
  }

  protected packValue(row: i32, out: Writer, _asKey: bool): void {
    const start = this.start(row);
    const size = this.end(row) - start;
    out.put<i32>(size).copy(this.values + start, size);
  }
}

/** Types `list` and `map`. A row's items are rows `start(row)` up to `end(row)` of the children. */
@final
export class ListColumn extends RangeColumn {
  /** A list's items, or a map's values. */
  items<C extends Column>(): C {
    return <C>this.children[this.children.length - 1];
  }

  keys<C extends Column>(): C {
    return <C>this.children[0];
  }

  protected attachValues(buffers: Buffers): void {
    this.offsets = buffers.next().start;
    for (let index = 0; index < this.children.length; index++) this.children[index].attach(buffers, this.total);
  }

  protected packValue(row: i32, out: Writer, asKey: bool): void {
    out.put<i32>(this.end(row) - this.start(row));
    for (let item = this.start(row); item < this.end(row); item++) {
      for (let index = 0; index < this.children.length; index++) this.children[index].pack(item, out, asKey);
    }
  }
}

@final
export class StructColumn extends Column {
  field<C extends Column>(index: i32): C {
    return <C>this.children[index];
  }

  protected attachValues(buffers: Buffers): void {
    for (let index = 0; index < this.children.length; index++) this.children[index].attach(buffers, this.length);
  }

  protected packValue(row: i32, out: Writer, asKey: bool): void {
    for (let index = 0; index < this.children.length; index++) this.children[index].pack(row, out, asKey);
  }
}
