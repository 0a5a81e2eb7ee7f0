// Reads the strings, numbers, words and white space of JSON.
import { Bytes, Text } from "../values/text";
import { BACKSLASH, CR, LF, MINUS, PLUS, POINT, QUOTE, SPACE, TAB, ZERO } from "./ascii";
import { escapeSize, LONE_SURROGATE } from "./json-escapes";
import { JsonKind, JsonToken } from "./json-token";

const TRUE: u32 = 0x65757274;
const ALSE: u32 = 0x65736c61;
const NULL: u32 = 0x6c6c756e;
/** An exponent this large puts a number outside every decimal type. */
const FAR: i32 = 9999;

export class JsonScanner {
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
  protected base: usize = 0;
  protected end: usize = 0;
  // V8 loads a vector in one instruction, and takes three or more to make a constant one.
  private quotes: v128 = i8x16.splat(QUOTE);
  private backslashes: v128 = i8x16.splat(BACKSLASH);
  private lastControls: v128 = i8x16.splat(SPACE - 1);
  private zeros: v128 = i8x16.splat(ZERO);
  private nines: v128 = i8x16.splat(9);

  /** The bytes are used until the call ends. */
  open(bytes: Bytes): void {
    this.base = bytes.start;
    this.end = bytes.end;
    this.position = 0;
    this.line = 0;
  }

  /** Moves past white space and returns the byte there, or -1 at the end. */
  peek(acrossLines: bool): i32 {
    const at = this.pastSpace(this.base + this.position, acrossLines);
    this.position = <i32>(at - this.base);
    return at < this.end ? <i32>load<u8>(at) : -1;
  }

  /** 0 past the end. */
  @inline
  protected byteAt(at: usize): u32 {
    return select<u32>(load<u8>(at), 0, at < this.end);
  }

  @inline
  protected pastAnySpace(at: usize): usize {
    return load<u8>(at) > SPACE ? at : this.pastSpace(at, this.spansLines);
  }

  protected pastSpace(at: usize, acrossLines: bool): usize {
    for (; at < this.end; at++) {
      const byte = load<u8>(at);
      if (byte === SPACE || byte === TAB) continue;
      if (!acrossLines || (byte !== LF && byte !== CR)) break;
      this.line += i32(byte === this.lineEnd);
    }
    return at;
  }

  /** Reads a string, a number or a word into the token, and returns where it ends or goes wrong. */
  @inline
  protected scalar(token: JsonToken, at: usize): usize {
    const first = this.byteAt(at);
    if (first === QUOTE) return this.string(token, at);
    return first > 0x39 ? this.word(token, at) : this.number(token, at);
  }

  @inline
  protected string(token: JsonToken, start: usize): usize {
    const end = this.end;
    let at = start + 1;
    token.set(JsonKind.Fault, start, start);
    while (at < end) {
      const bytes = v128.load(at);
      const marks = v128.or(i8x16.eq(bytes, this.quotes), i8x16.eq(bytes, this.backslashes));
      const stops = i8x16.bitmask(v128.or(marks, i8x16.le_u(bytes, this.lastControls)));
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
      const digits = i8x16.le_u(i8x16.sub(v128.load(at), this.zeros), this.nines);
      run = ctz(~i8x16.bitmask(digits));
      at += run;
    } while (run === 16 && at < this.end);
    return min(at, this.end);
  }
}

function fitsInt64(number: Text): bool {
  const limit = Text.from(number.startsWith("-") ? "-9223372036854775808" : "9223372036854775807");
  return number.length === limit.length && number.compare(limit) <= 0;
}
