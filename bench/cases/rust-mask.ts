import assert from "node:assert/strict";
import { packagePath } from "../../host/src/support/paths.ts";
import { defineCase } from "../harness/case.ts";
import { payments } from "../jobs/payments.ts";

const BATCH_ROWS = 16_384;
const [ASSEMBLYSCRIPT, RUST] = ["mask in AssemblyScript", "mask in Rust"];

export default defineCase({
  title: "the same plugin in both languages, through the library",
  async run(bench) {
    await bench.sluiceway(["build", packagePath("examples/rust-mask")]);
    const { Batch, createHost } = await bench.library();
    const host = await createHost();
    const batches = Array.from({ length: bench.scaled(256) }, (_, seed) => Batch.fromRows(payments(BATCH_ROWS, seed)));
    const last: Record<string, () => unknown> = {};
    const contender = async (name: string, use: string) => {
      const mask = await host.open(use, { with: { columns: ["card"] } });
      return async () => {
        for (const batch of batches) {
          const { out } = await mask.process(batch);
          last[name] = () => out.toRows();
        }
      };
    };
    await bench.compare({
      name: "mask in each language",
      rows: batches.length * BATCH_ROWS,
      contenders: {
        [ASSEMBLYSCRIPT]: await contender(ASSEMBLYSCRIPT, "mask"),
        [RUST]: await contender(RUST, packagePath("examples/rust-mask/plugin.wasm")),
      },
      check: () => assert.deepEqual(last[RUST](), last[ASSEMBLYSCRIPT]()),
      targets: [
        { of: RUST, over: ASSEMBLYSCRIPT, atLeast: 0.67 },
        { of: ASSEMBLYSCRIPT, over: RUST, atLeast: 0.67 },
      ],
    });
    await host.close();
  },
});
