import { Batch, Field, Input, plugin, Reader, Sink, sink, TextColumn, Writer } from "sluiceway/sdk";
import { LEVELS, Level, Log } from "sluiceway/sdk/capabilities";

plugin({ name: "log", version: "1.0.0", description: "Writes the first rows to the log.", category: ["Debugging"] });

const step = sink<LogRows>();
const columns = step.columns("columns", "The columns to show. By default all.");
const rows = step.integer("rows", "How many rows to show. The rest are only counted.").default(100).min(0).max(1000);
const level = step.choice("level", "The level of the lines.", LEVELS).default("info");

class LogRows extends Sink {
  names: string[] = columns.isSet ? columns.value : step.input.fields.map<string>((field: Field) => field.name);
  cells: TextColumn[] = this.names.map<TextColumn>((name: string) => step.input.json(name));
  level: Level = LEVELS.indexOf(level.value);
  seen: i64 = 0;

  write(batch: Batch, _input: Input): void {
    const shown = Log.enabled(this.level) ? min<i64>(batch.rows, rows.value - this.seen) : 0;
    for (let row = 0; row < shown; row++) {
      const line = new Writer();
      for (let index = 0; index < this.cells.length; index++) {
        line.write(index > 0 ? " " : "").write(`${this.names[index]}=`);
        if (this.cells[index].isNull(row)) line.write("null");
        else line.write(this.cells[index].get(row));
      }
      Log.write(this.level, line.toText());
    }
    this.seen += batch.rows;
  }

  finish(): void {
    if (this.seen > rows.value) Log.write(this.level, `Rows not shown: ${this.seen - rows.value}.`);
    Log.publish("seen", this.seen);
  }

  snapshot(state: Writer): void {
    state.put<i64>(this.seen);
  }

  restore(state: Reader): void {
    this.seen = state.get<i64>();
  }
}
