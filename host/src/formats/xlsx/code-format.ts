// Number formats that make a code of a number: postcodes, phone numbers, account and invoice numbers.

export interface Mask {
  /** The largest number that it is for. */
  most: number;
  /** `0` and `#` stand for a digit, and anything else is text behind a backslash. */
  parts: string[];
}

const SECTION = /(?:"[^"]*"|\\.|[^;])+/g;
const PART = /"[^"]*"|\\.|./g;
const CONDITION = /^\[<(=?)(\d+)\]/;
/** Those for a locale, a colour, or room as wide as a character. */
const IGNORED = /\[\$-[^\]]*\]|\[[a-z]{3,}\d*\]|_./gi;

/** The masks of a format for whole numbers from 0 up, or undefined if it shows a quantity. */
export function readMasks(code: string): Mask[] | undefined {
  const masks: Mask[] = [];
  for (const section of code.replace(IGNORED, "").match(SECTION) ?? []) {
    const [condition = "", orEqual, bound] = CONDITION.exec(section) ?? [];
    const tokens = section.slice(condition.length).match(PART) ?? [];
    if (!tokens.every((token) => /^([0#()\- ]$|["\\])/.test(token))) return undefined;
    const parts = tokens.map((token) => (isDigit(token) ? token : `\\${token.replace(/^\\|^"|"$/g, "")}`));
    masks.push({ most: condition ? Number(bound) - (orEqual ? 0 : 1) : Number.POSITIVE_INFINITY, parts });
    if (!condition) return isCode(parts) ? masks : undefined;
  }
  return undefined;
}

/** `# ##0`, `0 "kg"` and `"$"00` are quantities. */
function isCode(parts: readonly string[]): boolean {
  const outline = parts.map((part) => (isDigit(part) ? part : part.slice(1).replace(/[0#]/g, "x"))).join("");
  const digits = parts.filter(isDigit).length;
  if (/[0#] ?[-/] ?[0#]/.test(outline) || /^(\p{L}[\p{L}\d]*[-/]?)?00+$/u.test(outline)) return true;
  return digits >= 5 && /^\(?0.*[0#]$/.test(outline);
}

function isDigit(part: string): boolean {
  return part === "0" || part === "#";
}

/** Digits fill the mask from the right, and its first place takes all that are left. */
export function spellCode(digits: string, masks: readonly Mask[]): string {
  const { parts } = masks.find(({ most }) => Number(digits) <= most) as Mask;
  const first = parts.findIndex(isDigit);
  let left = digits.length;
  let text = "";
  for (let at = parts.length - 1; at >= 0; at--) {
    const part = parts[at];
    if (!isDigit(part)) text = part.slice(1) + text;
    else if (left === 0) text = (part === "0" ? "0" : "") + text;
    else {
      const from = at === first ? 0 : left - 1;
      text = digits.slice(from, left) + text;
      left = from;
    }
  }
  return text;
}
