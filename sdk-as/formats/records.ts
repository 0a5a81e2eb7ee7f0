// What the parsers of text files have in common.
import { Chunk, Head } from "../kinds/parser";
import { fail } from "../step/failure";
import { Bytes, Text } from "../values/text";
import { CR, LF } from "./ascii";
import { ByteSet } from "./lanes";
import { readable } from "./utf8";

export const MOST_RECORD_BYTES = 32 << 20;
export const MOST_COLUMNS = 20000;
/** How much of a file a parser looks at to decide how to read it. */
export const SAMPLE_BYTES = 64 << 10;
export const ENCODING_ADVICE = "Set `encoding` to the file's character set, such as windows-1252.";
/** How much of a record goes with an error that stops the run. */
const SHOWN_BYTES = 200;

const lineEnds = new ByteSet().add(CR).add(LF);

/** The position of the first CR or LF from `from` on, or the length. */
export function lineEnd(bytes: Bytes, from: i32): i32 {
  return <i32>(lineEnds.find(bytes.start + max(from, 0), bytes.end) - bytes.start);
}

/** The position after the first line end from `from` on, or -1. A CR that ends the bytes may be half of one. */
export function nextLine(bytes: Bytes, from: i32): i32 {
  const end = lineEnd(bytes, from);
  if (end === bytes.length) return -1;
  if (bytes.byteAt(end) === LF) return end + 1;
  return end + 1 === bytes.length ? -1 : end + 1 + i32(bytes.byteAt(end + 1) === LF);
}

/** Whether lines end in a bare CR, as on an old Mac. */
export function hasBareCr(sample: Bytes): bool {
  return sample.slice(0, -1).includes("\r") && !sample.includes("\r\n");
}

/** Where the text starts, past any byte-order mark. Fails the step, and returns -1, for what is no UTF-8 text. */
export function textStart(head: Head): i32 {
  const bytes = head.bytes;
  if (bytes.startsWith("\ufeff")) return 3;
  if (bytes.startsWith("PK\x03\x04") || bytes.startsWith("PAR1\x15") || bytes.startsWith("ARROW1\x00")) {
    fail("not-text", "The file is a zip, xlsx, Parquet or Arrow file, and not text. Set `format`, or unpack it.");
    return -1;
  }
  if (bytes.length < 4) return 0;
  const first = bytes.byteAt(0);
  const second = bytes.byteAt(1);
  const little = (first === 0xff && second === 0xfe) || (second === 0 && bytes.byteAt(3) === 0);
  const big = (first === 0xfe && second === 0xff) || (first === 0 && bytes.byteAt(2) === 0);
  if (!little && !big) return 0;
  fail("bad-encoding", `The file is not UTF-8. Set \`encoding\`, probably to ${little ? "utf-16le" : "utf-16be"}.`);
  return -1;
}

export function rejectEncoding(chunk: Chunk, line: i32, record: Bytes): void {
  chunk.reject(line, "bad-encoding", `The row is not valid UTF-8. ${ENCODING_ADVICE}`, readable(record));
}

/** Stops the run at a record after which nothing can be trusted. */
export function rejectRest(chunk: Chunk, line: i32, code: string, message: string, rest: Text): void {
  chunk.reject(line, code, message, readable(rest.slice(0, SHOWN_BYTES)), "", true);
  chunk.consumed = chunk.bytes.length;
}

export function tooLong(): string {
  return `A record is longer than the limit of ${MOST_RECORD_BYTES >> 20} MiB.`;
}

/** Fails the step unless a table may have this many columns. */
export function allowsColumns(count: i32): bool {
  if (count > MOST_COLUMNS) fail("too-many-columns", `The file has more than the limit of ${MOST_COLUMNS} columns.`);
  return count <= MOST_COLUMNS;
}

/** Gives a blank name its position, as `column_3`, and a repeated one a count, as `total_2`. */
export function distinctNames(names: string[]): string[] {
  const written = new Set<string>();
  for (let index = 0; index < names.length; index++) written.add(names[index]);
  const counts = new Map<string, i32>();
  const result: string[] = [];
  for (let index = 0; index < names.length; index++) {
    const blank = names[index].trim() === "";
    const stem = blank ? `column_${index + 1}` : names[index];
    let count = counts.has(stem) ? counts.get(stem) + 1 : 1;
    let name = count > 1 ? `${stem}_${count}` : stem;
    while ((blank || count > 1) && written.has(name)) name = `${stem}_${++count}`;
    counts.set(stem, count);
    written.add(name);
    result.push(name);
  }
  return result;
}

/** A file name's extension in lower case, before any `.gz`. */
export function extensionOf(file: string): string {
  const lower = file.toLowerCase();
  const name = lower.endsWith(".gz") ? lower.slice(0, -3) : lower;
  return name.slice(name.lastIndexOf(".") + 1);
}
