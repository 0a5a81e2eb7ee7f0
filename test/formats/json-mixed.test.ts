import { expect, test } from "vitest";
import { convert, hostFor, jsonLines, readPath, saved } from "./files.ts";

const VALUES = [10115, "10115", "9", 200, 3.5, null];
const mixed = () => saved("mixed.jsonl", jsonLines(VALUES.map((zip, id) => ({ id, zip }))));
const plain = () => saved("plain.jsonl", jsonLines(VALUES.map((zip, id) => ({ id, zip: zip && String(zip) }))));

async function through(path, step) {
  const steps = { read: { use: "read", with: { path } }, step };
  return (await (await hostFor()).preview({ steps })).toRows();
}
const spelled = (rows) => JSON.stringify(rows, (_, value) => (/number|bigint/.test(typeof value) ? `${value}` : value));

test.each([
  ["filter", { column: "zip", value: "10115" }],
  ["mask", { columns: "zip" }],
  ["dedupe", { by: "zip" }],
  ["aggregate", { by: "zip", values: { n: { fn: "count" } } }],
  ["aggregate", { values: { sum: { fn: "sum", column: "zip" }, least: { fn: "min", column: "zip" } } }],
  ["sql", { query: "select zip, length(zip) as n from input where zip = '10115' or zip < 10 order by id" }],
  ["sql", { query: "select max(zip) as most, sum(zip) as sum, count(distinct zip) as n from input" }],
])("a key of numbers and strings is its plain text to %s with %j", async (use, properties) => {
  const expected = await through(plain(), { use, with: properties });
  expect(expected.length).toBeGreaterThan(0);
  expect(spelled(await through(mixed(), { use, with: properties }))).toBe(spelled(expected));
});

test("each value keeps its kind on the way to JSON, and loses its quotes on the way to other formats", async () => {
  const kept = await through(mixed(), { use: "filter", with: { column: "zip", value: "10115" } });
  expect(kept.map(({ zip }) => zip)).toEqual([10115, "10115"]);
  const path = saved("a.jsonl", jsonLines([{ zip: "N1 9" }, { zip: 10115 }]));
  expect(await convert(path, "a.csv")).toBe("zip\nN1 9\n10115\n");
  await convert(path, "a.parquet");
  expect((await readPath(path.replace("jsonl", "parquet"))).rows).toEqual([{ zip: "N1 9" }, { zip: "10115" }]);
});
