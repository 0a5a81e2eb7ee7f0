import { expect, test } from "vitest";
import { profileOf } from "../../host/src/server/workbench/profile.ts";
import { indented } from "../../host/ui/preview/indent.ts";

test("a profile of numbers has even ranges that hold every value", () => {
  const profile = profileOf([...Array.from({ length: 120 }, (_, at) => String(at - 20)), null], "text");
  expect(profile).toMatchObject({ rows: 121, nulls: 1, distinct: 120, range: ["-20", "99"] });
  expect(profile.bars.map(({ count }) => count)).toEqual(Array(12).fill(10));
});

test("a profile of text has the commonest values first", () => {
  const { bars, range } = profileOf(["a", "b\n", "b\n"], "text");
  expect([bars, range]).toEqual([
    [
      { label: "b\\n", count: 2 },
      { label: "a", count: 1 },
    ],
    undefined,
  ]);
});

test("nested values are indented as JSON.stringify would, with long numbers intact", () => {
  const value = { a: [1, { b: 'x,"{:' }], c: [], d: {} };
  expect(indented(JSON.stringify(value))).toBe(JSON.stringify(value, null, 2));
  expect(indented("[228930314431312345]")).toContain("228930314431312345");
});
