// Checks one JSON text and picks values out of it, without building a tree.
import { Bytes, Text, Writer } from "sluiceway/sdk";
import {
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  isDigit,
  isUtf8,
  MINUS,
  OPEN_BRACE,
  OPEN_BRACKET,
  PLUS,
  POINT,
  QUOTE,
  SPACE,
  ZERO,
} from "sluiceway/sdk/formats";

const DEEPEST = 64;
const ESCAPE_LETTERS = '"\\/bfnrt';
const ESCAPED = '"\\/\b\f\n\r\t';

export function isJson(bytes: Bytes): bool {
  const scanner = new Scanner(bytes);
  return isUtf8(bytes) && scanner.value(0) && scanner.at === bytes.length;
}

/** A string's own text, or any other value as it is written. Null for `null` and where the path leads nowhere. */
export function textAtPath(json: Text, path: string[]): Text | null {
  let value: Text | null = json;
  for (let index = 0; value && index < path.length; index++) value = new Scanner(value).member(path[index]);
  if (!value || value.equals("null")) return null;
  return value.byteAt(0) === QUOTE ? unquote(value) : value;
}

/** Each method moves past what it names, and says whether that was there. */
class Scanner {
  at: i32 = 0;

  constructor(private json: Bytes) {}

  value(depth: i32): bool {
    if (this.peek() === QUOTE) return this.string();
    const isObject = this.take(OPEN_BRACE);
    if (!isObject && !this.take(OPEN_BRACKET))
      return this.word("true") || this.word("false") || this.word("null") || this.number();
    const close = isObject ? CLOSE_BRACE : CLOSE_BRACKET;
    if (this.mark(close)) return true;
    do {
      if (isObject && !(this.string() && this.mark(COLON))) return false;
      if (depth === DEEPEST || !this.value(depth + 1)) return false;
    } while (this.mark(COMMA));
    return this.mark(close);
  }

  /** In valid JSON: the last member with this name, or the item with this number. */
  member(name: string): Text | null {
    const isObject = this.take(OPEN_BRACE);
    if (!isObject && !this.take(OPEN_BRACKET)) return null;
    if (this.mark(isObject ? CLOSE_BRACE : CLOSE_BRACKET)) return null;
    const wanted = Text.from(name);
    let found: Text | null = null;
    let item = 0;
    do {
      const start = this.at;
      const key = isObject && this.string() ? unquote(this.json.slice(start, this.at)) : Text.from((item++).toString());
      this.mark(COLON);
      const from = this.at;
      this.value(0);
      if (key.equals(wanted)) found = this.json.slice(from, this.at).trim();
    } while (this.mark(COMMA));
    return found;
  }

  private string(): bool {
    if (!this.take(QUOTE)) return false;
    while (!this.take(QUOTE)) {
      if (this.peek() < SPACE) return false;
      if (!this.take(BACKSLASH)) this.at++;
      else if (this.peek() === 0x75 && unitAt(this.json, this.at + 1) >= 0) this.at += 5;
      else if (ESCAPE_LETTERS.includes(String.fromCharCode(this.peek()))) this.at++;
      else return false;
    }
    return true;
  }

  private number(): bool {
    this.take(MINUS);
    if (!this.take(ZERO) && !this.digits()) return false;
    if (this.take(POINT) && !this.digits()) return false;
    if (!this.take(0x65) && !this.take(0x45)) return true;
    if (!this.take(PLUS)) this.take(MINUS);
    return this.digits();
  }

  private digits(): bool {
    const start = this.at;
    while (isDigit(this.peek())) this.at++;
    return this.at > start;
  }

  private word(word: string): bool {
    const found = this.peek() === word.charCodeAt(0) && this.json.slice(this.at).startsWith(word);
    if (found) this.at += word.length;
    return found;
  }

  /** Punctuation, and the white space around it. */
  private mark(byte: u8): bool {
    this.spaces();
    const found = this.take(byte);
    this.spaces();
    return found;
  }

  private spaces(): void {
    while (this.take(SPACE) || this.take(0x0a) || this.take(0x0d) || this.take(0x09));
  }

  private take(byte: u8): bool {
    const found = this.peek() === byte;
    if (found) this.at++;
    return found;
  }

  /** 0 at the end. */
  private peek(): u8 {
    return this.at < this.json.length ? this.json.byteAt(this.at) : 0;
  }
}

function unquote(quoted: Text): Text {
  const text = quoted.slice(1, -1);
  let from = 0;
  let at = text.indexOf("\\");
  if (at < 0) return text;
  const out = new Writer();
  for (; at >= 0; at = text.indexOf("\\", from)) {
    out.write(text.slice(from, at));
    const letter = ESCAPE_LETTERS.indexOf(String.fromCharCode(text.byteAt(at + 1)));
    let point = letter < 0 ? unitAt(text, at + 2) : ESCAPED.charCodeAt(letter);
    from = at + (letter < 0 ? 6 : 2);
    const low = point >> 10 === 0x36 && text.slice(from).startsWith("\\u") ? unitAt(text, from + 2) : 0;
    if (low >> 10 === 0x37) {
      point = 0x10000 + ((point & 0x3ff) << 10) + (low & 0x3ff);
      from += 6;
    }
    out.codePoint(point >> 11 === 0x1b ? 0xfffd : point);
  }
  return out.write(text.slice(from)).toText();
}

/** The value of four hex digits, or -1. */
function unitAt(text: Text, start: i32): i32 {
  let unit = 0;
  for (let at = start; at < start + 4; at++) {
    const byte = at < text.length ? <u32>text.byteAt(at) : 0;
    if (!isDigit(byte) && (byte | 0x20) - 0x61 > 5) return -1;
    unit = unit * 16 + <i32>(isDigit(byte) ? byte - ZERO : (byte | 0x20) - 0x57);
  }
  return unit;
}
