import { Batch, Input, Mode, plugin, Transform, transform } from "sluiceway/sdk";

plugin({ name: "clumsy", version: "1.0.0", description: "Divides by the number of rows, and wants fewer than two." });

transform<Clumsy>(Mode.Stateless);

function share(total: i32, rows: i32): i32 {
  if (rows > 1) throw new Error("too many rows");
  return total / rows;
}

class Clumsy extends Transform {
  total: i32 = 100;

  process(batch: Batch, _input: Input): void {
    this.total = share(this.total, batch.rows);
  }
}
