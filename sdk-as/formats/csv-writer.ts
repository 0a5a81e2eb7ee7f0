// Writes text columns as CSV. A column is checked as a whole, so most cells are only copied.
import { TextColumn } from "../columns/column";
import { Text } from "../values/text";
import { Writer } from "../values/writer";
import { COMMA, CR, LF, QUOTE } from "./ascii";
import { CODE_MARKS, isFormula, runsCode } from "./csv-formulas";
import { Cursor } from "./cursors";
import { ByteSet, Lanes } from "./lanes";

const APOSTROPHE: u8 = 0x27;
/** The delimiters that readers look for. */
const USUAL_DELIMITERS = ",;\t|";
/** What a cell can add to its text: two quotes, an apostrophe and a delimiter. */
const CELL_OVERHEAD = 4;

export class CsvStyle {
  delimiter: u8 = COMMA;
  quote: u8 = QUOTE;
  crlf: bool = false;
  /** Puts an apostrophe before text that a spreadsheet would run as a formula. */
  guardFormulas: bool = false;
  /** Does so only where the text starts with `=`, or with `+`, `-` or `@` and has a call or a DDE link. */
  guardCode: bool = false;
}

/** Null is written as nothing, and empty text as `""`. */
@final
export class CsvWriter {
  /** How many cells and names have got an apostrophe. */
  guarded: i64 = 0;
  private special: ByteSet = new ByteSet();
  /** The special bytes and those without which no cell is guarded, so that one pass clears most columns. */
  private notable: ByteSet = new ByteSet();
  private cursors: Writer = new Writer();

  constructor(
    private columns: TextColumn[],
    private style: CsvStyle = new CsvStyle(),
  ) {
    // With no delimiter of its own in the file, any other would look like one.
    const special =
      String.fromCharCodes([style.delimiter, style.quote, CR, LF]) + (columns.length === 1 ? USUAL_DELIMITERS : "");
    const notable = special + (style.guardCode ? CODE_MARKS : "");
    for (let at = 0; at < special.length; at++) this.special.add(<u8>special.charCodeAt(at));
    for (let at = 0; at < notable.length; at++) this.notable.add(<u8>notable.charCodeAt(at));
  }

  header(names: string[], out: Writer): void {
    for (let index = 0; index < names.length; index++) {
      const name = Text.from(names[index]);
      if (index > 0) out.byte(this.style.delimiter);
      const to = out.reserve(name.length * 2 + CELL_OVERHEAD);
      out.length += <i32>(this.cell(to, name.start, name.end, couldMislead(names[index])) - to);
    }
    if (names.length > 0) out.write(this.style.crlf ? "\r\n" : "\n");
  }

  /** Writes every row of the batch in progress. */
  rows(out: Writer): void {
    const count = this.columns.length;
    if (count === 0) return;
    const rows = this.columns[0].length;
    const first = Cursor.list(this.cursors, count);
    let size = rows;
    let cursor = first;
    for (let index = 0; index < count; index++, cursor = cursor.next()) {
      const column = this.columns[index];
      const specials = this.notable.count(column.values, column.total);
      cursor.show(column);
      cursor.careful = specials > 0 || this.style.guardFormulas || !cursor.emptyMeansNull(rows);
      size += column.total + specials + rows * (cursor.careful ? CELL_OVERHEAD : 1);
    }
    const start = out.reserve(size);
    out.length += <i32>(this.fill(start, first, cursor, rows) - start);
  }

  private fill(to: usize, first: Cursor, end: Cursor, rows: i32): usize {
    const delimiter = this.style.delimiter;
    const crlf = this.style.crlf;
    for (let row = 0; row < rows; row++) {
      for (let cursor = first; cursor !== end; cursor = cursor.next()) {
        const start = cursor.start(row);
        const size = cursor.size(row);
        if (!cursor.careful) to = Lanes.copy(to, start, size);
        else if (!cursor.isNull(row)) to = this.cell(to, start, start + size, false);
        store<u8>(to++, delimiter);
      }
      store<u8>(to - 1, CR);
      to += usize(crlf);
      store<u8>(to - 1, LF);
    }
    return to;
  }

  private cell(to: usize, start: usize, end: usize, mustQuote: bool): usize {
    const guarded = this.style.guardFormulas ? isFormula(start, end) : this.style.guardCode && runsCode(start, end);
    if (!mustQuote && !guarded && start < end && this.special.find(start, end) === end) {
      return Lanes.copy(to, start, end - start);
    }
    const quote = this.style.quote;
    const quotes = i8x16.splat(quote);
    store<u8>(to++, quote);
    if (guarded) {
      store<u8>(to++, APOSTROPHE);
      this.guarded++;
    }
    while (start < end) {
      const bytes = v128.load(start);
      v128.store(to, bytes);
      const found = <usize>ctz(i8x16.bitmask(i8x16.eq(bytes, quotes)) | 0x10000);
      const run = min(found, end - start);
      to += run;
      start += run;
      if (found < 16 && start < end) {
        store<u8>(to + 1, quote);
        to += 2;
        start += 1;
      }
    }
    store<u8>(to, quote);
    return to + 1;
  }
}

/** Whether a reader could take this name for padding, a comment, a byte-order mark or a hint at the delimiter. */
function couldMislead(name: string): bool {
  for (let at = 0; at < USUAL_DELIMITERS.length; at++) if (name.includes(USUAL_DELIMITERS.charAt(at))) return true;
  return name.startsWith(" ") || name.startsWith("#") || name.startsWith("\ufeff") || name.startsWith("sep=");
}
