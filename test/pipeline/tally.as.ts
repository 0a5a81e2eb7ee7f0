import { Int64Builder, Mode, plugin, Transform, transform } from "sluiceway/sdk";
import { Log } from "sluiceway/sdk/capabilities";

plugin({ name: "tally", version: "1.0.0", description: "Adds how many rows step `first` had when it was configured." });

const step = transform<Tally>(Mode.Stateless);

class Tally extends Transform {
  seen: Int64Builder = step.output.int64("seen");
  count: i64 = Log.published("first", "rows").integer;

  row(row: i32): void {
    this.seen.set(row, this.count);
  }
}
