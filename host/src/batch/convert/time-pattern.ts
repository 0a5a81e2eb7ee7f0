// Date patterns, in the letters of Java and Unicode (`dd/MM/yyyy`) or those of strftime (`%d/%m/%Y`).
import { type SluicewayError, usageError } from "../../support/errors.ts";

/** The parts of a date and time as text had them. */
export type TimeParts = Partial<Record<keyof typeof PARTS, string>>;

const PARTS = {
  year: String.raw`\d{4}`,
  shortYear: String.raw`\d\d`,
  month: String.raw`\d\d?`,
  monthName: String.raw`[\p{L}\p{M}]+\.?`,
  weekday: String.raw`[\p{L}\p{M}-]+\.?`,
  day: String.raw`\d\d?`,
  hour: String.raw`\d\d?`,
  minute: String.raw`\d\d?`,
  second: String.raw`\d\d?`,
  fraction: String.raw`\d{1,9}`,
  half: String.raw`[ap]\.? ?m\.?`,
  offset: String.raw`Z|UTC|GMT|(?:UTC|GMT)?[+-][\d:]{1,8}`,
  epochSeconds: String.raw`-?\d{1,12}`,
  epochMillis: String.raw`-?\d{1,15}`,
};

const FIELDS: [RegExp, keyof typeof PARTS][] = [
  [/^(yy|YY|%y)$/, "shortYear"],
  [/^(y+|Y+|u+|%Y)$/, "year"],
  [/^(MM?|%m)$/, "month"],
  [/^(M+|%[bB])$/, "monthName"],
  [/^(E+|%[aA])$/, "weekday"],
  [/^(dd?|DD|%[de])$/, "day"],
  [/^(HH?|hh?|%[HI])$/, "hour"],
  [/^(mm?|%M)$/, "minute"],
  [/^(ss?|%S)$/, "second"],
  [/^(S+|%f)$/, "fraction"],
  [/^(a|A|%p)$/, "half"],
  [/^(X+|x+|Z+|%z)$/, "offset"],
  [/^%s$/, "epochSeconds"],
  [/^%Q$/, "epochMillis"],
];

/** A pattern's tokens, and the field that each stands for, if any. */
export function readPattern(pattern: string): { tokens: string[]; fields: (keyof TimeParts | undefined)[] } {
  const strftime = pattern.includes("%");
  const spelled = pattern.trim().replace(/\s+/g, " ").replace("%F", "%Y-%m-%d").replace("%T", "%H:%M:%S");
  const tokens = spelled.match(strftime ? /%-?.|./gu : /'[^']*'|([A-Za-z])\1*|./gu) ?? [];
  const fields = tokens.map((token) => {
    if (!(strftime ? /^%[^%]/ : /^[A-SU-Za-z]/).test(token)) return undefined;
    const field = FIELDS.find(([letters]) => letters.test(token.replace("-", "")))?.[1];
    if (!field) throw badPattern(pattern, `has "${token}", which stands for nothing`);
    return field;
  });
  checkFields(pattern, fields, tokens);
  return { tokens, fields };
}

/** An expression whose named groups are `TimeParts`. */
export function compilePattern(pattern: string): RegExp {
  const { tokens, fields } = readPattern(pattern);
  const source = tokens.map((token, index) => {
    const field = fields[index];
    if (!field) return token.replace(/^'(.+)'$|^%(%)$/, "$1$2").replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
    // Between other digits a field has both of its own, or "111" could be split two ways.
    const packed = [fields[index - 1], fields[index + 1]].some((next) => next && PARTS[next].startsWith("\\d"));
    return `(?<${field}>${packed ? PARTS[field].replace(/\\d\?$/, "\\d") : PARTS[field]})`;
  });
  return new RegExp(`^${source.join("")}$`, "iu");
}

function checkFields(pattern: string, fields: (keyof TimeParts | undefined)[], tokens: string[]): void {
  const named = fields.filter((field) => field !== undefined);
  const has = (...any: (keyof TimeParts)[]): boolean => any.some((field) => named.includes(field));
  const dateParts = [has("year", "shortYear"), has("month", "monthName"), has("day")].filter(Boolean).length;
  const hint = "MM or %m is the month, and mm or %M the minute";
  if (new Set(named).size < named.length) throw badPattern(pattern, `has a part twice; ${hint}`);
  if (has("epochSeconds", "epochMillis")) return;
  if (dateParts === 0 ? !has("hour") : dateParts < 3) throw badPattern(pattern, `needs a year, month and day; ${hint}`);
  if (has("minute", "second") && !has("hour")) throw badPattern(pattern, `has no hour; ${hint}`);
  if (tokens.some((token) => /^(hh?|%-?I)$/.test(token)) && !has("half")) {
    throw badPattern(pattern, "has a 12-hour clock without AM or PM; HH or %H is the 24-hour clock");
  }
}

function badPattern(pattern: string, problem: string): SluicewayError {
  const message = `The pattern "${pattern}" ${problem}. Write it like dd/MM/yyyy HH:mm:ss or %d/%m/%Y %H:%M:%S.`;
  return usageError("bad-pattern", message, { property: "pattern" });
}
