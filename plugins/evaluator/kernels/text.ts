import { Text, Writer } from "sluiceway/sdk";
import {
  characterRange,
  Ends,
  editDistance,
  isLike,
  position,
  splitPart,
  substring,
  trim,
  trimSpaces,
  writeFill,
  writeLower,
  writeReplaced,
  writeReversed,
  writeTranslated,
  writeUpper,
} from "sluiceway/sdk/std";
import { Arguments, binary, nothing, refuse, ternary, unary, variadic } from "../kernel";
import { Item, Slot } from "../slots";
import { arena } from "../window";
import { endOfSlice, firstOfSlice } from "./lists";

const LONGEST_MADE = 16 << 20;
const MOST_EDIT_STEPS: i64 = 100000000;

export function defineText(): void {
  unary<Text, i64>("length", (text) => text.characters);
  unary<i64, i64>("strlen", (text) => Slot.length(text));
  unary<Text, Writer>("lower", (text) => writeLower(text, arena));
  unary<Text, Writer>("upper", (text) => writeUpper(text, arena));
  unary<Text, Writer>("reverse", (text) => writeReversed(text, arena));
  unary<Text, Text>("trim", (text) => trimSpaces(text, Ends.Both));
  unary<Text, Text>("ltrim", (text) => trimSpaces(text, Ends.Start));
  unary<Text, Text>("rtrim", (text) => trimSpaces(text, Ends.End));
  binary<Text, Text, Text>("trim:characters", (text, characters) => trim(text, characters, Ends.Both));
  binary<Text, Text, Text>("ltrim:characters", (text, characters) => trim(text, characters, Ends.Start));
  binary<Text, Text, Text>("rtrim:characters", (text, characters) => trim(text, characters, Ends.End));

  ternary<Text, i64, i64, Text>("substring", substring);
  ternary<Text, i64, i64, Text>("text_slice", (text, first, last) =>
    characterRange(text, firstOfSlice(first, text.characters), endOfSlice(last, text.characters)),
  );
  binary<Text, i64, Text>("left", (text, count) =>
    characterRange(text, 0, count < 0 ? count + text.characters : count),
  );
  binary<Text, i64, Text>("right", (text, count) =>
    characterRange(text, count < 0 ? -max(count, <i64>i32.MIN_VALUE) : text.characters - count, text.length),
  );
  ternary<Text, i64, Text, Writer>("lpad", (text, length, fill) => pad(text, length, fill, Ends.Start));
  ternary<Text, i64, Text, Writer>("rpad", (text, length, fill) => pad(text, length, fill, Ends.End));
  binary<Text, i64, Writer>("repeat", (text, count) => {
    if (text.isEmpty || count <= 0) return arena;
    return count > LONGEST_MADE / text.length ? tooLong() : arena.repeat(text, <i32>count);
  });
  ternary<Text, Text, Text, Writer>("replace", (text, part, other) => writeReplaced(text, part, other, arena));
  ternary<Text, Text, Text, Writer>("translate", (text, from, to) => writeTranslated(text, from, to, arena));
  binary<Text, Text, Writer>("||", (a, b) => arena.write(a).write(b));
  variadic<Writer>("concat_ws", join);

  binary<Text, Text, bool>("contains", (text, part) => text.includes(part));
  binary<Text, Text, bool>("starts_with", (text, part) => text.startsWith(part));
  binary<Text, Text, bool>("ends_with", (text, part) => text.endsWith(part));
  binary<Text, Text, i64>("strpos", (text, part) => position(text, part));
  ternary<Text, Text, Text, bool>("like", (text, pattern, mark) =>
    isLike(text, pattern, mark.isEmpty ? -1 : <i32>mark.byteAt(0)),
  );
  ternary<Text, Text, i64, Text>("split_part", splitPart);
  binary<Text, Text, i64>("string_split", split);

  unary<Text, i64>("ascii", (text) => (text.isEmpty ? 0 : text.codePointAt(0)));
  unary<i64, Writer>("chr", (point) =>
    <u64>point > 0x10ffff || point >> 11 === 0x1b
      ? refuse<Writer>("no character has this code")
      : arena.codePoint(<i32>point),
  );
  binary<Text, Text, i64>("levenshtein", (a, b) =>
    <i64>a.length * b.length > MOST_EDIT_STEPS ? refuse<i64>("the texts are too long to compare") : editDistance(a, b),
  );
}

function tooLong(): Writer {
  return refuse<Writer>("the text would be longer than 16 MiB", "overflow");
}

function pad(text: Text, length: i64, fill: Text, end: Ends): Writer {
  if (length <= text.characters) return arena.write(characterRange(text, 0, length));
  if (length > LONGEST_MADE) return tooLong();
  if (fill.isEmpty) return refuse<Writer>("there is nothing to fill with");
  const missing = <i32>length - text.characters;
  return end === Ends.Start ? writeFill(fill, missing, arena).write(text) : writeFill(fill, missing, arena.write(text));
}

/** The first argument goes between the others. */
function join(args: Arguments): Writer {
  if (args.isNull(0)) return nothing<Writer>();
  for (let index = 1, written = 0; index < args.count; index++) {
    if (args.isNull(index)) continue;
    if (written++ > 0) arena.write(args.get<Text>(0));
    arena.write(args.get<Text>(index));
  }
  return arena;
}

/** An empty separator lies between every two characters. */
function split(text: Text, separator: Text): i64 {
  const from = arena.length;
  for (let start = 0, isLast = false; !isLast; ) {
    const end = !separator.isEmpty
      ? text.indexOf(separator, start)
      : text.isEmpty
        ? -1
        : start + text.characterSizeAt(start);
    isLast = end < 0 || end === text.length;
    Item.append(Slot.span(text.start + start, (isLast ? text.length : end) - start));
    start = end + separator.length;
  }
  return Item.appended(from);
}
