import {
  Access,
  Bytes,
  Chunk,
  Field,
  Head,
  Layout,
  Parser,
  parser,
  plugin,
  Text,
  TextBuilder,
  Type,
} from "sluiceway/sdk";

plugin({ name: "my-plugin", version: "0.1.0", description: "DESCRIPTION" });

// With `text`, the host deals with the file's encoding and the parser sees UTF-8.
const step = parser<Pairs>({ extensions: ["pairs"], text: true });
const separator = step.character("separator", "What stands between a key and its value.").default("=");

class Pairs extends Parser {
  probe(_head: Head): Layout {
    const layout = new Layout();
    layout.columns = [new Field("key", Type.text), new Field("value", Type.text)];
    layout.access = Access.Split;
    return layout;
  }

  // Finding a record in the middle of the file lets every worker parse a part of it.
  boundary(window: Bytes): i32 {
    const end = window.indexOf("\n");
    return end < 0 ? -1 : end + 1;
  }

  parse(chunk: Chunk): void {
    const bytes = chunk.bytes;
    while (chunk.consumed < bytes.length) {
      const end = bytes.indexOf("\n", chunk.consumed);
      // The host brings a line that is cut short again, with what follows it.
      if (end < 0 && !chunk.last) return;
      const next = end < 0 ? bytes.length : end + 1;
      this.record(bytes.slice(chunk.consumed, next).trim(), chunk);
      chunk.consumed = next;
      chunk.lines++;
    }
  }

  private record(line: Text, chunk: Chunk): void {
    const mark = Text.from(separator.value);
    const at = line.indexOf(mark);
    if (line.isEmpty) chunk.skipped++;
    else if (at < 0) chunk.reject(chunk.lines, "no-separator", "The line has no separator.", line);
    else {
      const row = chunk.add(chunk.lines);
      this.set(0, row, line.slice(0, at));
      this.set(1, row, line.slice(at + mark.length));
    }
  }

  /** A column that no later step reads has no builder. */
  private set(column: i32, row: i32, text: Text): void {
    const builder = this.table.builders[column];
    if (builder) (<TextBuilder>builder).set(row, text.trim());
  }
}
