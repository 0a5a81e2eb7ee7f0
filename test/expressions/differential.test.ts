// `npm run test:expressions` runs 100,000. SEED picks another series.
import { DuckDBInstance } from "@duckdb/node-api";
import { expect, test } from "vitest";
import { Batch } from "../../host/src/index.ts";
import { hostWith } from "../plugins/support.ts";
import { COLUMNS, quoted, randomExpression, randomness } from "./random.ts";

const COUNT = Number(process.env.EXPRESSIONS ?? 2000);
const SEED = Number(process.env.SEED ?? 1);
const AT_ONCE = 100;
const ROWS = 24;

const literal = (value) =>
  value === null ? "null" : Array.isArray(value) ? `[${value.map(literal)}]` : quoted(String(value));

async function randomTable(r, duck) {
  const columns = Object.entries(COLUMNS);
  const rows = Array.from({ length: ROWS }, () => columns.map(([, [, , value]]) => (r.below(8) ? value(r) : null)));
  await duck.run(`create or replace table t (${columns.map(([name, [, type]]) => `"${name}" ${type}`)})`);
  const cells = (row) => row.map((value, at) => `${literal(value)}::${columns[at][1][1]}`);
  await duck.run(`insert into t values ${rows.map((row) => `(${cells(row)})`)}`);
  return Batch.fromColumns(
    Object.fromEntries(columns.map(([name], at) => [name, rows.map((row) => row[at])])),
    Object.fromEntries(columns.map(([name, [type]]) => [name, type])),
  );
}

/** One query for all, or if that fails one for each, so that the message says which. */
async function askDuckDB(duck, expressions) {
  try {
    return (await duck.runAndReadAll(`select ${expressions.map(({ theirs }) => theirs)} from t`)).getColumnsJS();
  } catch (error) {
    // Dividing constants by zero gets past its `try`.
    if (expressions.length === 1 && error.message.includes("Division by zero")) return [Array(ROWS).fill(null)];
    if (expressions.length === 1) return [[error.message.split("\n")[0]]];
    const columns = [];
    for (const each of expressions) columns.push(...(await askDuckDB(duck, [each])));
    return columns;
  }
}

function agree(a, b, exact) {
  if (Array.isArray(a) && Array.isArray(b))
    return a.length === b.length && a.every((item, at) => agree(item, b[at], exact));
  // An int32 stays one until something is computed from it.
  if (a === b || (typeof b === "bigint" && a === Number(b))) return true;
  return !exact && a !== null && b !== null && Math.abs(a - b) <= 1e-13 * Math.abs(b);
}

test(`${COUNT} random expressions give what DuckDB gives`, { timeout: 60_000 + COUNT * 50 }, async () => {
  const duck = await (await DuckDBInstance.create(":memory:", { threads: "1" })).connect();
  // The optimiser drops parts that cannot change a result, and their failures with them.
  await duck.run("pragma disable_optimizer; create macro finite(x) as case when isfinite(x) then x end");
  const host = await hostWith();
  const differences = [];
  let values = 0;
  for (let round = 0; round * AT_ONCE < COUNT && differences.length < 30; round++) {
    const r = randomness(SEED * 1_000_003 + round * 7919);
    const batch = await randomTable(r, duck);
    const expressions = Array.from({ length: AT_ONCE }, () => randomExpression(r));
    const set = Object.fromEntries(expressions.map(({ ours }, at) => [`e${at}`, ours]));
    const step = await host.open("compute", { with: { set } });
    const ours = (await step.process(batch)).out.toColumns();
    await step.close();
    const theirs = await askDuckDB(duck, expressions);
    expressions.forEach(({ ours: text, exact }, at) => {
      const row = theirs[at].findIndex((value, row) => !agree(ours[`e${at}`][row], value, exact));
      values += theirs[at].filter((value) => value !== null).length;
      if (row < 0) return;
      const used = Object.entries(batch.toRows()[row]).filter(([name]) => new RegExp(`\\b${name}\\b`).test(text));
      const shown = { text, ours: ours[`e${at}`][row], duckdb: theirs[at][row], row: Object.fromEntries(used) };
      differences.push(JSON.stringify(shown, (_, value) => (typeof value === "bigint" ? `${value}n` : value)));
    });
  }
  expect(differences.sort((a, b) => a.length - b.length).join("\n")).toBe("");
  // Nulls on both sides would agree about nothing.
  expect(values / (COUNT * ROWS)).toBeGreaterThan(0.6);
});
