import { Field, Mode, plugin, TextBuilder, TextColumn, Transform, transform } from "sluiceway/sdk";
import { writeReversed } from "sluiceway/sdk/std/clusters";

plugin({
  name: "reverse",
  version: "1.0.0",
  description: "Adds a twin of each text column, written backwards.",
  category: ["Text"],
});

const step = transform<Reverse>(Mode.Stateless);
const columns = step.columns("columns", "The columns to reverse. By default, all that hold text.");
const suffix = step.text("suffix", "Added to each name. An empty one reverses in place.").default(".reversed");

class Reverse extends Transform {
  // The output's columns follow from the input's, before any row is read.
  names: string[] = columns.or(
    step.input.fields.filter((field: Field) => field.type.kind === "text").map<string>((field: Field) => field.name),
  );
  sources: TextColumn[] = this.names.map<TextColumn>((name: string) => step.input.text(name));
  targets: TextBuilder[] = this.names.map<TextBuilder>((name: string) => step.output.text(name + suffix.value));

  row(row: i32): void {
    for (let index = 0; index < this.sources.length; index++) {
      const source = this.sources[index];
      if (!source.isNull(row)) writeReversed(source.get(row), this.targets[index].at(row));
    }
  }
}
