// JSON values: read one, find a part of it by a path, and write JSON text.
import { BACKSLASH, CLOSE_BRACKET, MINUS, OPEN_BRACKET, POINT, QUOTE, SPACE, ZERO } from "../formats/ascii";
import { JsonTape } from "../formats/json-tape";
import { JsonKind, JsonToken } from "../formats/json-token";
import { Text } from "../values/text";
import { Writer } from "../values/writer";
import { writeReplaced } from "./text";

export { JsonKind, JsonToken };

const DOLLAR = 0x24;
const HASH = 0x23;
const SLASH = 0x2f;
const STAR = 0x2a;
const TILDE = 0x7e;

/** Reads one JSON text after another. The tokens of one are good until the next is read. */
@final
export class JsonReader {
  private tape: JsonTape = new JsonTape();

  /** Null if the text is not JSON, or is nested over 200 deep. */
  read(text: Text): JsonToken | null {
    const tape = this.tape;
    tape.open(text);
    return tape.peek(true) >= 0 && tape.read() && tape.peek(true) < 0 ? tape.root : null;
  }
}

/** The value of an object's first key with this name. */
export function jsonMember(object: JsonToken, name: Text): JsonToken | null {
  if (object.kind !== JsonKind.Object) return null;
  for (let key = object.following; key !== object.after; key = key.following.after) {
    if (key.encoded ? key.string.equals(name) : key.spells(name)) return key.following;
  }
  return null;
}

/** 0 for what is not an array. */
export function jsonLength(array: JsonToken): i32 {
  let count = 0;
  for (let item = array.following; array.kind === JsonKind.Array && item !== array.after; item = item.after) count++;
  return count;
}

/** An array's item, counted from 0. */
export function jsonItem(array: JsonToken, index: i32): JsonToken | null {
  for (let item = array.following; array.kind === JsonKind.Array && item !== array.after; item = item.after) {
    if (index-- === 0) return item;
  }
  return null;
}

let pathIsSound = true;

export function isJsonPath(path: Text): bool {
  pathIsSound = true;
  jsonAt(null, path);
  return pathIsSound;
}

/** Follows `$.a."b c"[0][#-1]`, or a JSON pointer such as `/a/0`. Any other text is one key. */
export function jsonAt(root: JsonToken | null, path: Text): JsonToken | null {
  const first = byteAt(path, 0);
  if (first === SLASH) return atPointer(root, path);
  if (first !== DOLLAR) return root ? jsonMember(root, path) : null;
  let token = root;
  for (let at = 1; at < path.length; ) {
    const mark = byteAt(path, at++);
    const quoted = mark === POINT && byteAt(path, at) === QUOTE;
    const start = at + i32(quoted);
    const close = quoted ? QUOTE : mark === POINT ? POINT : CLOSE_BRACKET;
    for (at = start; at < path.length && byteAt(path, at) !== close; at++) {
      if (close === POINT && byteAt(path, at) === OPEN_BRACKET) break;
    }
    const step = Text.view(path.start + start, at - start);
    if (close !== POINT && byteAt(path, at++) !== close) return unsound();
    if (mark === POINT) {
      if (!quoted && (step.isEmpty || byteAt(step, 0) === STAR)) return unsound();
      if (token) token = jsonMember(token, step);
      continue;
    }
    const signAt = i32(byteAt(step, 0) === HASH);
    const fromEnd = byteAt(step, signAt) === MINUS;
    const index = wholeNumber(step, fromEnd ? signAt + 1 : 0);
    if (mark !== OPEN_BRACKET || index < 0) return unsound();
    if (token) token = jsonItem(token, fromEnd && index > 0 ? jsonLength(token) - index : index);
  }
  return token;
}

function atPointer(root: JsonToken | null, path: Text): JsonToken | null {
  let token = root;
  for (let start = 1, end = 1; token && start <= path.length; start = ++end) {
    let escaped = false;
    for (; end < path.length && byteAt(path, end) !== SLASH; end++) escaped = escaped || byteAt(path, end) === TILDE;
    const step = path.slice(start, end);
    const name = escaped ? unescaped(unescaped(step, "~1", "/"), "~0", "~") : step;
    token = token.kind === JsonKind.Array ? jsonItem(token, wholeNumber(step, 0)) : jsonMember(token, name);
  }
  return token;
}

function unescaped(text: Text, mark: string, meaning: string): Text {
  return writeReplaced(text, Text.from(mark), Text.from(meaning), new Writer()).toText();
}

function unsound(): JsonToken | null {
  pathIsSound = false;
  return null;
}

function byteAt(text: Text, at: i32): i32 {
  return at < text.length ? <i32>load<u8>(text.start + at) : -1;
}

/** -1 unless all from `at` on is digits. */
function wholeNumber(text: Text, at: i32): i32 {
  let value: i64 = at < text.length ? 0 : -1;
  for (; at < text.length; at++) {
    const digit = byteAt(text, at) - ZERO;
    if (<u32>digit > 9) return -1;
    value = min(value * 10 + digit, <i64>i32.MAX_VALUE);
  }
  return <i32>value;
}

/** Writes a value with no white space between its parts. Numbers and strings stay as they were spelt. */
export function writeJson(token: JsonToken, out: Writer): Writer {
  const size = <i32>(token.end - token.start);
  if (token.kind < JsonKind.Array) return out.copy(token.start, size);
  const start = out.reserve(size);
  let to = start;
  for (let at = token.start, inString = false; at < token.end; at++) {
    const byte = load<u8>(at);
    if (inString || byte > SPACE) store<u8>(to++, byte);
    if (byte === BACKSLASH) store<u8>(to++, load<u8>(++at));
    else if (byte === QUOTE) inString = !inString;
  }
  out.length += <i32>(to - start);
  return out;
}

/** Writes a text as a JSON string. */
export function writeJsonString(text: Text, out: Writer): Writer {
  let done = 0;
  out.byte(QUOTE);
  for (let at = 0; at < text.length; at++) {
    const byte = load<u8>(text.start + at);
    if (byte >= SPACE && byte !== QUOTE && byte !== BACKSLASH) continue;
    out.copy(text.start + done, at - done).byte(BACKSLASH);
    done = at + 1;
    if (byte >= SPACE) out.byte(byte);
    else if (byte >= 8 && byte <= 13 && byte !== 11) out.byte("btn fr".charCodeAt(byte - 8));
    else
      out
        .write("u00")
        .byte(ZERO + (byte >> 4))
        .byte("0123456789abcdef".charCodeAt(byte & 15));
  }
  return out.copy(text.start + done, text.length - done).byte(QUOTE);
}
