import fc from "fast-check";
import { expect, test } from "vitest";
import { read, SPLITS } from "./files.ts";

const WIDTHS = { format: "fixed-width", widths: [4, 3] };

test.each(SPLITS)("widths count characters, with any line end, in chunks of %j", async (split) => {
  const cell = fc.string({ unit: fc.constantFrom(..."aé😀"), minLength: 1, maxLength: 3 });
  const rows = fc.array(fc.record({ name: cell, n: fc.option(cell) }));
  const property = fc.asyncProperty(rows, fc.constantFrom("\n", "\r\n", "\r"), async (expected, end) => {
    const lines = expected.map(({ name, n }) => name + " ".repeat(4 - [...name].length) + (n ?? ""));
    expect((await read("a.txt", ["namen", ...lines].join(end), WIDTHS, split)).rows).toEqual(expected);
  });
  await fc.assert(property, { numRuns: 10, seed: 1 });
});

test("`names` takes the place of a header, after the lines to skip", async () => {
  const { rows } = await read("a.txt", "Title\nAnn  07\n", { ...WIDTHS, names: ["a", "b"], skip: 1, trim: false });
  expect(rows).toEqual([{ a: "Ann ", b: " 07" }]);
});

test("text past the last column and bad bytes reject their line, and blank lines are counted", async () => {
  const { rows, errors, empty } = await read(
    "a.txt",
    Buffer.from("namen\nAnn 1     \n\nBob 1234\nJos\xe91\n", "latin1"),
    WIDTHS,
  );
  expect([rows, empty]).toEqual([[{ name: "Ann", n: "1" }], 1]);
  expect(errors).toMatchObject([
    { code: "long-line", line: 4 },
    { code: "bad-encoding", line: 5 },
  ]);
});
