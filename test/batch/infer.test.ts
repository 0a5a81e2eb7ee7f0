import fc from "fast-check";
import { expect, test } from "vitest";
import { type ConvertOptions, converter } from "../../host/src/batch/convert/index.ts";
import { doubtedMark, inferredType, provenMark } from "../../host/src/batch/convert/infer.ts";
import { mergeFindings, noFindings, Surveyor } from "../../host/src/batch/convert/survey.ts";
import { formatType } from "../../host/src/batch/schema.ts";
import { columnFromValues } from "../../host/src/batch/values.ts";
import { SEEDED } from "./arbitraries.ts";

const textColumn = (values: (string | null)[]) => columnFromValues({ kind: "text" }, values);

function guessOf(values: (string | null)[], options: ConvertOptions = {}) {
  return new Surveyor(options).survey(textColumn(values));
}

const CASES: [(string | null)[], string, ConvertOptions?][] = [
  [["1", null, "", " -20 ", "0"], "int64"],
  [["1", "2.5", "-0.125"], "decimal(18,3)"],
  [["1.00", "2.50"], "decimal(18,2)"],
  [["1.0", "2.25"], "decimal(18,2)"],
  [["1.9", "1.10"], "text"],
  [["1", "1.0"], "text"],
  [["2024.1.5"], "text"],
  [["2024.01.05"], "date"],
  [["20240309T140500Z"], "timestamp(us, UTC)"],
  [["Sat, 09Mar2024 14:05:00 GMT"], "timestamp(us, UTC)"],
  [["1,200", "104,725", "9,125"], "text"],
  [["104,7", "1,234", "1.234,5"], "decimal(18,3)"],
  [["1,234.50", "7.25"], "decimal(18,2)"],
  [["1,200", "1,200,300"], "int64"],
  [["1.200", "104,7"], "text"],
  [["1.200", "104,7"], "decimal(18,1)", { decimalMark: "unknown" }],
  [["1.200", "0.125"], "decimal(18,3)", { decimalMark: "unknown" }],
  [["1.200", "950"], "text", { decimalMark: "unknown" }],
  [["192.168.100.200"], "text"],
  [["12345678901234567890.5"], "decimal(38,1)"],
  [["1.5", "1e-7"], "float64"],
  [["TRUE", "false"], "bool"],
  [["2024-03-09", "9 March 2024"], "date"],
  [["14:05", "2:05 PM"], "time"],
  [["2024-03-09", "2024-03-09 14:05"], "timestamp"],
  [["2024-03-09T14:05:00.123456789"], "timestamp(ns)"],
  [["2024-03-09T14:05+01:00"], "timestamp(us, UTC)"],
  [["2024-03-09 14:05"], "timestamp(us, Europe/Berlin)", { timeZone: "Europe/Berlin" }],
  [["1.234,5", "2"], "decimal(18,1)", { locale: "de" }],
  [["03/04/2024"], "date", { locale: "en-GB" }],
  [[null, ""], "text"],
  [["501", "00501"], "text"],
  [["4024007124352922"], "text"],
  [["+15551234567"], "text"],
  [["12E3"], "text"],
  [["1."], "text"],
  [["1,2,3"], "text"],
  [["555 123 456"], "text"],
  [["1", "true"], "text"],
  [["yes", "no"], "text"],
  [["1e-7", "0.12345678901234567891"], "text"],
  [["03/04/2024"], "text"],
  [["13/04/2024", "04/13/2024"], "text"],
  [["2024-03-09T14:05Z", "2024-03-09T14:05"], "text"],
  [["2024-03-09T14:05:00.123456789", "1500-01-01"], "text"],
  [["2024-10-27 02:30"], "text", { timeZone: "Europe/Berlin" }],
];

test.each(CASES)("%j is %s", (values, name, options) => {
  expect(formatType(inferredType(guessOf(values, options), options) ?? { kind: "text" })).toBe(name);
});

test("a mark is in doubt only where no value proves it", () => {
  const doubt = (...values) => doubtedMark(guessOf(values, { decimalMark: "unknown" }));
  expect([doubt("1.200", "950"), doubt("1,200"), doubt("1.200", "2.5"), doubt("7")]).toEqual([
    ".",
    ",",
    undefined,
    undefined,
  ]);
});

test("a guess is the same however the values are shared out, and every value converts exactly", () => {
  const related = fc
    .array(fc.constantFrom(...CASES), { minLength: 1, maxLength: 2 })
    .chain((cases) => fc.shuffledSubarray(cases.flatMap(([values]) => values)));
  fc.assert(
    fc.property(related, fc.constantFrom({}, { decimalMark: "unknown" }), (values, options) => {
      const merged = values.map((value) => guessOf([value], options)).reduceRight(mergeFindings, noFindings());
      const type = inferredType(guessOf(values, options));
      expect(inferredType(merged)).toEqual(type);
      const exact = { exact: true, decimalMark: provenMark(merged) };
      if (type) expect(converter({ kind: "text" }, type, exact)(textColumn(values)).failures).toEqual([]);
    }),
    { ...SEEDED, numRuns: 1500 },
  );
});
