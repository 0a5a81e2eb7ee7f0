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
import { CsvStyle, CsvWriter, QUOTE } from "sluiceway/sdk/formats";
import { Given, layoutOf, usualDelimiter } from "./layout";
import { Records } from "./records";

plugin({ name: "csv", version: "1.0.0", description: "Reads and writes delimited text.", category: ["Formats"] });

const DELIMITER_HELP = "What separates fields: one character, or `tab`.";

const reading = parser<CsvParser>({ extensions: ["csv", "tsv", "psv", "tab", "txt"], text: true });
const delimiter = reading.text("delimiter", `${DELIMITER_HELP} By default it is found from the file.`).reshapes();
const quote = reading.text("quote", "What encloses a field: one character, or `none`.").default('"');
const header = reading.boolean("header", "The first row names the columns.").default(true).reshapes();
const skip = reading.integer("skip", "Lines before the table. By default, its titles and comments.").min(0).reshapes();
const skipSpaces = reading.boolean("skip-spaces", "Drops spaces after delimiters. By default, if the header has them.");
const trailing = reading.boolean("trailing-delimiter", "Drops empty fields after the last column.").reshapes();
const emptyRows = reading.choice("empty-rows", "What becomes of rows with no value.", ["skip", "keep"]).default("skip");

class CsvParser extends Parser {
  private given: Given = {
    delimiter: character(delimiter),
    quote: quote.value === "none" ? 0 : character(quote),
    header: header.value,
    skip: skip.isSet ? skip.value : -1,
    skipSpaces: skipSpaces.given,
    trailing: trailing.given,
  };
  private records: Records = new Records(emptyRows.value === "keep");

  constructor() {
    super();
    if (this.given.quote && this.given.quote === this.given.delimiter) quote.issue(SAME_CHARACTER);
  }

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
}

const writing = exporter<CsvExporter>({ extensions: ["csv", "tsv", "psv", "tab", "txt"], text: true }, Mode.Stateless);
const outDelimiter = writing.text("delimiter", `${DELIMITER_HELP} By default it follows the file's extension.`);
const outQuote = writing.character("quote", "What encloses a field that needs it.").default('"');
const outHeader = writing.boolean("header", "Writes the column names first.").default(true);
const lineEnd = writing.choice("line-end", "By default `lf`, or `crlf` for `excel`.", ["lf", "crlf"]);
const dialect = writing
  .choice("dialect", "`excel` adds a byte-order mark and keeps formulas from running.", ["plain", "excel"])
  .default("plain");

class CsvExporter extends Exporter {
  private names: string[] = writing.input.fields.map<string>((field: Field) => field.name);
  private writer: CsvWriter = new CsvWriter(
    this.names.map<TextColumn>((name: string) => writing.input.text(name)),
    style(),
  );

  start(out: Writer): void {
    if (dialect.value === "excel") out.write("\ufeff");
    if (outHeader.value) this.writer.header(this.names, out);
  }

  write(_batch: Batch, out: Writer): void {
    this.writer.rows(out);
  }
}

const SAME_CHARACTER = "The quote and the delimiter must differ.";

function style(): CsvStyle {
  const excel = dialect.value === "excel";
  const result: CsvStyle = {
    delimiter: character(outDelimiter) || usualDelimiter(writing.fileName),
    quote: character(outQuote) || QUOTE,
    crlf: lineEnd.or(excel ? "crlf" : "lf") === "crlf",
    guardFormulas: excel,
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
