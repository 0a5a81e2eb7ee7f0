import { itoa_buffered } from "util/number";
import { allocate, scratch } from "../runtime/heap";
import { Simd } from "./simd";
import { Text } from "./text";

const LONGEST_INTEGER = 20;
const DIGITS = memory.data(LONGEST_INTEGER * 2);

/** Bytes or text that grow at the end. Every method that writes returns the writer. */
export class Writer {
  /** Bytes written. Lower it to take some back. */
  length: i32 = 0;
  private storage: ArrayBuffer = allocate(0);
  private capacity: i32 = 0;

  /** The address of the first byte, good until the next write. */
  @inline
  get start(): usize {
    return changetype<usize>(this.storage);
  }

  /** Takes a `Text`, a `string`, or a whole number to write in digits. */
  @inline
  write<T>(value: T): Writer {
    if (isInteger<T>()) return this.digits(value);
    else {
      const text = Text.borrow(value);
      return this.copy(text.start, text.length);
    }
  }

  @inline
  repeat(text: Text, times: i32): Writer {
    if (text.length === 1) return this.fill(load<u8>(text.start), times);
    for (; times > 0; times--) this.write(text);
    return this;
  }

  @inline
  byte(value: u32): Writer {
    store<u8>(this.extend(1), value);
    return this;
  }

  @inline
  fill(byte: u8, count: i32): Writer {
    if (count > 0) Simd.fill(this.extend(count), byte, count);
    return this;
  }

  /** Writes a number's own bytes, little-endian. */
  @inline
  put<T>(value: T): Writer {
    store<T>(this.extend(<i32>sizeof<T>()), value);
    return this;
  }

  /** Writes bytes after their length, so that `Reader.sized` can tell where they end. */
  sized(bytes: Text): Writer {
    return this.put<i32>(bytes.length).write(bytes);
  }

  codePoint(point: i32): Writer {
    if (point < 0x80) return this.byte(point);
    const trailing = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    this.byte((0xff80 >> trailing) | (point >> (6 * trailing)));
    for (let shift = 6 * (trailing - 1); shift >= 0; shift -= 6) this.byte(0x80 | ((point >> shift) & 0x3f));
    return this;
  }

  @inline
  byteAt(index: i32): u8 {
    if (<u32>index >= <u32>this.length) throw new RangeError("The byte has not been written.");
    return load<u8>(this.start + index);
  }

  /** A copy of what was written. */
  toText(): Text {
    return this.slice(0, this.length);
  }

  /** A copy of a part of what was written. */
  slice(from: i32, to: i32): Text {
    if (<u32>from > <u32>to || <u32>to > <u32>this.length) throw new RangeError("The part has not been written.");
    const copy = scratch(to - from);
    Simd.copy(copy, this.start + from, to - from);
    return Text.view(copy, to - from);
  }

  toString(): string {
    return String.UTF8.decodeUnsafe(this.start, this.length);
  }

  @inline
  clear(): Writer {
    this.length = 0;
    return this;
  }

  // The rest is for code that works on addresses.

  /** The source must have 16 readable bytes after it, as every text and writer has. */
  @inline
  copy(from: usize, size: i32): Writer {
    Simd.copy(this.extend(size), from, size);
    return this;
  }

  /** Adds `size` bytes for the caller to fill, and returns their address. */
  @inline
  extend(size: i32): usize {
    const at = this.reserve(size);
    this.length += size;
    return at;
  }

  /** Makes room for `size` bytes, with 64 to spare, and returns their address. `length` stays. */
  @inline
  reserve(size: i32): usize {
    if (<u32>size > <u32>(this.capacity - this.length)) this.grow(size);
    return this.start + this.length;
  }

  private grow(size: i32): void {
    const capacity = max<usize>(<usize>this.length + <usize>size, max<usize>(<usize>this.capacity * 2, 64));
    const buffer = allocate(max(capacity, <usize>size));
    memory.copy(changetype<usize>(buffer), this.start, this.length);
    this.storage = buffer;
    this.capacity = <i32>capacity;
  }

  private digits<T>(value: T): Writer {
    const count = <i32>itoa_buffered<T>(DIGITS, value);
    const to = this.extend(count);
    for (let at = 0; at < count; at++) store<u8>(to + at, load<u8>(DIGITS + at * 2));
    return this;
  }
}
