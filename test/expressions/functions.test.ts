import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { FAMILIES } from "../../host/src/expressions/functions/index.ts";
import { Batch } from "../../host/src/index.ts";
import { packagePath } from "../../host/src/support/paths.ts";
import { functionsPage } from "../../scripts/functions-page.ts";
import { valuesOf } from "./support.ts";

const ONE_ROW = Batch.fromRows([{ n: 1 }]);
const asText = (call) => `coalesce(cast(${call} as text), 'null')`;

async function expectAll(cases, input = ONE_ROW) {
  const values = await valuesOf(
    cases.map(([call]) => asText(call)),
    input,
  );
  expect(cases.map(([call], at) => [call, values[at][0]])).toEqual(cases);
}

test("every example of the function reference gives its result", async () => {
  await expectAll(Object.values(FAMILIES).flatMap((family) => family.map(({ example }) => example)));
});

test("the function reference matches the source (`npm run docs` renews it)", () => {
  expect(readFileSync(packagePath("docs/functions.md"), "utf8")).toBe(functionsPage());
});

test("operators bind as in SQL, and logic has three values", async () => {
  await expectAll([
    ["1 + 2 * 3 - -4", "11"],
    ["-2 ^ 2", "4"],
    ["2 ^ 3 ^ 2", "64"],
    ["not 1 = 2 and 3 between 1 and 5 or false", "true"],
    ["'a' || 1 + 2", "a3"],
    ["1 is null is null", "false"],
    ["null and false", "false"],
    ["null or false", "null"],
    ["1 not in (2, null)", "null"],
    ["3 in (9, 1, 7, 3, 5)", "true"],
    ["'a_c' like 'a!_c' escape '!'", "true"],
    ["'abc' like 'a!_c' escape '!'", "false"],
    ["' ab '.trim().upper() /* chained */", "AB"],
    ["{a: 1, b: {c: 'x'}}.b.c", "x"],
    [`'{"a": {"b": [4, 5]}}'::json.a.b[1]`, "5"],
    ["('[1, 2]'::bigint[])[2]", "2"],
    [`('{"k": 7}'::map<text, int64>)['k']`, "7"],
    ["-9223372036854775808", "-9223372036854775808"],
    ["99999999999999999999 + 0.5", "99999999999999999999.5"],
  ]);
});

test("the differences from DuckDB are those that the manual lists", async () => {
  await expectAll([
    ["try(1 / 0)", "null"],
    ["try(sqrt(-1))", "null"],
    ["try(1e308 * 10)", "null"],
    ["2147483647 + 1", "2147483648"],
    ["typeof(floor(1))", "int64"],
    ["try_cast('2.5' as int)", "null"],
    [`upper('"a"'::json)`, "A"],
    [`json_extract('[2.50, "\\u00e9"]', '$')`, '[2.50,"\\u00e9"]'],
    ["try(timezone('Europe/Berlin', timestamp '2024-10-27 02:30'))", "null"],
    ["strptime('2024-03-09', '%d/%m/%Y')", "2024-03-09T00:00:00"],
    ["regexp_split_to_array('a b', '\\W*')", '["a","b"]'],
    ["try(regexp_extract('a', 'a', 2))", "null"],
    ["string_split('a', null)", "null"],
  ]);
});

test("a timestamp with a zone is taken apart, cut and moved on that zone's clocks", async () => {
  // The clocks went back from 03:00 to 02:00 on that day, and `twice` is the first 02:30.
  const type = "timestamp(ms, Europe/Berlin)";
  const input = Batch.fromRows([{ eve: "2024-10-26T23:30:00+02:00", twice: "2024-10-27T02:30:00+02:00" }], {
    eve: type,
    twice: type,
  });
  await expectAll(
    [
      ["hour(eve)", "23"],
      ["day(twice)", "27"],
      ["eve + interval 1 day", "2024-10-27T23:30:00+01:00"],
      ["eve + interval 24 hour", "2024-10-27T22:30:00+01:00"],
      ["date_trunc('hour', twice)", "2024-10-27T02:00:00+02:00"],
      ["date_trunc('day', twice + interval 5 hour)", "2024-10-27T00:00:00+02:00"],
      ["date_diff('hour', eve, eve + interval 1 day)", "25"],
      ["date_diff('day', eve, twice)", "1"],
      ["strftime(twice + interval 1 hour, '%H:%M%z')", "02:30+01"],
      ["eve at time zone 'Asia/Kolkata'", "2024-10-27T03:00:00"],
      ["twice >= date '2024-10-27'", "true"],
      ["eve < '2024-10-26 23:31'", "true"],
      ["cast(twice as date)", "2024-10-27"],
    ],
    input,
  );
});
