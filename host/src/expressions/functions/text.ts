import { asText, coerce } from "../typing/convert.ts";
import { apply, constant, INT, integer, TEXT } from "../typing/node.ts";
import { type Bind, type Definition, kernel } from "./define.ts";
import { listContains } from "./list.ts";

const TO_THE_END = integer(2 ** 32 - 1);

/** With one argument it takes off spaces, and with two the given characters. */
const trim =
  (op: string): Bind =>
  (args) =>
    (args.length === 1 ? kernel(op, "text -> text") : kernel(`${op}:characters`, "text, text -> text"))(args);

export const TEXT_FUNCTIONS: Definition[] = [
  {
    usage: "length(value)",
    aliases: ["len", "char_length", "array_length"],
    help: "The number of characters (code points) in a text, or of items in a list.",
    example: ["length('Zoë')", "3"],
    bind: (args) =>
      args[0].type.kind === "list" ? apply("list_length", INT, ...args) : kernel("length", "text -> int64")(args),
  },
  {
    usage: "strlen(text)",
    aliases: ["octet_length"],
    help: "The number of bytes.",
    example: ["strlen('Zoë')", "4"],
    bind: ([text]) => apply("strlen", INT, text.type.kind === "bytes" ? text : coerce(text, TEXT)),
  },
  {
    usage: "lower(text)",
    aliases: ["lcase"],
    help: "In small letters.",
    example: ["lower('ZOË')", "zoë"],
    bind: kernel("lower", "text -> text"),
  },
  {
    usage: "upper(text)",
    aliases: ["ucase"],
    help: "In capitals.",
    example: ["upper('Zoë')", "ZOË"],
    bind: kernel("upper", "text -> text"),
  },
  {
    usage: "trim(text[, characters])",
    help: "Without the spaces of any width, or else any of `characters`, at both ends. Tabs are not spaces.",
    example: ["trim('--a-b-', '-')", "a-b"],
    bind: trim("trim"),
  },
  {
    usage: "ltrim(text[, characters])",
    help: "As `trim`, at the start only.",
    example: ["ltrim('00501', '0')", "501"],
    bind: trim("ltrim"),
  },
  {
    usage: "rtrim(text[, characters])",
    help: "As `trim`, at the end only.",
    example: ["rtrim('1.500', '0')", "1.5"],
    bind: trim("rtrim"),
  },
  {
    usage: "substring(text, start[, count])",
    aliases: ["substr"],
    help: "`count` characters from `start`, or all the rest. The first is 1, and the last -1.",
    example: ["substring('sluice', 2, 3)", "lui"],
    bind: kernel("substring", "text, int64, int64 -> text", TO_THE_END),
  },
  {
    usage: "left(text, count)",
    help: "The first characters. A negative count leaves that many off the end.",
    example: ["left('sluice', 2)", "sl"],
    bind: kernel("left", "text, int64 -> text"),
  },
  {
    usage: "right(text, count)",
    help: "The last characters. A negative count leaves that many off the start.",
    example: ["right('sluice', 3)", "ice"],
    bind: kernel("right", "text, int64 -> text"),
  },
  {
    usage: "lpad(text, length, fill)",
    help: "Filled at the start, or cut at the end, to `length` characters.",
    example: ["lpad('501', 5, '0')", "00501"],
    bind: kernel("lpad", "text, int64, text -> text"),
  },
  {
    usage: "rpad(text, length, fill)",
    help: "Filled or cut at the end, to `length` characters.",
    example: ["rpad('ab', 5, '.')", "ab..."],
    bind: kernel("rpad", "text, int64, text -> text"),
  },
  {
    usage: "repeat(text, count)",
    help: "The text, `count` times.",
    example: ["repeat('ab', 3)", "ababab"],
    bind: kernel("repeat", "text, int64 -> text"),
  },
  {
    usage: "reverse(text)",
    help: "Backwards. A letter keeps its accents.",
    example: ["reverse('abc')", "cba"],
    bind: kernel("reverse", "text -> text"),
  },
  {
    usage: "replace(text, part, replacement)",
    help: "With every `part` replaced.",
    example: ["replace('a-b-c', '-', '+')", "a+b+c"],
    bind: kernel("replace", "text, text, text -> text"),
  },
  {
    usage: "translate(text, from, to)",
    help: "With each character of `from` replaced by the one at its place in `to`, or removed if there is none.",
    example: ["translate('1.234,5', ',.', '.')", "1234.5"],
    bind: kernel("translate", "text, text, text -> text"),
  },
  {
    usage: "concat(value, …)",
    help: "The values joined as text. Nulls are left out, whereas `||` gives null.",
    example: ["concat('ride ', 7, null)", "ride 7"],
    bind: (args) => ({ op: "concat_ws", type: TEXT, args: [constant(TEXT, ""), ...args.map(asText)] }),
  },
  {
    usage: "concat_ws(separator, value, …)",
    help: "As `concat`, with a separator between the values.",
    example: ["concat_ws(', ', 'a', null, 'b')", "a, b"],
    bind: (args) => ({ op: "concat_ws", type: TEXT, args: args.map(asText) }),
  },
  {
    usage: "contains(value, part)",
    help: "Whether a text has this part, or a list this item.",
    example: ["contains('sluice', 'ui')", "true"],
    bind: (args) => (args[0].type.kind === "list" ? listContains : kernel("contains", "text, text -> bool"))(args),
  },
  {
    usage: "starts_with(text, part)",
    aliases: ["prefix"],
    help: "Whether the text starts so.",
    example: ["starts_with('4111', '4')", "true"],
    bind: kernel("starts_with", "text, text -> bool"),
  },
  {
    usage: "ends_with(text, part)",
    aliases: ["suffix"],
    help: "Whether the text ends so.",
    example: ["ends_with('a.csv', '.tsv')", "false"],
    bind: kernel("ends_with", "text, text -> bool"),
  },
  {
    usage: "strpos(text, part)",
    aliases: ["instr"],
    help: "Where the part first starts, from 1, or 0. Also written `position(part in text)`.",
    example: ["strpos('sluice', 'ice')", "4"],
    bind: kernel("strpos", "text, text -> int64"),
  },
  {
    usage: "split_part(text, separator, index)",
    help: "One of the parts between separators, from 1, or from the end if negative. Empty if there is none.",
    example: ["split_part('ann@example.org', '@', 2)", "example.org"],
    bind: kernel("split_part", "text, text, int64 -> text"),
  },
  {
    usage: "string_split(text, separator)",
    aliases: ["split", "str_split", "string_to_array"],
    help: "The list of the parts between separators.",
    example: ["string_split('a,b', ',')", '["a","b"]'],
    bind: kernel("string_split", "text, text -> list<text>"),
  },
  {
    usage: "ascii(text)",
    help: "The code point of the first character, or 0.",
    example: ["ascii('é')", "233"],
    bind: kernel("ascii", "text -> int64"),
  },
  {
    usage: "chr(code)",
    help: "The character with this code point.",
    example: ["chr(233)", "é"],
    bind: kernel("chr", "int64 -> text"),
  },
  {
    usage: "levenshtein(text, other)",
    aliases: ["editdist3"],
    help: "How many bytes must be added, removed or changed to make one text the other.",
    example: ["levenshtein('duck', 'dock')", "1"],
    bind: kernel("levenshtein", "text, text -> int64"),
  },
];
