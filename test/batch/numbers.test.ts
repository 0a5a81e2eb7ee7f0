import fc from "fast-check";
import { expect, test } from "vitest";
import { converter } from "../../host/src/batch/convert/index.ts";
import { columnFromValues, columnToValues } from "../../host/src/batch/values.ts";
import { SEEDED } from "./arbitraries.ts";
import { convert } from "./convert.ts";

const fails = (words: string) => ({ reason: expect.stringContaining(words) });

test.each([
  ["12.50", undefined, "12.50"],
  [" +7\t", undefined, "7"],
  ["-.5", undefined, "-0.5"],
  ["1.5E3", undefined, "1500"],
  ["25e-3", undefined, "0.025"],
  ["228930314431312345", undefined, "228930314431312345"],
  [`0.${"1".repeat(38)}`, undefined, `0.${"1".repeat(38)}`],
  [`1.${"0".repeat(50)}`, undefined, `1.${"0".repeat(37)}`],
  ["1,234,567.5", undefined, "1234567.5"],
  ["12,34,567", undefined, "1234567"],
  ["1.234,5", "de", "1234.5"],
  ["1.234.567", "de", "1234567"],
  ["12,5", undefined, fails('has a decimal comma or thousands points; set "locale"')],
  ["0,234", "fr", "0.234"],
  ["1\u00a0234\u202f567,8", "fr", "1234567.8"],
  ["1’234.5", undefined, "1234.5"],
  ["\u22123", undefined, "-3"],
  ["١٢٣٫٥", undefined, "123.5"],
  ["－１２．５", undefined, "-12.5"],
  [" ", undefined, null],
  ["1,234", "en-US", "1234"],
  ["1,234", "de_DE", "1.234"],
  ["1.234", "de", "1234"],
  ["1,234", undefined, fails('"locale"')],
  ["1.5", "de-DE", fails('decimal mark is ","')],
  ["12,5", "en-US", fails('decimal mark is "."')],
  ["1".repeat(39), undefined, fails("more than 38 digits")],
  ["1e999999", undefined, fails("more than 38 digits")],
  ["1e-999999", undefined, fails("more than 38 digits")],
  ...["-", ".", "1 2", "1,2,3", "0x10", "10²", "$5", "5%", "NaN", "1e", "1".repeat(5000)].map((text) => [
    text,
    undefined,
    fails("is not a number"),
  ]),
] as [string, string | undefined, unknown][])("reads spelling %# as a number", (text, locale, expected) => {
  expect(convert(text, "text", "number", { locale })).toEqual(expected);
});

test.each([
  ["1.005", "text", "decimal(10,2)", "1.01"],
  ["-1.005", "text", "decimal(10,2)", "-1.01"],
  ["-0.001", "text", "decimal(10,2)", "0.00"],
  ["99.995", "text", "decimal(4,2)", fails("too large for decimal(4,2)")],
  ["7.00", "text", "int32", 7],
  ["7.5", "text", "int32", fails("not a whole number")],
  ["-2147483648", "text", "int32", -2147483648],
  ["2147483648", "text", "int32", fails("too large")],
  ["9223372036854775808", "text", "int64", fails("too large")],
  ["-inf", "text", "float64", Number.NEGATIVE_INFINITY],
  ["1e39", "text", "float32", fails("too large")],
  [1.005, "float64", "decimal(10,2)", "1.01"],
  [Math.fround(0.1), "float32", "number", "0.1"],
  [Number.NaN, "float64", "number", fails("not a number")],
  [228930314431312345n, "int64", "decimal(20,2)", "228930314431312345.00"],
  ["12.50", "decimal(9,2)", "float64", 12.5],
  [true, "bool", "int64", 1n],
  ["1.00", "decimal(9,2)", "bool", true],
  [" Yes", "text", "bool", true],
  ["maybe", "text", "bool", fails("not a bool")],
  [Math.fround(0.1), "float32", "text", "0.1"],
  [Number.NaN, "float64", "json", "NaN"],
])("%s from %s to %s", (value, from, to, expected) => expect(convert(value, from, to)).toEqual(expected));

test.each([
  ["1.005", "text", "decimal(10,2)"],
  ["228930314431312345", "text", "float64"],
  [16_777_217, "int32", "float32"],
  ["1e-400", "text", "float64"],
])("an exact conversion does not round %s from %s to %s", (value, from, to) => {
  expect(convert(value, from, to)).not.toHaveProperty("reason");
  expect(convert(value, from, to, { exact: true })).toHaveProperty("reason");
});

test("floats are read and written as JavaScript does", () => {
  const plain = fc.tuple(fc.maxSafeInteger(), fc.nat(18)).map(([digits, scale]) => digits / 10 ** scale);
  const short = fc.tuple(fc.integer(), fc.nat(9)).map(([digits, scale]) => digits / 10 ** scale);
  fc.assert(
    fc.property(fc.oneof(fc.double(), plain, short), (value) => {
      fc.pre(value !== 0);
      expect(convert(value, "float64", "text")).toBe(String(value));
      expect(convert(String(value), "text", "float64")).toBe(value);
    }),
    { ...SEEDED, numRuns: 2000 },
  );
});

test("the quick path for plain numbers agrees with the general one", () => {
  const jumble = fc.string({ unit: fc.constantFrom(..."00123456789-."), maxLength: 19, size: "max" });
  const text = fc.oneof(jumble, fc.bigInt(0n, 2n ** 64n).map(String));
  const type = fc.constantFrom("number", "int32", "int64", "decimal(12,3)", "decimal(19,0)", "float64", "float32");
  fc.assert(
    fc.property(text, type, fc.boolean(), (plain, to, exact) => {
      expect(convert(plain, "text", to, { exact })).toEqual(convert(` ${plain}`, "text", to, { exact }));
    }),
    { ...SEEDED, numRuns: 3000 },
  );
});

test.each(["en-US", "de-DE", "fr-FR", "de-CH", "en-IN", "sv-SE", "ar-EG", "fa-IR"])(
  "reads what %s writes",
  (locale) => {
    const format = new Intl.NumberFormat(locale);
    for (const value of [0.5, -1.234, 1234, 12_345_678.25]) {
      expect(convert(format.format(value), "text", "float64", { locale })).toBe(value);
    }
  },
);

test("failed rows are null, and the input keeps its own nulls", () => {
  const input = columnFromValues({ kind: "text" }, ["1", null, "x", "4"]);
  const { column, failures } = converter(input.type, { kind: "int32" })(input);
  expect(columnToValues(column)).toEqual([1, null, null, 4]);
  expect(failures).toEqual([{ row: 2, reason: "is not a number" }]);
  expect(columnToValues(input)).toEqual(["1", null, "x", "4"]);
});

test("an unknown locale is refused, so that the machine's is never used", () => {
  for (const locale of ["xx-YY", "not a locale"]) {
    expect(() => convert("1", "text", "int32", { locale })).toThrow("not a known locale");
  }
});
