// Percent-encoding, as in RFC 3986.
import { Text } from "../values/text";
import { Writer } from "../values/writer";
import { hexValue } from "./encoding";

const PERCENT = 0x25;

/** Escapes all but letters, digits and `-_.~`. */
export function writeUrlEncoded(text: Text, out: Writer): Writer {
  const start = out.reserve(text.length * 3);
  let to = start;
  for (let at = text.start; at < text.end; at++) {
    const byte = <u32>load<u8>(at);
    if ((byte | 0x20) - 0x61 < 26 || byte - 0x30 < 10 || byte - 0x2d < 2 || byte === 0x5f || byte === 0x7e) {
      store<u8>(to++, byte);
      continue;
    }
    store<u32>(to, PERCENT | (digitOf(byte >> 4) << 8) | (digitOf(byte & 15) << 16));
    to += 3;
  }
  out.length += <i32>(to - start);
  return out;
}

/** A `%` without two hexadecimal digits stays. The bytes that come out need not be UTF-8. */
export function writeUrlDecoded(text: Text, out: Writer): Writer {
  const start = out.reserve(text.length);
  let to = start;
  for (let at = text.start; at < text.end; at++) {
    const byte = <i32>load<u8>(at);
    const value =
      byte === PERCENT && at + 2 < text.end ? (hexValue(load<u8>(at + 1)) << 4) | hexValue(load<u8>(at + 2)) : -1;
    store<u8>(to++, value < 0 ? byte : value);
    if (value >= 0) at += 2;
  }
  out.length += <i32>(to - start);
  return out;
}

function digitOf(value: u32): u32 {
  return value + (value < 10 ? 0x30 : 0x37);
}
