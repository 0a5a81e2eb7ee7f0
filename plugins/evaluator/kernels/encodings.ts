import { Bytes, Text, Writer } from "sluiceway/sdk";
import { isUtf8 } from "sluiceway/sdk/formats";
import {
  md5,
  readBase64,
  readHex,
  sha1,
  sha256,
  writeBase64,
  writeHex,
  writeUrlDecoded,
  writeUrlEncoded,
} from "sluiceway/sdk/std";
import { refuse, unary } from "../kernel";
import { Slot } from "../slots";
import { arena } from "../window";

export function defineEncodings(): void {
  unary<Bytes, Writer>("md5", (bytes) => writeHex(md5(bytes), arena));
  unary<Bytes, Writer>("sha1", (bytes) => writeHex(sha1(bytes), arena));
  unary<Bytes, Writer>("sha256", (bytes) => writeHex(sha256(bytes), arena));
  unary<Bytes, Writer>("hex", (bytes) => writeHex(bytes, arena, true));
  unary<u64, Writer>("hex:int", (value) => {
    for (let shift = (63 - clz(value | 1)) & ~3; <i64>shift >= 0; shift -= 4)
      arena.byte("0123456789ABCDEF".charCodeAt(<i32>(value >> shift) & 15));
    return arena;
  });
  unary<Text, Writer>("unhex", (text) =>
    readHex(text.length & 1 ? Text.from("0").concat(text) : text, arena) ? arena : unreadable<Writer>("hexadecimal"),
  );
  unary<Bytes, Writer>("to_base64", (bytes) => writeBase64(bytes, arena));
  unary<Text, Writer>("from_base64", (text) => (readBase64(text, arena) ? arena : unreadable<Writer>("base64")));
  unary<Bytes, Text>("decode", decode);
  unary<Text, Writer>("url_encode", (text) => writeUrlEncoded(text, arena));
  unary<Text, Text>("url_decode", (text) => {
    const from = arena.length;
    writeUrlDecoded(text, arena);
    return decode(Slot.read<Bytes>(Slot.written(from)));
  });
}

function decode(bytes: Bytes): Text {
  return isUtf8(bytes) ? bytes : unreadable<Text>("UTF-8");
}

function unreadable<R>(encoding: string): R {
  return refuse<R>(`a value is not ${encoding}`, "not-convertible");
}
