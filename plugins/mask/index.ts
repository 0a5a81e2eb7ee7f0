import { Batch, Input, Mode, plugin, Text, TextBuilder, TextColumn, Transform, transform } from "sluiceway/sdk";

plugin({ name: "mask", version: "1.0.0", description: "Hides all but the end of each value.", category: ["Privacy"] });

const step = transform<Mask>(Mode.Stateless);
const columns = step.columns("columns", "The columns to hide.").required();
const keep = step.integer("keep", "How many characters stay. A value with no more is hidden whole.").default(4).min(0);
const char = step.character("char", "What takes the place of each hidden character.").default("x");

class Mask extends Transform {
  sources: TextColumn[] = columns.value.map<TextColumn>((name: string) => step.input.text(step.protect(name)));
  targets: TextBuilder[] = columns.value.map<TextBuilder>((name: string) => step.output.text(name));
  filler: Text = Text.from(char.value);

  process(batch: Batch, _input: Input): void {
    for (let index = 0; index < this.sources.length; index++) {
      const source = this.sources[index];
      const target = this.targets[index];
      if (source.isAscii && this.filler.length === 1) {
        // No value changes its size, so the column is copied whole and written over.
        target.copyAll(source);
        for (let row = 0; row < batch.rows; row++) target.cover(row, this.hidden(source.size(row)), this.filler);
        continue;
      }
      for (let row = 0; row < batch.rows; row++) {
        if (source.isNull(row)) continue;
        const value = source.get(row);
        const count = value.characters;
        const masked = target.at(row).repeat(this.filler, this.hidden(count));
        masked.write(value.last(count - this.hidden(count)));
      }
    }
  }

  hidden(characters: i32): i32 {
    return characters > keep.value ? characters - keep.value : characters;
  }
}
