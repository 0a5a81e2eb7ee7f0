import { Batch, Exporter, exporter, Field, Mode, plugin, Text, TextColumn, Writer } from "sluiceway/sdk";

plugin({ name: "my-plugin", version: "0.1.0", description: "DESCRIPTION" });

// Stateless: no batch depends on an earlier one, so every worker can write some.
const step = exporter<Table>({ extensions: ["html"], text: true }, Mode.Stateless);

class Table extends Exporter {
  // The host turns a column of any type into text.
  columns: TextColumn[] = step.input.fields.map<TextColumn>((field: Field) => step.input.text(field.name));

  start(out: Writer): void {
    const fields = step.input.fields;
    out.write('<meta charset="utf-8">\n<table>\n<tr>');
    for (let index = 0; index < fields.length; index++) writeText(Text.from(fields[index].name), out.write("<th>"));
    out.write("\n");
  }

  write(batch: Batch, out: Writer): void {
    for (let row = 0; row < batch.rows; row++) {
      out.write("<tr>");
      for (let index = 0; index < this.columns.length; index++) {
        out.write("<td>");
        if (!this.columns[index].isNull(row)) writeText(this.columns[index].get(row), out);
      }
      out.write("\n");
    }
  }

  finish(out: Writer): bool {
    out.write("</table>\n");
    return false;
  }
}

/** A value must stay text, whatever it holds. */
function writeText(text: Text, out: Writer): void {
  for (let at = 0; at < text.length; at++) {
    const byte = text.byteAt(at);
    if (byte === 0x26) out.write("&amp;");
    else if (byte === 0x3c) out.write("&lt;");
    else out.byte(byte);
  }
}
