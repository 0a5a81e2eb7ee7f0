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
import { boundaryIn, findTable, framingOf, pass } from "./framing";
import { Framing, Records } from "./records";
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
const NO_OBJECT = "The record is not an object, as the others are.";
const NO_FIT = "The record has a key or a type of value that the first records lack. Read a file, with `survey` on.";

const reading = parser<JsonParser>({ extensions: ["jsonl", "ndjson", "json", "geojson"], text: true });
const layoutName = reading
  .choice("layout", "How records are set apart. By default it is found from the file.", LAYOUTS)
  .reshapes();
const tableName = reading
  .text("table", "In a file that is one object: the key whose array holds the records.")
  .reshapes();
const raw = reading.texts("raw", "Keys whose values keep type json, as they were written.").reshapes();
const survey = reading
  .boolean("survey", "Finds the columns from the whole file. Without it, from the first 64 KiB.")
  .default(true)
  .reshapes();

class JsonParser extends Parser {
  private tape: JsonTape = new JsonTape();
  private framing: Framing = Framing.Lines;
  private target: Target = new Target(Type.json, null);
  private hasKeys: bool = false;

  probe(head: Head): Layout {
    const layout = new Layout();
    layout.start = textStart(head);
    if (layout.start < 0) return layout;
    const canGrow = !head.whole && head.bytes.length <= MOST_RECORD_BYTES;
    this.tape.lineEnd = hasBareCr(head.bytes.slice(0, SAMPLE_BYTES)) ? CR : LF;
    if (!this.frame(head.bytes.slice(layout.start), layout)) {
      layout.more = canGrow && this.tape.position + layout.start >= head.bytes.length;
      if (!layout.more) fail("no-table", this.missing(layout.tables));
      return layout;
    }
    const sample = new Chunk(head.bytes.slice(layout.start), head.whole, new Output("out"));
    const shape = new Shape();
    const records = this.measure(sample, shape);
    // Only a live input has a head this short, and no survey will follow.
    layout.more = records.count === 0 && !head.whole && head.bytes.length < SAMPLE_BYTES;
    if (records.count === 0 && !layout.more && records.faultLine >= 0) {
      fail(records.faultCode, `No record can be read. Line ${layout.lines + records.faultLine + 1}: ${records.fault}`);
    }
    layout.survey = survey.value && !head.whole;
    const isOneValue = records.count === i32(head.whole) && this.framing < Framing.Array;
    if (isOneValue) findTable(this.tape, sample.bytes, null, layout.tables);
    const start = Value.list().push(layout.start).push(layout.lines).push(layout.found).push(layout.tables);
    layout.state
      .set("framing", <i32>this.framing)
      .set("lineEnd", this.tape.lineEnd)
      .set("start", start);
    if (layout.survey) layout.state.set("shape", shape);
    return described(layout, shape);
  }

  begin(table: Table): void {
    this.framing = <Framing>table.state.get("framing").integer;
    this.tape.lineEnd = <u8>table.state.get("lineEnd").integer;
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
    const records = new Records(this.tape, this.framing, chunk);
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
    layout.state.set("framing", <i32>this.framing).set("lineEnd", this.tape.lineEnd);
    return described(layout, shape);
  }

  /** Sets the framing and moves the layout's start into any array. False when the array is not there. */
  private frame(text: Bytes, layout: Layout): bool {
    const tape = this.tape;
    if (tableName.isSet) this.framing = Framing.Table;
    else if (layoutName.isSet) this.framing = <Framing>LAYOUTS.indexOf(layoutName.value);
    else {
      this.framing = framingOf(tape, text);
      layout.found.set("layout", LAYOUTS[this.framing]);
    }
    if (this.framing < Framing.Array) return true;
    tape.open(text);
    if (!(tableName.isSet ? findTable(tape, text, tableName.value, layout.tables) : pass(tape, OPEN_BRACKET)))
      return false;
    layout.start += tape.position;
    layout.lines = tape.line;
    return true;
  }

  private missing(tables: string[]): string {
    if (!tableName.isSet) return "The file does not start with an array. Leave `layout` out to have it found.";
    const others = tables.length > 0 ? `It has arrays under: ${tables.slice(0, 10).join(", ")}.` : "Leave `table` out.";
    return `The file is no object with an array under "${tableName.value}". ${others}`;
  }

  private measure(chunk: Chunk, shape: Shape): Records {
    const records = new Records(this.tape, this.framing, chunk);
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
