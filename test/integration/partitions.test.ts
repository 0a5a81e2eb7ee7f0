import { join } from "node:path";
import { expect, test } from "vitest";
import { project } from "../support/cli.ts";

const PEER = join(import.meta.dirname, "partitions_peer.py");
const CITIES = [
  "Oslo",
  "a/b",
  "São Paulo",
  "1+1=2",
  "50%",
  "%41",
  "x:y?",
  "..",
  "spare.part",
  "NULL",
  "null",
  "東".repeat(20),
];
const sorted = (rows) => rows.toSorted((a, b) => a.id - b.id);

test.each([
  ["pyarrow", "TABLES_PYTHON", [null, ""]],
  // pandas cannot read a null partition, whoever wrote it.
  ["pandas", "TABLES_PYTHON", [""]],
  ["duckdb", "TABLES_PYTHON", [null, ""]],
  ["polars", "TABLES_PYTHON", [null]],
  // Spark has no folder for empty text.
  ["spark", "SPARK_PYTHON", [null]],
])("%s reads our partitioned folder, and we read its", async (tool, python, blanks) => {
  const rowsOf = (cities) => cities.map((city, id) => ({ id, year: 2023 + (id % 2), city }));
  const rows = rowsOf([...CITIES, ...blanks]);
  // Too long a name when it is percent-encoded, which is all that most of them try.
  const more = rowsOf([...CITIES, ...blanks, "東".repeat(80)]);
  const here = project({ "rows.json": JSON.stringify(rows), "more.json": JSON.stringify(more) });
  const written = await here.sluiceway("convert", "more.json", "ours/t.parquet", "--out", "partition-by=[year, city]");
  expect(written.status, written.stderr).toBe(0);

  const env = { SPARK_LOCAL_IP: "127.0.0.1", LC_ALL: "C.UTF-8", PYSPARK_PYTHON: process.env[python] ?? "python3" };
  const peer = await here.start(env.PYSPARK_PYTHON, [PEER, tool, "rows.json", "theirs", "ours"], env).ended;
  expect(peer.status, peer.stderr).toBe(0);
  expect.soft(sorted(JSON.parse(peer.stdout))).toEqual(more);

  const read = await here.sluiceway("convert", "theirs", "back.json", "--in", "types={year: int64}");
  expect(read.status, read.stderr).toBe(0);
  expect(sorted(JSON.parse(here.read("back.json")))).toEqual(rows);
});
