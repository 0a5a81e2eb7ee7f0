// UTF-8 validation, 16 bytes at a time.
import { Simd } from "../values/simd";
import { Bytes, Text } from "../values/text";
import { Writer } from "../values/writer";

/** The bytes as they are when they are UTF-8, and otherwise with U+FFFD for each byte outside ASCII. */
export function readable(bytes: Bytes): Text {
  if (isUtf8(bytes)) return bytes;
  const out = new Writer();
  for (let at = 0; at < bytes.length; at++) out.codePoint(bytes.byteAt(at) < 0x80 ? <i32>bytes.byteAt(at) : 0xfffd);
  return out.toText();
}

/** Whether the bytes are well-formed UTF-8: no overlong form, surrogate, cut character or value past U+10FFFF. */
export function isUtf8(text: Bytes): bool {
  const start = text.start;
  const length = text.length;
  const lanes = i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  let before = i8x16.splat(0);
  let faults = i8x16.splat(0);
  // The last round is padded with zeros, or is all zeros, which exposes a cut character.
  for (let at = Simd.asciiBlocks(start, length); at <= length; at += 16) {
    let bytes = v128.load(start + at);
    if (length - at < 16) bytes = v128.and(bytes, i8x16.lt_u(lanes, i8x16.splat(<i8>(length - at))));
    if (i8x16.bitmask(v128.or(before, bytes))) faults = v128.or(faults, faultsIn(before, bytes));
    before = bytes;
  }
  return !v128.any_true(faults);
}

function faultsIn(before: v128, bytes: v128): v128 {
  const back1 = i8x16.shuffle(before, bytes, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30);
  const back2 = i8x16.shuffle(before, bytes, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29);
  const back3 = i8x16.shuffle(before, bytes, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28);
  const mustContinue = v128.or(atLeast(back1, 0xc0), v128.or(atLeast(back2, 0xe0), atLeast(back3, 0xf0)));
  const continues = i8x16.lt_s(bytes, i8x16.splat(<i8>0xc0));
  const neverValid = v128.or(atLeast(bytes, 0xf5), is(v128.and(bytes, i8x16.splat(<i8>0xfe)), 0xc0));
  // Four lead bytes allow only part of the range in the byte that follows them.
  const ofThree = v128.bitselect(is(back1, 0xed), is(back1, 0xe0), atLeast(bytes, 0xa0));
  const ofFour = v128.bitselect(is(back1, 0xf4), is(back1, 0xf0), atLeast(bytes, 0x90));
  return v128.or(v128.or(v128.xor(mustContinue, continues), neverValid), v128.or(ofThree, ofFour));
}

function atLeast(bytes: v128, least: u8): v128 {
  return i8x16.ge_u(bytes, i8x16.splat(<i8>least));
}

function is(bytes: v128, value: u8): v128 {
  return i8x16.eq(bytes, i8x16.splat(<i8>value));
}
