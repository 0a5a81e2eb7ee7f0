import { Field, Mode, plugin, Text, TextBuilder, TextColumn, Transform, transform, Writer } from "sluiceway/sdk";
import { clusterEnd } from "./clusters";

plugin({
  name: "reverse",
  version: "1.0.0",
  description: "Adds a twin of each text column, written backwards.",
  category: ["Text"],
});

const step = transform<Reverse>(Mode.Stateless);
const columns = step.columns("columns", "The columns to reverse. By default, all that hold text.");
const suffix = step.text("suffix", "Added to each name. An empty one reverses in place.").default(".reversed");

const CRLF = Text.from("\r\n");

class Reverse extends Transform {
  // The output's columns follow from the input's, before any row is read.
  names: string[] = columns.or(
    step.input.fields.filter((field: Field) => field.type.kind === "text").map<string>((field: Field) => field.name),
  );
  sources: TextColumn[] = this.names.map<TextColumn>((name: string) => step.input.text(name));
  targets: TextBuilder[] = this.names.map<TextBuilder>((name: string) => step.output.text(name + suffix.value));
  private starts: i32[] = [];

  row(row: i32): void {
    for (let index = 0; index < this.sources.length; index++) {
      const source = this.sources[index];
      if (!source.isNull(row)) this.reverse(source.get(row), this.targets[index].at(row));
    }
  }

  private reverse(text: Text, out: Writer): void {
    if (text.characters === text.length && !text.includes(CRLF)) {
      for (let at = text.length - 1; at >= 0; at--) out.byte(text.byteAt(at));
      return;
    }
    // A letter with its accents, a flag or an emoji family moves as one.
    const starts = this.starts;
    for (let at = 0; at < text.length; at = clusterEnd(text, at)) starts.push(at);
    for (let end = text.length; end > 0; ) {
      const start = starts.pop();
      out.write(text.slice(start, end));
      end = start;
    }
  }
}
