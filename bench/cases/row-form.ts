import assert from "node:assert/strict";
import { packagePath } from "../../host/src/support/paths.ts";
import { buildAssemblyScript } from "../../host/src/toolkit/build.ts";
import { defineCase } from "../harness/case.ts";

const BATCH_ROWS = 65_536;

export default defineCase({
  title: "The row form of mask beside its batch form, through the library",
  async run(bench) {
    const { Batch, createHost } = await bench.library();
    const card = Array.from({ length: BATCH_ROWS }, (_, row) => String(4_111_111_111_000_000 + row));
    const batch = Batch.fromColumns({ card });
    const calls = Math.ceil(bench.scaled(20_000_000) / BATCH_ROWS);
    const rowForm = await buildAssemblyScript(packagePath("bench/plugins/mask-rows.as.ts"));

    const host = await createHost({ workers: 1 });
    try {
      const results = new Map<string, typeof batch>();
      const contender = async (use: string): Promise<() => Promise<void>> => {
        const step = await host.open(use, { with: { columns: ["card"] } });
        return async () => {
          for (let call = 0; call < calls; call++) results.set(use, (await step.process(batch)).out);
        };
      };
      await bench.compare({
        name: "mask, row form",
        rows: calls * BATCH_ROWS,
        contenders: { "Sluiceway, row form": await contender(rowForm.path), "Batch form": await contender("mask") },
        check: () => assert.deepEqual(results.get(rowForm.path)?.toColumns(), results.get("mask")?.toColumns()),
        targets: [{ of: "Sluiceway, row form", over: "Batch form", atLeast: 0.5 }],
      });
    } finally {
      await host.close();
    }
  },
});
