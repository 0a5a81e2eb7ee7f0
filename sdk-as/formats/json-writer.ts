// Writes columns as JSON objects. A column is checked as a whole, so most cells are only copied.
import { TextColumn } from "../columns/column";
import { Text } from "../values/text";
import { Writer } from "../values/writer";
import { BACKSLASH, CR, LF, QUOTE, SPACE, TAB } from "./ascii";
import { Cursor } from "./cursors";
import { ByteSet, Lanes } from "./lanes";

const NULL: u32 = 0x6c6c756e;
const ESCAPE_OF_ZERO: u32 = 0x3030755c;
const HEX_DIGITS = "0123456789abcdef";
/** The longest escape, less the byte that it stands for. */
const ESCAPE_GROWTH = 5;

/** Columns of type `text` become strings, and those of type `json` go in as they are, on one line. */
@final
export class JsonWriter {
  private escaped: ByteSet = new ByteSet().add(QUOTE).add(BACKSLASH);
  private lineEnds: ByteSet = new ByteSet().add(CR).add(LF);
  private cursors: Writer = new Writer();
  /** What goes before each value, such as `,"name":`, and where each of those ends. */
  private keys: Writer = new Writer();
  private keyEnds: i32[] = [];

  constructor(
    names: string[],
    private columns: TextColumn[],
  ) {
    for (let byte: u8 = 0; byte < SPACE; byte++) this.escaped.add(byte);
    for (let index = 0; index < names.length; index++) {
      const name = Text.from(names[index]);
      const to = this.keys.write(index > 0 ? ',"' : '"').reserve(name.length * (ESCAPE_GROWTH + 1));
      this.keys.length += <i32>(this.escape(to, name.start, name.end) - to);
      this.keyEnds.push(this.keys.write('":').length);
    }
  }

  /** Writes an object for each row of the batch in progress, each followed by `after`. */
  rows(rows: i32, after: string, out: Writer): void {
    const closing = Text.from(`}${after}`);
    const first = Cursor.list(this.cursors, this.columns.length);
    let size = <i64>rows * (1 + this.keys.length + this.columns.length * 4 + closing.length);
    let cursor = first;
    for (let index = 0; index < this.columns.length; index++, cursor = cursor.next()) {
      const column = this.columns[index];
      const keyStart = index > 0 ? this.keyEnds[index - 1] : 0;
      cursor.show(column);
      cursor.prefix = this.keys.start + keyStart;
      cursor.prefixSize = this.keyEnds[index] - keyStart;
      cursor.quoted = u32(column.type.kind === "text");
      const specials = (cursor.quoted ? this.escaped : this.lineEnds).count(column.values, column.total);
      cursor.careful = specials > 0;
      size += <i64>specials * ESCAPE_GROWTH + column.total;
    }
    const start = out.reserve(<i32>min<i64>(size, i32.MAX_VALUE));
    out.length += <i32>(this.fill(start, first, cursor, rows, closing) - start);
  }

  private fill(to: usize, first: Cursor, end: Cursor, rows: i32, closing: Text): usize {
    for (let row = 0; row < rows; row++) {
      store<u8>(to++, 0x7b);
      for (let cursor = first; cursor !== end; cursor = cursor.next()) {
        to = Lanes.copy(to, cursor.prefix, cursor.prefixSize);
        if (cursor.isNull(row)) {
          store<u32>(to, NULL);
          to += 4;
          continue;
        }
        const start = cursor.start(row);
        const size = cursor.size(row);
        // Where the value is no string, the quotes are written over.
        store<u8>(to, QUOTE);
        to += cursor.quoted;
        if (!cursor.careful) to = Lanes.copy(to, start, size);
        else to = cursor.quoted ? this.escape(to, start, start + size) : this.flatten(to, start, size);
        store<u8>(to, QUOTE);
        to += cursor.quoted;
      }
      to = Lanes.copy(to, closing.start, closing.length);
    }
    return to;
  }

  private escape(to: usize, start: usize, end: usize): usize {
    while (true) {
      const stop = this.escaped.find(start, end);
      to = Lanes.copy(to, start, stop - start);
      if (stop === end) return to;
      const byte = load<u8>(stop);
      const letter: u8 = byte >= SPACE ? byte : byte === LF ? 0x6e : byte === CR ? 0x72 : byte === TAB ? 0x74 : 0;
      store<u32>(to, ESCAPE_OF_ZERO);
      if (letter) {
        store<u8>(to, letter, 1);
      } else {
        store<u8>(to, HEX_DIGITS.charCodeAt(byte >> 4), 4);
        store<u8>(to, HEX_DIGITS.charCodeAt(byte & 15), 5);
      }
      to += letter ? 2 : 6;
      start = stop + 1;
    }
  }

  /** A line break in JSON text can only lie between tokens, so a space does as well. */
  private flatten(to: usize, start: usize, size: usize): usize {
    const end = Lanes.copy(to, start, size);
    for (let at = this.lineEnds.find(to, end); at < end; at = this.lineEnds.find(at, end)) store<u8>(at, SPACE);
    return end;
  }
}
