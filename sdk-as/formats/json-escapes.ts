// The backslash escapes of JSON strings.
import { Writer } from "../values/writer";
import { BACKSLASH, isDigit, ZERO } from "./ascii";
import { ByteSet } from "./lanes";

/** In place of a size: six bytes that stand for half of a character. */
export const LONE_SURROGATE = -6;
const LETTERS = '"\\/nrtbf';
const MEANINGS = '"\\/\n\r\t\b\f';
const UNICODE: u16 = 0x755c;

const backslash = new ByteSet().add(BACKSLASH);

/** The size of the escape at `at`, or 0 if it is none. One that `end` cuts short reaches up to there. */
export function escapeSize(at: usize, end: usize): i32 {
  const left = <i32>(end - at);
  if (left < 2) return left;
  if (load<u16>(at) !== UNICODE) return meaning(load<u8>(at + 1)) < 0 ? 0 : 2;
  if (left < 6) return left;
  const unit = hex(at + 2);
  if (unit < 0) return 0;
  if ((unit & 0xf800) !== 0xd800) return 6;
  const paired = unit < 0xdc00 && left >= 12 && load<u16>(at + 6) === UNICODE && hex(at + 8) >> 10 === 0x37;
  return paired ? 12 : LONE_SURROGATE;
}

/** Writes what the inside of a sound string stands for. */
export function writeUnescaped(at: usize, end: usize, out: Writer): Writer {
  while (true) {
    const stop = backslash.find(at, end);
    out.copy(at, <i32>(stop - at));
    if (stop === end) return out;
    const size = escapeSize(stop, end);
    if (size === 2) out.byte(meaning(load<u8>(stop + 1)));
    else if (size === 12) out.codePoint(0x10000 + ((hex(stop + 2) & 0x3ff) << 10) + (hex(stop + 8) & 0x3ff));
    else out.codePoint(size === LONE_SURROGATE ? 0xfffd : hex(stop + 2));
    at = stop + abs(size);
  }
}

function meaning(letter: i32): i32 {
  for (let index = 0; index < LETTERS.length; index++) {
    if (LETTERS.charCodeAt(index) === letter) return MEANINGS.charCodeAt(index);
  }
  return -1;
}

/** The value of four hexadecimal digits, or -1. */
function hex(at: usize): i32 {
  let value = 0;
  for (let index = 0; index < 4; index++) {
    const byte = <u32>load<u8>(at + index);
    const letter = (byte | 0x20) - 0x61;
    if (!isDigit(byte) && letter >= 6) return -1;
    value = (value << 4) | (isDigit(byte) ? byte - ZERO : letter + 10);
  }
  return value;
}
