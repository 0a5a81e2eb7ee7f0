import { coerce } from "../typing/convert.ts";
import { apply, BYTES, isInteger, type Node, TEXT } from "../typing/node.ts";
import { type Bind, type Definition, kernel } from "./define.ts";

/** Takes bytes, or a text for its UTF-8. */
const ofBytes =
  (op: string): Bind =>
  ([value]) =>
    apply(op, TEXT, bytesOf(value));

const bytesOf = (value: Node): Node => (value.type.kind === "bytes" ? value : coerce(value, TEXT));

export const ENCODING: Definition[] = [
  {
    usage: "md5(value)",
    help: "The MD5 of a text or of bytes, in hexadecimal. To hide values use the `hash` step, which has a key.",
    example: ["left(md5('abc'), 8)", "90015098"],
    bind: ofBytes("md5"),
  },
  {
    usage: "sha1(value)",
    help: "The SHA-1, likewise.",
    example: ["left(sha1('abc'), 8)", "a9993e36"],
    bind: ofBytes("sha1"),
  },
  {
    usage: "sha256(value)",
    help: "The SHA-256, likewise.",
    example: ["left(sha256('abc'), 8)", "ba7816bf"],
    bind: ofBytes("sha256"),
  },
  {
    usage: "hex(value)",
    aliases: ["to_hex"],
    help: "A text, bytes or a whole number in hexadecimal.",
    example: ["hex(255)", "FF"],
    bind: (args) => (isInteger(args[0].type) ? kernel("hex:int", "int64 -> text") : ofBytes("hex"))(args),
  },
  {
    usage: "unhex(text)",
    aliases: ["from_hex"],
    help: "The bytes that hexadecimal digits spell.",
    example: ["decode(unhex('6869'))", "hi"],
    bind: kernel("unhex", "text -> bytes"),
  },
  {
    usage: "to_base64(value)",
    aliases: ["base64"],
    help: "A text or bytes in base64.",
    example: ["to_base64(encode('hi'))", "aGk="],
    bind: ofBytes("to_base64"),
  },
  {
    usage: "from_base64(text)",
    help: "The bytes that base64 spells.",
    example: ["decode(from_base64('aGk='))", "hi"],
    bind: kernel("from_base64", "text -> bytes"),
  },
  {
    usage: "encode(text)",
    help: "The UTF-8 of a text, as bytes.",
    example: ["hex(encode('é'))", "C3A9"],
    bind: kernel("same", "text -> bytes"),
  },
  {
    usage: "decode(bytes)",
    help: "The text that bytes spell in UTF-8.",
    example: ["decode(encode('é'))", "é"],
    bind: ([bytes]) => apply("decode", TEXT, coerce(bytes, BYTES)),
  },
  {
    usage: "url_encode(text)",
    help: "With `%` escapes for all but letters, digits and `-_.~`.",
    example: ["url_encode('a b/c')", "a%20b%2Fc"],
    bind: kernel("url_encode", "text -> text"),
  },
  {
    usage: "url_decode(text)",
    help: "With `%` escapes undone.",
    example: ["url_decode('a%20b')", "a b"],
    bind: kernel("url_decode", "text -> text"),
  },
];
