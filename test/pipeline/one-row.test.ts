// One row never changes what a step says of the others, unless the run fails.
import fc from "fast-check";
import { expect, test } from "vitest";
import { SluicewayError } from "../../host/src/index.ts";
import { folderWith, testHost } from "../support/run.ts";

const COLUMNS = [
  ["9", "80", "100", "7", "-3"],
  ["1.5", "10.25", "9.75", "2", "3.1"],
  ["1.200", "950", "12.500"],
  ["007", "7", "010", "9"],
  ["104,7", "9,5", "20"],
  ["2024-03-09", "2024-10-01", "2023-12-31"],
  ["9/15/2024", "10/20/2024", "1/13/2025"],
  ["pear", "Apple", "fig", "100", "9", "kiwi"],
];
const ODD = [...COLUMNS.flat(), "NA", "", "025", "3.10", "1e3", "1,200", "3/4/2024", "13/1/2024", "2024-03-09 14:05"];

const sql = (query) => ({ use: "sql", with: { query } });
/** The added row has the `id` 0 and the group `new`, and is the last of the table for `lookup`. */
const STEPS = [
  sql("select id, v, length(v), md5(v), count(*) over (partition by g, v) from input order by v, id"),
  sql("select id, v > '8' as above, v = '7' as same, rank() over (partition by g order by v desc) from input"),
  sql("select id, (v * 2)::double as twice, (v // 2)::double as half from input"),
  sql("select min(id) id, arg_max(id, v), count(distinct v) from input group by g order by 1"),
  sql("select a.id, b.id other from input a join input b on a.v = b.v and a.g = b.g order by all"),
  { use: "filter", with: { column: "v", op: ">", value: "8" } },
  { use: "filter", with: { column: "v", op: "in", value: ["7", "3.1", "1.200"] } },
  { use: "filter", with: { column: "v", op: "<", value: "2024-06-01" } },
  { use: "lookup", from: { in: "rows", table: "rows" }, with: { column: "v", columns: ["id"], prefix: "first_" } },
  ...["sum", "max"].map((fn) => ({
    use: "aggregate",
    with: { by: ["g"], values: { id: { fn: "first", column: "id" }, result: { fn, column: "v" } } },
  })),
  { use: "aggregate", with: { by: ["g", "v"], values: { id: { fn: "first", column: "id" }, n: { fn: "count" } } } },
];

test.each(STEPS.map((step, seed) => [step.use, seed, step]))("%s, seed %i", async (_, seed, step) => {
  const host = await testHost({ workers: 1 });
  const folder = folderWith();
  const steps = {
    rows: { use: "read", with: { path: "in.csv", header: true } },
    step,
    out: { use: "write", with: { path: "out.jsonl" } },
  };
  const answer = async (rows, delimiter) => {
    folder.write(
      "in.csv",
      [["id", "g", "v"], ...rows].map(([id, g, v]) => [id, g, v && `"${v}"`].join(delimiter)).join("\n"),
    );
    try {
      await host.run({ steps }, { cwd: folder.path });
    } catch (error) {
      if (error instanceof SluicewayError && error.category === "run") return undefined;
      throw error;
    }
    return folder.rows("out.jsonl").filter(({ id }) => Number(id) !== 0);
  };
  let compared = 0;
  const odd = fc.sample(fc.constantFrom(...ODD), { seed, numRuns: 400 });
  for (let round = 0; round < (process.env.FUZZ ? 200 : 8); round++) {
    const values = fc.shuffledSubarray(COLUMNS[round % COLUMNS.length], { minLength: 3 });
    const [[column, delimiter]] = fc.sample(fc.tuple(values, fc.constantFrom(",", ";")), { seed: seed * 1000 + round });
    const rows = column.map((value, at) => [at + 1, "old", value]);
    const before = await answer(rows, delimiter);
    const after = before && (await answer([...rows, [0, "new", odd[round]]], delimiter));
    if (after) expect(after, JSON.stringify([column, odd[round], delimiter])).toEqual(before);
    if (after) compared++;
  }
  expect(compared).toBeGreaterThan(0);
});
