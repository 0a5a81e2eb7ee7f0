import { Text } from "../values/text";
import { Writer } from "../values/writer";
import { CivilDate, clockOf, dateOf, dayOfYear, isoWeek, isoWeekday, isoYear, MICROS_A_SECOND } from "./calendar";

const PERCENT = 0x25;
const MINUS = 0x2d;
const LETTERS = "YymdHIMSpfgjaAbBuwVGzFT%";
const MAY_LOSE_ZEROS = "ymdHIMSj";
const WEEKDAYS: StaticArray<string> = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
// biome-ignore format: one name a line would hide the code
const MONTHS: StaticArray<string> = [
  "January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November", "December",
];

const civil = new CivilDate();

/** What is wrong with a format for `writeTime`, or empty. */
export function checkTimeFormat(format: string): string {
  for (let at = format.indexOf("%"); at >= 0; at = format.indexOf("%", at + 1)) {
    const start = at++;
    const letters = format.charAt(at) === "-" && at++ > 0 ? MAY_LOSE_ZEROS : LETTERS;
    if (at >= format.length || !letters.includes(format.charAt(at)))
      return `"${format.slice(start, at + 1)}" stands for nothing in a format`;
  }
  return "";
}

/** Writes a wall-clock time by a format of strftime, in English. `offset` is the microseconds that `%z` shows. */
export function writeTime(time: i64, format: Text, out: Writer, offset: i64 = 0): Writer {
  const date = dateOf(time);
  const clock = clockOf(time);
  const seconds = <i32>(clock / MICROS_A_SECOND);
  civil.set(date);
  for (let at = 0; at < format.length; at++) {
    const byte = format.byteAt(at);
    if (byte !== PERCENT || at + 1 === format.length) {
      out.byte(byte);
      continue;
    }
    const bare = format.byteAt(++at) === MINUS && at + 1 < format.length;
    if (bare) at++;
    const letter = <i32>format.byteAt(at);
    if (letter === code("f")) padded(<i32>(clock - seconds * MICROS_A_SECOND), 6, out);
    else if (letter === code("g")) padded(<i32>(clock - seconds * MICROS_A_SECOND) / 1000, 3, out);
    else if (letter === code("z")) writeOffset(<i32>(offset / MICROS_A_SECOND), out);
    else writePart(letter, bare ? 1 : 2, date, seconds, out);
  }
  return out;
}

function writePart(letter: i32, width: i32, date: i32, seconds: i32, out: Writer): Writer {
  if (letter === code("Y")) return padded(civil.year, civil.year < 0 ? 1 : 4, out);
  if (letter === code("m")) return padded(civil.month, width, out);
  if (letter === code("d")) return padded(civil.day, width, out);
  if (letter === code("H")) return padded(seconds / 3600, width, out);
  if (letter === code("M")) return padded((seconds / 60) % 60, width, out);
  if (letter === code("S")) return padded(seconds % 60, width, out);
  if (letter === code("A")) return ascii(WEEKDAYS[isoWeekday(date) - 1], 9, out);
  if (letter === code("B")) return ascii(MONTHS[civil.month - 1], 9, out);
  if (letter === code("a")) return ascii(WEEKDAYS[isoWeekday(date) - 1], 3, out);
  if (letter === code("b")) return ascii(MONTHS[civil.month - 1], 3, out);
  if (letter === code("y")) return padded(abs(civil.year) % 100, width, out);
  if (letter === code("I")) return padded(((seconds / 3600 + 11) % 12) + 1, width, out);
  if (letter === code("p")) return ascii(seconds < 43200 ? "AM" : "PM", 2, out);
  if (letter === code("j")) return padded(dayOfYear(date), width * 2 - 1, out);
  if (letter === code("u")) return padded(isoWeekday(date), 1, out);
  if (letter === code("w")) return padded(isoWeekday(date) % 7, 1, out);
  if (letter === code("V")) return padded(isoWeek(date), 2, out);
  if (letter === code("G")) return padded(isoYear(date), 4, out);
  if (letter !== code("F") && letter !== code("T")) return out.byte(letter);
  const parts = letter === code("F") ? "Y-m-d" : "H:M:S";
  for (let at = 0; at < parts.length; at++) writePart(parts.charCodeAt(at), 2, date, seconds, out);
  return out;
}

/** Hours, and minutes only if there are any. */
function writeOffset(seconds: i32, out: Writer): void {
  const minutes = abs(seconds) / 60;
  padded(minutes / 60, 2, out.byte(seconds < 0 ? MINUS : code("+")));
  if (minutes % 60) padded(minutes % 60, 2, out.byte(code(":")));
}

function padded(value: i32, width: i32, out: Writer): Writer {
  if (value < 0) out.byte(MINUS);
  let rest = <u32>abs(value);
  let size = 1;
  for (let limit: u32 = 10; rest >= limit; limit *= 10) size++;
  size = max(size, width);
  for (const start = out.extend(size); size > 0; rest /= 10) store<u8>(start + --size, 0x30 + (rest % 10));
  return out;
}

function ascii(word: string, most: i32, out: Writer): Writer {
  const size = min(word.length, most);
  const start = out.extend(size);
  for (let at = 0; at < size; at++) store<u8>(start + at, word.charCodeAt(at));
  return out;
}

function code(letter: string): i32 {
  return load<u16>(changetype<usize>(letter));
}
