import assert from "node:assert/strict";
import { defineCase } from "../harness/case.ts";
import { payments } from "../jobs/payments.ts";

const STEPS: Record<string, Record<string, unknown>> = {
  mask: { columns: "card" },
  cast: { types: { card: "int64" } },
  "add-percent": { column: "fare" },
  "card-type": { column: "card" },
  filter: { column: "fare", op: ">", value: 10 },
  concat: { columns: ["card", "fare"] },
  split: { column: "card", delimiter: "7", into: ["before", "after"] },
  reverse: { columns: "card" },
  select: { drop: "tip" },
};
/** Rows in a call, and calls in a round. */
const SIZES = [
  [1, 2000],
  [1000, 100],
  [1_000_000, 1],
];

export default defineCase({
  title: "Each transform through the library, with rows, columns and Arrow",
  async run(bench) {
    const { Batch, createHost } = await bench.library();
    const host = await createHost();
    for (const [size, calls] of SIZES) {
      const rows = payments(size > 1000 ? bench.scaled(size) : size);
      const batch = Batch.fromRows(rows);
      const arrow = batch.toArrow();
      for (const [use, properties] of Object.entries(STEPS)) {
        const step = await host.open(use, { with: properties });
        const results: Record<string, unknown> = {};
        const through = (name: string, call: () => Promise<unknown>) => async () => {
          for (let done = 0; done < calls; done++) results[name] = await call();
        };
        await bench.compare({
          name: `${use}, ${rows.length.toLocaleString("en")} a call`,
          rows: rows.length * calls,
          rounds: 1,
          contenders: {
            rows: through("rows", async () => (await step.process(Batch.fromRows(rows))).out.toRows()),
            columns: through("columns", async () => (await step.process(batch)).out),
            Arrow: through("arrow", async () => (await step.process(Batch.fromArrow(arrow))).out.toArrow()),
          },
          check() {
            const [fromArrow, fromColumns] = [
              Batch.fromArrow(results.arrow as Uint8Array),
              results.columns as typeof batch,
            ];
            assert(Buffer.from(fromArrow.toArrow()).equals(fromColumns.toArrow()));
            assert.deepEqual(fromColumns.toRows().slice(-1000), (results.rows as unknown[]).slice(-1000));
          },
        });
        await step.close();
      }
    }
    await host.close();
  },
});
