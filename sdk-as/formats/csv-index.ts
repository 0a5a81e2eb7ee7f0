// Finds the fields and records of CSV, 64 bytes at a time. Each kind of byte becomes a 64-bit mask, and
// the masks are combined with no branch for each byte.
import { Bytes, Text } from "../values/text";
import { Writer } from "../values/writer";
import { COMMA, CR, LF, QUOTE, SPACE } from "./ascii";
import { Lanes } from "./lanes";

const CRLF: u16 = 0x0a0d;

export class CsvSyntax {
  delimiter: u8 = COMMA;
  /** 0 when no field is quoted. */
  quote: u8 = QUOTE;
  /** Makes text of the quote, delimiter, line end or escape after it. 0 for none. */
  escape: u8 = 0;
  /** Spaces at the start of a field are no part of it. */
  skipSpaces: bool = false;
  /** Lines end in a bare CR, so one that ends a chunk is not half of a CRLF. */
  bareCr: bool = false;
}

/**
 * The whole records of some bytes. Fields are numbered across records, and positions count from the first
 * byte. A quote opens a field only at its start; anywhere else in an unquoted field it is text.
 */
@final
export class CsvIndex {
  records: i32 = 0;
  /** The bytes end inside a quoted field. */
  unclosed: bool = false;
  hasQuotes: bool = false;
  hasEscapes: bool = false;
  isAscii: bool = true;
  /** Rising positions of text that follows a closing quote. */
  readonly faults: i32[] = [];
  /** The address of the bytes, good during the call that indexed them. */
  base: usize = 0;
  /** -1, then where each field ends. The LF of a CRLF ends a field that belongs to no record. */
  readonly ends: Writer = new Writer();
  /** For each record, and one past the last: its first field and the line it starts on. */
  private marks: Writer = new Writer();
  /** Each record's number of fields. */
  private widths: Writer = new Writer();
  private length: i32 = 0;
  /** 1 when the block before ended in a closing quote. */
  private afterClosing: u64 = 0;
  /** The bytes of the next block that an escape in this one covers. */
  private escapedNext: u64 = 0;

  constructor(public syntax: CsvSyntax) {}

  /** With `last`, the final record needs no line end. */
  build(bytes: Bytes, last: bool): void {
    const open = !last && !this.syntax.bareCr && bytes.length > 0 && load<u8>(bytes.end - 1) === CR;
    this.base = bytes.start;
    this.length = bytes.length - i32(open);
    this.faults.length = 0;
    this.ends.clear().put<i32>(-1);
    this.marks.clear().put<u64>(0);
    const lines = this.scan();
    this.measure();
    if (!last || this.unclosed || this.start(this.records) === this.length) return;
    const fields = this.ends.put<i32>(this.length).length / 4 - 1;
    this.widths.put<i32>(fields - this.firstField(this.records));
    this.marks.put<i32>(fields).put<i32>(lines + 1);
    this.records++;
  }

  @inline
  firstField(record: i32): i32 {
    return this.mark(record, 0);
  }

  /** Lines count from 0. For one past the last record, the number of lines in all. */
  @inline
  line(record: i32): i32 {
    return this.mark(record, 4);
  }

  /** For one past the last record, the number of bytes in all. */
  @inline
  start(record: i32): i32 {
    return min(this.fieldStart(this.firstField(record)), this.length);
  }

  /** Before the line end. */
  @inline
  end(record: i32): i32 {
    return this.fieldStart(this.firstField(record) + this.width(record)) - 1;
  }

  @inline
  width(record: i32): i32 {
    assert(<u32>record < <u32>this.records);
    return load<i32>(this.widths.start + record * 4);
  }

  /** A record as it was written. */
  text(record: i32): Text {
    return Text.view(this.base + this.start(record), this.end(record) - this.start(record));
  }

  /** A field as it was written, with its quotes and spaces. */
  rawField(record: i32, column: i32): Text {
    assert(<u32>column < <u32>this.width(record));
    const field = this.firstField(record) + column;
    const start = this.fieldStart(field);
    return Text.view(this.base + start, this.fieldStart(field + 1) - 1 - start);
  }

  @inline
  private mark(record: i32, offset: usize): i32 {
    assert(<u32>record <= <u32>this.records);
    return load<i32>(this.marks.start + record * 8 + offset);
  }

  @inline
  private fieldStart(field: i32): i32 {
    return load<i32>(this.ends.start + field * 4) + 1;
  }

  /** Fills `ends` and `marks`, and returns the number of line ends. */
  private scan(): i32 {
    const base = this.base;
    const length = this.length;
    const ends = this.ends;
    const marks = this.marks;
    const delimiter = i8x16.splat(this.syntax.delimiter);
    const quote = i8x16.splat(this.syntax.quote);
    const quoting: u64 = this.syntax.quote ? u64.MAX_VALUE : 0;
    const escaping = this.syntax.escape !== 0;
    const lf = i8x16.splat(LF);
    const cr = i8x16.splat(CR);
    let topBits = i8x16.splat(0);
    let lines = 0;
    // What the last byte of the block before was.
    let afterCr: u64 = 0;
    let afterSeparator: u64 = 1;
    this.unclosed = false;
    this.hasQuotes = false;
    this.hasEscapes = false;
    this.afterClosing = 0;
    this.escapedNext = 0;

    for (let at = 0; at < length; at += 64) {
      const a = v128.load(base + at);
      const b = v128.load(base + at, 16);
      const c = v128.load(base + at, 32);
      const d = v128.load(base + at, 48);
      if (at + 64 <= length) topBits = v128.or(v128.or(topBits, v128.or(a, b)), v128.or(c, d));
      const present = u64.MAX_VALUE >> <u64>max(at + 64 - length, 0);
      const crs = Lanes.equal(a, b, c, d, cr);
      const lfs = Lanes.equal(a, b, c, d, lf);
      let quotes = Lanes.equal(a, b, c, d, quote) & quoting & present;
      const breaks = (crs | (lfs & ~((crs << 1) | afterCr))) & present;
      let separators = (Lanes.equal(a, b, c, d, delimiter) | crs | lfs) & present;
      if (escaping) {
        const escaped = this.escaped(at, present);
        quotes &= ~escaped;
        separators &= ~escaped;
      }
      if (quotes | u64(this.unclosed) | this.afterClosing) {
        separators &= ~this.enclosed(at, quotes, separators | ~present, afterSeparator);
      }
      afterCr = crs >> 63;
      afterSeparator = separators >> 63;

      // Both loops write a little more than there is, which costs less than a mispredicted branch.
      const fieldsBefore = (ends.length >> 2) - 1;
      let recordEnds = breaks & separators;
      let mark = marks.reserve(64 * 8);
      marks.length += <i32>popcnt(recordEnds) * 8;
      do {
        const upTo = recordEnds ^ (recordEnds - 1);
        store<i32>(mark, fieldsBefore + <i32>popcnt(separators & upTo));
        store<i32>(mark, lines + <i32>popcnt(breaks & upTo), 4);
        mark += 8;
        recordEnds &= recordEnds - 1;
      } while (recordEnds);
      lines += <i32>popcnt(breaks);

      let end = ends.reserve(64 * 4);
      ends.length += <i32>popcnt(separators) * 4;
      do {
        separators = Lanes.putFour(end + 16, at, Lanes.putFour(end, at, separators));
        end += 32;
      } while (separators);
    }
    for (let at = length & ~63; at < length; at++) topBits = v128.or(topBits, v128.load8_splat(base + at));
    this.isAscii = i8x16.bitmask(topBits) === 0;
    return lines;
  }

  /** The bytes of a block that follow an escape. A CRLF is escaped as a whole. */
  private escaped(at: i32, present: u64): u64 {
    const block = this.base + at;
    const wanted = i8x16.splat(this.syntax.escape);
    let escaped = this.escapedNext;
    let escapes = Lanes.equal(
      v128.load(block),
      v128.load(block, 16),
      v128.load(block, 32),
      v128.load(block, 48),
      wanted,
    );
    escapes &= present & ~escaped;
    this.escapedNext = 0;
    while (escapes) {
      const position = ctz(escapes);
      const covered: u64 = load<u16>(block + <usize>position, 1) === CRLF ? 6 : 2;
      escaped |= covered << position;
      if (position >= 62) this.escapedNext = covered >> (64 - position);
      escapes &= (escapes - 1) & ~escaped;
      this.hasEscapes = true;
    }
    return escaped;
  }

  /** The bytes of a block that lie within quotes. */
  @inline
  private enclosed(at: i32, quotes: u64, separators: u64, afterSeparator: u64): u64 {
    const carried = -u64(this.unclosed);
    let mayOpen = (separators << 1) | afterSeparator | this.afterClosing;
    let inside = Lanes.runningParity(quotes) ^ carried;
    // Parity is right up to the first quote that it takes to open a field in the middle of one.
    let strays = quotes & inside & ~(mayOpen | ((quotes & ~inside) << 1));
    while (strays) {
      const stray = strays & -strays;
      if (this.followsPadding(at + <i32>ctz(stray))) mayOpen |= stray;
      else quotes ^= stray;
      inside = Lanes.runningParity(quotes) ^ carried;
      strays = quotes & inside & ~(mayOpen | ((quotes & ~inside) << 1));
    }
    const closing = quotes & ~inside;
    for (let faults = ((closing << 1) | this.afterClosing) & ~(separators | quotes); faults; faults &= faults - 1) {
      this.faults.push(at + <i32>ctz(faults));
    }
    this.afterClosing = closing >> 63;
    this.unclosed = <i64>inside < 0;
    this.hasQuotes = true;
    return inside;
  }

  /** Whether only skipped spaces lie between the start of a field and this position. */
  private followsPadding(position: i32): bool {
    if (!this.syntax.skipSpaces) return false;
    while (position > 0 && load<u8>(this.base + position - 1) === SPACE) position--;
    const before = position > 0 ? load<u8>(this.base + position - 1) : LF;
    return before === this.syntax.delimiter || before === LF || before === CR;
  }

  /** Counts each record's fields, and moves the start of the next past the LF of a CRLF. */
  private measure(): void {
    const records = this.marks.length / 8 - 1;
    const widths = this.widths.clear().extend(records * 4);
    const marks = this.marks.start;
    let first = 0;
    for (let record = 0; record < records; record++) {
      const next = load<i32>(marks + record * 8, 8);
      const after = this.fieldStart(next);
      store<i32>(widths + record * 4, next - first);
      first = next + (i32(load<u16>(this.base + after - 1) === CRLF) & i32(after < this.length));
      store<i32>(marks + record * 8, first, 8);
    }
    this.records = records;
  }
}
