import { Batch, Exporter, exporter, Mode, plugin, TextBuilder, Transform, transform, Writer } from "sluiceway/sdk";

plugin({ name: "spout", version: "1.0.0", description: "Always has more once its input has ended." });

const step = transform<Spout>(Mode.Serial);
const width = step.integer("width", "Bytes in each row.").required();
exporter<Tail>({ extensions: ["tail"] }, Mode.Serial);

class Spout extends Transform {
  private words: TextBuilder = step.output.text("word");
  private word: string = "x".repeat(<i32>width.value);

  constructor() {
    super();
    step.output.newTable();
  }

  row(_row: i32): void {}

  finish(): bool {
    this.words.set(step.output.add(), this.word);
    return true;
  }
}

class Tail extends Exporter {
  write(_batch: Batch, _out: Writer): void {}

  finish(out: Writer): bool {
    out.write("x".repeat(50_000));
    return true;
  }
}
