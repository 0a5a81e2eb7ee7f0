// Extended grapheme clusters, by the rules of Unicode Standard Annex 29.
import { Text } from "../values/text";
import { Writer } from "../values/writer";
import { Kind, RANGES } from "./cluster-table";

const FIRST_SYLLABLE = 0xac00;

/** A letter with its accents, a flag or an emoji family moves as one. */
export function writeReversed(text: Text, out: Writer): Writer {
  const length = text.length;
  const end = out.extend(length) + length;
  const isPlain = text.characters === length && !text.includes("\r\n");
  for (let at = 0; at < length; ) {
    const next = isPlain ? at + 1 : clusterEnd(text, at);
    for (let to = end - next; at < next; at++) store<u8>(to++, load<u8>(text.start + at));
  }
  return out;
}

/** Where the cluster that starts at byte `start` ends. */
export function clusterEnd(text: Text, start: i32): i32 {
  if (text.byteAt(start) === 0x0d && start + 1 < text.length && text.byteAt(start + 1) === 0x0a) return start + 2;
  let before = kindOf(text.codePointAt(start));
  // The last character that extends nothing, and what has been seen since.
  let base = before;
  let linked = false;
  let flagHalves = i32(before === Kind.Regional);
  let at = start + text.characterSizeAt(start);
  for (; at < text.length && before !== Kind.Control; at += text.characterSizeAt(at)) {
    const kind = kindOf(text.codePointAt(at));
    if (isExtension(kind)) {
      linked = linked || kind === Kind.Linker;
      if (base === Kind.Consonant ? kind === Kind.Unlinker : before === Kind.Joiner) base = Kind.Other;
    } else {
      const continuesEmoji = kind === Kind.Picture && base === Kind.Picture && before === Kind.Joiner;
      const continuesConjunct = kind === Kind.Consonant && base === Kind.Consonant && linked;
      const endsFlag = kind === Kind.Regional && before === Kind.Regional && flagHalves === 1;
      if (!continuesEmoji && !continuesConjunct && !endsFlag && !alwaysJoins(before, kind)) break;
      flagHalves += i32(kind === Kind.Regional);
      base = kind;
      linked = false;
    }
    before = kind;
  }
  return at;
}

function isExtension(kind: Kind): bool {
  return kind === Kind.Extend || kind === Kind.Linker || kind === Kind.Unlinker || kind === Kind.Joiner;
}

function alwaysJoins(before: Kind, kind: Kind): bool {
  if (kind === Kind.Control) return false;
  if (kind === Kind.SpacingMark || before === Kind.Prepend) return true;
  if (before === Kind.Lead) return kind >= Kind.Lead && kind !== Kind.Tail;
  if (before === Kind.Vowel || before === Kind.OpenSyllable) return kind === Kind.Vowel || kind === Kind.Tail;
  return (before === Kind.Tail || before === Kind.Syllable) && kind === Kind.Tail;
}

function kindOf(point: i32): Kind {
  let low = 0;
  for (let high = RANGES.length; high - low > 1; ) {
    const middle = (low + high) >> 1;
    if (RANGES[middle] >> 4 <= point) low = middle;
    else high = middle;
  }
  const kind = RANGES[low] & 15;
  // Every 28th Hangul syllable has no final consonant.
  return kind === Kind.Syllable && (point - FIRST_SYLLABLE) % 28 === 0 ? Kind.OpenSyllable : kind;
}
