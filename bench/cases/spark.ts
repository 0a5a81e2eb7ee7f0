import assert from "node:assert/strict";
import { availableParallelism } from "node:os";
import { defineCase } from "../harness/case.ts";
import { withSpark } from "../harness/spark.ts";

const WAYS = { sluiceway: "Sluiceway", row: "Python UDF", pandas: "pandas UDF", "built-in": "Spark's expressions" };

export default defineCase({
  title: "mask on Spark",
  async run(bench) {
    const rows = bench.scaled(10_000_000);
    const pipeline = bench.pipeline("mask", { masked: { use: "mask", with: { columns: ["card"] } } });
    await withSpark(bench, async (ask) => {
      await ask({ pipeline, rows, masked: ["card"] });
      const digests = new Set<string>();
      const contender = (way: string) => async () => void digests.add(await ask(way));
      const timings = await bench.compare({
        name: "mask on a cached DataFrame",
        rows,
        rounds: 3,
        contenders: Object.fromEntries(Object.entries(WAYS).map(([way, name]) => [name, contender(way)])),
        check: () => assert.equal(digests.size, 1),
        targets: [{ of: WAYS.sluiceway, over: WAYS.row, atLeast: 2 }],
      });
      const value = rows / timings[WAYS.sluiceway].seconds / availableParallelism() / 1e6;
      bench.figure({ name: "Sluiceway on Spark, for each core", value, unit: "million rows/s" });
    });
  },
});
