// Hexadecimal and Base64 (RFC 4648). Each function appends to a writer.
import { Bytes, Text } from "../values/text";
import { Writer } from "../values/writer";

const PAD: u8 = 0x3d;
const BASE64_DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

export function writeHex(bytes: Bytes, out: Writer, upper: bool = false): Writer {
  const to = out.extend(2 * bytes.length);
  const digits = upper
    ? i8x16(48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 65, 66, 67, 68, 69, 70)
    : i8x16(48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 97, 98, 99, 100, 101, 102);
  // Texts and writers both have room after their end for the last block.
  for (let at = 0; at < bytes.length; at += 8) {
    const wide = v128.load8x8_u(bytes.start + at);
    const halves = v128.and(v128.or(i16x8.shr_u(wide, 4), i16x8.shl(wide, 8)), i8x16.splat(15));
    v128.store(to + 2 * at, i8x16.swizzle(digits, halves));
  }
  return out;
}

/** Takes pairs of digits in either case. For anything else it returns false and writes nothing. */
export function readHex(text: Text, out: Writer): bool {
  if (text.length & 1) return false;
  const to = out.reserve(text.length >> 1);
  for (let at = 0; at < text.length; at += 2) {
    const byte = (hexValue(load<u8>(text.start + at)) << 4) | hexValue(load<u8>(text.start + at, 1));
    if (byte < 0) return false;
    store<u8>(to + (at >> 1), byte);
  }
  out.length += text.length >> 1;
  return true;
}

export function writeBase64(bytes: Bytes, out: Writer): Writer {
  let to = out.extend(((bytes.length + 2) / 3) * 4);
  for (let at = 0; at < bytes.length; at += 3, to += 4) {
    const count = min(bytes.length - at, 3);
    const bits = bswap(load<u32>(bytes.start + at)) & ~(u32.MAX_VALUE >> (8 * count));
    store<u8>(to, base64Digit(bits >> 26));
    store<u8>(to, base64Digit(bits >> 20), 1);
    store<u8>(to, count > 1 ? base64Digit(bits >> 14) : PAD, 2);
    store<u8>(to, count > 2 ? base64Digit(bits >> 8) : PAD, 3);
  }
  return out;
}

/** Takes padded Base64 with no white space. For anything else it returns false and writes nothing. */
export function readBase64(text: Text, out: Writer): bool {
  if (text.length & 3) return false;
  let digits = text.length;
  while (digits > max(text.length - 2, 0) && text.byteAt(digits - 1) === PAD) digits--;
  let to = out.reserve((text.length >> 2) * 3);
  for (let at = 0; at < digits; at += 4, to += 3) {
    let bits = 0;
    for (let next = at; next < at + 4; next++) {
      bits = (bits << 6) | (next < digits ? base64Value(load<u8>(text.start + next)) : 0);
    }
    if (bits < 0) return false;
    store<u32>(to, bswap(bits << 8));
  }
  out.length += (text.length >> 2) * 3 - (text.length - digits);
  return true;
}

/** Negative for what is no digit. */
/** The value of a hexadecimal digit, or -1. */
export function hexValue(byte: u32): i32 {
  if (byte - 0x30 < 10) return byte - 0x30;
  return (byte | 0x20) - 0x61 < 6 ? (byte | 0x20) - 0x57 : -1;
}

function base64Digit(bits: u32): u8 {
  return load<u8>(changetype<usize>(BASE64_DIGITS) + 2 * (bits & 63));
}

/** Negative for what is no digit. */
function base64Value(byte: u32): i32 {
  if (byte - 0x41 < 26) return byte - 0x41;
  if (byte - 0x61 < 26) return byte - 0x47;
  if (byte - 0x30 < 10) return byte + 4;
  return byte === 0x2b ? 62 : byte === 0x2f ? 63 : -1;
}
