// Decides what each record of a chunk is: a row, an empty row or a fault.
import { Bytes, Chunk, Table } from "sluiceway/sdk";
import {
  CsvIndex,
  CsvRows,
  CsvSyntax,
  isUtf8,
  MOST_RECORD_BYTES,
  nextLine,
  readable,
  rejectEncoding,
  rejectRest,
  tooLong,
} from "sluiceway/sdk/formats";

/** How many records in a row must look right before a boundary is believed. */
const CONVINCING_RECORDS = 4;
const MOST_CANDIDATES = 256;
const FIRST_LOOK_BYTES = 2048;
const UNCLOSED =
  "A quote opens in this row and is not closed. Close it, or set `quote: none` if quotes are plain text.";
const STRAY = "Text follows the closing quote of a field. Double the quotes within it, or set `quote: none`.";
const KEEP_TRAILING = "To keep a last column with no name, set `trailing-delimiter: false`.";
const CHECK_LAYOUT = "Correct the row, or set `delimiter` or `skip` if the header was misread.";

export class Records {
  private index: CsvIndex = new CsvIndex(new CsvSyntax());
  private rows: CsvRows = new CsvRows(this.index);
  private columns: i32 = 0;
  private trailing: bool = false;
  /** By width. A wrong delimiter rejects every row, and a message for each would fill the memory. */
  private raggedMessages: Map<i32, string> = new Map<i32, string>();

  constructor(private keepEmpty: bool) {}

  begin(table: Table): void {
    const state = table.state;
    this.index.syntax = {
      delimiter: <u8>state.get("delimiter").integer,
      quote: <u8>state.get("quote").integer,
      skipSpaces: state.get("skipSpaces").bool,
      bareCr: state.get("bareCr").bool,
    };
    this.trailing = state.get("trailing").bool;
    this.columns = table.columns.length;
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
    chunk.consumed = index.start(index.records);
    chunk.lines = index.line(index.records);
    const valid = index.isAscii || isUtf8(chunk.bytes.slice(0, chunk.consumed));
    const columns = this.columns;
    const skipsEmpty = !this.keepEmpty && columns > 1;
    this.rows.clear();
    this.raggedMessages.clear();
    let fault = 0;
    for (let record = 0; record < index.records; record++) {
      const line = index.line(record);
      if (chunk.pause()) {
        chunk.consumed = index.start(record);
        chunk.lines = line;
        return;
      }
      if (fault < index.faults.length && index.faults[fault] < index.end(record)) {
        // Over several lines, the likely cause is an earlier quote that took in other rows.
        if (index.line(record + 1) > line + 1) {
          rejectRest(chunk, line, "unclosed-quote", UNCLOSED, index.text(record));
          return;
        }
        chunk.reject(line, "stray-quote", STRAY, readable(index.text(record)));
        while (fault < index.faults.length && index.faults[fault] < index.end(record)) fault++;
      } else if (!valid && !isUtf8(index.text(record))) {
        rejectEncoding(chunk, line, index.text(record));
      } else if (skipsEmpty && this.isEmpty(record)) {
        chunk.skipped++;
      } else if (index.width(record) === columns || this.hasOnlyTrailing(record)) {
        chunk.add(line);
        this.rows.add(record);
      } else if (this.keepEmpty && this.isEmpty(record)) {
        chunk.add(line);
        this.rows.addNulls();
      } else {
        chunk.reject(line, "ragged-row", this.ragged(index.width(record)), index.text(record));
      }
    }
    const rest = chunk.bytes.slice(chunk.consumed);
    if (index.unclosed && (chunk.last || rest.length > MOST_RECORD_BYTES)) {
      rejectRest(chunk, chunk.lines, "unclosed-quote", chunk.last ? UNCLOSED : `${tooLong()} ${UNCLOSED}`, rest);
    } else if (rest.length > MOST_RECORD_BYTES) {
      rejectRest(chunk, chunk.lines, "record-too-long", tooLong(), rest);
    }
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
        if (index.width(record) !== this.columns && !this.hasOnlyTrailing(record) && !this.isEmpty(record))
          return false;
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
      const advice = this.trailing && width > this.columns ? KEEP_TRAILING : CHECK_LAYOUT;
      const fields = width === 1 ? "field" : "fields";
      this.raggedMessages.set(width, `The row has ${width} ${fields} where the table has ${this.columns}. ${advice}`);
    }
    return this.raggedMessages.get(width);
  }
}
