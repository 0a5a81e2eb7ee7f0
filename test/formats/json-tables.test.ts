import { expect, test } from "vitest";
import { project } from "../support/cli.ts";
import { outcome, read, SPLITS } from "./files.ts";

const rows = [{ a: 1 }, { a: 2 }];
const many = Array(150_000).fill({ a: 1 });
const json = (value) => JSON.stringify(value);

test.each([
  ["features", { features: rows, type: "FeatureCollection", id: "map", links: [{ rel: "self" }] }],
  ["users", { users: rows }],
  ["users", { totalCount: 2, users: rows, next_page: null, errors: [], meta: { tags: ["x"] } }],
  ["data", { station: "Oslo", data: rows }],
  ["result.records", { result: { records: rows } }],
])("an object that only wraps %s gives those records", async (table, document) => {
  for (const content of [json(document), JSON.stringify(document, null, 2)]) {
    const result = await read("a.json", content, {}, SPLITS[0]);
    expect([result.rows, result.found.table]).toEqual([rows, table]);
  }
});

test("an answer with no records gives no rows", async () => {
  expect((await read("a.json", json({ count: 0, users: [] }))).rows).toEqual([]);
});

test.each([
  ["a.json", { orderId: 7, items: rows }],
  ["a.json", { name: "Ann", tags: ["x"], pets: [] }],
  ["a.geojson", { type: "Feature", geometry: { geometries: rows } }],
  ["a.jsonl", { data: rows }],
])("%s with %j is one record", async (name, record) => {
  expect((await read(name, json(record))).rows).toEqual([record]);
});

test.each([
  ["pets", { name: "Ann", pets: rows }],
  ["result.records", { result: { fields: [{ id: "a" }], records: rows } }],
])("where %s may or may not be the rows, `table` or `layout` must say", async (table, document) => {
  expect(await outcome(read("a.json", json(document)))).toBe("which-table");
  expect((await read("a.json", json(document), { table })).rows).toEqual(rows);
  expect((await read("a.json", json(document), { layout: "values" })).rows).toEqual([document]);
});

test("`table` takes a key with a dot in it, and lists the paths that there are", async () => {
  const content = json({ "a.b": rows, c: { d: [] } });
  expect((await read("a.json", content, { table: "a.b" })).rows).toEqual(rows);
  await expect(read("a.json", content, { table: "d" })).rejects.toThrow("a.b, c.d");
});

test("nothing that follows a long array is lost unnoticed", async () => {
  expect((await read("a.json", json({ page: { data: many, n: 1 }, total: 1 }))).rows).toHaveLength(many.length);
  expect(await outcome(read("a.json", json({ data: many, others: rows })))).toBe("which-table");
  const page = json({ data: rows, next: 2 });
  for (const content of [`${page}\n${page}`, page.slice(0, -1)])
    expect(await outcome(read("a.json", content, { table: "data" }))).toBe("bad-json");
});

test("standard input may be an object that wraps its records", async () => {
  const { stdout } = await project().shell(`echo '${json({ data: rows })}' | sluiceway convert - - --in format=json`);
  expect(stdout).toBe('{"a":1}\n{"a":2}\n');
});

test("a fault in a wrapped record is named with its line", async () => {
  await expect(read("a.json", '{"data": [\n{"a": 1},\n{"a": NaN}\n]}')).rejects.toMatchObject({
    problems: [{ line: 3, message: expect.stringContaining("NaN") }],
  });
});
