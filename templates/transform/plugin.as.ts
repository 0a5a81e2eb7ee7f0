import { Mode, plugin, TextBuilder, TextColumn, Transform, transform } from "sluiceway/sdk";

plugin({ name: "my-plugin", version: "0.1.0", description: "DESCRIPTION" });

// Stateless: no row depends on an earlier one, so every worker can run it.
const step = transform<Greet>(Mode.Stateless);
const column = step.column("column", "The column of names.").required();
const word = step.text("word", "What comes before each name.").default("Hello");

class Greet extends Transform {
  // The plugin gets only the columns that it asks for here. The host carries the rest around it.
  names: TextColumn = step.input.text(column.value);
  greetings: TextBuilder = step.output.text("greeting");

  row(row: i32): void {
    if (this.names.isNull(row)) return;
    const name = this.names.get(row).trim();
    if (name.isEmpty) this.reject(row, "blank-name", "The name is blank.", column.value);
    else this.greetings.at(row).write(word.value).write(", ").write(name).write("!");
  }
}
