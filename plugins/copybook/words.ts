// Cuts the text of a copybook into entries of words.

const INDICATOR = 6;
const LAST_COLUMN = 72;
/** Directions for the compiler's listing, which need no full stop. */
const LISTING = ["EJECT", "SKIP1", "SKIP2", "SKIP3"];

/** The words up to a full stop, as they were written. */
export class Entry {
  readonly words: string[] = [];

  constructor(readonly line: i32) {}
}

export function entriesOf(source: string): Entry[] {
  const lines = source.replace("\ufeff", "").replaceAll("\r\n", "\n").replaceAll("\r", "\n").split("\n");
  const punched = lines.every((line: string) => hasMargin(line) || line.includes("\t") || isComment(line));
  const entries: Entry[] = [];
  let open = false;
  for (let index = 0; index < lines.length; index++) {
    const words = wordsOf(codeOf(lines[index], punched));
    for (let at = 0; at < words.length; at++) {
      const ends = words[at].endsWith(".");
      const word = ends || words[at].endsWith(",") || words[at].endsWith(";") ? words[at].slice(0, -1) : words[at];
      if (word !== "" && (open || !LISTING.includes(word.toUpperCase()))) {
        if (!open) entries.push(new Entry(index + 1));
        entries[entries.length - 1].words.push(word);
        open = true;
      }
      if (ends) open = false;
    }
  }
  return entries;
}

/** Whether the first six columns are blank or a sequence number, and the seventh an indicator. */
function hasMargin(line: string): bool {
  const margin = line.slice(0, INDICATOR).trim();
  const numbered = margin.length === INDICATOR && !margin.includes(" ") && !margin.includes("\t");
  return (margin === "" || numbered) && " */-Dd".includes(line.charAt(INDICATOR));
}

function isComment(line: string): bool {
  return line.trimStart().startsWith("*");
}

/** In the layout of a punched card, code lies between the indicator and column 72. */
function codeOf(line: string, punched: bool): string {
  if (isComment(line)) return "";
  if (!punched || !hasMargin(line) || line.slice(0, INDICATOR).includes("\t")) return line;
  return " -".includes(line.charAt(INDICATOR)) ? line.slice(INDICATOR + 1, LAST_COLUMN) : "";
}

/** A literal is one word, and ends with its line at the latest. */
function wordsOf(code: string): string[] {
  const words: string[] = [];
  let start = 0;
  let quote = "";
  for (let at = 0; at <= code.length; at++) {
    const character = code.charAt(at);
    if (at === code.length || (quote === "" && code.charCodeAt(at) <= 0x20)) {
      const word = code.slice(start, at);
      if (word.startsWith("*>")) break;
      if (word !== "") words.push(quote === "" ? word : `${word}${quote}`);
      start = at + 1;
    } else if (character === quote) quote = "";
    else if (quote === "" && (character === "'" || character === '"')) quote = character;
  }
  return words;
}
