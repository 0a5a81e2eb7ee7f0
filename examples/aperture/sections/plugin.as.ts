// A parser for files with several tables, each under a line such as `[sales]`. It reads the file itself,
// and seeks to the table that was asked for.
import {
  Access,
  Chunk,
  Field,
  fail,
  Head,
  Layout,
  Parser,
  parser,
  plugin,
  Table,
  Text,
  TextBuilder,
  Type,
} from "sluiceway/sdk";
import { File } from "sluiceway/sdk/capabilities";

plugin({ name: "sections", version: "1.0.0", description: "Reads one of the tables in a sectioned text file." });

const step = parser<Sections>({ extensions: ["sections"], text: true });
const table = step.text("table", "The section to read. By default the first.").reshapes();
const delimiter = step.character("delimiter", "By default, that of the header.").reshapes();

const ROWS_A_CALL = 4096;

class Lines {
  /** Lines read so far. */
  count: i32 = 0;
  private rest: Text = Text.from("");

  constructor(
    private file: File,
    /** Where the next line starts in the file. */
    public offset: i64,
  ) {
    file.seek(offset);
  }

  next(): Text | null {
    let end = this.rest.indexOf("\n");
    while (end < 0) {
      const more = this.file.read();
      if (more.isEmpty && this.rest.isEmpty) return null;
      this.rest = this.rest.concat(more.isEmpty ? Text.from("\n") : more);
      this.offset -= i64(more.isEmpty);
      end = this.rest.indexOf("\n");
    }
    const line = this.rest.slice(0, end);
    this.rest = this.rest.slice(end + 1);
    this.offset += end + 1;
    this.count++;
    return line.trim();
  }
}

class Sections extends Parser {
  private lines: Lines | null = null;

  probe(head: Head): Layout {
    const layout = new Layout();
    layout.access = Access.Stream;
    if (head.file < 0) {
      fail("needs-seek", `"${head.name}" must be a plain file, not a stream.`);
      return layout;
    }
    const lines = new Lines(File.lent(head.file), 0);
    for (let line = lines.next(); line; line = lines.next()) {
      if (!line.startsWith("[")) continue;
      const name = line.slice(1, -1).toString();
      const isFirst = layout.tables.push(name) === 1;
      const header: Text | null = (table.isSet ? name === table.value : isFirst) ? lines.next() : null;
      if (header) describe(layout, header, lines);
    }
    if (layout.columns.length === 0) fail("no-table", `Choose \`table\` from: ${layout.tables.join(", ")}.`);
    return layout;
  }

  begin(table: Table): void {
    this.lines = new Lines(File.lent(table.file), table.state.get("offset").integer);
  }

  next(chunk: Chunk): bool {
    const builders = this.table.builders;
    for (; chunk.lines < ROWS_A_CALL; chunk.lines++) {
      const line = (<Lines>this.lines).next();
      if (!line || line.isEmpty || line.startsWith("[")) return false;
      const cells = line.split(this.table.state.get("delimiter").text);
      if (cells.length !== builders.length) {
        chunk.reject(chunk.lines, "ragged-row", `It has ${cells.length} cells, not ${builders.length}.`, line);
        continue;
      }
      const row = chunk.add(chunk.lines);
      for (let index = 0; index < cells.length; index++) {
        const builder = builders[index];
        if (builder) (<TextBuilder>builder).set(row, cells[index]);
      }
    }
    return true;
  }
}

function describe(layout: Layout, header: Text, lines: Lines): void {
  const mark = delimiter.isSet ? delimiter.value : header.includes(";") ? ";" : ",";
  layout.columns = header.split(mark).map<Field>((name: Text) => new Field(name.toString(), Type.text, true));
  layout.found.set("delimiter", mark);
  layout.state.set("delimiter", mark).set("offset", lines.offset);
  layout.lines = lines.count;
}
