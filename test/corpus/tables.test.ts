import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import * as reference from "apache-arrow";
import { expect, test } from "vitest";
import { testHost } from "../support/run.ts";
import { folder, readTable } from "../tables/files.ts";

const data = (...parts: string[]) => join(process.env.SLUICEWAY_DATA ?? "", ...parts);

/** A value as the expected files spell it. */
function plain(value: unknown): unknown {
  if (typeof value === "bigint") return Number(value);
  if (value instanceof Uint8Array) return { hex: Buffer.from(value).toString("hex") };
  if (value instanceof Map || Array.isArray(value)) return [...value].map(plain);
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, plain(item)]));
}

test.each(readdirSync(data("parquet")).filter((name) => name.endsWith(".parquet")))(
  "%s has the values that pyarrow reads",
  async (name) => {
    const expected = JSON.parse(readFileSync(data("parquet", "expected", name.replace(/parquet$/, "json")), "utf8"));
    const { schema, rows } = await readTable(data("parquet", name));
    expect(schema.map((field) => field.name)).toEqual(Object.keys(expected.schema));
    // Unsigned 64-bit integers widen to decimals, whose values are text.
    const unsigned = Object.keys(expected.schema).filter((column) => expected.schema[column] === "uint64");
    for (const row of expected.rows) for (const column of unsigned) row[column] = String(row[column]);
    expect(plain(rows)).toEqual(expected.rows);
  },
);

test("the flights have the values that Apache Arrow reads", async () => {
  const path = data("tables", "flights-200k.arrow");
  const { rows } = await readTable(path);
  expect(rows).toHaveLength(200_000);
  expect(JSON.stringify(rows)).toBe(JSON.stringify(reference.tableFromIPC(readFileSync(path)).toArray()));
});

test("the bird strikes get the types and values in Parquet that DuckDB gives them", async () => {
  const source = data("tables", "birdstrikes.csv");
  const [ours, theirs] = [join(folder, "ours.parquet"), join(folder, "theirs.parquet")];
  const steps = { in: { use: "read", with: { path: source } }, out: { use: "write", with: { path: ours } } };
  await (await testHost()).run({ steps });
  await (await (await DuckDBInstance.create()).connect()).run(`COPY (FROM '${source}') TO '${theirs}'`);
  const [read, expected] = await Promise.all([readTable(ours), readTable(theirs)]);
  expect(read.rows).toHaveLength(10_000);
  expect([read.schema, read.rows]).toEqual([expected.schema, expected.rows]);
});
