import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { type Bench, defineCase } from "../harness/case.ts";

/** Taxi-shaped rows, with a first column whose `groups` values come in no order. */
function input(bench: Bench, rows: number, groups: number): Promise<string> {
  return bench.input(`groups-${rows}-${groups}.csv`, async (path) => {
    const [header, ...lines] = (await readFile(await bench.rides(rows), "utf8")).trimEnd().split("\n");
    // A prime step visits every group in turn.
    const keyed = lines.map((line, row) => `driver-${(row * 104_729) % groups},${line}\n`);
    writeFileSync(path, `driver,${header}\n${keyed.join("")}`);
  });
}

async function sortedLines(path: string): Promise<string> {
  return (await readFile(path, "utf8")).split("\n").sort().join("\n");
}

export default defineCase({
  title: "CSV to aggregate to CSV, whole process",
  async run(bench) {
    const rows = bench.scaled(1_000_000);
    const [ours, theirs] = ["sluiceway.csv", "duckdb.csv"].map((name) => join(bench.folder, name));
    for (const [groups, atLeast] of [
      [10, 1],
      [bench.scaled(500_000), 0.5],
    ]) {
      const path = await input(bench, rows, groups);
      const pipeline = bench.pipeline("aggregate", {
        rides: { use: "read", with: { path, types: { total_amount: "decimal(10,2)" } } },
        totals: {
          use: "aggregate",
          with: { by: ["driver"], values: { rides: { fn: "count" }, total: { fn: "sum", column: "total_amount" } } },
        },
        out: { use: "write", with: { path: ours } },
      });
      const query = `select driver, count(*) as rides, sum(total_amount::decimal(10,2)) as total
        from read_csv('${path}', all_varchar = true) group by driver`;
      await bench.compare({
        name: `Aggregate, ${groups.toLocaleString("en")} groups`,
        rows,
        contenders: {
          Sluiceway: () => bench.sluiceway(["run", pipeline]),
          DuckDB: () => bench.duckdb(`copy (${query}) to '${theirs}'`),
        },
        check: async () => assert.ok((await sortedLines(ours)) === (await sortedLines(theirs)), "The groups differ."),
        targets: [{ of: "Sluiceway", over: "DuckDB", atLeast }],
      });
    }
  },
});
