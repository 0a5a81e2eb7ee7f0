// The quick way to read a pattern of digits and marks, such as `dd/MM/yyyy HH:mm`, where every field has all its digits.
import type { Moment } from "./calendar.ts";
import { readPattern } from "./time-pattern.ts";

const FIELDS = ["year", "month", "day", "hour", "minute", "second"];
const ZERO = 0x30;

/** Returns false for all that it is not sure of, which the pattern's regular expression then reads. */
export type Scan = (bytes: Uint8Array, start: number, end: number, moment: Moment) => boolean;

export function digitScanner(pattern: string): Scan | undefined {
  const { tokens, fields } = readPattern(pattern);
  // For each byte of a value: the mark that it must be, or the complement of its field's index.
  const layout: number[] = [];
  for (const [index, field] of fields.entries()) {
    if (field && FIELDS.includes(field)) layout.push(...Array(field === "year" ? 4 : 2).fill(~FIELDS.indexOf(field)));
    else if (!field && /^[-/.:,_ T]$/.test(tokens[index])) layout.push(tokens[index].charCodeAt(0));
    else return undefined;
  }
  const [hasDate, hasTime] = [fields.includes("day"), fields.includes("hour")];
  const parts = new Int32Array(FIELDS.length);
  return (bytes, start, end, moment) => {
    if (end - start !== layout.length) return false;
    for (let index = 0; index < parts.length; index++) parts[index] = 0;
    for (let at = 0; at < layout.length; at++) {
      const wanted = layout[at];
      const byte = bytes[start + at];
      if (wanted >= 0 ? byte !== wanted : byte < ZERO || byte > ZERO + 9) return false;
      if (wanted < 0) parts[~wanted] = parts[~wanted] * 10 + byte - ZERO;
    }
    moment.clear();
    return (
      (!hasDate || moment.setDate(parts[0], parts[1], parts[2])) &&
      (!hasTime || moment.setTime(parts[3], parts[4], parts[5]))
    );
  };
}
