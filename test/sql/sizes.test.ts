import fc from "fast-check";
import { expect, test } from "vitest";
import { folderWith, testHost } from "../support/run.ts";

const VALUES = {
  bool: (n) => n % 2 === 0,
  int32: (n) => -n,
  int64: (n) => `${n}000000000001`,
  float32: (n) => n / 8,
  float64: (n) => n / 7,
  "decimal(3,1)": (n) => (n % 99) / 10,
  "decimal(9,2)": (n) => `-${n}.25`,
  "decimal(18,4)": (n) => `${n}.0001`,
  "decimal(38,10)": (n) => `-${n}00000000000000000000.5`,
  date: (n) => new Date(n * 864e5).toISOString().slice(0, 10),
  time: (n) => new Date(n * 1001).toISOString().slice(11, 23),
  ...Object.fromEntries(
    ["s", "ms", "us", "ns", "s, UTC", "ns, UTC"].map((unit) => [`timestamp(${unit})`, (n) => new Date(-n * 1e7)]),
  ),
  json: (_, text) => ({ text }),
  bytes: (_, text) => Buffer.from(text).toString("base64"),
  "list<decimal(5,1)>": (n) => Array(n % 3).fill(1.5),
  "struct<a: decimal(4,0), b: text>": (n, b) => ({ a: n, b }),
  "map<text, decimal(20,0)>": (n, text) => ({ [text]: n }),
  text: (_, text) => text,
};

test("every type survives `select *` at any row count and text length", async () => {
  const host = await testHost({ workers: 1 });
  const folder = folderWith();
  const types = Object.fromEntries(Object.keys(VALUES).map((type, at) => [`c${at}`, type]));
  const steps = {
    rows: { use: "read", with: { path: "in.jsonl", types } },
    query: { use: "sql", with: { query: "select * from input" } },
    through: { use: "write", with: { path: "through.jsonl" } },
    direct: { use: "write", from: "rows", with: { path: "direct.jsonl" } },
  };
  const count = fc.oneof(fc.integer({ min: 1, max: 70 }), fc.constantFrom(2047, 2048, 2049));
  const length = fc.oneof(fc.integer({ min: 0, max: 30 }), fc.integer({ min: 31, max: 300 }));
  await fc.assert(
    fc.asyncProperty(count, length, fc.integer({ min: 2, max: 80 }), async (rows, letters, gap) => {
      const row = (_, n) => {
        const text = "é".repeat(n % 2) + "x".repeat(letters);
        const values = Object.values(VALUES).map((value, at) => [
          `c${at}`,
          n && (n + at) % gap === 0 ? null : value(n, text),
        ]);
        return JSON.stringify(Object.fromEntries(values));
      };
      folder.write("in.jsonl", Array.from({ length: rows }, row).join("\n"));
      await host.run({ steps }, { cwd: folder.path });
      expect(folder.read("through.jsonl").split("\n")).toEqual(folder.read("direct.jsonl").split("\n"));
    }),
    { seed: 14, numRuns: process.env.FUZZ ? 150 : 12, endOnFailure: true, examples: [[1, 3, 9]] },
  );
});
