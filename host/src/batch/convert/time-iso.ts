// Reads ISO 8601 as machines write it, straight from bytes. `time-spelling.ts` reads all else.
import { POWERS_OF_TEN } from "../integers.ts";
import type { Moment } from "./calendar.ts";

const DASH = 0x2d;
const COLON = 0x3a;

/** `2024-03-09`, `14:05`, or both with `T` or a space; then seconds, a fraction, and `Z` or `+01:00` if there. */
export function scanIso(bytes: Uint8Array, start: number, end: number, moment: Moment): boolean {
  moment.clear();
  if (end - start < 10 || bytes[start + 4] !== DASH) return scanClock(bytes, start, end, moment);
  const year = twoDigits(bytes, start) * 100 + twoDigits(bytes, start + 2);
  if (year < 0 || bytes[start + 7] !== DASH) return false;
  if (!moment.setDate(year, twoDigits(bytes, start + 5), twoDigits(bytes, start + 8))) return false;
  if (end - start === 10) return true;
  return (bytes[start + 10] === 0x54 || bytes[start + 10] === 0x20) && scanClock(bytes, start + 11, end, moment);
}

function scanClock(bytes: Uint8Array, start: number, end: number, moment: Moment): boolean {
  if (end - start < 5 || bytes[start + 2] !== COLON) return false;
  const hasSeconds = end - start >= 8 && bytes[start + 5] === COLON;
  const second = hasSeconds ? twoDigits(bytes, start + 6) : 0;
  if (!moment.setTime(twoDigits(bytes, start), twoDigits(bytes, start + 3), second)) return false;
  let at = start + (hasSeconds ? 8 : 5);
  if (hasSeconds && at < end && bytes[at] === 0x2e) {
    const first = ++at;
    let fraction = 0;
    while (at < end && at < first + 9 && bytes[at] >= 0x30 && bytes[at] <= 0x39) {
      fraction = fraction * 10 + bytes[at++] - 0x30;
    }
    if (at === first) return false;
    moment.nanos = (fraction * POWERS_OF_TEN[9 - (at - first)]) | 0;
  }
  return at === end || scanOffset(bytes, at, end, moment);
}

function scanOffset(bytes: Uint8Array, at: number, end: number, moment: Moment): boolean {
  moment.offset = 0;
  if (end - at === 1) return bytes[at] === 0x5a;
  if (end - at !== 6 || (bytes[at] !== 0x2b && bytes[at] !== DASH) || bytes[at + 3] !== COLON) return false;
  const hours = twoDigits(bytes, at + 1);
  const minutes = twoDigits(bytes, at + 4);
  moment.offset = (hours * 3600 + minutes * 60) * (bytes[at] === DASH ? -1 : 1);
  return hours >= 0 && hours < 24 && minutes >= 0 && minutes < 60;
}

/** So far below zero for other characters that a year made with it is negative too. */
function twoDigits(bytes: Uint8Array, at: number): number {
  const tens = bytes[at] - 0x30;
  const ones = bytes[at + 1] - 0x30;
  return tens >= 0 && tens <= 9 && ones >= 0 && ones <= 9 ? tens * 10 + ones : -10_000;
}
