import { asBuffer, offsetsOf, valuesOf } from "../layout.ts";
import type { Column } from "../types.ts";

/** No number or time is longer, which bounds the work of every pattern that is tried on a value. */
const LONGEST_SPELLING = 400;

/** Gives a row's text with ASCII digits and single plain spaces inside it only, for the readers' slow paths. */
export function spellings(column: Column): (row: number) => string {
  const offsets = offsetsOf(column);
  let buffer: Buffer | undefined;
  return (row) => {
    buffer ??= asBuffer(valuesOf(column));
    const text = buffer.toString("utf8", offsets[row], offsets[row + 1]).trim();
    if (text.length > LONGEST_SPELLING) return "…";
    return /[^ -~]| {2}/.test(text) ? tidy(text) : text;
  };
}

function tidy(text: string): string {
  return text
    .replace(/[\u061c\u200e\u200f]/g, "")
    .replace(/\s+/g, " ")
    .replaceAll("\u2212", "-")
    .replace(/[\uff01-\uff5e]/g, (fullWidth) => fullWidth.normalize("NFKC"))
    .replace(/(?![0-9])\p{Nd}/gu, asciiDigit)
    .normalize()
    .trim();
}

/** Unicode keeps each script's digits in a run from zero to nine, and some runs touch. */
function asciiDigit(digit: string): string {
  const code = digit.codePointAt(0) ?? 0;
  let before = 0;
  while (/\p{Nd}/u.test(String.fromCodePoint(code - before - 1))) before++;
  return String(before % 10);
}
