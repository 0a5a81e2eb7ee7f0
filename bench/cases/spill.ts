import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { defineCase } from "../harness/case.ts";

const MOST_MIB = 1024;

export default defineCase({
  title: "Steps that spill, under default limits, whole process",
  async run(bench) {
    const rows = bench.scaled(10_000_000);
    // A prime step visits every key once, in no order.
    const keyed = `select 'driver-' || (range * 104729) % ${rows} as driver, ((range % 9973) / 100)::decimal(4,2) as fare from range(${rows})`;
    const path = await bench.input(`keys-${rows}.csv`, (draft) => bench.duckdb(`copy (${keyed}) to '${draft}'`));
    const [ours, kept, theirs, state] = ["sluiceway.csv", "kept.csv", "duckdb.csv", "state"].map((name) =>
      join(bench.folder, name),
    );
    const table = (file: string): string => `read_csv('${file}', all_varchar = true)`;
    const values = { rides: { fn: "count" }, total: { fn: "sum", column: "fare" } };
    const jobs = [
      {
        name: "aggregate",
        with: { by: ["driver"], values },
        query: `select driver, count(*) as rides, sum(fare::decimal(4,2)) as total from ${table(path)} group by driver`,
      },
      {
        name: "dedupe",
        with: { by: ["driver"], keep: "last" },
        query: `select driver, last(fare) as fare from ${table(path)} group by driver`,
      },
    ];
    for (const { name, with: given, query } of bench.chosen(jobs)) {
      const writing = (output: string): string =>
        bench.pipeline(name, {
          rides: { use: "read", with: { path } },
          step: { use: name, with: given },
          out: { use: "write", with: { path: output } },
        });
      const title = `\`${name}\`, ${rows.toLocaleString("en")} keys`;
      const timings = await bench.compare({
        name: title,
        rows,
        rounds: 1,
        prepare: () => rmSync(state, { recursive: true, force: true }),
        contenders: {
          Sluiceway: () => bench.sluiceway(["run", writing(ours)]),
          "Sluiceway, --state": () => bench.sluiceway(["run", writing(kept), "--state", state]),
          DuckDB: () => bench.duckdb(`copy (${query}) to '${theirs}'`),
        },
        async check() {
          await bench.sameFiles(ours, kept);
          const differing = `(from ${table(ours)} except all from ${table(theirs)}) union all (from ${table(theirs)} except all from ${table(ours)})`;
          await bench.duckdb(`select error('The rows differ.') from (${differing})`);
        },
      });
      for (const contender of ["Sluiceway", "Sluiceway, --state"]) {
        const value = timings[contender].peakMiB;
        assert.ok(value, "The peak memory was not measured.");
        bench.figure({ name: `${title}: peak memory of ${contender}`, value, unit: "MiB", atMost: MOST_MIB });
      }
    }
  },
});
