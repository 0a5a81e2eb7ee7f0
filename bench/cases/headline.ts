import { defineCase } from "../harness/case.ts";
import { Headline } from "../jobs/headline.ts";

export default defineCase({
  title: "CSV to mask to add-percent to CSV, whole process",
  async run(bench) {
    const rows = bench.scaled(1_000_000);
    const job = new Headline(bench, await bench.rides(rows));
    const timings = await bench.compare({
      name: "Headline job, 200 MB",
      rows,
      contenders: { Sluiceway: job.sluiceway(), DuckDB: job.duckdb() },
      prepare: job.prepare,
      check: () => job.check("Sluiceway", "DuckDB"),
      targets: [{ of: "Sluiceway", over: "DuckDB", atLeast: 1.3 }],
    });

    const peak = timings.Sluiceway.peakMiB ?? Number.NaN;
    const tenfold = await new Headline(bench, await bench.rides(rows * 10)).sluiceway()();
    const growth = (tenfold.peakMiB ?? Number.NaN) / peak;
    bench.figure({ name: "Peak memory", value: peak, unit: "MiB", atMost: 300 });
    bench.figure({ name: "Peak memory at ten times the rows", value: growth, unit: "×", atMost: 1.2 });
  },
});
