// Functions on text with SQL's meanings: they count characters (code points), from 1.
import { casemap } from "util/casemap";
import { Text } from "../values/text";
import { Writer } from "../values/writer";

export const LAST_WITH_CASE = 0x1e943;
const SPACE = 0x20;
const PERCENT = 0x25;
const UNDERSCORE = 0x5f;

export enum Ends {
  Start = 1,
  End = 2,
  Both = 3,
}

/** Changes each character by itself, so `ß` stays one letter and no result depends on its neighbours. */
export function writeLower(text: Text, out: Writer): Writer {
  return writeCased(text, false, out);
}

export function writeUpper(text: Text, out: Writer): Writer {
  return writeCased(text, true, out);
}

function writeCased(text: Text, upper: bool, out: Writer): Writer {
  const length = text.length;
  const to = out.reserve(length);
  const firstLetter = i8x16.splat(upper ? 0x61 : 0x41);
  let at = 0;
  for (; at < length; at += 16) {
    const bytes = v128.load(text.start + at);
    if (i8x16.bitmask(bytes) & ((1 << min(length - at, 16)) - 1)) break;
    const isLetter = i8x16.lt_u(i8x16.sub(bytes, firstLetter), i8x16.splat(26));
    v128.store(to + at, v128.xor(bytes, v128.and(isLetter, i8x16.splat(0x20))));
  }
  out.length += min(at, length);
  for (; at < length; at += text.characterSizeAt(at)) {
    const point = text.codePointAt(at);
    if (point >= 0x80) out.codePoint(point > LAST_WITH_CASE ? point : casemap(point, i32(upper)));
    else out.byte(<u32>(point - (upper ? 0x61 : 0x41)) < 26 ? point ^ 0x20 : point);
  }
  return out;
}

/** Without the spaces of any width (Unicode's category Zs) at its ends. */
export function trimSpaces(text: Text, ends: Ends = Ends.Both): Text {
  const first = text.isEmpty ? 0 : load<i8>(text.start);
  if (first > SPACE && load<i8>(text.end - 1) > SPACE) return text;
  return trim(text, null, ends);
}

/** Without any of `characters`, or without spaces, at its ends. */
export function trim(text: Text, characters: Text | null, ends: Ends = Ends.Both): Text {
  let start = 0;
  let end = text.length;
  while (ends & Ends.Start && start < end && isAmong(text.codePointAt(start), characters))
    start += text.characterSizeAt(start);
  while (ends & Ends.End && start < end) {
    let last = end - 1;
    while (<i8>text.byteAt(last) < -64) last--;
    if (!isAmong(text.codePointAt(last), characters)) break;
    end = last;
  }
  return Text.view(text.start + start, end - start);
}

function isAmong(point: i32, characters: Text | null): bool {
  if (characters) return placeAmong(point, characters) >= 0;
  if (point < 0x1680) return point === SPACE || point === 0xa0;
  return point === 0x1680 || <u32>(point - 0x2000) <= 10 || point === 0x202f || point === 0x205f || point === 0x3000;
}

/** Counted in characters from 0, or -1. */
function placeAmong(point: i32, characters: Text): i32 {
  for (let at = 0, place = 0; at < characters.length; at += characters.characterSizeAt(at), place++) {
    if (characters.codePointAt(at) === point) return place;
  }
  return -1;
}

/** The characters from `start` up to `end`, counted from 0 and cut to those that there are. */
export function characterRange(text: Text, start: i64, end: i64): Text {
  const length = <i64>text.length;
  const first = <i32>min(max(start, 0), length);
  const count = <i32>min(max(end, first), length) - first;
  if (text.characters === text.length) return Text.view(text.start + first, count);
  return text.slice(text.first(first).length).first(count);
}

/** A negative `start` counts from the end, and a negative `count` takes the characters before it. */
export function substring(text: Text, start: i64, count: i64): Text {
  const limit = (<i64>1) << 40;
  const first = start < 0 ? max(start, -limit) + text.characters : min(start, limit) - 1;
  const other = first + min(max(count, -limit), limit);
  return characterRange(text, min(first, other), max(first, other));
}

/** Where a part first starts, or 0. */
export function position(text: Text, part: Text): i32 {
  const at = text.indexOf(part);
  return at <= 0 ? at + 1 : text.slice(0, at).characters + 1;
}

/** Writes `count` characters, going through `fill` again and again. `fill` must not be empty. */
export function writeFill(fill: Text, count: i32, out: Writer): Writer {
  const size = fill.characters;
  return size === 1 ? out.repeat(fill, count) : out.repeat(fill, count / size).write(fill.first(count % size));
}

export function writeReplaced(text: Text, part: Text, replacement: Text, out: Writer): Writer {
  let done = 0;
  for (let at = part.isEmpty ? -1 : text.indexOf(part); at >= 0; at = text.indexOf(part, done)) {
    out.copy(text.start + done, at - done).write(replacement);
    done = at + part.length;
  }
  return out.copy(text.start + done, text.length - done);
}

/** Replaces each character of `from` by the one at its place in `to`, or by nothing. */
export function writeTranslated(text: Text, from: Text, to: Text, out: Writer): Writer {
  for (let at = 0; at < text.length; at += text.characterSizeAt(at)) {
    const point = text.codePointAt(at);
    let place = placeAmong(point, from);
    if (place < 0) out.codePoint(point);
    for (let other = 0; place >= 0 && other < to.length; other += to.characterSizeAt(other)) {
      if (place-- === 0) out.codePoint(to.codePointAt(other));
    }
  }
  return out;
}

/** One of the parts between separators, counted from the end if `index` is negative. Empty if there is none. */
export function splitPart(text: Text, separator: Text, index: i64): Text {
  if (separator.isEmpty) return substring(text, index, i64(index !== 0));
  if (index < 0) {
    index += 2;
    for (let at = text.indexOf(separator); at >= 0; at = text.indexOf(separator, at + separator.length)) index++;
  }
  for (let start = 0; index > 0; index--) {
    const end = text.indexOf(separator, start);
    if (index === 1) return text.slice(start, end < 0 ? text.length : end);
    if (end < 0) break;
    start = end + separator.length;
  }
  return text.slice(0, 0);
}

/** SQL's `like`: `%` stands for any text and `_` for one character, unless they follow the byte `escape`. */
export function isLike(text: Text, pattern: Text, escape: i32 = -1): bool {
  let at = 0;
  let next = 0;
  // Only the last `%` ever has to take more.
  let afterPercent = -1;
  let retryAt = 0;
  while (at < text.length) {
    const escaped = next + 1 < pattern.length && pattern.byteAt(next) === escape;
    const wanted = next < pattern.length ? <i32>pattern.byteAt(next + i32(escaped)) : -1;
    if (wanted === PERCENT && !escaped) {
      afterPercent = ++next;
      if (next === pattern.length) return true;
      retryAt = at;
    } else if (wanted === UNDERSCORE && !escaped) {
      at += text.characterSizeAt(at);
      next++;
    } else if (wanted === text.byteAt(at)) {
      at++;
      next += 1 + i32(escaped);
    } else if (afterPercent < 0) return false;
    else {
      retryAt += text.characterSizeAt(retryAt);
      at = retryAt;
      next = afterPercent;
    }
  }
  while (next < pattern.length && pattern.byteAt(next) === PERCENT && escape !== PERCENT) next++;
  return next === pattern.length;
}

const distances = new Writer();

/** The Levenshtein distance in bytes. It takes time in proportion to the product of the two lengths. */
export function editDistance(a: Text, b: Text): i32 {
  const row = distances.clear().reserve(b.length * 4);
  for (let j = 0; j < b.length; j++) store<i32>(row + j * 4, j + 1);
  let distance = b.length;
  for (let i = 0; i < a.length; i++) {
    const byte = load<u8>(a.start + i);
    let diagonal = i;
    distance = i + 1;
    for (let j = 0; j < b.length; j++) {
      const above = load<i32>(row + j * 4);
      distance = min(min(above, distance) + 1, diagonal + i32(byte !== load<u8>(b.start + j)));
      store<i32>(row + j * 4, distance);
      diagonal = above;
    }
  }
  return distance;
}
