// The first records of a file, as one delimiter would split them.
import { Bytes, fail } from "sluiceway/sdk";
import {
  CsvIndex,
  CsvRows,
  HEAD_ROWS,
  Header,
  HeaderSearch,
  HeadRow,
  MOST_COLUMNS,
  SPACE,
  typedShare,
} from "sluiceway/sdk/formats";
import { hasOnlyWords, isUnitsRow, unitsQuestion } from "sluiceway/sdk/formats/header/annotations";
import { Given } from "./given";

/** A longer cell is prose, whatever follows. */
const JUDGED_BYTES = 200;

export class Sample {
  readonly index: CsvIndex;
  readonly search: HeaderSearch;
  /** The record that names the columns or, in a file without names, the first that is not blank. */
  header: i32 = 0;
  /** The header's number of fields. */
  width: i32 = 0;
  /** How well the delimiter explains the records. 0 when it splits nothing. */
  score: i32 = 0;
  /** The records that are not blank, from the header on, and their cells. */
  private records: i32[] = [];
  private rows: HeadRow[] = [];

  /** `lines` lie before the bytes. */
  constructor(
    bytes: Bytes,
    last: bool,
    lines: i32,
    given: Given,
    readonly delimiter: u8,
  ) {
    const skipSpaces = given.skipSpaces.isNil || given.skipSpaces.bool;
    const index = new CsvIndex({ delimiter, quote: given.quote, escape: given.escape, skipSpaces, bareCr: false });
    index.build(bytes, last);
    const records: i32[] = [];
    const rows = headRows(index, lines, records);
    const width = given.padShort ? greatestWidth(rows) : usualWidth(rows);
    const search = new HeaderSearch(rows, width, given.header, given.skip >= 0);
    this.index = index;
    this.search = search;
    this.records = records.slice(search.row);
    this.rows = rows.slice(search.row);
    const absent = given.header === Header.Absent;
    if (this.hasHeader) {
      this.header = this.records[0];
      this.width = absent && given.padShort ? width : index.width(this.header);
      this.rate(given.padShort, rows.slice(0, search.row));
    } else {
      this.header = index.records;
      if (absent) this.width = index.records > 0 ? index.width(0) : i32(index.unclosed);
    }
  }

  get hasHeader(): bool {
    return this.records.length > 0;
  }

  /** How many records there are from the header on. */
  get count(): i32 {
    return this.records.length;
  }

  /** The share of cells that are numbers, dates and the like. A wrong delimiter breaks them up or joins them. */
  get typedShare(): f64 {
    return typedShare(this.rows);
  }

  names(): string[] {
    const rows = new CsvRows(this.index);
    const names: string[] = [];
    for (let column = 0; column < this.width; column++) names.push(rows.cell(this.header, column).toString());
    // The names were written as a comment.
    if (this.hasHeader && this.rows[0].isSentence && names[0].startsWith("# ")) names[0] = names[0].slice(2);
    return names;
  }

  /** The last record before the data: the header, or a row of units that `setting` leaves out. */
  lastHeading(setting: string): i32 {
    if (this.count < 2 || setting === "keep") return this.header;
    const row = this.rows[1];
    if (setting === "skip") return hasOnlyWords(row) ? this.records[1] : this.header;
    if (isUnitsRow(row, this.rows.slice(2))) fail("units-row", unitsQuestion(row));
    return this.header;
  }

  hasFault(record: i32): bool {
    const faults = this.index.faults;
    for (let at = 0; at < faults.length && faults[at] < this.index.end(record); at++) {
      if (faults[at] >= this.index.start(record)) return true;
    }
    return false;
  }

  get hasSpacedHeader(): bool {
    return this.hasHeader && isSpaced(this.index, this.header);
  }

  /** The columns up to the last that has a name or, within the header's fields, a value. */
  usedWidth(): i32 {
    return usedWidth(this.index, this.header, this.width);
  }

  /** Whether the header, or else every row, ends in a delimiter with nothing ever after it. */
  hasTrailingDelimiter(): bool {
    if (this.hasHeader && this.usedWidth() < this.width) return true;
    for (let at = 1; at < this.records.length; at++) {
      const record = this.records[at];
      if (this.index.width(record) !== this.width + 1 || lastFilled(this.index, record) > this.width) return false;
    }
    return this.records.length > 1;
  }

  private rate(padShort: bool, titles: HeadRow[]): void {
    if (this.width === 1) return;
    const trailing = i32(this.hasTrailingDelimiter());
    for (let at = 0; at < this.records.length; at++) {
      const extra = this.index.width(this.records[at]) - this.width;
      if ((extra >= 0 || padShort) && extra <= trailing && !this.hasFault(this.records[at])) this.score += 2;
    }
    if (this.score === 0) return;
    // Titles that are padded with this delimiter speak for it. One that leaves the header in doubt loses a tie.
    let padded = 0;
    for (let at = 0; at < titles.length; at++) padded += i32(titles[at].width === this.width);
    this.score += padded > 0 ? padded * 2 : -i32(this.search.property === "skip");
    // Such a header may be a title with a comma in it, over rows that another delimiter splits.
    if (this.hasSpacedHeader && this.rows[0].hasPhrase()) this.score = max(this.score - 4, 1);
  }
}

/** Of the first `width` fields of the records from `first` on, how many reach to the last that has a value. */
export function usedWidth(index: CsvIndex, first: i32, width: i32): i32 {
  let used = 0;
  for (let record = first; record < index.records && used < width; record++) {
    used = max(used, min(lastFilled(index, record), width));
  }
  return used;
}

export class RecordRow extends HeadRow {
  constructor(
    index: CsvIndex,
    private values: CsvRows,
    private record: i32,
  ) {
    super();
    this.width = index.width(record);
    for (let column = 0; column < min(this.width, MOST_COLUMNS + 1); column++) {
      const field = index.rawField(record, column).trim();
      if (field.isEmpty || (field.length === 2 && field.byteAt(0) === index.syntax.quote)) continue;
      this.filled++;
      this.reach = column + 1;
    }
  }

  cell(column: i32): string {
    return column < this.reach ? this.values.cell(this.record, column).trim().slice(0, JUDGED_BYTES).toString() : "";
  }
}

/** Also adds each row's record to `records`. */
function headRows(index: CsvIndex, lines: i32, records: i32[]): HeadRow[] {
  const values = new CsvRows(index);
  const rows: HeadRow[] = [];
  for (let record = 0; record < index.records && rows.length < HEAD_ROWS; record++) {
    const row = new RecordRow(index, values, record);
    // A first row of empty text, `"",""`, is a header with blank names.
    if (row.filled === 0 && (rows.length > 0 || lastFilled(index, record) === 0)) continue;
    row.line = lines + index.line(record) + 1;
    row.afterBlank = rows.length > 0 && record > records[records.length - 1] + 1;
    records.push(record);
    rows.push(row);
  }
  if (rows.length > 0 && !isSpaced(index, records[records.length - 1])) {
    for (let at = 0; at < rows.length; at++) rows[at].isSentence = isSpaced(index, records[at]);
  }
  return rows;
}

/** The commonest number of fields above one, unless only comments have several. */
function usualWidth(rows: HeadRow[]): i32 {
  const counts = new Map<i32, i32>();
  let usual = 1;
  let most = 0;
  for (let at = 0; at < rows.length; at++) {
    const width = rows[at].width;
    if (width === 1 || (rows[at].cell(0).startsWith("# ") && at < rows.length - 1)) continue;
    const count = (counts.has(width) ? counts.get(width) : 0) + 1;
    counts.set(width, count);
    if (count <= most) continue;
    usual = width;
    most = count;
  }
  return usual;
}

function greatestWidth(rows: HeadRow[]): i32 {
  let greatest = usualWidth(rows);
  for (let at = 0; at < rows.length; at++) {
    if (!rows[at].isSentence) greatest = max(greatest, rows[at].width);
  }
  return greatest;
}

/** Whether a space follows every delimiter but a trailing one. */
function isSpaced(index: CsvIndex, record: i32): bool {
  const width = lastFilled(index, record);
  for (let column = 1; column < width; column++) {
    const field = index.rawField(record, column);
    if (field.isEmpty || field.byteAt(0) !== SPACE) return false;
  }
  return width > 1;
}

/** The number of fields up to the last that is not blank. */
function lastFilled(index: CsvIndex, record: i32): i32 {
  let width = index.width(record);
  while (width > 0 && index.rawField(record, width - 1).trim().isEmpty) width--;
  return width;
}
