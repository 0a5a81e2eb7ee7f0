import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { convert, hostFor, jsonLines, read, SPLITS, saved } from "./files.ts";

describe.each(SPLITS)("in chunks of %j", (split) => {
  test("escaped text and short rows come back as they were", async () => {
    const value = fc.string({
      unit: fc.constantFrom("a", "é", ",", '"', "\\", "\n", "\r\n"),
      minLength: 1,
      maxLength: 70,
      size: "max",
    });
    const row = fc.array(fc.tuple(value, fc.boolean()), { minLength: 1, maxLength: 3 });
    const field = ([text, quoted]: [string, boolean]) =>
      quoted ? `"${text.replace(/["\\]/g, "\\$&")}"` : text.replace(/\r\n|[\n",\\]/g, "\\$&");
    const property = fc.asyncProperty(fc.array(row, { maxLength: 8 }), async (rows) => {
      const content = `a,b,c\n${rows
        .map(
          (cells) =>
            `x${field([cells[0][0], false])}${cells
              .slice(1)
              .map((cell) => `,${field(cell)}`)
              .join("")}\n`,
        )
        .join("")}`;
      const settings = { escape: "\\", "short-rows": "pad", header: true, skip: 0 };
      const expected = rows.map(([a, b, c]) => ({ a: `x${a[0]}`, b: b?.[0] ?? null, c: c?.[0] ?? null }));
      expect(await read("a.csv", content, settings, split)).toMatchObject({ rows: expected, errors: [] });
    });
    await fc.assert(property, { numRuns: 8, seed: 4 });
  });

  test("a quote that joins whole rows of a TSV file asks for `quote`", async () => {
    const content = 'id\ttitle\tyear\n1\t"Open road\t1990\n2\tPlain\t1991\n3\tSingle 12"\t1992\n4\tLast\t1993\n';
    await expect(read("a.tsv", content, {}, split)).rejects.toMatchObject({
      code: "ambiguous-quote",
      problems: [{ line: 2 }],
    });
    expect((await read("a.tsv", content, { quote: "none" }, split)).rows).toHaveLength(4);
    expect((await read("a.tsv", content, { quote: '"' }, split)).rows).toHaveLength(2);
    expect((await read("a.tsv", 'id\tnote\n1\t"two\nlines"\n', {}, split)).rows).toEqual([
      { id: "1", note: "two\nlines" },
    ]);
  });
});

test("a backslash before a quote names `escape`, which leaves other backslashes alone", async () => {
  const content = 'id,t\n1,"say \\"hi\\" now"\n2,C:\\temp\n3,\\N\n';
  expect((await read("a.csv", content)).errors[0].message).toContain("`escape: \\`");
  const { rows } = await read("a.csv", content, { escape: "\\", nulls: ["\\N"] });
  expect(rows.map(({ t }) => t)).toEqual(['say "hi" now', "C:\\temp", null]);
});

test("a short row names `short-rows`, and a long one is rejected even so", async () => {
  const content = "a,b,c\n1,2\n3\n4,5,6,7\n";
  expect((await read("a.csv", content)).errors[0].message).toContain("`short-rows: pad`");
  expect(await read("a.csv", content, { "short-rows": "pad" })).toMatchObject({
    rows: [
      { a: "1", b: "2", c: null },
      { a: "3", b: null, c: null },
    ],
    errors: [{ code: "ragged-row", line: 4 }],
  });
});

const RUNS = [
  "=1+1",
  " =A1",
  "\t=A1",
  "+SUM(A1)",
  "-2+3+cmd|' /C calc'!A0",
  "@SUM(1)",
  '+ HYPERLINK ("x")',
  "-1+LOG10 (5)",
];
const INERT = [
  "-1.5",
  "+1 (555) 010-0199",
  "+44(0)20 7946",
  "@ann",
  "@ann (sales)",
  "- see below (twice)",
  "a=b",
  "-",
  "f(x)",
];

test.each(["b.csv", "b.tsv"])("%s guards and counts what a spreadsheet would run, and nothing else", async (name) => {
  const path = saved("a.jsonl", jsonLines([...RUNS, ...INERT].map((text) => ({ id: 1, "=name": text }))));
  const out = saved(name, "");
  const steps = { read: { use: "read", with: { path } }, out: { use: "write", with: { path: out } } };
  const summary = await (await hostFor(SPLITS[1])).run({ steps });
  expect(summary.steps[1].counters).toEqual({ "guarded-formulas": RUNS.length + 1 });
  const written = await read(name, await convert(path, name));
  expect(written.rows.map((row) => row["'=name"])).toEqual([...RUNS.map((text) => `'${text}`), ...INERT]);
  const plain = await read(name, await convert(path, name, { out: { dialect: "plain" } }));
  expect(plain.rows.map((row) => row["=name"])).toEqual([...RUNS, ...INERT]);
});
