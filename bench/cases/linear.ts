import assert from "node:assert/strict";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { PipelineObject, RunSummary } from "../../host/src/index.ts";
import { defineCase } from "../harness/case.ts";

/** Every transform that keeps no rows. The cases for formats cover the other parsers and exporters. */
const STEPS: Record<string, Record<string, unknown>> = {
  mask: { columns: "credit_card" },
  cast: { types: { pickup_datetime: "timestamp", fare_amount: "decimal(10,2)" } },
  "add-percent": { column: "total_amount" },
  "card-type": { column: "credit_card" },
  filter: { column: "fare_amount", op: ">", value: 10 },
  concat: { columns: ["vendor_id", "payment_type"] },
  split: { column: "pickup_datetime", delimiter: " ", into: ["day", "time"] },
  reverse: { columns: "medallion" },
  select: { drop: "hack_license" },
  lookup: { column: "vendor_id" },
};

export default defineCase({
  title: "Ten times the rows through each streaming step",
  async run(bench) {
    const rows = bench.scaled(500_000);
    writeFileSync(join(bench.folder, "vendors.csv"), "vendor_id,vendor\nVTS,VeriFone\nCMT,Creative Mobile\n");
    const out = { use: "write", with: { path: "out.csv" } };

    const stepsFor = async (use: string, size: number): Promise<PipelineObject["steps"]> => {
      if (use === "generate") return { step: { use, with: { rows: size } }, out };
      const rides = { use: "read", with: { path: await bench.rides(size) } };
      if (use !== "lookup") return { rides, step: { use, with: STEPS[use] }, out };
      const vendors = { use: "read", with: { path: "vendors.csv" } };
      return { vendors, rides, step: { use, with: STEPS[use], from: { in: "rides", table: "vendors" } }, out };
    };

    for (const use of [...Object.keys(STEPS), "generate"]) {
      const passed = new Map<number, number>();
      const contender = async (size: number) => {
        const pipeline = bench.pipeline(`${use}-${size}`, await stepsFor(use, size));
        return async () => {
          const finished = await bench.sluiceway(["run", pipeline, "--json"]);
          const { steps }: RunSummary = JSON.parse(finished.stdout);
          const counts = Object.values(steps.find(({ id }) => id === "step")?.rowsOut ?? {});
          passed.set(
            size,
            counts.reduce((sum, count) => sum + count, 0),
          );
          return finished;
        };
      };
      const { once, tenfold } = await bench.compare({
        name: use,
        contenders: { once: await contender(rows), tenfold: await contender(rows * 10) },
        check: () => assert.deepEqual([...passed.values()], [rows, rows * 10]),
        prepare: () => rmSync(join(bench.folder, "out.csv"), { force: true }),
        rounds: 1,
      });
      const growth = (tenfold.peakMiB ?? Number.NaN) / (once.peakMiB ?? Number.NaN);
      bench.figure({ name: `${use}: time`, value: tenfold.seconds / once.seconds, unit: "×", atMost: 11 });
      bench.figure({ name: `${use}: peak memory`, value: growth, unit: "×", atMost: 1.2 });
    }
  },
});
