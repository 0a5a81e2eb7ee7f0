import fc from "fast-check";
import { expect, test } from "vitest";
import { checkProperties, propertiesReference, propertiesSchema } from "../../host/src/step-api/properties/index.ts";
import { compareNumbers, plainNumber } from "../../host/src/step-api/properties/number.ts";

const text = { kind: "text" };
const inputs = {
  in: [
    { name: "Fare", type: text },
    { name: "card", type: text, tags: ["pii"] },
    { name: "who", type: { kind: "struct", fields: [{ name: "city", type: text }] }, tags: ["pii"] },
  ],
  rates: [{ name: "rate", type: text }],
};
const folder = import.meta.dirname;
const check = (declared, given, context = {}) =>
  checkProperties(declared, given, { inputs, folder, form: false, ...context });
const checkOne = (type, p, context?) => check([{ name: "p", ...type }], { p }, context);
const record = {
  kind: "record",
  fields: [
    { name: "fn", ...text, required: true },
    { name: "n", kind: "number", whole: true, default: 1 },
  ],
};

test.each([
  [{ kind: "boolean" }, "FALSE", false],
  [text, true, "true"],
  [{ kind: "character" }, "\\t", "\t"],
  [{ kind: "character" }, "😀", "😀"],
  [{ kind: "number" }, "+1.750e1", "17.50"],
  [{ kind: "number", min: "0.1" }, 0.1, "0.1"],
  [{ kind: "number", whole: true }, "4.0", 4],
  [{ kind: "number", whole: true }, "228930314431312345", 228930314431312345n],
  [{ kind: "column" }, " fare", "Fare"],
  [{ kind: "column", tag: "pii" }, "who.city", "who.city"],
  [{ kind: "column", input: "rates", many: true }, "rate", ["rate"]],
  [{ kind: "column", many: true }, ["tag:pii", "card"], ["card", "who"]],
  [{ kind: "choice", many: true, choices: [{ value: "1" }] }, 1, ["1"]],
  [{ kind: "map", value: text, every: true }, "infer", { "*": "infer" }],
  [{ kind: "functions" }, "functions", ["functions"]],
  [{ kind: "map", value: record }, { total: { fn: "sum" } }, { total: { fn: "sum", n: 1 } }],
  [{ ...text, default: "d" }, null, "d"],
])("a value is read as its declared kind (%#)", (type, given, value) => {
  expect(checkOne(type, given)).toMatchObject({ issues: [], values: { p: value } });
});

test.each([
  [{ kind: "number" }, "17,5", 'Property "p" must be a number such as 17.5, not "17,5".'],
  [{ kind: "number", max: "0.3" }, "0.30000000000000000001", "must be at most 0.3"],
  [{ kind: "number", whole: true, min: "0" }, "-1", "must be at least 0"],
  [{ kind: "number", whole: true }, "1e30", "must fit in 64 bits"],
  [{ kind: "character" }, "ab", "must be one character"],
  [text, ["a"], "takes one value, not a list"],
  [{ kind: "choice", choices: [{ value: "equals" }] }, "equal", 'Did you mean "equals"?'],
  [{ kind: "column" }, "crd", 'Did you mean "card"?'],
  [{ kind: "column", tag: "pii" }, "Fare", 'takes a column tagged "pii"'],
  [{ kind: "column", input: "extra" }, "a", 'input "extra" is not connected'],
  [{ kind: "column", many: true, required: true }, [], "is required"],
  [{ kind: "list", item: record }, [{ fn: "a" }, {}], 'Property "p[1].fn" is required.'],
  [{ kind: "file" }, "no-such.cpy", "it does not exist"],
])("a wrong value is one issue and no value (%#)", (type, given, message) => {
  const { issues, values } = checkOne(type, given);
  expect(issues).toMatchObject([{ property: "p", message: expect.stringContaining(message) }]);
  expect(values).toEqual({});
});

test("all issues come at once, each with its path", () => {
  const declared = [
    { name: "columns", kind: "column", many: true },
    { name: "into", ...text, required: true },
  ];
  expect(check(declared, { colums: 1, columns: ["card", "tip"] }).issues).toMatchObject([
    { code: "property-unknown", path: ["colums"], message: expect.stringContaining('"columns"?') },
    { code: "unknown-column", path: ["columns", 1] },
    { code: "property-required", path: ["into"] },
  ]);
});

test("named columns and files are listed, and other properties can be passed on", () => {
  const declared = [
    { name: "c", kind: "column", many: true },
    { name: "f", kind: "file" },
  ];
  const result = check(declared, { c: ["who.city", "who"], f: "properties.test.ts", more: 1 }, { allowOthers: true });
  expect(result).toMatchObject({
    issues: [],
    others: { more: 1 },
    columns: [{ input: "in", index: 2 }],
    files: [import.meta.filename],
  });
  expect(Buffer.from(result.values.f.bytes).toString()).toContain("this very text");
});

test("a plugin's default never makes the host open a file or a plugin", () => {
  const declared = [
    { name: "a", kind: "file", default: "properties.test.ts" },
    { name: "b", kind: "record", fields: [{ name: "f", kind: "file" }], default: { f: "properties.test.ts" } },
    { name: "c", kind: "functions", default: ["./other.wasm"] },
  ];
  expect(check(declared, {})).toEqual({ values: {}, others: {}, issues: [], columns: [], files: [] });
});

test("a form may name a column before its input is connected", () => {
  expect(checkOne({ kind: "column" }, "a", { inputs: {}, form: true }).issues).toEqual([]);
});

test("keys such as __proto__ are ordinary keys", () => {
  const { values } = checkOne({ kind: "map", value: text }, JSON.parse('{"__proto__": "a", "constructor": "b"}'));
  expect(Object.entries(values.p)).toEqual([
    ["__proto__", "a"],
    ["constructor", "b"],
  ]);
});

test("exact numbers keep the value and order of any float", () => {
  const float = fc.double({ noNaN: true, noDefaultInfinity: true });
  const property = fc.property(float, float, (a, b) => {
    const [left, right] = [plainNumber(String(a)), plainNumber(String(b))];
    expect(Number(left)).toBe(a + 0);
    expect(compareNumbers(left, right)).toBe(Number(a > b) - Number(a < b));
  });
  fc.assert(property, { seed: 3, numRuns: 500 });
});

test("one declaration gives the JSON Schema and the reference", () => {
  const declared = [
    { name: "keep", kind: "number", whole: true, min: "0", default: 4, help: "How many | stay." },
    { name: "values", kind: "map", value: record, required: true },
  ];
  expect(propertiesSchema(declared)).toMatchObject({
    required: ["values"],
    additionalProperties: false,
    properties: {
      keep: { default: 4, anyOf: [{ type: "integer", minimum: 0 }, { type: "string" }] },
      values: { additionalProperties: { required: ["fn"] } },
    },
  });
  expect(propertiesReference(declared).split("\n").slice(2, 5)).toEqual([
    "| `keep` | whole number from 0 | `4` | How many \\| stay. |",
    "| `values` | map to record | required |  |",
    "| `values.*.fn` | text | required |  |",
  ]);
});
