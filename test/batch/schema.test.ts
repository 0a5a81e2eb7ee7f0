import fc from "fast-check";
import { expect, test } from "vitest";
import { findColumn, formatType, parseType, sameType, uniqueNames } from "../../host/src/batch/schema.ts";
import { anyType, SEEDED } from "./arbitraries.ts";

test("every type is read back from its name", () => {
  fc.assert(
    fc.property(anyType, (type) => void expect(parseType(formatType(type))).toEqual(type)),
    SEEDED,
  );
});

test.each([
  ["Decimal( 10 , 2 )", "decimal(10,2)"],
  ["decimal(5)", "decimal(5,0)"],
  ["timestamp(Europe/Berlin)", "timestamp(us, Europe/Berlin)"],
  ["timestamp(ms, +05:30)", "timestamp(ms, +05:30)"],
])("%s is %s", (given, name) => expect(formatType(parseType(given))).toBe(name));

test.each([
  ["timestmp", 'Did you mean "timestamp"?'],
  ["decimal", "decimal(10,2)"],
  ["decimal(39,0)", "1 to 38"],
  ["decimal(10", 'Expected ")"'],
  ["map<text>", "map<text, int64>"],
  ["text text", "Expected the end"],
  ["list<".repeat(100_000), "nest at most 32"],
])("a bad type is explained (%#)", (given, advice) => expect(() => parseType(given)).toThrow(advice));

test("any text is a type or a bad-type error", () => {
  const unit = fc.constantFrom("list", "struct", "decimal", "timestamp", "text", ...'<>(),:"\\ 1a');
  fc.assert(
    fc.property(fc.string({ unit }), (text) => {
      try {
        expect(parseType(text)).toHaveProperty("kind");
      } catch (error) {
        expect(error).toHaveProperty("code", "bad-type");
      }
    }),
    { ...SEEDED, numRuns: 2000 },
  );
});

test("types differ by unit, zone and scale", () => {
  expect(sameType(parseType("list<timestamp>"), parseType("list<timestamp(us)>"))).toBe(true);
  expect(sameType(parseType("timestamp"), parseType("timestamp(UTC)"))).toBe(false);
  expect(sameType(parseType("decimal(9,2)"), parseType("decimal(9,3)"))).toBe(false);
});

const schema = Object.entries({
  id: "text",
  ID: "text",
  " Fare ": "text",
  a: "struct<b: text, C: text>",
  "a.b": "text",
}).map(([name, type]) => ({ name, type: parseType(type) }));

test.each([
  ["ID", { path: [1], name: "ID" }],
  ["fare", { path: [2], name: " Fare " }],
  ["A.c", { path: [3, 1], name: "a.C" }],
  ["a.b", { path: [4] }],
  ["Id", { error: expect.stringContaining('"id" or "ID"') }],
  ["a.cc", { error: expect.stringContaining('Did you mean "a.C"?') }],
])("looking for the column %s", (name, found) => expect(findColumn(schema, name)).toMatchObject(found));

test("blank and repeated names become unique, and the others stay", () => {
  expect(uniqueNames(["a", "", "a", "a_2", "a"])).toEqual(["a", "column_2", "a_3", "a_2", "a_4"]);
  expect(uniqueNames(["", "column_1"])).toEqual(["column_1_2", "column_1"]);
});
