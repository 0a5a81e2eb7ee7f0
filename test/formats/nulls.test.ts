import { expect, test } from "vitest";
import { read, SPLITS } from "./files.ts";

test.each(SPLITS)("only the listed words become null, before types are inferred (%j)", async (split) => {
  const content = 'n,land\n9,NAM\nNA,"n/a"\n100,na\n';
  const { rows } = await read("a.csv", content, { nulls: ["NA", "n/a"], types: { "*": "infer" } }, split);
  expect(rows).toEqual([
    { n: 9, land: "NAM" },
    { n: null, land: null },
    { n: 100, land: "na" },
  ]);
});

test("without `nulls`, NA is text", async () => {
  expect((await read("a.csv", "land\nNA\n")).rows).toEqual([{ land: "NA" }]);
});

test("words and numbers become null in typed and mixed columns too", async () => {
  const content = '{"a":-999,"b":"NA","c":1.25}\n{"a":-9990,"b":5,"c":-999}\n';
  expect((await read("a.jsonl", content, { nulls: ["NA", -999], types: { b: "int64" } })).rows).toEqual([
    { a: null, b: null, c: 1.25 },
    { a: -9990, b: 5, c: null },
  ]);
});
