// Everyday cleaning with `compute`, CSV to CSV. DuckDB runs the very same expressions.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { packagePath } from "../../host/src/support/paths.ts";
import { defineCase } from "../harness/case.ts";
import { RIDE_COLUMNS } from "../harness/rides.ts";

const REPLACED = {
  vendor_id: "lower(trim(vendor_id))",
  pickup_datetime: "regexp_replace(pickup_datetime, '\\D', '', 'g')",
};
const ADDED = {
  net: "total_amount::decimal(10,2) - tip_amount::decimal(10,2)",
  kind: "case when trip_distance::decimal(10,2) > 5 then 'long' else 'short' end",
};

export default defineCase({
  title: "Cleaning 1 GB with expressions",
  async run(bench) {
    const rows = bench.scaled(5_000_000);
    const input = await bench.rides(rows);
    const output = (contender: string): string => join(bench.folder, `${contender}.csv`);
    const pipeline = bench.pipeline("cleaning", {
      rides: { use: "read", with: { path: input } },
      clean: { use: "compute", with: { set: { ...REPLACED, ...ADDED } } },
      out: { use: "write", with: { path: output("Sluiceway") } },
    });
    const named = (set: object): string[] => Object.entries(set).map(([name, value]) => `${value} AS ${name}`);
    // All columns as text, and told the format, so that DuckDB spends nothing on sniffing or typing.
    const columns = RIDE_COLUMNS.map((name) => `${name}: 'VARCHAR'`);
    const sql = `COPY (
      SELECT * REPLACE (${named(REPLACED)}), ${named(ADDED)}
      FROM read_csv('${input}', auto_detect = false, header = true, columns = {${columns}})
    ) TO '${output("DuckDB")}'`;
    const python = await bench.python("polars>=1.32");

    const timings = await bench.compare({
      name: "Cleaning job, 1 GB",
      rows,
      contenders: {
        Sluiceway: () => bench.sluiceway(["run", pipeline]),
        DuckDB: () => bench.duckdb(sql),
        Polars: () => bench.command(python, [packagePath("bench/peers/cleaning_polars.py"), input, output("Polars")]),
      },
      prepare: (contender) => rmSync(output(contender), { force: true }),
      check: () => bench.sameFiles(output("Sluiceway"), output("DuckDB"), output("Polars")),
      targets: [
        { of: "Sluiceway", over: "DuckDB", atLeast: 2 },
        { of: "Sluiceway", over: "Polars", atLeast: 1 },
      ],
    });
    bench.figure({ name: "Peak memory", value: timings.Sluiceway.peakMiB ?? Number.NaN, unit: "MiB", atMost: 300 });
  },
});
