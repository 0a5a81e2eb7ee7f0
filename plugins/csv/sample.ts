// The first records of a file, as one delimiter would split them.
import { Bytes } from "sluiceway/sdk";
import { CsvIndex, CsvRows, isDigit, SPACE } from "sluiceway/sdk/formats";
import { Given } from "./layout";

const MOST_RECORDS = 200;
const NUMBER_MARKS = '+-.,:/% "';

export class Sample {
  readonly index: CsvIndex;
  /** The record that names the columns or, in a file without names, the first that is not blank. */
  header: i32 = 0;
  /** The header's number of fields. */
  width: i32 = 0;
  /** How well the delimiter explains the records. 0 when it splits nothing. */
  score: i32 = 0;
  /** The records that are not blank. */
  private records: i32[] = [];
  /** The commonest number of fields above one, and how many records have it. */
  private usualWidth: i32 = 1;
  private usualCount: i32 = 0;

  constructor(
    bytes: Bytes,
    last: bool,
    given: Given,
    readonly delimiter: u8,
  ) {
    const skipSpaces = given.skipSpaces.isNil || given.skipSpaces.bool;
    const index = new CsvIndex({ delimiter, quote: given.quote, skipSpaces, bareCr: false });
    this.index = index;
    index.build(bytes, last);
    for (let record = 0; record < index.records && this.records.length < MOST_RECORDS; record++) {
      if (this.filled(record, 1) > 0) this.records.push(record);
    }
    if (this.hasHeader) {
      this.findUsualWidth();
      if (given.header && given.skip < 0) this.records = this.records.slice(this.countPreamble());
      this.header = this.records[0];
      this.width = index.width(this.header);
      this.rate();
    } else {
      this.header = index.records;
      if (!given.header) this.width = index.records > 0 ? index.width(0) : i32(index.unclosed);
    }
  }

  get hasHeader(): bool {
    return this.records.length > 0;
  }

  /** How many records there are from the header on. */
  get count(): i32 {
    return this.records.length;
  }

  names(count: i32): string[] {
    const rows = new CsvRows(this.index);
    const names: string[] = [];
    for (let column = 0; column < count; column++) names.push(rows.cell(this.header, column).toString());
    return names;
  }

  hasFault(record: i32): bool {
    const faults = this.index.faults;
    for (let at = 0; at < faults.length && faults[at] < this.index.end(record); at++) {
      if (faults[at] >= this.index.start(record)) return true;
    }
    return false;
  }

  /** Whether a space follows every delimiter but a trailing one. */
  isSpaced(record: i32): bool {
    const width = this.lastFilled(record);
    for (let column = 1; column < width; column++) {
      const field = this.index.rawField(record, column);
      if (field.isEmpty || field.byteAt(0) !== SPACE) return false;
    }
    return width > 1;
  }

  /** The columns up to the last that has a name or, within the header's fields, a value. */
  usedWidth(): i32 {
    let used = 0;
    for (let at = 0; at < this.records.length; at++)
      used = max(used, min(this.lastFilled(this.records[at]), this.width));
    return used;
  }

  /** Whether the header, or else every row, ends in a delimiter with nothing ever after it. */
  hasTrailingDelimiter(): bool {
    if (this.hasHeader && this.usedWidth() < this.width) return true;
    for (let at = 1; at < this.records.length; at++) {
      const record = this.records[at];
      if (this.index.width(record) !== this.width + 1 || this.lastFilled(record) > this.width) return false;
    }
    return this.records.length > 1;
  }

  private findUsualWidth(): void {
    const counts = new Map<i32, i32>();
    for (let at = 0; at < this.records.length; at++) {
      const width = this.index.width(this.records[at]);
      if (width === 1) continue;
      const count = (counts.has(width) ? counts.get(width) : 0) + 1;
      counts.set(width, count);
      if (count <= this.usualCount) continue;
      this.usualWidth = width;
      this.usualCount = count;
    }
  }

  private rate(): void {
    // Under a one-field header, rows that mostly split are better reported as ragged than read as one column.
    if (this.width === 1) {
      this.score = i32(this.usualCount * 2 > this.records.length);
      return;
    }
    const trailing = i32(this.hasTrailingDelimiter());
    for (let at = 0; at < this.records.length; at++) {
      const extra = this.index.width(this.records[at]) - this.width;
      if (extra >= 0 && extra <= trailing && !this.hasFault(this.records[at])) this.score += 2;
    }
  }

  /** How many records lie above the header. A row that might be data is never among them. */
  private countPreamble(): i32 {
    const records = this.records;
    let comments = 0;
    while (comments < records.length - 1 && this.isComment(records[comments])) comments++;
    let titles = comments;
    while (titles < records.length && this.couldBeTitle(titles)) titles++;
    return titles > comments && this.startsTable(titles) ? titles : comments;
  }

  private isComment(record: i32): bool {
    const text = this.index.text(record);
    const width = this.index.width(record);
    if (!text.startsWith("#")) return false;
    if (this.usualCount < 2) return text.startsWith("# ") && (width === 1 || this.isSpaced(record));
    return width !== this.usualWidth || (text.startsWith("# ") && this.isSentence(record));
  }

  private couldBeTitle(at: i32): bool {
    const record = this.records[at];
    if (this.groupsNames(at)) return true;
    if (this.index.rawField(record, 0).isEmpty && this.index.width(record) === this.usualWidth) return false;
    const filled = this.filled(record, this.usualWidth);
    if (filled === 1) return true;
    if (this.index.width(record) !== this.usualWidth) {
      return filled * 2 <= this.usualWidth || this.isSentence(record) || this.blankBeforeTable(at);
    }
    return (this.isSentence(record) || (filled === 2 && this.usualWidth > 3)) && this.blankWithin(at, 3);
  }

  /** A sparse row of headings over a full row of names, with numbers only under those. */
  private groupsNames(at: i32): bool {
    const width = this.usualWidth;
    if (at + 2 >= this.records.length || this.filled(this.records[at], width) * 2 > width) return false;
    const names = this.records[at + 1];
    return this.filled(names, width) === width && !this.hasNumber(names) && this.hasNumber(this.records[at + 2]);
  }

  /** It has a space after each delimiter, and the table has not. */
  private isSentence(record: i32): bool {
    return this.isSpaced(record) && !this.isSpaced(this.records[this.records.length - 1]);
  }

  private blankFollows(at: i32): bool {
    return at + 1 < this.records.length && this.records[at + 1] > this.records[at] + 1;
  }

  private blankWithin(at: i32, count: i32): bool {
    for (let next = at; next < at + count; next++) {
      if (next >= this.records.length || this.lastFilled(this.records[next]) > 3) return false;
      if (this.blankFollows(next)) return this.setApart(next + 1);
    }
    return false;
  }

  /** Whether a blank line lies between this record and the first of the usual width. */
  private blankBeforeTable(at: i32): bool {
    while (at < this.records.length && this.index.width(this.records[at]) !== this.usualWidth) at++;
    return at < this.records.length && this.setApart(at);
  }

  /** A blank line comes before it and none after, which would suggest a blank line after every row. */
  private setApart(at: i32): bool {
    return this.blankFollows(at - 1) && !this.blankFollows(at);
  }

  /** Whether this record reads as a header with a table under it. */
  private startsTable(at: i32): bool {
    const records = this.records;
    let fitting = 0;
    for (let next = at + 1; next < records.length; next++)
      fitting += i32(this.index.width(records[next]) === this.usualWidth);
    if (fitting === 0 || fitting * 2 < records.length - at - 1) return false;
    const record = records[at];
    if (this.setApart(at) && this.filled(record, this.usualWidth) === this.lastFilled(record)) return true;
    if (this.hasNumber(record) || this.filled(record, this.usualWidth) * 2 <= this.usualWidth) return false;
    // `name,` over two columns of text is as likely a header with a blank name.
    return this.usualWidth > 2 || this.index.width(records[at - 1]) === 1 || this.hasNumber(records[at + 1]);
  }

  private hasNumber(record: i32): bool {
    for (let column = 0; column < this.index.width(record); column++) {
      if (isNumeric(this.index.rawField(record, column))) return true;
    }
    return false;
  }

  /** Counts the fields that are not blank, up to `most`. */
  private filled(record: i32, most: i32): i32 {
    let count = 0;
    for (let column = 0; column < this.index.width(record) && count < max(most, 2); column++) {
      count += i32(!this.index.rawField(record, column).trim().isEmpty);
    }
    return count;
  }

  /** The number of fields up to the last that is not blank. */
  private lastFilled(record: i32): i32 {
    let width = this.index.width(record);
    while (width > 0 && this.index.rawField(record, width - 1).trim().isEmpty) width--;
    return width;
  }
}

/** Digits with the marks of a number, a date or a time. */
function isNumeric(field: Bytes): bool {
  let digits = 0;
  for (let at = 0; at < field.length; at++) {
    if (isDigit(field.byteAt(at))) digits++;
    else if (!NUMBER_MARKS.includes(String.fromCharCode(field.byteAt(at)))) return false;
  }
  return digits > 0;
}
