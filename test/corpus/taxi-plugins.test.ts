import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { expect, test } from "vitest";
import { hostWith } from "../plugins/support.ts";

const path = join(process.env.SLUICEWAY_DATA ?? "", "taxi/nyc_taxi_data.csv");
const TAXI = readFileSync(path, "utf8");

test("reverse gives each text column of the taxi rides a twin", async () => {
  const steps = { rides: { use: "read", with: { path } }, twins: { use: "reverse" } };
  const columns = (await (await hostWith()).preview({ steps }, { rows: 6000 })).toColumns();
  const names = TAXI.slice(0, TAXI.indexOf("\r")).split(",");
  expect(Object.keys(columns)).toEqual([...names, ...names.map((name) => `${name}.reversed`)]);
  expect(columns.medallion).toHaveLength(5383);
  for (const name of names) {
    const backwards = columns[name].map((value) => value && [...String(value)].reverse().join(""));
    expect(columns[`${name}.reversed`]).toEqual(backwards);
  }
});

test.each([{}, { fare_amount: "decimal(10,2)" }])(
  "aggregate by payment type matches DuckDB on DECIMAL, with types %j",
  async (types) => {
    const values = Object.fromEntries(
      ["count", "sum", "min", "max", "avg"].map((fn) => [fn, { fn, column: "fare_amount" }]),
    );
    const steps = {
      rides: { use: "read", with: { path, types } },
      totals: { use: "aggregate", with: { by: ["payment_type"], values } },
      typed: {
        use: "cast",
        with: { types: { sum: "decimal(38,2)", min: "decimal(10,2)", max: "decimal(10,2)", avg: "float64" } },
      },
    };
    const ours = (await (await hostWith()).preview({ steps })).toRows();

    const database = await DuckDBInstance.create();
    const query = `select payment_type, count(fare) as count, sum(fare)::text as sum, min(fare)::text as min,
      max(fare)::text as max, avg(fare) as avg
    from (select payment_type, fare_amount::decimal(10,2) as fare from read_csv($1, all_varchar = true))
    where payment_type is not null group by payment_type`;
    const theirs = (await (await database.connect()).runAndReadAll(query, [path])).getRowObjects();
    database.closeSync();

    expect(ours).toHaveLength(4);
    for (const row of theirs) expect(ours).toContainEqual({ ...row, avg: expect.closeTo(Number(row.avg), 9) });
  },
);
