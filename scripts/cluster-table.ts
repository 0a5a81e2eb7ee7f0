// Writes the table of the `reverse` plugin from the Unicode data in Node's own segmenter, which tells a
// character's kind only by what it joins. Run it with a new Node to take in a new version of Unicode.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";

const PATH = "sdk-as/std/cluster-table.ts";
/** The Hangul kinds come last. The table never holds `OpenSyllable`, which the plugin works out. */
const KINDS = `Other Control Extend Linker Unlinker Joiner SpacingMark Prepend Regional Picture Consonant
  Lead Vowel Tail Syllable OpenSyllable`.split(/\s+/);
const [SMILE, JOINER, KA, VIRAMA, LEAD, VOWEL, TAIL] = [..."\u{1f600}\u200d\u0915\u094d\u1100\u1161\u11a8"];

const segmenter = new Intl.Segmenter("en");
const joins = (...parts: string[]): boolean => [...segmenter.segment(parts.join(""))].length === 1;

function kindOf(char: string): string {
  if (/[\uac00-\ud7a3]/.test(char)) return "Syllable";
  if (char === JOINER) return "Joiner";
  if (!joins(char, "\u0301")) return "Control";
  if (joins("a", char)) {
    if (!joins(SMILE, char, JOINER, SMILE)) return "SpacingMark";
    if (joins(KA, char, KA)) return "Linker";
    return joins(KA, VIRAMA, char, KA) ? "Extend" : "Unlinker";
  }
  if (joins(char, "a")) return "Prepend";
  if (/\p{Regional_Indicator}/u.test(char)) return "Regional";
  if (/\p{Extended_Pictographic}/u.test(char)) return "Picture";
  if (joins(KA, VIRAMA, char)) return "Consonant";
  if (joins(char, LEAD)) return "Lead";
  if (joins(char, VOWEL)) return "Vowel";
  return joins(TAIL, char) ? "Tail" : "Other";
}

const ranges: number[] = [];
for (let point = 0, last = -1; point <= 0x10ffff; point++) {
  const char = String.fromCodePoint(point);
  const plain = /[\p{Cn}\p{Co}\p{Cs}\p{Unified_Ideograph}]/u.test(char) && !/[\p{DI}\p{ExtPict}]/u.test(char);
  const kind = plain ? 0 : KINDS.indexOf(kindOf(char));
  if (kind !== last) ranges.push((point << 4) | kind);
  last = kind;
}

writeFileSync(
  PATH,
  `// Made by scripts/cluster-table.ts from Unicode ${process.versions.unicode}.

export enum Kind { ${KINDS.join(", ")} }

/** In hexadecimal, the first code point of each range, then one digit for its kind. */
export const RANGES: StaticArray<i32> = [${ranges.map((range) => `0x${range.toString(16)}`).join(", ")}];
`,
);
execFileSync("npx", ["biome", "format", "--write", PATH]);
