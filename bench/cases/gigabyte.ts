import { defineCase } from "../harness/case.ts";
import { Headline } from "../jobs/headline.ts";

const [ONE, TWO] = ["Sluiceway, one worker", "Sluiceway, two workers"];

export default defineCase({
  title: "The headline job on 1 GB",
  async run(bench) {
    const rows = bench.scaled(5_000_000);
    const job = new Headline(bench, await bench.rides(rows));
    const timings = await bench.compare({
      name: "Headline job, 1 GB",
      rows,
      contenders: { Sluiceway: job.sluiceway(), DuckDB: job.duckdb(), Polars: await job.polars() },
      prepare: job.prepare,
      check: () => job.check("Sluiceway", "DuckDB", "Polars"),
      targets: [
        { of: "Sluiceway", over: "DuckDB", atLeast: 2 },
        { of: "Sluiceway", over: "Polars" },
      ],
    });
    bench.figure({ name: "Peak memory", value: timings.Sluiceway.peakMiB ?? Number.NaN, unit: "MiB", atMost: 300 });

    await bench.compare({
      name: "Workers",
      rows,
      contenders: { [ONE]: job.sluiceway(ONE, "--workers", "1"), [TWO]: job.sluiceway(TWO, "--workers", "2") },
      prepare: job.prepare,
      check: () => job.check("DuckDB", ONE, TWO),
      targets: [{ of: TWO, over: ONE, atLeast: 1.6 }],
    });
  },
});
