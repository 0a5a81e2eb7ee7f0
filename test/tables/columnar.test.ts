import { readFileSync } from "node:fs";
import * as reference from "apache-arrow";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Batch } from "../../host/src/batch/batch.ts";
import { anyTable, SEEDED, sampleTable } from "../batch/arbitraries.ts";
import { codecOf, readTable, save, writeTable } from "./files.ts";

const numbers = (length: number) => Int32Array.from({ length }, (_, row) => row);

describe.each(["parquet", "arrow", "arrows"])(".%s", (extension) => {
  test("holds every type", async () => {
    const property = fc.asyncProperty(anyTable, async ({ schema, rows }) => {
      const read = await readTable(await writeTable(`any.${extension}`, Batch.fromRows(rows, schema)));
      expect(read.rows).toEqual(rows);
      const inParquet = JSON.parse(JSON.stringify(schema).replaceAll('"unit":"s"', '"unit":"ms"'));
      expect(read.schema).toEqual(extension === "parquet" ? inParquet : schema);
    });
    await fc.assert(property, { ...SEEDED, numRuns: 40 });
  });

  test("keeps tags, and the schema of a table without rows", async () => {
    const schema = [{ name: "email", type: { kind: "text" as const }, tags: ["pii"] }];
    expect(await readTable(await writeTable(`none.${extension}`, Batch.fromRows([], schema)))).toMatchObject({
      schema,
      rows: [],
    });
  });

  test("is written and read a piece at a time, in order, with row numbers", async () => {
    const length = 130_000;
    const batch = Batch.fromColumns({ filler: Array(length).fill("x".repeat(70)), n: numbers(length) });
    const { batches, rows } = await readTable(await writeTable(`long.${extension}`, batch, {}, 5000), {}, [1]);
    expect(rows.findIndex(({ n, filler }, row) => n !== row || filler !== null)).toBe(-1);
    expect(rows).toHaveLength(length);
    expect(Math.max(...batches.map((each) => each.rows))).toBeLessThanOrEqual(1000);
    expect(batches[1].origin?.firstLine).toBe(batches[0].rows + 1);
  });

  test.each([
    [{ a: [1], ab: [2], b: [{ a: 3 }] }, 2, { b: { a: 3 } }],
    [{ a: [1], ab: [2], b: [{ a: 3 }] }, 1, { ab: 2 }],
    [{ "a.b": [1], a: [{ b: 2 }] }, 0, { "a.b": 1 }],
  ])("gives the column that is asked for (%#)", async (columns, wanted, row) => {
    const path = await writeTable(`some.${extension}`, Batch.fromColumns(columns));
    expect((await readTable(path, {}, [wanted])).rows).toMatchObject([row]);
  });

  test("that is empty, cut short or something else is refused by name", async () => {
    const whole = readFileSync(await writeTable(`whole.${extension}`, Batch.fromColumns({ n: numbers(500) })));
    for (const bytes of ["", "a,b\n1,2\n3,4\n", whole.subarray(0, -100)]) {
      const path = save(`bad.${extension}`, bytes);
      await expect(readTable(path)).rejects.toThrow(`${path}: This is not a`);
    }
  });

  test("that is damaged fails with one error, and the next file is read", async () => {
    const { schema, rows } = sampleTable(4);
    const path = await writeTable(`good.${extension}`, Batch.fromRows(rows, schema));
    const whole = readFileSync(path);
    for (const [at, byte] of fc.sample(fc.tuple(fc.nat(whole.length - 1), fc.nat(255)), { ...SEEDED, numRuns: 12 })) {
      await readTable(save(`damaged.${extension}`, whole.with(at, byte))).catch((error) => {
        expect(error).toHaveProperty("name", "SluicewayError");
      });
    }
    expect((await readTable(path)).rows).toEqual(rows);
  });
});

test.each(["parquet", "arrow", "xlsx"])("a failed write to .%s comes back as it is", async (extension) => {
  const batch = Batch.fromColumns({ n: numbers(50_000) });
  const output = { file: "full", write: () => Promise.reject(new Error("disk full")) };
  const writeAll = async () => {
    const writer = await (await codecOf(`full.${extension}`)).writer(batch.schema, {}, output);
    try {
      for (let count = 0; count < 4; count++) await writer.add(batch.data);
      await writer.end();
    } finally {
      await writer.close();
    }
  };
  await expect(writeAll()).rejects.toThrow(/^disk full$/);
});

test("many Parquet files are written at once", async () => {
  const names = Array.from({ length: 30 }, (_, index) => `part-${index}.parquet`);
  const paths = await Promise.all(names.map((name) => writeTable(name, Batch.fromColumns({ name: [name] }))));
  for (const [index, path] of paths.entries()) expect((await readTable(path)).rows).toEqual([{ name: names[index] }]);
});

test("Apache Arrow finds each record batch of our file through its footer", async () => {
  const path = await writeTable("indexed.arrow", Batch.fromColumns({ n: numbers(2_500_000) }), {}, 100_000);
  const table = reference.tableFromIPC(readFileSync(path));
  expect(table.batches.length).toBeGreaterThan(2);
  expect([table.numRows, table.get(2_499_999)?.n]).toEqual([2_500_000, 2_499_999]);
});
