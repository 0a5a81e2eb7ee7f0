import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { expect, test } from "vitest";
import { Batch } from "../../host/src/batch/batch.ts";
import { textsOf } from "../../host/src/batch/texts.ts";
import type { Column } from "../../host/src/batch/types.ts";
import { sampleTable } from "../batch/arbitraries.ts";
import { folder, readTable, save, writeTable } from "../tables/files.ts";

function python(...args: string[]) {
  const script = join(import.meta.dirname, "tables_peer.py");
  return execFileSync(process.env.TABLES_PYTHON ?? "python3", [script, ...args], { encoding: "utf8" });
}

async function duckdb(sql: string) {
  const connection = await (await DuckDBInstance.create()).connect();
  return (await connection.runAndReadAll(sql)).getRowsJson();
}

const { schema, rows } = sampleTable(100);
const batch = Batch.fromRows(rows, schema);

// Each file goes through pyarrow into the other format, so no mistake of ours can cancel itself out.
test.each([
  ["parquet", "snappy", "arrow", "lz4"],
  ["parquet", "zstd", "arrows", "zstd"],
  ["parquet", "gzip", "arrow", "none"],
  ["arrow", "none", "parquet", "brotli"],
  ["arrows", "none", "parquet", "zstd"],
])("pyarrow reads every type from our %s (%s), and we from its %s (%s)", async (ours, compression, theirs, codec) => {
  const target = join(folder, `theirs.${theirs}`);
  python("copy", await writeTable(`ours.${ours}`, batch, { compression }), target, codec);
  expect((await readTable(target)).rows).toEqual(rows);
});

test("INT96 timestamps keep their nanoseconds, or else their far years", async () => {
  const path = join(folder, "int96.parquet");
  python("int96", path);
  const { schema, batches } = await readTable(path);
  expect(batches[0].columns.map((column) => textsOf(column))).toEqual([
    ["1970-01-01T00:00:01.000000001", null],
    ["9999-12-31T00:00:00", "0001-01-01T00:00:00.000001"],
    ['{"n":1,"times":["9999-12-31T00:00:00"]}', null],
  ]);
  expect(schema.slice(0, 2).map(({ type }) => type.unit)).toEqual(["ns", "us"]);
});

test("a batch that is expanded in parts has the rows that pyarrow reads", async () => {
  const expected = JSON.parse(python("expanding", folder));
  const short = (_, value) => {
    if (typeof value === "string") return { 100000: "A", 70000: "B" }[value.length] ?? value;
    return value instanceof Map ? [...value] : typeof value === "bigint" ? Number(value) : value;
  };
  for (const name of ["expanding.parquet", "expanding.arrow"]) {
    const { rows, schema } = await readTable(join(folder, name));
    const own = expected.map((row) => Object.fromEntries(schema.map(({ name }) => [name, row[name]])));
    expect(JSON.parse(JSON.stringify(rows, short))).toEqual(own);
  }
});

test("one changed bit in any page with a checksum is noticed", async () => {
  const path = join(folder, "checksums.parquet");
  python("checksums", path);
  expect((await readTable(path)).rows).toHaveLength(5000);
  const bytes = readFileSync(path);
  for (const [at, column] of [
    [500, "n"],
    [bytes.indexOf(Buffer.from(BigInt64Array.of(4998n).buffer)), "n"],
    [bytes.indexOf("\x02\0\0\x0042"), "s"],
  ]) {
    const damaged = save("damaged.parquet", bytes.with(at, bytes[at] ^ 1));
    await expect(readTable(damaged)).rejects.toThrow(`column "${column}" does not match its checksum`);
  }
});

test("Arrow's other encodings are read", async () => {
  const path = join(folder, "encodings.arrow");
  python("encodings", path);
  expect((await readTable(path)).rows[0]).toEqual({
    null: null,
    half: 1.5,
    view: "longer than twelve bytes",
    large: ["a"],
    fixed: Uint8Array.of(97, 98),
    pairs: [1, 2],
    list_view: [8n, 9n],
    runs: "r",
    coded: "x",
    narrow: "-1.5",
    wide: "-1.5",
    day: "1969-12-31",
    clock: "14:05:00",
    span: "-1.500",
    union: 1,
  });
});

test("a stream's dictionary may grow and be replaced", async () => {
  const path = join(folder, "dictionaries.arrows");
  python("dictionaries", path);
  expect((await readTable(path)).rows.map(({ word }) => word)).toEqual(["a", "b", "c"]);
});

test.each([
  ["parquet", (source, target) => duckdb(`COPY (FROM '${source}') TO '${target}'`)],
  ["arrow", (source, target) => python("through_duckdb", source, target)],
  ["arrows", (source, target) => python("through_duckdb", source, target)],
])("DuckDB reads every type from our %s, and we read what it writes", async (format, copy) => {
  const target = join(folder, `duckdb.${format}`);
  await copy(await writeTable(`ours.${format}`, batch), target);
  // Only Arrow's own metadata marks a column as JSON, and DuckDB does not carry that over.
  const asText = (column: Column): Column => ({
    ...column,
    type: column.type.kind === "json" ? { kind: "text" } : column.type,
    children: column.children?.map(asText),
  });
  const columns = batch.data.columns.map((column) => column && asText(column));
  expect((await readTable(target)).rows).toEqual(new Batch(schema, { rows: rows.length, columns }).toRows());
});

test("a Parquet interval is refused rather than read without its months", async () => {
  const path = join(folder, "interval.parquet");
  await duckdb(`COPY (SELECT [INTERVAL 1 MONTH] AS span, 1 AS n) TO '${path}'`);
  await expect(readTable(path)).rejects.toThrow('column "span": Parquet\'s intervals cannot be read');
  expect((await readTable(path, {}, [1])).rows).toMatchObject([{ n: 1 }]);
});

test("openpyxl finds numbers, dates and text in our xlsx, and we read what it saves", async () => {
  const row = {
    zip: "00501",
    formula: "=1+1 😀",
    n: 1.5,
    id: 7n,
    ok: true,
    day: "2024-03-09",
    at: "2024-03-09T14:05:00",
  };
  const ours = await writeTable("ours.xlsx", Batch.fromRows([row], { day: "date", at: "timestamp" }));
  const target = join(folder, "theirs.xlsx");
  expect(JSON.parse(python("resave", ours, target))[1]).toEqual([
    "s 00501",
    "s =1+1 😀",
    "n 1.5",
    "n 7",
    "b True",
    "d 2024-03-09 00:00:00",
    "d 2024-03-09 14:05:00",
  ]);
  expect((await readTable(target)).rows).toEqual([row]);
});
