import { Mode, plugin, Text, TextBuilder, TextColumn, Transform, transform } from "sluiceway/sdk";

plugin({
  name: "split",
  version: "1.0.0",
  description: "Cuts a text at a delimiter, into columns or into rows.",
  category: ["Text"],
});

const step = transform<Split>(Mode.Stateless);
const column = step.column("column", "The text to cut.").required();
const delimiter = step.text("delimiter", "Where to cut.").default(",");
const to = step.choice("to", "Whether each part gets a column or a row.", ["columns", "rows"]).default("columns");
const into = step.texts("into", "The columns for the parts; the last takes all that is left. For rows, one column.");

class Split extends Transform {
  source: TextColumn = step.input.text(column.value);
  targets: TextBuilder[] = [];
  mark: Text = Text.from(delimiter.value);
  toRows: bool = to.value === "rows";

  constructor() {
    super();
    // A default that follows from other properties: a form shows it, and `or` applies it.
    const names = into.or(this.toRows ? [column.value] : [`${column.value}.1`, `${column.value}.2`]);
    this.targets = names.map<TextBuilder>((name: string) => step.output.text(name));
    into.showLabel(this.toRows ? "Column for the parts" : "Columns for the parts");
    if (this.toRows) step.output.chooseRows();
    if (this.toRows ? names.length !== 1 : names.length === 0) {
      into.issue(this.toRows ? "Name one column when splitting into rows." : "Name at least one column.");
    }
    if (this.mark.isEmpty) delimiter.issue("It cannot be empty.");
  }

  row(row: i32): void {
    if (this.toRows) this.intoRows(row);
    else if (!this.source.isNull(row)) this.intoColumns(row);
  }

  private intoColumns(row: i32): void {
    const text = this.source.get(row);
    for (let index = 0, from = 0; from <= text.length; index++) {
      const end = index === this.targets.length - 1 ? text.length : this.endOfPart(text, from);
      this.targets[index].set(row, text.slice(from, end));
      from = end + this.mark.length;
    }
  }

  // One row in, many out: `add` names the input row whose other columns each new row carries.
  private intoRows(row: i32): void {
    if (this.source.isNull(row)) {
      step.output.add(row);
      return;
    }
    const text = this.source.get(row);
    for (let from = 0; from <= text.length; ) {
      const end = this.endOfPart(text, from);
      this.targets[0].set(step.output.add(row), text.slice(from, end));
      from = end + this.mark.length;
    }
  }

  private endOfPart(text: Text, from: i32): i32 {
    const at = text.indexOf(this.mark, from);
    return at < 0 ? text.length : at;
  }
}
