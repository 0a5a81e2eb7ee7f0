// What a cell's text looks like, as far as that tells a column's name from its values.

export enum Kind {
  /** Nothing, or a word for a missing value. */
  Missing,
  Word,
  Number,
  /** Digits in groups: a date, a time, a range or a phone number. */
  Grouped,
  Boolean,
  Email,
  Link,
  /** Letters with three digits or more, such as `SKU-001`. */
  Code,
}

const MISSING: string[] = "|na|n/a|#n/a|n.a.|nan|null|none|missing|unknown|tbd|\\n|-|--|?|.|..".split("|");
const BOOLEANS: string[] = ["true", "false", "yes", "no"];
const SEPARATORS = " \t,;|";
const NUMBER_MARKS = "+-−.,'() \u00a0\u202f%$€£¥";
/** Words that often end a column's name and are seldom a value. */
const NAME_WORDS: string[] = (
  "address amount category city code comment company count country date department description email id key label name " +
  "note notes number phone price product quantity region status title total type url value year"
).split(" ");

export function kindOf(text: string): Kind {
  if (text.length <= 7 && !isDigit(text.charCodeAt(0))) {
    const lower = text.toLowerCase();
    if (MISSING.includes(lower)) return Kind.Missing;
    if (BOOLEANS.includes(lower)) return Kind.Boolean;
  }
  let digits = 0;
  let others = 0;
  let grouped = false;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    const follows = at > 0 && isDigit(text.charCodeAt(at - 1));
    if (isDigit(code)) digits++;
    else if (follows && "-/:".includes(text.charAt(at))) grouped = true;
    else if (follows && at + 1 < text.length && !grouped && "eE".includes(text.charAt(at))) continue;
    else if (follows && grouped && "TZ".includes(text.charAt(at))) continue;
    else if (isLetter(code) || !NUMBER_MARKS.includes(text.charAt(at))) others++;
  }
  if (digits > 0 && others === 0) return grouped ? Kind.Grouped : Kind.Number;
  if (isOneToken(text)) {
    const at = text.indexOf("@");
    if (at > 0 && at === text.lastIndexOf("@") && text.lastIndexOf(".") > at) return Kind.Email;
    if (text.includes("://") || text.startsWith("www.")) return Kind.Link;
  }
  return digits >= 3 ? Kind.Code : Kind.Word;
}

/** Whether two codes could come from one series: letters and digits alternate alike, or they are long and as long. */
export function codesMatch(one: string, other: string): bool {
  return outline(one) === outline(other) || (one.length >= 12 && one.length === other.length);
}

/** Whether two words with digits are made alike: `5 kg` and `12 kg`, `A1` and `B2`, `item1` and `item2`. */
export function wordsMatch(one: string, other: string): bool {
  if (!hasDigit(one) || outline(one) !== outline(other)) return false;
  const isStem = one.length > 3 && one.slice(0, 3) === other.slice(0, 3);
  return isStem || isDigit(one.charCodeAt(0)) || (styleOf(one) === styleOf(other) && one === one.toUpperCase());
}

/** A number for the letter case of a text, and whether it has digits and spaces. */
export function styleOf(text: string): i32 {
  const letterCase = text === text.toLowerCase() ? 0 : text === text.toUpperCase() ? 1 : 2;
  return letterCase + (hasDigit(text) ? 4 : 0) + (text.includes(" ") ? 8 : 0);
}

export function isUsualName(text: string): bool {
  const lower = text.toLowerCase();
  const lastWord = lower.slice(lower.replaceAll("_", " ").lastIndexOf(" ") + 1);
  return wordCount(text) <= 2 && NAME_WORDS.includes(lastWord);
}

/** Whether a text reads as a title rather than a name: `Sales 2024`, `Account:` or a line of words. */
export function isPhrase(text: string): bool {
  const words = wordCount(text);
  return text.endsWith(":") || (words >= 2 && hasDigit(text)) || (words >= 4 && !text.endsWith("?"));
}

export function wordCount(text: string): i32 {
  return text.split(" ").length;
}

/** The value of digits with at most a sign and a point, or else NaN. */
export function plainNumber(text: string): f64 {
  for (let at = 0; at < text.length; at++) {
    if (!isDigit(text.charCodeAt(at)) && text.charAt(at) !== "." && text.charAt(at) !== "-") return NaN;
  }
  return parseFloat(text);
}

export function isYear(text: string): bool {
  return text.length === 4 && !text.includes(".") && plainNumber(text) >= 1750 && plainNumber(text) <= 2100;
}

function isOneToken(text: string): bool {
  for (let at = 0; at < SEPARATORS.length; at++) if (text.includes(SEPARATORS.charAt(at))) return false;
  return true;
}

function outline(text: string): string {
  let result = "";
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    const mark = isDigit(code) ? "9" : isLetter(code) ? "a" : text.charAt(at);
    if (!result.endsWith(mark)) result += mark;
  }
  return result;
}

function hasDigit(text: string): bool {
  for (let at = 0; at < text.length; at++) if (isDigit(text.charCodeAt(at))) return true;
  return false;
}

function isDigit(code: i32): bool {
  return code >= 0x30 && code <= 0x39;
}

function isLetter(code: i32): bool {
  return (code | 0x20) >= 0x61 && (code | 0x20) <= 0x7a;
}
