// Tells which cells a spreadsheet would run when it opens a CSV file.
import { COMMA, CR, isDigit, LF, MINUS, PLUS, POINT, QUOTE, SPACE, TAB } from "./ascii";

const EQUALS: u8 = 0x3d;
const AT: u8 = 0x40;
const OPEN_PARENTHESIS: u8 = 0x28;
const BAR: u8 = 0x7c;
const EXCLAMATION: u8 = 0x21;

/** Every cell for which `runsCode` holds has one of these. */
export const CODE_MARKS = "=(|";

/** It starts with `=`, or with `+`, `-` or `@` and has a call or a DDE link. Phone numbers and @names do not. */
export function runsCode(start: usize, end: usize): bool {
  while (start < end && load<u8>(start) <= SPACE) start++;
  if (start === end) return false;
  const first = load<u8>(start);
  return first === EQUALS || ((first === PLUS || first === MINUS || first === AT) && hasCallOrLink(start, end));
}

/** A spreadsheet would take it for a formula of any kind. A signed number such as `-1.5e+3` is none. */
export function isFormula(start: usize, end: usize): bool {
  while (start < end && load<u8>(start) === SPACE) start++;
  if (start === end) return false;
  const first = load<u8>(start);
  if (first !== PLUS && first !== MINUS)
    return first === EQUALS || first === AT || first === TAB || first === CR || first === LF;
  let at = start + 1;
  while (at < end && (isDigit(load<u8>(at)) || load<u8>(at) === POINT || load<u8>(at) === COMMA)) at++;
  if (at > start + 1 && at + 1 < end && (load<u8>(at) | 0x20) === 0x65) {
    at += load<u8>(at + 1) === PLUS || load<u8>(at + 1) === MINUS ? 2 : 1;
    while (at < end && isDigit(load<u8>(at))) at++;
  }
  return at < end;
}

/** A link is `program|topic!item`. */
function hasCallOrLink(sign: usize, end: usize): bool {
  let afterBar = false;
  for (let at = sign + 1; at < end; at++) {
    const byte = load<u8>(at);
    if (byte === BAR) afterBar = true;
    else if (byte === EXCLAMATION ? afterBar : byte === OPEN_PARENTHESIS && opensCall(sign, at, end)) return true;
  }
  return false;
}

/** Whether a function's name comes before this parenthesis. */
function opensCall(sign: usize, parenthesis: usize, end: usize): bool {
  let nameEnd = parenthesis;
  while (load<u8>(nameEnd - 1) <= SPACE) nameEnd--;
  let name = nameEnd;
  let hasLetter = false;
  for (; name > sign + 1; name--) {
    const byte = load<u8>(name - 1);
    if (<u32>((byte | 0x20) - 0x61) < 26 || byte >= 0x80) hasLetter = true;
    else if (!isDigit(byte) && byte !== POINT && byte !== 0x5f) break;
  }
  if (!hasLetter || nameEnd === parenthesis) return hasLetter;
  // Some spreadsheets allow a space there, but so does prose: `- see below (twice)` and `@ann (sales)` are text.
  const before = load<u8>(name - 1);
  if (before !== SPACE && before !== AT) return true;
  for (let at = parenthesis + 1; at < end && load<u8>(at) !== OPEN_PARENTHESIS; at++) {
    if (load<u8>(at) === QUOTE || load<u8>(at) === 0x26) return true;
  }
  return false;
}
