import { Batch, Input, Mode, plugin, Text, Transform, transform } from "sluiceway/sdk";

plugin({
  name: "clumsy",
  version: "1.0.0",
  description: "Divides by the number of rows, and fails in other ways when there are some.",
});

transform<Clumsy>(Mode.Stateless);

function share(total: i32, rows: i32): i32 {
  assert(rows < 3, "far too many rows");
  if (rows > 1) throw new Error("too many rows");
  if (rows === 1) return Text.from("").byteAt(rows);
  return total / rows;
}

class Clumsy extends Transform {
  total: i32 = 100;

  process(batch: Batch, _input: Input): void {
    this.total = share(this.total, batch.rows);
  }
}
