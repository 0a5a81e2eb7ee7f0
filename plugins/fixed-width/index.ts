import {
  Access,
  Bytes,
  Chunk,
  Field,
  fail,
  Head,
  Layout,
  Parser,
  Properties,
  parser,
  plugin,
  Text,
  TextBuilder,
  Type,
  Value,
} from "sluiceway/sdk";
import {
  allowsColumns,
  distinctNames,
  ENCODING_ADVICE,
  hasBareCr,
  isUtf8,
  lineEnd,
  MOST_RECORD_BYTES,
  nextLine,
  rejectEncoding,
  rejectRest,
  SAMPLE_BYTES,
  textStart,
  tooLong,
} from "sluiceway/sdk/formats";

plugin({
  name: "fixed-width",
  version: "1.0.0",
  description: "Reads lines whose columns have set widths.",
  category: ["Formats"],
});

const step = parser<FixedWidth>({ extensions: ["fwf", "prn"], text: true });
const width = new Properties().integer("width").min(1).max(MOST_RECORD_BYTES);
const widths = step.list("widths", "The width of each column, in characters.", width).required().reshapes();
const names = step.texts("names", "The name of each column.").reshapes();
const header = step
  .boolean("header", "The first line is a header. By default it is, unless `names` is set.")
  .reshapes();
const skip = step.integer("skip", "Lines before the table.").default(0).min(0).reshapes();
const trim = step.boolean("trim", "Drops the spaces around each value.").default(true);

class FixedWidth extends Parser {
  private widths: i32[] = widths.value.map<i32>((value: Value) => <i32>value.integer);
  private hasHeader: bool = header.or(!names.isSet);

  constructor() {
    super();
    if (widths.isSet && this.widths.length === 0) widths.issue("Give at least one width.");
    if (names.isSet && names.value.length !== this.widths.length) names.issue("Give as many names as widths.");
  }

  probe(head: Head): Layout {
    const layout = new Layout();
    const bytes = head.bytes;
    layout.start = textStart(head);
    if (layout.start < 0 || !allowsColumns(this.widths.length)) return layout;
    let titles = Text.from("");
    for (; layout.lines - i32(this.hasHeader) < skip.value; layout.lines++) {
      const next = nextLine(bytes, layout.start);
      layout.more = next < 0 && !head.whole;
      if (this.hasHeader && layout.lines === skip.value)
        titles = bytes.slice(layout.start, lineEnd(bytes, layout.start));
      layout.start = next < 0 ? bytes.length : next;
      if (next < 0) break;
    }
    if (layout.more) return layout;
    if (!isUtf8(titles)) fail("bad-encoding", `The header is not valid UTF-8. ${ENCODING_ADVICE}`);
    const written: string[] = [];
    for (let column = 0; column < this.widths.length; column++) {
      const title = titles.first(this.widths[column]);
      written.push(names.isSet ? names.value[column] : title.trim().toString());
      titles = titles.slice(title.length);
    }
    layout.columns = distinctNames(written).map<Field>((name: string) => new Field(name, Type.text, true));
    layout.access = Access.Split;
    layout.state.set("bareCr", hasBareCr(bytes.slice(0, SAMPLE_BYTES)));
    return layout;
  }

  boundary(window: Bytes): i32 {
    return nextLine(window, 0);
  }

  parse(chunk: Chunk): void {
    const bytes = chunk.bytes;
    const endsWhole = chunk.last || (bytes.endsWith("\r") && this.table.state.get("bareCr").bool);
    while (chunk.consumed < bytes.length) {
      if (chunk.pause()) return;
      const next = nextLine(bytes, chunk.consumed);
      if (next < 0 && !endsWhole) break;
      this.row(chunk, bytes.slice(chunk.consumed, lineEnd(bytes, chunk.consumed)));
      chunk.consumed = next < 0 ? bytes.length : next;
      chunk.lines++;
    }
    const rest = bytes.slice(chunk.consumed);
    if (rest.length > MOST_RECORD_BYTES) rejectRest(chunk, chunk.lines, "record-too-long", tooLong(), rest);
  }

  private row(chunk: Chunk, line: Text): void {
    const characters = line.characters;
    let total: i64 = 0;
    for (let column = 0; column < this.widths.length; column++) total += this.widths[column];
    if (line.trim().isEmpty) chunk.skipped++;
    else if (!isUtf8(line)) rejectEncoding(chunk, chunk.lines, line);
    else if (characters > total && !line.last(characters - <i32>total).trim().isEmpty) {
      chunk.reject(
        chunk.lines,
        "long-line",
        `The line has ${characters} characters, and \`widths\` add up to ${total}.`,
        line,
      );
    } else this.fill(chunk.add(chunk.lines), line, characters === line.length);
  }

  private fill(row: i32, line: Text, isAscii: bool): void {
    for (let column = 0; column < this.widths.length; column++) {
      const cell = isAscii ? line.slice(0, this.widths[column]) : line.first(this.widths[column]);
      const value = trim.value ? cell.trim() : cell;
      const builder = this.table.builders[column];
      if (builder && !value.isEmpty) (<TextBuilder>builder).set(row, value);
      line = line.slice(cell.length);
    }
  }
}
