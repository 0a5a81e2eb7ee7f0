// Checks one JSON value and lists its tokens, so that a record is known to be sound before any of it is used.
import { Bytes, Text } from "../values/text";
import { Writer } from "../values/writer";
import {
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  CR,
  LF,
  MINUS,
  OPEN_BRACE,
  OPEN_BRACKET,
  PLUS,
  POINT,
  QUOTE,
  SPACE,
  TAB,
  ZERO,
} from "./ascii";
import { escapeSize, LONE_SURROGATE } from "./json-escapes";
import { JsonKind, JsonToken } from "./json-token";

export const MOST_NESTING = 200;
const TRUE: u32 = 0x65757274;
const ALSE: u32 = 0x65736c61;
const NULL: u32 = 0x6c6c756e;
/** An exponent this large puts a number outside every decimal type. */
const FAR: i32 = 9999;

@final
export class JsonTape {
  /** Where reading goes on. After a fault, where that is: the length, if the bytes ended too soon. */
  position: i32 = 0;
  /** Line ends passed so far. */
  line: i32 = 0;
  /** The byte that lines are counted by. */
  lineEnd: u8 = LF;
  /** Line ends are white space. */
  spansLines: bool = true;
  /** The last value has an escape for half of a character. */
  hasLoneSurrogate: bool = false;
  tooDeep: bool = false;
  private base: usize = 0;
  private end: usize = 0;
  private tokens: Writer = new Writer();

  /** The bytes are used until the call ends. */
  open(bytes: Bytes): void {
    this.base = bytes.start;
    this.end = bytes.end;
    this.position = 0;
    this.line = 0;
  }

  /** The first token of the last value. Tokens are good until the next is read. */
  get root(): JsonToken {
    return changetype<JsonToken>(this.tokens.start);
  }

  /** Moves past white space and returns the byte there, or -1 at the end. */
  peek(acrossLines: bool): i32 {
    const at = this.pastSpace(this.base + this.position, acrossLines);
    this.position = <i32>(at - this.base);
    return at < this.end ? <i32>load<u8>(at) : -1;
  }

  /** Reads the value at `position`, and returns whether it is sound. */
  read(): bool {
    const tokens = this.tokens.clear();
    const end = this.end;
    let at = this.base + this.position;
    // While a container is open, its `end` holds the offset of the container around it.
    let open = -1;
    let depth = 0;
    let inObject = false;
    this.hasLoneSurrogate = false;
    this.tooDeep = false;
    while (true) {
      let token = changetype<JsonToken>(tokens.reserve(2 * JsonToken.SIZE));
      if (inObject) {
        if (this.byteAt(at) !== QUOTE) break;
        at = this.string(token, at);
        if (token.kind === JsonKind.Fault) break;
        if (this.byteAt(at) !== COLON) at = this.pastSpace(at, this.spansLines);
        if (this.byteAt(at) !== COLON) break;
        at = this.pastAnySpace(at + 1);
        tokens.length += JsonToken.SIZE;
        token = token.following;
      }
      const first = this.byteAt(at);
      tokens.length += JsonToken.SIZE;
      if (first === QUOTE) {
        at = this.string(token, at);
      } else if ((first | 0x20) === OPEN_BRACE) {
        this.tooDeep = ++depth > MOST_NESTING;
        if (this.tooDeep) break;
        inObject = first !== OPEN_BRACKET;
        token.set(inObject ? JsonKind.Object : JsonKind.Array, at, open);
        open = tokens.length - JsonToken.SIZE;
        at = this.pastAnySpace(at + 1);
        if (this.byteAt(at) !== (inObject ? CLOSE_BRACE : CLOSE_BRACKET)) continue;
      } else {
        at = first > 0x39 ? this.word(token, at) : this.number(token, at);
      }
      if (token.kind === JsonKind.Fault) break;

      while (depth > 0) {
        at = this.pastAnySpace(at);
        if (this.byteAt(at) !== (inObject ? CLOSE_BRACE : CLOSE_BRACKET)) break;
        const closed = changetype<JsonToken>(tokens.start + open);
        closed.span = tokens.length - open;
        open = <i32>closed.end;
        closed.end = ++at;
        inObject = --depth > 0 && changetype<JsonToken>(tokens.start + open).kind === JsonKind.Object;
      }
      if (depth === 0) {
        this.position = <i32>(at - this.base);
        return true;
      }
      if (this.byteAt(at) !== COMMA) break;
      at = this.pastAnySpace(at + 1);
    }
    this.position = <i32>(min(at, end) - this.base);
    return false;
  }

  /** 0 past the end. */
  @inline
  private byteAt(at: usize): u32 {
    return select<u32>(load<u8>(at), 0, at < this.end);
  }

  @inline
  private pastAnySpace(at: usize): usize {
    return load<u8>(at) > SPACE ? at : this.pastSpace(at, this.spansLines);
  }

  private pastSpace(at: usize, acrossLines: bool): usize {
    for (; at < this.end; at++) {
      const byte = load<u8>(at);
      if (byte === SPACE || byte === TAB) continue;
      if (!acrossLines || (byte !== LF && byte !== CR)) break;
      this.line += i32(byte === this.lineEnd);
    }
    return at;
  }

  @inline
  private string(token: JsonToken, start: usize): usize {
    const end = this.end;
    let at = start + 1;
    token.set(JsonKind.Fault, start, start);
    while (at < end) {
      const bytes = v128.load(at);
      const marks = v128.or(i8x16.eq(bytes, i8x16.splat(QUOTE)), i8x16.eq(bytes, i8x16.splat(BACKSLASH)));
      const stops = i8x16.bitmask(v128.or(marks, i8x16.lt_u(bytes, i8x16.splat(SPACE))));
      if (!stops) {
        at += 16;
        continue;
      }
      at += ctz(stops);
      const byte = this.byteAt(at);
      if (byte === QUOTE) {
        token.kind = JsonKind.String;
        token.end = ++at;
        break;
      }
      if (byte !== BACKSLASH) break;
      const size = escapeSize(at, end);
      if (size === 0) break;
      if (size === LONE_SURROGATE) this.hasLoneSurrogate = true;
      token.encoded = true;
      at += abs(size);
    }
    return at;
  }

  private word(token: JsonToken, start: usize): usize {
    const isFalse = load<u8>(start) === 0x66;
    const letters = load<u32>(start + usize(isFalse));
    const end = start + 4 + usize(isFalse);
    const known = end <= this.end && (isFalse ? letters === ALSE : letters === TRUE || letters === NULL);
    token.set(!known ? JsonKind.Fault : letters === NULL ? JsonKind.Null : JsonKind.Bool, start, end);
    return known || end > this.end ? end : start;
  }

  @inline
  private number(token: JsonToken, start: usize): usize {
    const digits = start + usize(this.byteAt(start) === MINUS);
    let at = this.pastDigits(digits);
    const whole = <i32>(at - digits);
    let sound = whole === 1 || (whole > 1 && load<u8>(digits) !== ZERO);
    let scale = 0;
    if (sound && this.byteAt(at) === POINT) {
      const fraction = at + 1;
      at = this.pastDigits(fraction);
      scale = <i32>(at - fraction);
      sound = scale > 0;
    }
    token.set(sound ? JsonKind.Decimal : JsonKind.Fault, start, at);
    token.setDigits(whole, scale);
    if (!sound) return at;
    if ((this.byteAt(at) | 0x20) === 0x65) return this.exponent(token, whole, scale);
    if (scale === 0 && (whole < 19 || fitsInt64(token.source))) token.kind = JsonKind.Integer;
    return at;
  }

  private exponent(token: JsonToken, whole: i32, scale: i32): usize {
    const sign = this.byteAt(token.end + 1);
    const digits = token.end + 1 + usize(sign === MINUS || sign === PLUS);
    token.end = this.pastDigits(digits);
    if (token.end <= digits) token.kind = JsonKind.Fault;
    let exponent = 0;
    for (let at = digits; at < token.end; at++) exponent = min(exponent * 10 + <i32>(load<u8>(at) - ZERO), FAR);
    if (sign === MINUS) exponent = -exponent;
    token.setDigits(max(whole + exponent, 0), max(scale - exponent, 0));
    token.encoded = true;
    return token.end;
  }

  @inline
  private pastDigits(at: usize): usize {
    let run: usize;
    do {
      const others = i8x16.gt_u(i8x16.sub(v128.load(at), i8x16.splat(ZERO)), i8x16.splat(9));
      run = ctz(i8x16.bitmask(others) | 0x10000);
      at += run;
    } while (run === 16 && at < this.end);
    return min(at, this.end);
  }
}

function fitsInt64(number: Text): bool {
  const limit = Text.from(number.startsWith("-") ? "-9223372036854775808" : "9223372036854775807");
  return number.length === limit.length && number.compare(limit) <= 0;
}
