// Decides what each record of a chunk is: a row, an empty row or a fault.
import { Bytes, Chunk, Table } from "sluiceway/sdk";
import {
  COMMA,
  CsvIndex,
  CsvRows,
  CsvSyntax,
  isUtf8,
  lineEnd,
  MOST_RECORD_BYTES,
  nextLine,
  readable,
  rejectEncoding,
  rejectRest,
  tooLong,
} from "sluiceway/sdk/formats";
import { TOTAL_QUESTION } from "sluiceway/sdk/formats/header/annotations";
import { Given } from "./given";
import { usedWidth } from "./sample";
import { closingTotal } from "./total";

/** How many records in a row must look right before a boundary is believed. */
const CONVINCING_RECORDS = 4;
const MOST_CANDIDATES = 256;
const FIRST_LOOK_BYTES = 2048;
/** Padding makes cells out of no bytes, so the size of a chunk does not bound their number. */
const MOST_PADDED_CELLS = 4 << 20;
const SEMICOLON: u8 = 0x3b;
const UNCLOSED =
  "A quote opens in this row and is not closed. Close it, or set `quote: none` if quotes are plain text.";
const STRAY = "Text follows the closing quote of a field. Double the quotes within it, or set `quote: none`.";
const ESCAPED = "A quote in this row follows a backslash. If that makes it text, set `escape: \\`.";
const JOINS_ROWS =
  "A quote in this row joins lines that each look like a whole row. Set `quote: none` if quotes are plain text, " +
  "or `quote: '\"'` if they enclose fields.";
const PAD =
  "Correct the row, or set `short-rows: pad` to fill it with nulls, or `delimiter` or `skip` if the header was misread.";
const KEEP_TRAILING = "To keep a last column with no name, set `trailing-delimiter: false`.";
const CHECK_LAYOUT = "Correct the row, or set `delimiter` or `skip` if the header was misread.";

export class Records {
  private index: CsvIndex = new CsvIndex(new CsvSyntax());
  private rows: CsvRows = new CsvRows(this.index);
  private columns: i32 = 0;
  /** The header's number of fields, with any blank ones at its end. */
  private fields: i32 = 0;
  private trailing: bool = false;
  /** Many programs write tabs and bars with no quoting, so there a quote may be plain text. */
  private doubtsQuotes: bool = false;
  private seeksTotal: bool = false;
  /** By width. A wrong delimiter rejects every row, and a message for each would fill the memory. */
  private raggedMessages: Map<i32, string> = new Map<i32, string>();

  constructor(private given: Given) {}

  begin(table: Table): void {
    const state = table.state;
    const delimiter = <u8>state.get("delimiter").integer;
    this.index.syntax = {
      delimiter,
      quote: this.given.quote,
      escape: this.given.escape,
      skipSpaces: state.get("skipSpaces").bool,
      bareCr: state.get("bareCr").bool,
    };
    this.trailing = state.get("trailing").bool;
    this.columns = table.columns.length;
    this.fields = <i32>state.get("fields").integer;
    this.doubtsQuotes = !this.given.quoteIsSet && delimiter !== COMMA && delimiter !== SEMICOLON && this.columns > 1;
    this.seeksTotal = this.given.totalRow === "skip" || (this.given.totalRow === "" && !state.get("oneRow").bool);
    this.rows.supply(table);
  }

  /** A line may start within quotes. It is taken for a record's start when sound records follow it. */
  boundary(window: Bytes): i32 {
    const first = nextLine(window, 0);
    let start = first;
    for (let tried = 0; start >= 0 && tried < MOST_CANDIDATES; tried++) {
      if (this.startsRecords(window.slice(start))) return start;
      start = nextLine(window, start);
    }
    return first;
  }

  parse(chunk: Chunk): void {
    const index = this.index;
    index.build(chunk.bytes, chunk.last);
    const total = this.seeksTotal ? closingTotal(index, this.given.totalRow === "skip") : -1;
    // It is a closing total only if no row follows, so the host is to bring it again with what does.
    const records = total < 0 || chunk.last ? index.records : total;
    chunk.consumed = index.start(records);
    chunk.lines = index.line(records);
    const valid = index.isAscii || isUtf8(chunk.bytes.slice(0, chunk.consumed));
    const columns = this.columns;
    const keepEmpty = this.given.keepEmpty;
    const skipsEmpty = !keepEmpty && columns > 1;
    const mayJoinRows = this.doubtsQuotes && chunk.lines > records;
    let padded = 0;
    this.rows.clear();
    this.raggedMessages.clear();
    let fault = 0;
    for (let record = 0; record < records; record++) {
      const line = index.line(record);
      if (chunk.pause() || padded > MOST_PADDED_CELLS) {
        chunk.paused = true;
        chunk.consumed = index.start(record);
        chunk.lines = line;
        return;
      }
      if (fault < index.faults.length && index.faults[fault] < index.end(record)) {
        // Over several lines, the likely cause is an earlier quote that took in other rows.
        if (index.line(record + 1) > line + 1) {
          rejectRest(chunk, line, "unclosed-quote", this.quoteAdvice(index.text(record), UNCLOSED), index.text(record));
          return;
        }
        chunk.reject(line, "stray-quote", this.quoteAdvice(index.text(record), STRAY), readable(index.text(record)));
        while (fault < index.faults.length && index.faults[fault] < index.end(record)) fault++;
      } else if (mayJoinRows && this.joinsRows(record)) {
        rejectRest(chunk, line, "ambiguous-quote", JOINS_ROWS, index.text(record));
        return;
      } else if (!valid && !isUtf8(index.text(record))) {
        rejectEncoding(chunk, line, index.text(record));
      } else if (record === total) {
        if (this.given.totalRow === "skip") chunk.skipped++;
        else chunk.reject(line, "total-row", TOTAL_QUESTION, index.text(record));
      } else if (skipsEmpty && this.isEmpty(record)) {
        chunk.skipped++;
      } else if (index.width(record) === columns || this.hasOnlyTrailing(record)) {
        chunk.add(line);
        this.rows.add(record);
      } else if (keepEmpty && this.isEmpty(record)) {
        chunk.add(line);
        this.rows.addNulls();
        padded += columns;
      } else if (this.given.padShort && index.width(record) < columns) {
        chunk.add(line);
        this.rows.addShort(record);
        padded += columns;
      } else {
        chunk.reject(line, "ragged-row", this.ragged(index.width(record)), index.text(record));
      }
    }
    const rest = chunk.bytes.slice(chunk.consumed);
    if (index.unclosed && (chunk.last || rest.length > MOST_RECORD_BYTES)) {
      const advice = this.quoteAdvice(rest.slice(0, lineEnd(rest, 0)), UNCLOSED);
      rejectRest(chunk, chunk.lines, "unclosed-quote", chunk.last ? advice : `${tooLong()} ${advice}`, rest);
    } else if (rest.length > MOST_RECORD_BYTES) {
      rejectRest(chunk, chunk.lines, "record-too-long", tooLong(), rest);
    }
  }

  /** Returns how many of the header's fields the records of a chunk use. */
  survey(chunk: Chunk): i32 {
    const index = this.index;
    index.build(chunk.bytes, chunk.last);
    chunk.consumed = index.start(index.records);
    chunk.lines = index.line(index.records);
    // What is wrong with the rest is reported when it is parsed.
    if (chunk.last || chunk.bytes.length - chunk.consumed > MOST_RECORD_BYTES) chunk.consumed = chunk.bytes.length;
    return usedWidth(index, 0, this.fields);
  }

  private quoteAdvice(record: Bytes, usual: string): string {
    const escaped = `\\${String.fromCharCode(this.given.quote)}`;
    return !this.given.escape && record.includes(escaped) ? `${ESCAPED} Otherwise: ${usual}` : usual;
  }

  /** Whether a record has several lines, each of which would have a field for every column if quotes were text. */
  private joinsRows(record: i32): bool {
    const index = this.index;
    if (index.line(record + 1) === index.line(record) + 1 || this.given.escape) return false;
    const text = index.text(record);
    for (let start = 0; start >= 0; start = nextLine(text, start)) {
      const end = lineEnd(text, start);
      let fields = 1;
      for (let at = start; at < end; at++) fields += i32(text.byteAt(at) === index.syntax.delimiter);
      if (end > start && fields !== this.columns && fields !== this.fields) return false;
    }
    return true;
  }

  private startsRecords(bytes: Bytes): bool {
    const index = this.index;
    let size = FIRST_LOOK_BYTES;
    while (true) {
      index.build(bytes.slice(0, size), false);
      const seen = min(index.records, CONVINCING_RECORDS);
      const enough = seen === CONVINCING_RECORDS;
      if (index.faults.length > 0 && (!enough || index.faults[0] < index.start(seen))) return false;
      for (let record = 0; record < seen; record++) {
        const fits = this.given.padShort ? index.width(record) <= this.columns : index.width(record) === this.columns;
        if (!fits && !this.hasOnlyTrailing(record) && !this.isEmpty(record)) return false;
      }
      if (enough || size >= bytes.length) return true;
      size *= 4;
    }
  }

  /** Nothing but delimiters, or a line of white space that could be no row. */
  @inline
  private isEmpty(record: i32): bool {
    const index = this.index;
    const width = index.width(record);
    if (index.end(record) - index.start(record) === width - 1) return true;
    return (width === 1 || index.syntax.skipSpaces) && this.isBlankFrom(record, 0);
  }

  private hasOnlyTrailing(record: i32): bool {
    return this.trailing && this.index.width(record) > this.columns && this.isBlankFrom(record, this.columns);
  }

  private isBlankFrom(record: i32, column: i32): bool {
    for (; column < this.index.width(record); column++) {
      if (!this.index.rawField(record, column).trim().isEmpty) return false;
    }
    return true;
  }

  private ragged(width: i32): string {
    if (!this.raggedMessages.has(width)) {
      const advice = width < this.columns ? PAD : width <= this.fields ? KEEP_TRAILING : CHECK_LAYOUT;
      const fields = width === 1 ? "field" : "fields";
      this.raggedMessages.set(width, `The row has ${width} ${fields} where the table has ${this.columns}. ${advice}`);
    }
    return this.raggedMessages.get(width);
  }
}
