// `json` values in JavaScript, where JSON.parse would round long numbers and JSON.stringify refuses a bigint.
import { keepsDigits, readNumeral } from "../convert/number-spelling.ts";
import { asBuffer } from "../layout.ts";

const MAY_ROUND = /[\d.]{16}|\de[+-]?\d{3}/i;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"(\s*:)?|-?\d[\d.e+-]*/gi;

/** A number that a double would change becomes a bigint if it is whole, and otherwise its text. */
export function parseJson(text: string): unknown {
  if (!MAY_ROUND.test(text)) return JSON.parse(text);
  // Every value becomes a string whose first letter says what it was, so that the reviver sees the digits.
  const marked = text.replace(STRING_OR_NUMBER, (token, colon) => {
    if (colon) return token;
    return token[0] === '"' ? `"s${token.slice(1)}` : `"n${token}"`;
  });
  return JSON.parse(marked, (_, value) => {
    if (typeof value !== "string") return value;
    return value[0] === "s" ? value.slice(1) : exactNumber(value.slice(1));
  });
}

function exactNumber(text: string): number | bigint | string {
  const value = Number(text);
  if (/^-?\d+$/.test(text)) return Number.isSafeInteger(value) ? value : BigInt(text);
  const numeral = readNumeral(text, ".");
  return Number.isFinite(value) && typeof numeral !== "string" && keepsDigits(value, numeral) ? value : text;
}

const DEEPEST_VALUE = 256;

/** Undefined for what JSON cannot hold, such as a function or an object that contains itself. */
export function stringifyJson(value: unknown, depth = 0): string | undefined {
  if (value === null || value === undefined) return "null";
  if (typeof value === "bigint") return String(value);
  if (typeof value === "number" && !Number.isFinite(value)) return `"${value}"`;
  if (typeof value !== "object" || value instanceof Date) return JSON.stringify(value);
  if (value instanceof Uint8Array) return `"${asBuffer(value).toString("base64")}"`;
  if (depth >= DEEPEST_VALUE) return undefined;
  const isArray = Array.isArray(value);
  const members: string[] = [];
  for (const [key, item] of isArray || value instanceof Map ? value.entries() : Object.entries(value)) {
    const text = stringifyJson(item, depth + 1);
    if (text === undefined) return undefined;
    members.push(isArray ? text : `${JSON.stringify(String(key))}:${text}`);
  }
  return isArray ? `[${members.join()}]` : `{${members.join()}}`;
}
