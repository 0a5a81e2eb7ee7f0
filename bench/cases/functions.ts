// Each function beside DuckDB's. Both run in this process, and read only the columns that the call names, so that neither
// start-up nor other columns hide a slow function. The figures in memory leave out CSV too, and have no target.
import assert from "node:assert/strict";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type DuckDBConnection, DuckDBInstance } from "@duckdb/node-api";
import { nameOf } from "../../host/src/expressions/functions/define.ts";
import { FUNCTIONS } from "../../host/src/expressions/functions/index.ts";
import { defineCase } from "../harness/case.ts";
import { CALL_COLUMNS, CALLS } from "../jobs/function-calls.ts";

const ROUNDS = 3;
const functionOf = (call: string): string => call.slice(0, call.indexOf("("));

export default defineCase({
  title: "Each function of expressions, beside DuckDB's",
  async run(bench) {
    const untimed = [...new Set([...FUNCTIONS.values()].map(nameOf))].filter(
      (name) => !CALLS.map(functionOf).includes(name),
    );
    assert.deepEqual(untimed, ["error", "typeof", "pi"], "Give each function a call in bench/jobs/function-calls.ts.");

    const rows = bench.scaled(2_000_000);
    const rounds = Math.min(ROUNDS, bench.rounds);
    const { createHost, Batch } = await bench.library();
    const host = await createHost();
    const duck = await (await DuckDBInstance.create()).connect();
    const made = Object.entries(CALL_COLUMNS).map(([name, [, type, value]]) => `(${value})::${type} as ${name}`);
    await duck.run(
      `set TimeZone = 'UTC'; create table t as select ${made} from (select hash(range) as h from range(${rows}))`,
    );
    const [ours, theirs, arrow] = ["ours.csv", "theirs.csv", "input.arrow"].map((name) => join(bench.folder, name));

    for (const { name, call } of bench.chosen(CALLS.map((call) => ({ name: functionOf(call), call })))) {
      const columns = Object.keys(CALL_COLUMNS).filter((column) => new RegExp(`(?<!['.])\\b${column}\\b`).test(call));
      const typed = (side: number): [string, string][] => columns.map((column) => [column, CALL_COLUMNS[column][side]]);
      // Column `k` keeps a row whose only value is null from being an empty line.
      const path = await bench.input(`calls-${rows}-${columns.join("-")}.csv`, (draft) =>
        duck.run(`copy (select n as k, ${columns} from t) to '${draft}'`),
      );
      const read = { use: "read", with: { path, header: true, types: Object.fromEntries(typed(0)) } };
      const compute = { use: "compute", with: { set: { v: call } } };
      const keep = { use: "select", with: { columns: ["k", "v"] } };
      const write = { use: "write", with: { path: ours, dialect: "plain" } };
      const schema = [["k", "varchar"], ...typed(1)].map(([column, type]) => `${column}: '${type}'`);
      const source = `read_csv('${path}', auto_detect = false, header = true, columns = {${schema}})`;
      await bench.compare({
        name,
        size: "CSV to CSV",
        rounds,
        contenders: {
          Sluiceway: () => host.run({ steps: { read, compute, keep, write } }),
          DuckDB: () => duck.run(`copy (select k, ${call} as v from ${source}) to '${theirs}'`),
        },
        prepare: (contender) => rmSync(contender === "DuckDB" ? theirs : ours, { force: true }),
        check: () => checkOutput(duck, call, ours, rows),
        targets: [{ of: "Sluiceway", over: "DuckDB", atLeast: 0.5 }],
      });

      await host.run({ steps: { read, write: { use: "write", with: { path: arrow } } } });
      const batch = Batch.fromArrow(readFileSync(arrow));
      const session = await host.open("compute", { with: compute.with });
      await bench.compare({
        name,
        size: "in memory",
        rounds,
        contenders: {
          Sluiceway: () => session.process(batch),
          DuckDB: () => duck.run(`create or replace temporary table result as select ${call} from t`),
        },
        check: async () => assert.equal((await session.process(batch)).out.length, rows),
        targets: [{ of: "Sluiceway", over: "DuckDB" }],
      });
      await session.close();
    }
    await host.close();
  },
});

/** The two spell floats, times, lists and bytes differently, so DuckDB reads our file back as values. */
async function checkOutput(duck: DuckDBConnection, call: string, path: string, rows: number): Promise<void> {
  const ask = async (sql: string): Promise<unknown[]> => (await duck.runAndReadAll(sql)).getRowsJS()[0];
  const type = String((await ask(`select typeof(${call}) from t limit 1`))[0]);
  const readers: Record<string, string> = { BLOB: "from_base64(v)", JSON: "v" };
  const value = readers[type] ?? `v${type.endsWith("[]") ? "::json" : ""}::${type}`;
  const expected = type === "JSON" ? "expected ->> '$'" : type === "VARCHAR" ? "nullif(expected, '')" : "expected";
  const agrees =
    type === "DOUBLE"
      ? `abs(${value} - expected) <= 1e-13 * abs(expected)`
      : `${value} is not distinct from ${expected}`;
  const ours = `read_csv('${path}', header = true, all_varchar = true)`;
  const [alike] = await ask(
    `select count(*) from ${ours} positional join (select ${call} as expected from t) where ${agrees}`,
  );
  assert.equal(Number(alike), rows, `${call} differs from DuckDB's`);
}
