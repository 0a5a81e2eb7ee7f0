import * as reference from "apache-arrow";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Batch } from "../../host/src/batch/batch.ts";
import { formatType } from "../../host/src/batch/schema.ts";
import { anyTable, SEEDED, sampleTable } from "./arbitraries.ts";

const typesOf = (batch: Batch) => Object.fromEntries(batch.schema.map(({ name, type }) => [name, formatType(type)]));

test("rows of every type come back from rows, columns and Arrow", () => {
  fc.assert(
    fc.property(anyTable, ({ schema, rows }) => {
      const batch = Batch.fromRows(rows, schema);
      expect(batch.toRows()).toEqual(rows);
      expect(Batch.fromColumns(batch.toColumns(), schema).toRows()).toEqual(rows);
      const read = Batch.fromArrow(batch.toArrow());
      expect([read.schema, read.toRows()]).toEqual([schema, rows]);
    }),
    SEEDED,
  );
});

test.each(["stream", "file"] as const)("Apache Arrow reads our stream, and we read the %s it writes", (format) => {
  const { schema, rows } = sampleTable(50);
  const table = reference.tableFromIPC(Batch.fromRows(rows, schema).toArrow());
  expect([...(table.getChild("c2") ?? [])]).toEqual(rows.map((row) => row.c2));
  expect([...(table.getChild("c6") ?? [])]).toEqual(rows.map((row) => row.c6));
  expect(Batch.fromArrow(reference.tableToIPC(table, format)).toRows()).toEqual(rows);
});

test("narrow, unsigned and dictionary columns widen", () => {
  const table = reference.tableFromArrays({
    small: Int8Array.of(-1, 2),
    unsigned: Uint32Array.of(2 ** 32 - 1, 0),
    huge: BigUint64Array.of(2n ** 64n - 1n, 0n),
    word: ["b", null],
  });
  expect(Batch.fromArrow(reference.tableToIPC(table.concat(table))).toColumns()).toEqual({
    small: [-1, 2, -1, 2],
    unsigned: [4294967295n, 0n, 4294967295n, 0n],
    huge: ["18446744073709551615", "0", "18446744073709551615", "0"],
    word: ["b", null, "b", null],
  });
});

test("types follow from the values, and a late key is kept", () => {
  const at = new Date("2024-03-09T14:05:00Z");
  const batch = Batch.fromRows(
    [
      { n: 1, id: 1n, at, mixed: 1, items: [{ a: 1 }, { b: "x" }], fare: 1.5 },
      { mixed: "one", late: true },
    ],
    { fare: "decimal(5,2)" },
  );
  expect(typesOf(batch)).toEqual({
    n: "float64",
    id: "int64",
    at: "timestamp(ms, UTC)",
    mixed: "json",
    items: "list<struct<a: float64, b: text>>",
    fare: "decimal(5,2)",
    late: "bool",
  });
  expect(batch.toColumns()).toMatchObject({ mixed: [1, "one"], fare: ["1.50", null], late: [null, true] });
  expect(typesOf(Batch.fromColumns({ a: Int16Array.of(1), b: Float32Array.of(1) }))).toEqual({
    a: "int32",
    b: "float32",
  });
});

test("columns may have the names of Object's own members", () => {
  const rows = JSON.parse('[{"__proto__": "a", "constructor": "b"}, {}]');
  expect(JSON.stringify(Batch.fromRows(rows).toRows())).toBe(
    '[{"__proto__":"a","constructor":"b"},{"__proto__":null,"constructor":null}]',
  );
});

test("long text of any script, and a byte-order mark, come back whole", () => {
  const text = Array.from({ length: 300 }, (_, index) => `\ufeff${"é😀a".repeat(index)}`);
  expect(Batch.fromColumns({ text }).toColumns()).toEqual({ text });
});

test.each([
  [[{ a: "x" }, { a: 1 }], "text", 'row 2: column "a": The value is a JavaScript number that text cannot hold.'],
  [[{ a: 1.5 }], "int32", "is not a whole number"],
  [[{ a: 2 ** 60 }], "int64", "cannot hold"],
  [[{ a: "1.234" }], "decimal(5,2)", "more than 2 digits"],
  [[{ a: new Date(Number.NaN) }], "timestamp", "JavaScript Date"],
  [[{ a: "\ud800" }], "text", "surrogate"],
  [[{ a: [1, 2] }, { a: [] }, { a: ["x"] }], "list<int32>", "row 3"],
  [[null], "text", "A row must be an object"],
])("a value that does not fit is refused with its row (%#)", (rows, type, message) => {
  expect(() => Batch.fromRows(rows as object[], { a: type })).toThrow(message);
});

test("columns of different lengths are refused", () => {
  expect(() => Batch.fromColumns({ a: [1], b: [1, 2] })).toThrow('column "b"');
});

test("damaged Arrow is refused or read, and never gives another kind of error", () => {
  const { schema, rows } = sampleTable(3);
  const ipc = Batch.fromRows(rows, schema).toArrow();
  expect(() => Batch.fromArrow(Buffer.from("a,b\n1,2\n"))).toThrow("not an Arrow");
  fc.assert(
    fc.property(fc.nat(ipc.length - 1), fc.nat(255), (at, byte) => {
      try {
        Batch.fromArrow(ipc.with(at, byte)).toRows();
      } catch (error) {
        expect(error).toHaveProperty("name", "SluicewayError");
      }
    }),
    { ...SEEDED, numRuns: 500 },
  );
});
