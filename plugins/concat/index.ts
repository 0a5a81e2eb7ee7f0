import { Mode, plugin, Text, TextBuilder, TextColumn, Transform, transform, Writer } from "sluiceway/sdk";

plugin({
  name: "concat",
  version: "1.0.0",
  description: "Joins the values of several columns into one text.",
  category: ["Text"],
});

const step = transform<Concat>(Mode.Stateless);
const columns = step.columns("columns", "The columns to join, in order. Nulls are left out.").required();
const into = step.text("into", "The column for the result.").default("concatenated");
const delimiter = step.text("delimiter", "What goes between the values.").default(" ");

class Concat extends Transform {
  // Any column can be read as text: the host formats numbers, times and nested values.
  parts: TextColumn[] = columns.value.map<TextColumn>((name: string) => step.input.text(name));
  joined: TextBuilder = step.output.text(into.value);
  between: Text = Text.from(delimiter.value);

  row(row: i32): void {
    // The row is started by its first value, so it stays null if there is none.
    let cell: Writer | null = null;
    for (let index = 0; index < this.parts.length; index++) {
      const part = this.parts[index];
      if (part.isNull(row)) continue;
      cell = (cell ? cell.write(this.between) : this.joined.at(row)).write(part.get(row));
    }
  }
}
