import assert from "node:assert/strict";
import { packagePath } from "../../host/src/support/paths.ts";
import { type Bench, defineCase } from "../harness/case.ts";
import type { Finished } from "../harness/process.ts";

const [PLUGIN, PLAIN] = ["sql, with the plugin's function", "DuckDB, with a JavaScript function"];
const counting = (from: string): string => `select count(*) as n from ${from} where luhn_valid(credit_card)`;

interface Job {
  name: string;
  rows: number;
  /** Steps before `sql`, and the `from` clause on each side. */
  source?: object;
  ours: string;
  theirs: string;
  atLeast?: number;
}

export default defineCase({
  title: "A plugin's function in SQL",
  async run(bench) {
    const made = bench.scaled(5_000_000);
    const cards = `(select (4000000000000000 + range * 7)::varchar as credit_card from range(${made}))`;
    await contest(bench, {
      name: "Card numbers made in the query",
      rows: made,
      ours: cards,
      theirs: cards,
      atLeast: 1,
    });

    // This one mostly compares the ways in: Sluiceway reads the file twice, to infer types, and DuckDB once.
    const rows = bench.scaled(1_000_000);
    const path = await bench.rides(rows);
    const source = { rides: { use: "read", with: { path } } };
    const theirs = `read_csv('${path}', all_varchar = true)`;
    await contest(bench, { name: "Card numbers in a CSV file", rows, source, ours: "input", theirs });
  },
});

async function contest(bench: Bench, { name, rows, source, ours, theirs, atLeast }: Job): Promise<void> {
  const pipeline = bench.pipeline("luhn", {
    ...source,
    valid: { use: "sql", with: { query: counting(ours), functions: ["functions"] } },
    out: { use: "write", with: { path: "-" } },
  });
  let [plugin, plain]: Finished[] = [];
  await bench.compare({
    name,
    rows,
    contenders: {
      async [PLUGIN]() {
        plugin = await bench.sluiceway(["run", pipeline]);
        return plugin;
      },
      async [PLAIN]() {
        plain = await bench.command(process.execPath, [packagePath("bench/peers/duckdb-luhn.mjs"), counting(theirs)]);
        return plain;
      },
    },
    check: () => assert.equal(JSON.parse(plugin.stdout).n, Number(plain.stdout)),
    targets: [{ of: PLUGIN, over: PLAIN, atLeast }],
  });
}
