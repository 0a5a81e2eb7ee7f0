import fc from "fast-check";
import { expect, test } from "vitest";
import { parseType } from "../../host/src/batch/schema.ts";
import {
  childColumn,
  concatBatches,
  nullColumn,
  sliceBatch,
  takeBatch,
  takeColumn,
} from "../../host/src/batch/select.ts";
import { columnFromValues, columnToValues } from "../../host/src/batch/values.ts";
import { anyColumn, anyType, SEEDED } from "./arbitraries.ts";

test("taking rows agrees with indexing an array", () => {
  const runs = fc.array(fc.tuple(fc.nat(), fc.nat(30)));
  fc.assert(
    fc.property(anyColumn, runs, ({ type, values }, picks) => {
      const rows = picks.flatMap(([first, count]) =>
        Array.from({ length: count }, (_, at) => ((first + at) % (values.length + 1)) - 1),
      );
      const taken = takeColumn(columnFromValues(type, values), Int32Array.from(rows));
      expect(columnToValues(taken)).toEqual(rows.map((row) => (row < 0 ? null : values[row])));
    }),
    { ...SEEDED, numRuns: 200 },
  );
});

test("slices joined again are the whole", () => {
  fc.assert(
    fc.property(anyColumn, fc.integer({ min: 1, max: 17 }), ({ type, values }, step) => {
      const batch = { rows: values.length, columns: [columnFromValues(type, values)] };
      const slices = [];
      for (let start = 0; start <= values.length; start += step) slices.push(sliceBatch(batch, start, start + step));
      expect(concatBatches(slices).columns.map((column) => column && columnToValues(column))).toEqual([values]);
    }),
    { ...SEEDED, numRuns: 200 },
  );
});

test("a null column of any type is all null", () => {
  fc.assert(
    fc.property(anyType, (type) => void expect(columnToValues(nullColumn(type, 9))).toEqual(Array(9).fill(null))),
    SEEDED,
  );
});

test("rows keep their lines and styles", () => {
  const column = { ...columnFromValues(parseType("int32"), [0, 1, 2, 3]), styles: Uint8Array.of(0, 1, 2, 3) };
  const batch = { rows: 4, columns: [column, null], origin: { file: "a.csv", firstLine: 10 } };
  const joined = concatBatches([takeBatch(batch, Int32Array.of(3, 1)), sliceBatch(batch, 2, 3)]);
  expect(joined.origin).toEqual({ file: "a.csv", firstLine: 10, lines: Int32Array.of(3, 1, 2) });
  expect(joined.columns).toMatchObject([{ styles: Uint8Array.of(3, 1, 2) }, null]);
});

test("a field is null where its struct is", () => {
  const column = columnFromValues(parseType("struct<a: struct<b: int32>>"), [{ a: { b: 1 } }, { a: { b: 2 } }]);
  expect(columnToValues(childColumn({ ...column, validity: Uint8Array.of(2) }, [0, 0]))).toEqual([null, 2]);
});

test.each([
  ["text", "x".repeat(1 << 20)],
  ["list<text>", ["x".repeat(1 << 20)]],
])("repeating a large %s value is refused before memory is taken", (type, value) => {
  const column = columnFromValues(parseType(type), [value]);
  expect(() => takeColumn(column, new Int32Array(100_000))).toThrow("more than 512 MiB");
});
