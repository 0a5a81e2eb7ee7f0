// COPY's text format: a line a row, tabs between values, backslash escapes, and \N for null.
import { asBuffer, isValid, offsetsOf, valuesOf, withNull } from "../../batch/layout.ts";
import { TextBuilder } from "../../batch/text-builder.ts";
import type { Column, Schema } from "../../batch/types.ts";

const [TAB, NEWLINE, BACKSLASH, NULL_MARK] = Buffer.from("\t\n\\N");
const ESCAPED = new Uint8Array(256);
const UNESCAPED = Uint8Array.from({ length: 256 }, (_, byte) => byte);
for (const [byte, letter] of ["\bb", "\ff", "\nn", "\rr", "\tt", "\vv", "\\\\"].map((pair) => Buffer.from(pair))) {
  ESCAPED[byte] = letter;
  UNESCAPED[letter] = byte;
}

/** Joins columns of text into one column of lines. */
export function encodeLines(columns: Column[], rows: number): Column {
  const [values, offsets] = [columns.map(valuesOf), columns.map(offsetsOf)];
  const validities = columns.map(({ validity }) => validity);
  const out = Buffer.allocUnsafeSlow(values.reduce((sum, bytes) => sum + 2 * bytes.length + 3 * rows, 0));
  const ends = new Int32Array(rows + 1);
  let at = 0;
  for (let row = 0; row < rows; row++) {
    for (let index = 0; index < values.length; index++) {
      if (isValid(validities[index], row)) {
        const bytes = values[index];
        for (let from = offsets[index][row], end = offsets[index][row + 1]; from < end; from++) {
          const byte = bytes[from];
          const letter = ESCAPED[byte];
          if (letter !== 0) out[at++] = BACKSLASH;
          out[at++] = letter || byte;
        }
      } else {
        out[at++] = BACKSLASH;
        out[at++] = NULL_MARK;
      }
      out[at++] = TAB;
    }
    out[at - 1] = NEWLINE;
    ends[row + 1] = at;
  }
  return { type: { kind: "bytes" }, length: rows, offsets: ends, values: out.subarray(0, at) };
}

export function countLines(bytes: Uint8Array): number {
  const buffer = asBuffer(bytes);
  let lines = 0;
  for (let at = buffer.indexOf(NEWLINE); at >= 0; at = buffer.indexOf(NEWLINE, at + 1)) lines++;
  return lines;
}

/** Splits whole lines, as the server writes them, into `width` columns of text. */
export function decodeLines(bytes: Uint8Array, rows: number, width: number): Column[] {
  const builders = Array.from({ length: width }, () => new TextBuilder(rows, Math.ceil(bytes.length / width)));
  const validities: (Uint8Array | undefined)[] = [];
  let at = 0;
  for (let row = 0; row < rows; row++) {
    for (let index = 0; index < width; index++) {
      const out = builders[index];
      let start = at;
      for (; at < bytes.length; at++) {
        const byte = bytes[at];
        if (byte === TAB || byte === NEWLINE) break;
        if (byte !== BACKSLASH) continue;
        out.copy(bytes, start, at++);
        if (bytes[at] === NULL_MARK) validities[index] = withNull(validities[index], rows, row);
        else out.byte(UNESCAPED[bytes[at]]);
        start = at + 1;
      }
      out.copy(bytes, start, at++);
      out.endRow(row);
    }
  }
  return builders.map((builder, index) => builder.finish({ kind: "text" }, validities[index]));
}

/** Gathers a stream of lines into pieces of at least `size` bytes that end where a line does. */
export async function* wholeLines(chunks: AsyncIterable<Buffer>, size: number): AsyncGenerator<Buffer> {
  let [held, length]: [Buffer[], number] = [[], 0];
  for await (const chunk of chunks) {
    length += chunk.length;
    const end = length >= size ? chunk.lastIndexOf(NEWLINE) + 1 : 0;
    if (end === 0) {
      held.push(chunk);
      continue;
    }
    yield Buffer.concat([...held, chunk.subarray(0, end)]);
    [held, length] = [[chunk.subarray(end)], chunk.length - end];
  }
  if (length > 0) yield Buffer.concat(held);
}

/** The batches that pass between the workers and the connection. */
export const LINES: Schema = [{ name: "lines", type: { kind: "bytes" } }];
