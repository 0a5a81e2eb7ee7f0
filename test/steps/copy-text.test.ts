import fc from "fast-check";
import { expect, test } from "vitest";
import { converter } from "../../host/src/batch/convert/index.ts";
import { parseType } from "../../host/src/batch/schema.ts";
import { columnFromValues, columnToValues } from "../../host/src/batch/values.ts";
import { countLines, decodeLines, encodeLines, wholeLines } from "../../host/src/connectors/postgres/copy-text.ts";
import { arePlainNumbers } from "../../host/src/connectors/postgres/literals.ts";

const value = fc.option(fc.string({ unit: fc.constantFrom(..."\t\n\r\\N.b\b\f\vé😀") }));
const table = fc.array(fc.tuple(value, value, value), { minLength: 1 });

test("COPY lines give back the values that they were made from, however the stream is cut", async () => {
  await fc.assert(
    fc.asyncProperty(table, fc.integer({ min: 1, max: 40 }), async (rows, size) => {
      const columns = [0, 1, 2].map((at) =>
        columnFromValues(
          { kind: "text" },
          rows.map((row) => row[at]),
        ),
      );
      const bytes = Buffer.from(encodeLines(columns, rows.length).values as Uint8Array);
      async function* chunks() {
        for (let at = 0; at < bytes.length; at += 7) yield bytes.subarray(at, at + 7);
      }
      const decoded: unknown[][] = [];
      for await (const piece of wholeLines(chunks(), size)) {
        const values = decodeLines(piece, countLines(piece), 3).map((column) => columnToValues(column));
        decoded.push(...values[0].map((_, row) => values.map((column) => column[row])));
      }
      expect(decoded).toEqual(rows);
    }),
    { seed: 1 },
  );
});

test("text is sent unconverted only if conversion would give the same number", () => {
  const types = fc.constantFrom("int32", "decimal(4,2)", "decimal(3,0)").map(parseType);
  const texts = fc.string({ unit: fc.constantFrom(..."00199-.,e "), maxLength: 5 });
  let plain = 0;
  for (const [type, text] of fc.sample(fc.tuple(types, texts), { seed: 1, numRuns: 5000 })) {
    const column = columnFromValues({ kind: "text" }, [text]);
    if (!arePlainNumbers(column, type)) continue;
    const [value] = columnToValues(converter(column.type, type, { exact: true })(column).column);
    expect(value !== null && Number(value) === Number(text), text).toBe(true);
    plain++;
  }
  expect(plain).toBeGreaterThan(300);
});
