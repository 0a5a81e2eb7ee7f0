import { Batch, Exporter, exporter, Field, Mode, plugin, TextColumn, Writer } from "sluiceway/sdk";
import { extensionOf, JsonWriter } from "sluiceway/sdk/formats";

plugin({
  name: "json",
  version: "1.0.0",
  description: "Reads and writes JSON Lines and JSON arrays.",
  category: ["Formats"],
});

const writing = exporter<JsonExporter>({ extensions: ["jsonl", "ndjson", "json"], text: true }, Mode.Stateless);
const outLayout = writing.choice("layout", "By default `array` for a .json file, and otherwise `lines`.", [
  "lines",
  "array",
]);

class JsonExporter extends Exporter {
  private isArray: bool = outLayout.or(extensionOf(writing.fileName) === "json" ? "array" : "lines") === "array";
  private writer: JsonWriter = new JsonWriter(
    writing.input.fields.map<string>((field: Field) => field.name),
    writing.input.fields.map<TextColumn>((field: Field) =>
      field.type.kind === "text" ? writing.input.text(field.name) : writing.input.json(field.name),
    ),
  );

  constructor() {
    super();
    if (this.isArray) writing.separator = ",\n";
  }

  start(out: Writer): void {
    if (this.isArray) out.write("[\n");
  }

  write(batch: Batch, out: Writer): void {
    this.writer.rows(batch.rows, this.isArray ? ",\n" : "\n", out);
    if (batch.rows > 0) out.length -= writing.separator.length;
  }

  finish(out: Writer): bool {
    if (this.isArray) out.write("\n]\n");
    return false;
  }
}
