import { allocate, Cell, scratch } from "../runtime/heap";
import { Simd } from "./simd";

/** Bytes of any kind. The same class as `Text`, of which only the methods on characters need UTF-8. */
export type Bytes = Text;

/**
 * A view of UTF-8 that never changes. Making and slicing one copies nothing; one that is kept past its
 * call is copied then. Positions and `length` are in bytes. A method that takes text takes a `string` too.
 */
@final
export class Text {
  /** The heap's: the copy that it made when the text outlived a call. It expects these three fields in this order. */
  protected buffer: usize = 0;
  /** The address of the first byte, good until the call ends. At least 16 readable bytes follow the last. */
  readonly start: usize = 0;
  readonly length: i32 = 0;

  private constructor() {}

  /** For code that works on addresses. The bytes must stay as they are for as long as the text is in use. */
  @inline
  static view(start: usize, length: i32): Text {
    const cell = Cell.take();
    store<usize>(cell, 0, offsetof<Text>("buffer"));
    store<usize>(cell, start, offsetof<Text>("start"));
    store<i32>(cell, length, offsetof<Text>("length"));
    return changetype<Text>(cell);
  }

  /** Takes a `string`, a `Text`, or the bytes of a `Uint8Array`. */
  @inline
  static from<T>(value: T): Text {
    if (isString<T>()) return encode(changetype<string>(value));
    else if (value instanceof Uint8Array) return Text.copy(value.dataStart, value.length);
    else return <Text>value;
  }

  /** Like `from`, but a `string` costs no allocation. The result is good only until the next `borrow`: never keep it. */
  @inline
  static borrow<T>(value: T): Text {
    if (isString<T>()) return lend(changetype<string>(value));
    else return Text.from(value);
  }

  static copy(start: usize, length: i32): Text {
    const to = scratch(length);
    memory.copy(to, start, length);
    return Text.view(to, length);
  }

  @inline
  get end(): usize {
    return this.start + this.length;
  }

  @inline
  get isEmpty(): bool {
    return this.length === 0;
  }

  /** The number of Unicode code points. */
  @inline
  get characters(): i32 {
    return Simd.countCharacters(this.start, this.length);
  }

  @inline
  byteAt(index: i32): u8 {
    if (<u32>index >= <u32>this.length) throw new RangeError("The position is outside the text.");
    return load<u8>(this.start + index);
  }

  /** The code point that starts at a byte position. */
  codePointAt(index: i32): i32 {
    const lead = <i32>this.byteAt(index);
    if (lead < 0x80) return lead;
    const size = this.characterSizeAt(index);
    let point = lead & (0x7f >> size);
    for (let at = 1; at < size; at++) point = (point << 6) | (this.byteAt(index + at) & 0x3f);
    return point;
  }

  /** How many bytes the character that starts at a byte position takes. */
  @inline
  characterSizeAt(index: i32): i32 {
    return max(clz(~((<i32>this.byteAt(index)) << 24)), 1);
  }

  /** Negative positions count from the end, as in JavaScript. */
  @inline
  slice(from: i32, to: i32 = i32.MAX_VALUE): Text {
    const length = this.length;
    const start = from < 0 ? max(length + from, 0) : min(from, length);
    const end = to < 0 ? max(length + to, 0) : min(to, length);
    return Text.view(this.start + start, max(end - start, 0));
  }

  /** The first `count` characters. */
  first(count: i32): Text {
    let end = 0;
    for (; count > 0 && end < this.length; count--) end += this.characterSizeAt(end);
    return this.slice(0, end);
  }

  /** The last `count` characters. */
  @inline
  last(count: i32): Text {
    const start = this.start;
    const end = this.end;
    let at = end;
    while (count > 0 && at > start) count -= i32(load<i8>(--at) >= -64);
    return Text.view(at, <i32>(end - at));
  }

  /** Without the ASCII white space at both ends. */
  trim(): Text {
    let start = this.start;
    let end = this.end;
    while (start < end && isSpace(load<u8>(start))) start++;
    while (start < end && isSpace(load<u8>(end - 1))) end--;
    return Text.view(start, <i32>(end - start));
  }

  @inline
  equals<T>(other: T): bool {
    const text = Text.borrow(other);
    return this.length === text.length && this.hasAt(0, text);
  }

  /** Negative, zero or positive, in the order of code points. */
  compare(other: Text): i32 {
    const shorter = <usize>min(this.length, other.length);
    const same = Simd.commonPrefix(this.start, other.start, shorter);
    if (same === shorter) return this.length - other.length;
    return <i32>load<u8>(this.start + same) - <i32>load<u8>(other.start + same);
  }

  startsWith<T>(prefix: T): bool {
    const text = Text.borrow(prefix);
    return text.length <= this.length && this.hasAt(0, text);
  }

  endsWith<T>(suffix: T): bool {
    const text = Text.borrow(suffix);
    return text.length <= this.length && this.hasAt(this.length - text.length, text);
  }

  includes<T>(part: T): bool {
    return this.indexOf(part) >= 0;
  }

  /** The first byte position of `part` at or after `from`, or -1. */
  indexOf<T>(part: T, from: i32 = 0): i32 {
    const text = Text.borrow(part);
    const last = this.length - text.length;
    if (text.isEmpty) return min(max(from, 0), last);
    const lead = i8x16.splat(load<u8>(text.start));
    for (let block = max(from, 0); block <= last; block += 16) {
      for (let hits = i8x16.bitmask(i8x16.eq(v128.load(this.start + block), lead)); hits; hits &= hits - 1) {
        const at = block + ctz(hits);
        if (at > last) return -1;
        if (this.hasAt(at, text)) return at;
      }
    }
    return -1;
  }

  /** Makes an array each time; in a hot loop, `indexOf` and `slice` are faster. */
  split<T>(separator: T): Text[] {
    const text = Text.borrow(separator);
    assert(!text.isEmpty, "A text cannot be split at an empty separator.");
    const parts: Text[] = [];
    let from = 0;
    for (let at = this.indexOf(text); at >= 0; at = this.indexOf(text, from)) {
      parts.push(this.slice(from, at));
      from = at + text.length;
    }
    parts.push(this.slice(from));
    return parts;
  }

  concat<T>(other: T): Text {
    const text = Text.borrow(other);
    const to = scratch(this.length + text.length);
    Simd.copy(to, this.start, this.length);
    Simd.copy(to + this.length, text.start, text.length);
    return Text.view(to, this.length + text.length);
  }

  toUpperCase(): Text {
    return this.characters === this.length ? this.flipCase(0x61) : encode(this.toString().toUpperCase());
  }

  toLowerCase(): Text {
    return this.characters === this.length ? this.flipCase(0x41) : encode(this.toString().toLowerCase());
  }

  hash(): u32 {
    return Simd.hash(this.start, this.length);
  }

  /** Converts to UTF-16, which is many times slower than any other method here. */
  toString(): string {
    return String.UTF8.decodeUnsafe(this.start, this.length);
  }

  toArray(): Uint8Array {
    const array = new Uint8Array(this.length);
    memory.copy(array.dataStart, this.start, this.length);
    return array;
  }

  @operator("==")
  static same(a: Text | null, b: Text | null): bool {
    if (!changetype<usize>(a) || !changetype<usize>(b)) return changetype<usize>(a) === changetype<usize>(b);
    return changetype<Text>(a).equals(changetype<Text>(b));
  }

  @operator("!=")
  static different(a: Text | null, b: Text | null): bool {
    return !Text.same(a, b);
  }

  @inline
  private hasAt(index: i32, part: Text): bool {
    return Simd.commonPrefix(this.start + index, part.start, part.length) === <usize>part.length;
  }

  /** Changes the case of the 26 ASCII letters from `firstLetter`. */
  private flipCase(firstLetter: u32): Text {
    const to = scratch(this.length);
    for (let at = 0; at < this.length; at++) {
      const byte = <u32>load<u8>(this.start + at);
      store<u8>(to + at, byte - firstLetter < 26 ? byte ^ 0x20 : byte);
    }
    return Text.view(to, this.length);
  }
}

function isSpace(byte: u32): bool {
  return byte === 0x20 || byte - 9 < 5;
}

function encode(value: string): Text {
  const to = scratch(String.UTF8.byteLength(value));
  return Text.view(to, encodeAt(to, value));
}

/** A text outside the heap, which nothing refers to between calls. */
const LENT = memory.data(offsetof<Text>());
/** A longer string is rare, and not worth a buffer that stays. */
const LONGEST_LENT = 4096;
let lentBytes: ArrayBuffer | null = null;
/** Holding the string keeps its address from being given to another. */
let lentString: string | null = null;

function lend(value: string): Text {
  if (changetype<usize>(value) === changetype<usize>(lentString)) return changetype<Text>(LENT);
  if (value.length > LONGEST_LENT) return encode(value);
  if (!lentBytes) lentBytes = allocate(LONGEST_LENT * 3);
  const to = changetype<usize>(lentBytes);
  store<usize>(LENT, to, offsetof<Text>("start"));
  store<i32>(LENT, encodeAt(to, value), offsetof<Text>("length"));
  lentString = value;
  return changetype<Text>(LENT);
}

function encodeAt(to: usize, value: string): i32 {
  return <i32>(
    String.UTF8.encodeUnsafe(changetype<usize>(value), value.length, to, false, String.UTF8.ErrorMode.REPLACE)
  );
}
