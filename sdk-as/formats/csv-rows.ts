// Copies the cells of indexed CSV records into a reply, a column at a time.
import { Builder } from "../columns/builder";
import { Type } from "../columns/type";
import { Table } from "../kinds/parser";
import { Encoder } from "../values/msgpack";
import { Reader } from "../values/reader";
import { Text } from "../values/text";
import { Writer } from "../values/writer";
import { CR, LF, SPACE } from "./ascii";
import { CsvIndex, CsvSyntax } from "./csv-index";
import { Lanes } from "./lanes";

/** The records of an index that become rows. An unquoted empty field is null. */
@final
export class CsvRows {
  /** For each row, the address in the index of where its first field starts. */
  private rows: Writer = new Writer();
  private columns: i32 = 0;
  /** Field ends that make every cell empty. */
  private nulls: Writer = new Writer();
  /** For each row that lacks its last fields: its number, and how many it has. */
  private shortRows: Writer = new Writer();
  // Every column passes through these, so they stay in cache.
  private validity: Writer = new Writer();
  private offsets: Writer = new Writer();
  private values: Writer = new Writer();

  constructor(private index: CsvIndex) {}

  /** Makes these rows the content of the table's wanted columns. */
  supply(table: Table): void {
    this.columns = table.columns.length;
    this.nulls.clear();
    for (let field = 0; field <= this.columns; field++) this.nulls.put<i32>(field - 1);
    for (let at = 0; at < table.wanted.length; at++) table.output.builders[at] = new CsvColumn(this, table.wanted[at]);
  }

  clear(): void {
    this.rows.clear();
    this.shortRows.clear();
  }

  /** The record must have a field for each column of the table. */
  @inline
  add(record: i32): void {
    assert(this.index.width(record) >= this.columns);
    this.rows.put<usize>(this.index.ends.start + this.index.firstField(record) * 4);
  }

  /** The columns for which the record has no field are null. */
  addShort(record: i32): void {
    this.shortRows.put<i32>(this.rows.length / 4).put<i32>(this.index.width(record));
    this.rows.put<usize>(this.index.ends.start + this.index.firstField(record) * 4);
  }

  addNulls(): void {
    this.rows.put<usize>(this.nulls.start);
  }

  /** The value of one field of any record. */
  cell(record: i32, column: i32): Text {
    const raw = this.index.rawField(record, column);
    const to = this.values.clear().reserve(raw.length);
    const start = this.index.syntax.skipSpaces ? pastSpaces(raw.start, raw.end) : raw.start;
    return Text.copy(to, <i32>(this.copyAnyField(to, start, raw.end) - to));
  }

  encode(column: i32, out: Encoder): void {
    const index = this.index;
    const count = this.rows.length / 4;
    const validity = this.validity.clear().extend((count + 7) >> 3);
    const offsets = this.offsets.clear().extend(count * 4 + 4);
    const values = this.values.clear().reserve(index.start(index.records));
    store<i32>(offsets, 0);
    if (index.hasEscapes || this.shortRows.length > 0) this.gatherIrregular(column, validity, offsets, values);
    else if (index.hasQuotes || index.syntax.skipSpaces) this.gather(column, validity, offsets, values);
    else this.gatherPlain(column, validity, offsets, values);
    this.values.length = load<i32>(offsets + count * 4);
    if (allSet(validity, count)) this.validity.clear();
    out.bufferOf(this.validity);
    out.bufferOf(this.offsets);
    out.bufferOf(this.values);
  }

  private gatherPlain(column: i32, validity: usize, offsets: usize, values: usize): void {
    const rows = this.rows.start;
    const size = <usize>this.rows.length;
    const base = this.index.base + 1;
    const shift = <usize>column * 4;
    let length: usize = 0;
    for (let at: usize = 0; at < size; at += 4) {
      const field = load<usize>(rows + at) + shift;
      const before = load<usize>(field);
      const cell = load<usize>(field, 4) - before - 1;
      Lanes.copy(values + length, base + before, cell);
      length += cell;
      store<usize>(offsets + at, length, 4);
    }
    for (let at: usize = 0; at < size; at += 32) store<u8>(validity + (at >> 5), Lanes.notEmpty(offsets + at));
  }

  private gather(column: i32, validity: usize, offsets: usize, values: usize): void {
    const count = this.rows.length / 4;
    const rows = this.rows.start;
    const base = this.index.base;
    const quote = this.index.syntax.quote;
    const skipSpaces = this.index.syntax.skipSpaces;
    let to = values;
    for (let first = 0; first < count; first += 64) {
      const stop = min(first + 64, count);
      let present: u64 = 0;
      for (let row = first; row < stop; row++) {
        const field = load<usize>(rows + row * 4) + column * 4;
        let start = base + load<usize>(field) + 1;
        const end = base + load<usize>(field, 4);
        if (skipSpaces) start = pastSpaces(start, end);
        to = CsvRows.copyField(to, start, end, quote);
        store<usize>(offsets + row * 4, to - values, 4);
        present |= u64(start !== end) << (<u64>row);
      }
      store<u64>(validity + (first >> 3), present);
    }
  }

  /** Escapes and short rows have a loop of their own, so that other files do not pay for them. */
  private gatherIrregular(column: i32, validity: usize, offsets: usize, values: usize): void {
    const count = this.rows.length / 4;
    const base = this.index.base;
    const shortEnd = this.shortRows.start + this.shortRows.length;
    let short = this.shortRows.start;
    let to = values;
    memory.fill(validity, 0, (count + 7) >> 3);
    for (let row = 0; row < count; row++) {
      const isShort = short < shortEnd && load<i32>(short) === row;
      if (!isShort || column < load<i32>(short, 4)) {
        const field = load<usize>(this.rows.start + row * 4) + column * 4;
        let start = base + load<usize>(field) + 1;
        const end = base + load<usize>(field, 4);
        if (this.index.syntax.skipSpaces) start = pastSpaces(start, end);
        to = this.copyAnyField(to, start, end);
        const bits = validity + (row >> 3);
        store<u8>(bits, load<u8>(bits) | (i32(start !== end) << (row & 7)));
      }
      if (isShort) short += 8;
      store<usize>(offsets + row * 4, to - values, 4);
    }
  }

  private copyAnyField(to: usize, start: usize, end: usize): usize {
    const syntax = this.index.syntax;
    return this.index.hasEscapes
      ? copyEscaped(to, start, end, syntax)
      : CsvRows.copyField(to, start, end, syntax.quote);
  }

  /** Copies a field without its outer quotes and with doubled ones single. Returns the end of the copy. */
  @inline
  private static copyField(to: usize, start: usize, end: usize, quote: u8): usize {
    if (start === end || load<u8>(start) !== quote || !quote) return Lanes.copy(to, start, end - start);
    const quotes = i8x16.splat(quote);
    let from = start + 1;
    const last = end - 1;
    while (from < last) {
      const bytes = v128.load(from);
      v128.store(to, bytes);
      const run = <usize>ctz(i8x16.bitmask(i8x16.eq(bytes, quotes)) | 0x10000);
      to += run;
      from += run;
      if (run < 16 && from < last) {
        to += 1;
        from += 2;
      }
    }
    return from > last ? to - (from - last) : to;
  }
}

/** An escape before any other character is text, so `C:\temp` and `\N` stay as they are. */
function copyEscaped(to: usize, start: usize, end: usize, syntax: CsvSyntax): usize {
  const quoted = start < end && syntax.quote !== 0 && load<u8>(start) === syntax.quote;
  const last = end - usize(quoted);
  for (let at = start + usize(quoted); at < last; at++) {
    const byte = load<u8>(at);
    const next = load<u8>(at, 1);
    const special = next === syntax.delimiter || next === CR || next === LF || (next === syntax.quote && next !== 0);
    const isEscape = byte === syntax.escape && (special || next === byte);
    if (at + 1 < last && (isEscape || (quoted && byte === syntax.quote))) at++;
    store<u8>(to++, load<u8>(at));
  }
  return to;
}

function allSet(bits: usize, count: i32): bool {
  let unset: u64 = 0;
  for (let at = 0; at < count; at += 64) unset |= ~load<u64>(bits + (at >> 3)) << (<u64>max(at + 64 - count, 0));
  return unset === 0;
}

function pastSpaces(start: usize, end: usize): usize {
  while (start < end && load<u8>(start) === SPACE) start++;
  return start;
}

/** Stands in for a text builder, and has its cells gathered when the reply is written. */
@final
class CsvColumn extends Builder {
  constructor(
    private rows: CsvRows,
    private column: i32,
  ) {
    super(Type.text);
  }

  encode(out: Encoder, _rows: i32): void {
    this.rows.encode(this.column, out);
  }

  protected padValue(): void {}

  protected unpackValue(_row: i32, _packed: Reader): void {}
}
