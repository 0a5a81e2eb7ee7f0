import {
  Access,
  Batch,
  Bytes,
  Chunk,
  decode,
  Exporter,
  encode,
  exporter,
  Field,
  fail,
  Head,
  Layout,
  Mode,
  Output,
  Parser,
  parser,
  plugin,
  Table,
  TextColumn,
  Type,
  Value,
  Writer,
} from "sluiceway/sdk";
import {
  allowsColumns,
  CR,
  extensionOf,
  hasBareCr,
  JsonKind,
  JsonTape,
  JsonWriter,
  LF,
  MOST_RECORD_BYTES,
  OPEN_BRACKET,
  SAMPLE_BYTES,
  textStart,
} from "sluiceway/sdk/formats";
import { boundaryIn, framingOf } from "./framing";
import { pass } from "./marks";
import { doubt, Found, Outline } from "./outline";
import { Framing, Place, Records } from "./records";
import { Shape } from "./shape";
import { Target } from "./target";

plugin({
  name: "json",
  version: "1.0.0",
  description: "Reads and writes JSON Lines and JSON arrays.",
  category: ["Formats"],
});

/** In the order of `Framing`. */
const LAYOUTS = ["lines", "values", "array"];
/** An array that runs on past this much of the file is judged by the keys before it. */
const TELLING_BYTES = 1 << 20;
const LONGEST_OUTLINE = 16 << 20;
const NO_OBJECT = "The record is not an object, as the others are.";
const NO_FIT = "The record has a key or a type of value that the first records lack. Read a file, with `survey` on.";

const reading = parser<JsonParser>({ extensions: ["jsonl", "ndjson", "json", "geojson"], text: true });
const layoutName = reading
  .choice("layout", "How records are set apart. By default it is found from the file.", LAYOUTS)
  .reshapes();
const tableName = reading
  .text("table", "In a file that is one object: the key, or path such as `result.rows`, of the array of records.")
  .reshapes();
const raw = reading.texts("raw", "Keys whose values keep type json, as they were written.").reshapes();
const survey = reading
  .boolean("survey", "Finds the columns from the whole file. Without it, from the first 64 KiB.")
  .default(true)
  .reshapes();

class JsonParser extends Parser {
  private tape: JsonTape = new JsonTape();
  private framing: Framing = Framing.Lines;
  private place: Place = new Place();
  private target: Target = new Target(Type.json, null);
  private hasKeys: bool = false;

  probe(head: Head): Layout {
    const layout = new Layout();
    layout.start = textStart(head);
    if (layout.start < 0) return layout;
    this.tape.lineEnd = hasBareCr(head.bytes.slice(0, SAMPLE_BYTES)) ? CR : LF;
    if (!this.frame(head, layout)) return layout;
    const sample = new Chunk(head.bytes.slice(layout.start), head.whole, new Output("out"));
    const shape = new Shape();
    const records = this.measure(sample, shape);
    // Only a live input has a head this short, and no survey will follow.
    layout.more = records.count === 0 && !head.whole && head.bytes.length < SAMPLE_BYTES;
    if (records.count === 0 && !layout.more && records.faultLine >= 0) {
      fail(records.faultCode, `No record can be read. Line ${layout.lines + records.faultLine + 1}: ${records.fault}`);
    }
    layout.survey = survey.value && !head.whole;
    const start = Value.list().push(layout.start).push(layout.lines).push(layout.found).push(layout.tables);
    this.save(layout.state).set("start", start);
    if (layout.survey) layout.state.set("shape", shape);
    return described(layout, shape);
  }

  begin(table: Table): void {
    this.framing = <Framing>table.state.get("framing").integer;
    this.tape.lineEnd = <u8>table.state.get("lineEnd").integer;
    this.place.depth = <i32>table.state.get("depth").integer;
    this.place.presumed = table.state.get("presumed").bool;
    this.hasKeys = table.state.get("hasKeys").bool;
    const isLoneValue = !this.hasKeys && table.columns.length > 0;
    this.target = isLoneValue
      ? new Target(table.columns[0].type, table.builders[0])
      : new Target(Type.struct(table.columns), null, table.builders);
  }

  boundary(window: Bytes): i32 {
    return boundaryIn(this.tape, window, this.framing);
  }

  parse(chunk: Chunk): void {
    const records = new Records(this.tape, this.framing, this.place, chunk);
    while (records.next()) {
      const root = records.root;
      if (this.hasKeys && root.kind !== JsonKind.Object) records.reject("not-an-object", NO_OBJECT);
      else if (!records.familiar && !this.target.accepts(root, records.repeats)) records.reject("new-shape", NO_FIT);
      else if (this.hasKeys) this.target.putFields(root, chunk.add(records.line));
      else this.target.put(root, chunk.add(records.line));
    }
  }

  survey(chunk: Chunk, note: Writer): void {
    // Starting from the head's shape makes most notes the same, and the host keeps only one of those.
    const shape = new Shape();
    shape.merge(this.table.state.get("shape"));
    const records = this.measure(chunk, shape);
    if (records.faultCode === "record-too-long") fail(records.faultCode, records.fault);
    note.write(encode(shape.toValue()));
  }

  settle(notes: Bytes[]): Layout {
    const shape = new Shape();
    for (let index = 0; index < notes.length; index++) shape.merge(decode(notes[index]));
    const layout = new Layout();
    const start = this.table.state.get("start").items;
    layout.start = <i32>start[0].integer;
    layout.lines = <i32>start[1].integer;
    layout.found = start[2];
    layout.tables = start[3].strings;
    this.save(layout.state);
    return described(layout, shape);
  }

  private save(state: Value): Value {
    state.set("framing", <i32>this.framing).set("lineEnd", this.tape.lineEnd);
    return state.set("depth", this.place.depth).set("presumed", this.place.presumed);
  }

  /** Sets the framing and moves the layout's start into any array. False when it takes more of the file. */
  private frame(head: Head, layout: Layout): bool {
    const tape = this.tape;
    const text = head.bytes.slice(layout.start);
    this.place = new Place();
    this.framing = layoutName.isSet ? <Framing>LAYOUTS.indexOf(layoutName.value) : framingOf(tape, text);
    if (tableName.isSet || this.framing < Framing.Array) {
      const table = tableName.isSet ? this.named(head, text, layout) : this.wrapped(head, text, layout);
      if (table) {
        this.framing = Framing.Table;
        this.place.depth = table.level.depth;
        layout.start += table.position;
        layout.lines = table.line;
        return true;
      }
    } else {
      tape.open(text);
      if (!pass(tape, OPEN_BRACKET)) this.lack(head, text, layout);
      layout.start += tape.position;
      layout.lines = tape.line;
    }
    if (!layoutName.isSet) layout.found.set("layout", LAYOUTS[this.framing]);
    return !layout.more;
  }

  private named(head: Head, text: Bytes, layout: Layout): Found | null {
    const outline = new Outline(this.tape, tableName.value);
    outline.read(text);
    layout.tables = outline.tables;
    const table = outline.within;
    if (table && table.path === tableName.value) return table;
    this.lack(head, text, layout);
    return null;
  }

  /** The array of records that the file's one object wraps. A file of JSON Lines may have one record, so never there. */
  private wrapped(head: Head, text: Bytes, layout: Layout): Found | null {
    const extension = extensionOf(head.name);
    const isDocument = extension === "json" || extension === "geojson" || head.name === "-";
    if (!isDocument || layoutName.isSet) return null;
    const outline = new Outline(this.tape);
    const ended = outline.read(text);
    if (ended && this.tape.peek(true) >= 0) return null;
    // A fault among the records is best reported by reading them.
    if (!ended && (head.whole || this.tape.position < text.length))
      return outline.within === outline.wrapped ? outline.within : null;
    if (!head.whole) {
      // A live input has a short head, and must not wait for the record after its first.
      if (ended && head.bytes.length < SAMPLE_BYTES) return null;
      const inRecords = outline.within !== null && outline.records.includes(<Found>outline.within);
      const enough = inRecords ? TELLING_BYTES : LONGEST_OUTLINE;
      layout.more = head.bytes.length < enough;
      if (layout.more || !inRecords) return null;
    }
    layout.tables = outline.tables;
    // `raw` names a record's keys.
    if (outline.tables.some((path: string) => raw.value.includes(path))) return null;
    const table = outline.wrapped;
    if (!table && !outline.isRecord && outline.records.length > 0) fail("which-table", doubt(outline.records));
    if (!table) return null;
    layout.found.set("table", table.path);
    this.place.presumed = !head.whole && !outline.isFeatureCollection;
    return table;
  }

  /** The array is not in the head: asks for more, or fails if there is no more to look at. */
  private lack(head: Head, text: Bytes, layout: Layout): void {
    layout.more = !head.whole && head.bytes.length <= MOST_RECORD_BYTES && this.tape.position >= text.length;
    if (!layout.more) fail("no-table", this.missing(layout.tables));
  }

  private missing(tables: string[]): string {
    if (!tableName.isSet) return "The file does not start with an array. Leave `layout` out to have it found.";
    const others = tables.length > 0 ? `It has arrays under: ${tables.slice(0, 10).join(", ")}.` : "Leave `table` out.";
    return `The file is no object with an array under "${tableName.value}". ${others}`;
  }

  private measure(chunk: Chunk, shape: Shape): Records {
    const records = new Records(this.tape, this.framing, this.place, chunk);
    while (records.next()) if (!records.familiar) shape.add(records.root, records.repeats);
    return records;
  }
}

function described(layout: Layout, shape: Shape): Layout {
  layout.columns = shape.columns(raw.value);
  layout.access = Access.Split;
  layout.state.set("hasKeys", shape.hasKeys);
  allowsColumns(layout.columns.length);
  return layout;
}

const writing = exporter<JsonExporter>({ extensions: ["jsonl", "ndjson", "json"], text: true }, Mode.Stateless);
const outLayout = writing.choice("layout", "By default `array` for a .json file, and otherwise `lines`.", [
  "lines",
  "array",
]);

class JsonExporter extends Exporter {
  private isArray: bool = outLayout.or(extensionOf(writing.fileName) === "json" ? "array" : "lines") === "array";
  private writer: JsonWriter = new JsonWriter(
    writing.input.fields.map<string>((field: Field) => field.name),
    writing.input.fields.map<TextColumn>((field: Field) =>
      field.type.kind === "text" && !field.numeric ? writing.input.text(field.name) : writing.input.json(field.name),
    ),
  );

  constructor() {
    super();
    if (this.isArray) writing.separator = ",\n";
  }

  start(out: Writer): void {
    if (this.isArray) out.write("[\n");
  }

  write(batch: Batch, out: Writer): void {
    this.writer.rows(batch.rows, this.isArray ? ",\n" : "\n", out);
    if (batch.rows > 0) out.length -= writing.separator.length;
  }

  finish(out: Writer): bool {
    if (this.isArray) out.write("\n]\n");
    return false;
  }
}
