// Answers each word in capitals, unless the word tells it to misbehave.
import { Mode, plugin, retry, TextBuilder, TextColumn, Transform, transform } from "sluiceway/sdk";

plugin({ name: "moody", version: "1.0.0", description: "Traps, hangs or refuses on request." });

const step = transform<Moody>(Mode.Stateless);

class Moody extends Transform {
  words: TextColumn = step.input.text("word");
  echoes: TextBuilder = step.output.text("echo");

  row(row: i32): void {
    const word = this.words.get(row).toString();
    if (word === "trap") unreachable();
    while (word === "hang") {}
    if (word === "busy") retry("busy", "Not now.");
    else this.echoes.set(row, word.toUpperCase());
  }
}
