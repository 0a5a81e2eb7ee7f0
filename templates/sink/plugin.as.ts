import { Batch, Input, plugin, Sink, sink, TextColumn, Writer } from "sluiceway/sdk";
import { File, Log } from "sluiceway/sdk/capabilities";

// A request allows nothing by itself: grants.yaml does.
plugin({ name: "my-plugin", version: "0.1.0", description: "DESCRIPTION" }).requests.write("out", "To save the list.");

const step = sink<List>();
const column = step.column("column", "The column to list.").required();

class List extends Sink {
  values: TextColumn = step.input.text(column.value);
  lines: Writer = new Writer();
  file: File | null = null;

  // The constructor also runs to validate a pipeline. Side effects start here.
  open(): void {
    this.file = File.create("out/list.txt");
  }

  write(batch: Batch, _input: Input): void {
    const lines = this.lines.clear();
    for (let row = 0; row < batch.rows; row++) {
      if (this.values.isNull(row)) this.reject(row, "no-value", "There is nothing to list.", column.value);
      else lines.write(this.values.get(row)).write("\n");
    }
    const file = this.file;
    if (file) file.write(lines.toText());
  }

  finish(): void {
    const file = this.file;
    if (file) file.close();
    Log.info("Saved out/list.txt.");
  }
}
