import fc from "fast-check";
import { expect, test } from "vitest";
import { converter } from "../../host/src/batch/convert/index.ts";
import { flattenJson } from "../../host/src/batch/json.ts";
import { columnFromValues, columnToValues } from "../../host/src/batch/values.ts";
import { anyColumn, SEEDED } from "./arbitraries.ts";
import { convert } from "./convert.ts";

test.each(["text", "json"] as const)("every type comes back from its %s", (kind) => {
  fc.assert(
    fc.property(anyColumn, ({ type, values }) => {
      const written = converter(type, { kind })(columnFromValues(type, values));
      const read = converter({ kind }, type, { parse: true, exact: true })(written.column);
      expect(read.failures).toEqual([]);
      expect(columnToValues(read.column)).toEqual(values);
    }),
    { ...SEEDED, numRuns: 300 },
  );
});

test("JSON is checked as JSON.parse checks it", () => {
  const edit = fc.tuple(fc.nat(), fc.constantFrom(...'{}[]",:\\u0-1.eE+ \ntn', ""));
  fc.assert(
    fc.property(fc.json(), fc.array(edit, { maxLength: 2 }), (json, edits) => {
      const characters = [...json];
      for (const [at, character] of edits) characters[at % characters.length] = character;
      const text = characters.join("");
      let valid = true;
      try {
        JSON.parse(text);
      } catch {
        valid = false;
      }
      // What follows a value in its column must not complete it.
      const bytes = Buffer.from(`${text}0000"]}`);
      expect(flattenJson(bytes, 0, Buffer.byteLength(text))).toBe(valid);
    }),
    { ...SEEDED, numRuns: 5000 },
  );
});

test.each([
  [' [ 1 , "2", null ] ', "list<int32>", [1, 2, null]],
  ['{"b": 228930314431312345}', "struct<a: text, b: int64>", { a: null, b: 228930314431312345n }],
  ['[1, "x"]', "list<int32>", { reason: "has an item that is not a number" }],
  ['{"a": 1, "c": 2}', "struct<a: int32>", { reason: "has a key that is not a field of the struct" }],
  ['{"a": 1, "a": 2}', "struct<a: int32>", { reason: "has a key twice" }],
  ['{"": 1}', "map<int32, int32>", { reason: "has an empty key" }],
  ["{}", "list<int32>", { reason: "is not a JSON array" }],
  ["[".repeat(100_000), "list<json>", { reason: "is not JSON" }],
  ["AQI=", "bytes", Uint8Array.of(1, 2)],
  ["A*QI=", "bytes", { reason: "is not bytes in base64" }],
])("text becomes a nested value or bytes (%#)", (text, to, expected) => {
  expect(convert(text, "text", to)).toEqual(expected);
});

test("text is quoted as JSON unless it is to be parsed", () => {
  expect(convert("[1]", "text", "json")).toBe("[1]");
  expect(convert("[1]", "text", "json", { parse: true })).toEqual([1]);
  expect(convert("a", "json", "text")).toBe('"a"');
  expect(convert("a", "json", "text", { parse: true })).toBe("a");
});

test("a locale applies to JSON's strings and not to its numbers", () => {
  expect(convert('[1.234, "1.234"]', "text", "list<float64>", { locale: "de-DE" })).toEqual([1.234, 1234]);
});

test("nested values convert item by item", () => {
  expect(convert([{ a: "1.5" }], "list<struct<a: text>>", "list<struct<a: float64>>")).toEqual([{ a: 1.5 }]);
});
