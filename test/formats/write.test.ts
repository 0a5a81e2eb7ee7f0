import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { convert, jsonLines, read, SPLITS, saved } from "./files.ts";

const unit = fc.constantFrom(...'aaaa ,;|#"\\\n\r\t\0\x1f\x7fé😀', "0123456789abcdef");
const cell = fc.option(fc.oneof(fc.string({ unit }), fc.stringMatching(/^[a-z]{1,70}$/)));
const table = fc
  .uniqueArray(
    fc.string({ unit, minLength: 1, maxLength: 4 }).filter((name) => name.trim() !== ""),
    { minLength: 1, maxLength: 4 },
  )
  .chain((names) =>
    fc.array(fc.record(Object.fromEntries(names.map((name) => [name, cell]))), { minLength: 1, maxLength: 20 }),
  );

function plainCsv(rows: Record<string, string | null>[]): string {
  const spell = (value: string | null) =>
    value !== null && /^$|[,"\r\n]/.test(value) ? `"${value.replaceAll('"', '""')}"` : (value ?? "");
  return rows.map((row) => `${Object.values(row).map(spell).join(",")}\n`).join("");
}

test("any text goes to CSV as a plain writer spells it, and comes back the same", async () => {
  const property = fc.asyncProperty(table, async (rows) => {
    const content = await convert(saved("a.jsonl", jsonLines(rows)), "a.csv");
    if (Object.keys(rows[0]).length > 1) expect(content.slice(-plainCsv(rows).length)).toBe(plainCsv(rows));
    expect((await read("a.csv", content, { header: true, "empty-rows": "keep" })).rows).toEqual(rows);
  });
  await fc.assert(property, { numRuns: 60, seed: 1 });
});

test.each(SPLITS)("a .json file is one array, in chunks of %j", async (split) => {
  const rows = Array.from({ length: 30 }, (_, n) => ({ n, text: `"${n}"\n` }));
  expect(JSON.parse(await convert(saved("a.jsonl", jsonLines(rows)), "b.json", {}, split))).toEqual(rows);
  expect(JSON.parse(await convert(saved("a.csv", "a,b\n"), "b.json", {}, split))).toEqual([]);
});

test("JSON that spans lines stays on one line of JSON Lines", async () => {
  const { rows } = await read("a.json", '[{"a": {\r\n"b": 1}}, {"a": 2}]');
  expect(rows).toEqual([{ a: { b: 1 } }, { a: 2 }]);
});

test("the delimiter follows the extension, and each setting is honoured", async () => {
  const path = saved("a.csv", "a,b\n1,x;'y\n");
  expect(await convert(path, "b.TSV")).toBe("a\tb\n1\tx;'y\n");
  const out = { delimiter: ";", quote: "'", header: false, "line-end": "crlf" };
  expect(await convert(path, "b.csv", { out })).toBe("1;'x;''y'\r\n");
});

test("`dialect: excel` keeps formulas as text, and signed numbers as numbers", async () => {
  const cells = ["=1+1", "@SUM(A1)", "+cmd", "-2+3", " =A1", "\tx", "-1.5", "+2e-3", "a=b"];
  const path = saved("a.jsonl", jsonLines(cells.map((cell) => ({ "=name": cell }))));
  const lines = (await convert(path, "b.csv", { out: { dialect: "excel" } })).split("\r\n");
  expect(lines).toEqual(['\ufeff"\'=name"', ...cells.map((cell, at) => (at < 6 ? `"'${cell}"` : cell)), ""]);
});

test("a row that the encoding cannot hold leaves the file as it was", async () => {
  const target = saved("kept.csv", "before");
  const run = convert(saved("a.csv", "a\n€\n水\n"), "kept.csv", { out: { encoding: "windows-1252" } });
  await expect(run).rejects.toMatchObject({ code: "not-encodable" });
  expect(readFileSync(target, "utf8")).toBe("before");
});

test.each([
  ["windows-1252", Buffer.from("a\r\n\x80\xe9\r\n", "latin1")],
  ["utf-16le", Buffer.from("\ufeffa\r\n€é\r\n", "utf16le")],
  ["utf-16", Buffer.from("\ufeffa\r\n€é\r\n", "utf16le")],
])("`dialect: excel` in %s has one byte-order mark if the encoding has any", async (encoding, expected) => {
  const target = saved("marked.csv", "");
  await convert(saved("a.csv", "a\n€é\n"), "marked.csv", { out: { dialect: "excel", encoding } });
  expect(readFileSync(target)).toEqual(expected);
});
