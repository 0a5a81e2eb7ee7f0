import { expect, test } from "vitest";
import { failureOf, folderWith, testHost } from "../support/run.ts";

async function through(content, read, step = undefined) {
  const folder = folderWith({ "in.csv": content });
  const steps = {
    rows: { use: "read", with: { path: "in.csv", ...read } },
    ...step,
    out: { use: "write", with: { path: "out.jsonl" } },
  };
  await (await testHost()).run({ steps }, { cwd: folder.path });
  return folder.rows("out.jsonl").map(({ n }) => Number(n));
}

const SUM = { sum: { use: "aggregate", with: { values: { n: { fn: "sum", column: "n" } } } } };
const JOINED = {
  joined: { use: "lookup", from: { in: "rows", table: "rows" }, with: { column: "k", prefix: "their_" } },
  sum: { use: "aggregate", with: { values: { n: { fn: "sum", column: "their_n" } } } },
};

test.each([
  ["a plugin's need", {}, SUM],
  ["a column that `lookup` added", {}, JOINED],
  ["a declared type", { types: { n: "float64" } }, SUM],
  ["an inferred type", { types: "infer" }, SUM],
  ["`sql`", {}, { sum: { use: "sql", with: { query: "select sum(n) n from input" } } }],
])("with semicolons, the column settles what 1.200 is for %s, or it is asked", async (_, read, step) => {
  expect(await through("k;n\na;1.200\nb;0,5\n", read, step)).toEqual([1200.5]);
  expect(await through("k;n\na;1.125\nb;0.5\n", read, step)).toEqual([1.625]);
  const doubtful = "k;n\na;1.200\nb;950\nc;12.500\n";
  expect((await failureOf(through(doubtful, read, step))).message).toContain('"locale"');
  expect(await through(doubtful, { ...read, locale: "de-DE" }, step)).toEqual([14650]);
});

test("the greatest of a group keeps the locale that it was read with", async () => {
  const most = { use: "aggregate", with: { values: { n: { fn: "max", column: "n" } } } };
  expect(await through("k;n\na;1.200\nb;950\n", { locale: "de-DE" }, { most, ...SUM })).toEqual([1200]);
});

test.each([{ "time-zone": "BST" }, { "time-zone": "est" }, { types: { at: "timestamp(IST)" } }])(
  "%j is refused as an abbreviation",
  async (read) => {
    expect((await failureOf(through("at\n2024-07-01 12:00\n", read))).message).toContain("abbreviation");
  },
);
