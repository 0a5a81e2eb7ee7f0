import { Batch, Input, Mode, plugin, Text, TextBuilder, TextColumn, Transform, transform } from "sluiceway/sdk";

plugin({ name: "mask", version: "1.0.0", description: "Hides all but the end of each value.", category: ["Privacy"] });

const step = transform<Mask>(Mode.Stateless);
const columns = step.columns("columns", "The columns to hide.").required();
const keep = step.integer("keep", "How many characters stay. A value with no more is hidden whole.").default(4).min(0);
const char = step.character("char", "What takes the place of each hidden character.").default("x");

class Mask extends Transform {
  sources: TextColumn[] = columns.value.map<TextColumn>((name: string) => step.input.text(name));
  targets: TextBuilder[] = columns.value.map<TextBuilder>((name: string) => step.output.text(name));
  filler: Text = Text.from(char.value);

  constructor() {
    super();
    for (let index = 0; index < columns.value.length; index++) step.protect(columns.value[index]);
  }

  process(batch: Batch, _input: Input): void {
    for (let index = 0; index < this.sources.length; index++) {
      const source = this.sources[index];
      const target = this.targets[index];
      for (let row = 0; row < batch.rows; row++) {
        if (source.isNull(row)) continue;
        const value = source.get(row);
        const characters = value.characters;
        const shown = characters > keep.value ? keep.value : 0;
        const masked = target.at(row);
        masked.repeat(this.filler, characters - shown).write(value.last(shown));
      }
    }
  }
}
