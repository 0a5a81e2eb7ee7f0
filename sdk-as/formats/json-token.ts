import { Decimal } from "../values/decimal";
import { Simd } from "../values/simd";
import { Text } from "../values/text";
import { Writer } from "../values/writer";
import { MINUS, POINT, ZERO } from "./ascii";
import { writeUnescaped } from "./json-escapes";

/** Each is a bit, so that a number can be a set of them. */
export enum JsonKind {
  Fault = 0,
  Null = 1,
  Bool = 2,
  /** It fits an `i64`. */
  Integer = 4,
  /** Any other number. */
  Decimal = 8,
  String = 16,
  Array = 32,
  Object = 64,
}

/** A value or a key on a tape. An array's items follow it, and so do an object's keys, each before its value. */
@unmanaged
@final
export class JsonToken {
  @inline static readonly SIZE: i32 = 20;

  /** The addresses of its source. */
  start: usize = 0;
  end: usize = 0;
  /** The bytes of tape that it takes, with all that it holds. */
  span: i32 = 0;
  private tag: u8 = 0;
  /** A string has escapes, or a number has an exponent. */
  encoded: bool = false;
  /** A number's digits before and after the point, once any exponent is applied; 255 at most. */
  whole: u8 = 0;
  scale: u8 = 0;
  /** For the reader's own use. */
  note: i32 = 0;

  @inline
  get kind(): JsonKind {
    return <JsonKind>this.tag;
  }

  @inline
  set kind(kind: JsonKind) {
    this.tag = <u8>kind;
  }

  @inline
  set(kind: JsonKind, start: usize, end: usize): void {
    this.start = start;
    this.end = end;
    this.span = JsonToken.SIZE;
    store<u32>(changetype<usize>(this), kind, offsetof<JsonToken>("tag"));
  }

  @inline
  setDigits(whole: i32, scale: i32): void {
    this.whole = <u8>min(whole, 255);
    this.scale = <u8>min(scale, 255);
  }

  /** A container's first item or key, or a key's value. */
  @inline
  get following(): JsonToken {
    return changetype<JsonToken>(changetype<usize>(this) + JsonToken.SIZE);
  }

  /** The token after all that this one holds. It ends a walk through a container. */
  @inline
  get after(): JsonToken {
    return changetype<JsonToken>(changetype<usize>(this) + this.span);
  }

  @inline
  get source(): Text {
    return Text.view(this.start, <i32>(this.end - this.start));
  }

  get bool(): bool {
    return load<u8>(this.start) === 0x74;
  }

  /** The digits of a number, without its point. */
  get integer(): i64 {
    const negative = load<u8>(this.start) === MINUS;
    let value: i64 = 0;
    for (let at = this.start + usize(negative); at < this.end; at++) {
      const byte = load<u8>(at);
      if (byte !== POINT) value = value * 10 + <i64>(byte - ZERO);
    }
    return negative ? -value : value;
  }

  @inline
  get decimal(): Decimal {
    const small = !this.encoded && <i32>this.whole + <i32>this.scale <= 18;
    return small ? Decimal.of(this.integer, this.scale) : Decimal.parse(this.source);
  }

  get string(): Text {
    return this.encoded ? this.writeString(new Writer()).toText() : Text.view(this.start + 1, this.size);
  }

  @inline
  writeString(out: Writer): Writer {
    return this.encoded ? writeUnescaped(this.start + 1, this.end - 1, out) : out.copy(this.start + 1, this.size);
  }

  /** Whether a string is spelt exactly so, with no escape. */
  @inline
  spells(text: Text): bool {
    const size = this.size;
    return size === text.length && !this.encoded && Simd.commonPrefix(this.start + 1, text.start, size) === <usize>size;
  }

  @inline
  private get size(): i32 {
    return <i32>(this.end - this.start) - 2;
  }
}
