// The bundled `mask`, in the row form.
import { Mode, plugin, Text, TextBuilder, TextColumn, Transform, transform } from "sluiceway/sdk";

plugin({ name: "mask-rows", version: "1.0.0", description: "Hides all but the end of each value, a row at a time." });

const step = transform<MaskRows>(Mode.Stateless);
const columns = step.columns("columns").required();
const keep = step.integer("keep").default(4).min(0);
const char = step.character("char").default("x");

class MaskRows extends Transform {
  sources: TextColumn[] = columns.value.map<TextColumn>((name: string) => step.input.text(name));
  targets: TextBuilder[] = columns.value.map<TextBuilder>((name: string) => step.output.text(name));
  filler: Text = Text.from(char.value);

  row(row: i32): void {
    for (let index = 0; index < this.sources.length; index++) {
      const source = this.sources[index];
      if (source.isNull(row)) continue;
      const value = source.get(row);
      const characters = value.characters;
      const shown = characters > keep.value ? keep.value : 0;
      const masked = this.targets[index].at(row);
      masked.repeat(this.filler, characters - shown).write(value.last(shown));
    }
  }
}
