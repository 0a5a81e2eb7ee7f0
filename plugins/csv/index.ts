import {
  Batch,
  Bytes,
  Chunk,
  Exporter,
  exporter,
  Field,
  Head,
  Layout,
  Mode,
  Parser,
  Property,
  parser,
  plugin,
  Table,
  TextColumn,
  Writer,
} from "sluiceway/sdk";
import { Log } from "sluiceway/sdk/capabilities";
import { CsvStyle, CsvWriter, Header, QUOTE } from "sluiceway/sdk/formats";
import { Given } from "./given";
import { layoutOf, settledLayout, usualDelimiter } from "./layout";
import { Records } from "./records";

plugin({ name: "csv", version: "1.0.0", description: "Reads and writes delimited text.", category: ["Formats"] });

const DELIMITER_HELP = "What separates fields: one character, or `tab`.";
const SKIP_OR_KEEP = ["skip", "keep"];

const reading = parser<CsvParser>({ extensions: ["csv", "tsv", "psv", "tab", "txt"], text: true });
const delimiter = reading.text("delimiter", `${DELIMITER_HELP} By default it is found from the file.`).reshapes();
const quote = reading.text("quote", 'What encloses a field: one character, or `none`. By default `"`.');
const escaping = reading.text("escape", "What makes text of a quote or delimiter after it, such as a backslash.");
const header = reading
  .boolean("header", "The first row names the columns. It must be set if that row reads like data.")
  .reshapes();
const skip = reading.integer("skip", "Lines before the table. By default, its titles and comments.").min(0).reshapes();
const skipSpaces = reading.boolean("skip-spaces", "Drops spaces after delimiters. By default, if the header has them.");
const trailing = reading.boolean("trailing-delimiter", "Drops empty fields after the last column.").reshapes();
const emptyRows = reading.choice("empty-rows", "What becomes of rows with no value.", SKIP_OR_KEEP).default("skip");
const shortRows = reading
  .choice("short-rows", "What becomes of rows with too few fields: `pad` fills them with nulls.", ["reject", "pad"])
  .default("reject");
const unitsRow = reading.choice("units-row", "Must be set if the row under the header reads like units.", SKIP_OR_KEEP);
const totalRow = reading.choice("total-row", "Must be set if the last row reads like a total.", SKIP_OR_KEEP);

class CsvParser extends Parser {
  private given: Given = givenProperties();
  private records: Records = new Records(this.given);

  probe(head: Head): Layout {
    return layoutOf(head, this.given);
  }

  begin(table: Table): void {
    this.records.begin(table);
  }

  boundary(window: Bytes): i32 {
    return this.records.boundary(window);
  }

  parse(chunk: Chunk): void {
    this.records.parse(chunk);
  }

  survey(chunk: Chunk, note: Writer): void {
    note.put<i32>(this.records.survey(chunk));
  }

  settle(notes: Bytes[]): Layout {
    return settledLayout(this.table, notes);
  }
}

function givenProperties(): Given {
  const given: Given = {
    delimiter: character(delimiter),
    quote: !quote.isSet ? QUOTE : quote.value === "none" ? 0 : character(quote),
    escape: character(escaping),
    header: !header.isSet ? Header.Unset : header.value ? Header.Present : Header.Absent,
    skip: skip.isSet ? skip.value : -1,
    skipSpaces: skipSpaces.given,
    trailing: trailing.given,
    quoteIsSet: quote.isSet,
    keepEmpty: emptyRows.value === "keep",
    padShort: shortRows.value === "pad",
    unitsRow: unitsRow.or(""),
    totalRow: totalRow.or(""),
  };
  if (given.quote && given.quote === given.delimiter) quote.issue(SAME_CHARACTER);
  if (given.escape && given.escape === given.delimiter) escaping.issue("The escape and the delimiter must differ.");
  // A quote that escapes a quote is the usual doubling.
  if (given.escape === given.quote) given.escape = 0;
  return given;
}

const writing = exporter<CsvExporter>({ extensions: ["csv", "tsv", "psv", "tab", "txt"], text: true }, Mode.Stateless);
const outDelimiter = writing.text("delimiter", `${DELIMITER_HELP} By default it follows the file's extension.`);
const outQuote = writing.character("quote", "What encloses a field that needs it.").default('"');
const outHeader = writing.boolean("header", "Writes the column names first.").default(true);
const lineEnd = writing.choice("line-end", "By default `lf`, or `crlf` for `excel`.", ["lf", "crlf"]);
const dialect = writing.choice(
  "dialect",
  "By default, cells that a spreadsheet would run get an apostrophe. `plain` alters none. `excel` guards all formulas, and adds a byte-order mark.",
  ["plain", "excel"],
);

class CsvExporter extends Exporter {
  private names: string[] = writing.input.fields.map<string>((field: Field) => field.name);
  private writer: CsvWriter = new CsvWriter(
    this.names.map<TextColumn>((name: string) => writing.input.text(name)),
    style(),
  );

  start(out: Writer): void {
    if (dialect.or("") === "excel") out.write("\ufeff");
    if (outHeader.value) this.writer.header(this.names, out);
    this.countGuarded();
  }

  write(_batch: Batch, out: Writer): void {
    this.writer.rows(out);
    this.countGuarded();
  }

  private countGuarded(): void {
    if (this.writer.guarded > 0) Log.count("guarded-formulas", this.writer.guarded);
    this.writer.guarded = 0;
  }
}

const SAME_CHARACTER = "The quote and the delimiter must differ.";

function style(): CsvStyle {
  const excel = dialect.or("") === "excel";
  const result: CsvStyle = {
    delimiter: character(outDelimiter) || usualDelimiter(writing.fileName),
    quote: character(outQuote) || QUOTE,
    crlf: lineEnd.or(excel ? "crlf" : "lf") === "crlf",
    guardFormulas: excel,
    // What is no file, such as a message or a program's input, is not opened in a spreadsheet.
    guardCode: !dialect.isSet && writing.fileName !== "",
  };
  if (result.quote === result.delimiter) outQuote.issue(SAME_CHARACTER);
  return result;
}

/** The byte that a property names, or 0 when it is not set. */
function character(property: Property<string>): u8 {
  if (!property.isSet) return 0;
  const value = property.value === "tab" || property.value === "\\t" ? "\t" : property.value;
  const code = value.length === 1 ? value.charCodeAt(0) : 0;
  if (code > 0 && code < 0x80 && value !== "\n" && value !== "\r") return <u8>code;
  property.issue(`The ${property.name} must be one ASCII character, or \`tab\`, and no line end.`);
  return 0;
}
