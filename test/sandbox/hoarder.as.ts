import { Batch, Exporter, exporter, Input, plugin, Transform, transform, Writer } from "sluiceway/sdk";

plugin({ name: "hoarder", version: "1.0.0", description: "Has a snapshot of any size, and no `restore`." });

const mebibytes = transform<Hoarder>().integer("mebibytes").default(0);
exporter<Dots>({ extensions: ["dots"], text: true });

class Hoarder extends Transform {
  process(_batch: Batch, _input: Input): void {}

  snapshot(state: Writer): void {
    state.fill(1, mebibytes.value << 20);
  }
}

class Dots extends Exporter {
  write(batch: Batch, out: Writer): void {
    out.fill(0x2e, batch.rows);
  }
}
