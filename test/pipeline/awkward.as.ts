import {
  Batch,
  fail,
  Input,
  Int64Builder,
  Mode,
  plugin,
  Reader,
  retry,
  TextColumn,
  Transform,
  transform,
  Writer,
} from "sluiceway/sdk";
import { Log } from "sluiceway/sdk/capabilities";

plugin({ name: "awkward", version: "1.0.0", description: "Numbers rows, and misbehaves on some." });

const step = transform<Awkward>(Mode.Stateless);
const before = step.addInput("before", { label: "Rows to count on from", optional: true });
const column = step.column("column", "Says what to do: trap, hang, busy, or reject….").required();
const serial = step.boolean("serial", "Count rows in its own state.").default(false);

class Awkward extends Transform {
  source: TextColumn = step.input.text(column.value);
  numbers: Int64Builder = step.output.int64("number");
  count: i64 = 0;
  start: i64 = 0;
  refusals: i32 = 0;
  endless: bool = false;

  constructor() {
    super();
    if (serial.value) step.mode = Mode.Serial;
    else step.rowNumbers = true;
    if (serial.value) before.gatherOnly();
  }

  gather(batch: Batch, _input: Input): void {
    this.start += batch.rows;
  }

  row(row: i32): void {
    const value = this.source.get(row);
    if (value.equals("trap")) unreachable();
    if (value.equals("hang")) for (;;) this.count++;
    if (value.equals("busy") && this.refusals++ < 2) retry("busy", "Try later.");
    if (value.startsWith("fail4")) fail("fatal", `${value.toString()} is fatal`);
    if (value.equals("endless")) this.endless = true;
    if (value.startsWith("reject")) this.reject(row, "unwanted", `${value.toString()} is unwanted`);
    Log.count("numbered");
    this.numbers.set(row, serial.value ? this.start + ++this.count : this.batch.first + row + 1);
  }

  finish(): bool {
    return this.endless;
  }

  snapshot(state: Writer): void {
    state.put<i64>(this.count);
  }

  restore(state: Reader): void {
    this.count = state.get<i64>();
  }
}
