import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Batch } from "../../host/src/index.ts";
import { SEEDED, sampleTable } from "../batch/arbitraries.ts";
import { read, write } from "../pipeline/steps.ts";
import { folderWith } from "../support/run.ts";
import { hostWith, runStep } from "./support.ts";

const of = (column: string, ...fns: string[]) => Object.fromEntries(fns.map((fn) => [fn, { fn, column }]));
const ALL = ["count", "sum", "avg", "min", "max", "first", "last", "join"];

test("works on numbers in text exactly, leaves out nulls, and keeps the order of first rows", async () => {
  const input = "k,v\nb,10\n,0.1\nb,9\na,\n,0.20\nb,\nb,-1.5\n";
  const { lines } = await runStep(
    "aggregate",
    { by: ["k"], values: { rows: { fn: "count" }, ...of("v", ...ALL) } },
    input,
  );
  expect(lines).toEqual([
    "k,rows,count,sum,avg,min,max,first,last,join",
    'b,4,3,17.5,5.8333333333,-1.5,10,10,-1.5,"10,9,-1.5"',
    ',2,2,0.30,0.15,0.1,0.20,0.1,0.20,"0.1,0.20"',
    "a,1,0,,,,,,,",
  ]);
});

test("gives one row for no input without `by`, and none with it", async () => {
  expect((await runStep("aggregate", { values: of("v", "count", "sum") }, "k,v\n")).lines).toEqual(["count,sum", "0,"]);
  expect((await runStep("aggregate", { by: ["k"] }, "k,v\n")).lines).toEqual(["k"]);
});

test.each([
  ["int32", [2147483647, 2147483647], 4294967294n, "2147483647.0000000000"],
  ["int64", [2n ** 63n - 1n, 2n ** 63n - 1n], "18446744073709551614", "9223372036854775807.0000000000"],
  ["decimal(5,2)", ["0.01", "-0.04"], "-0.03", "-0.0150000000"],
  ["float64", [1e16, 1, 1, -1e16], 2, 0.5],
  ["float64", [Number.POSITIVE_INFINITY, 1], Number.POSITIVE_INFINITY, Number.POSITIVE_INFINITY],
])("sums %s without losing a digit", async (type, v, sum, avg) => {
  const { out } = await runStep("aggregate", { values: of("v", "sum", "avg") }, Batch.fromColumns({ v }, { v: type }));
  expect(out.toRows()).toEqual([{ sum, avg }]);
});

test("fails on a sum of more than 38 digits", async () => {
  const run = runStep("aggregate", { values: of("v", "sum") }, `v\n${"9".repeat(38)}\n1\n`);
  await expect(run).rejects.toMatchObject({ code: "too-many-digits" });
});

test.each([
  ["text", ["10", "9"]],
  ["bool", [false, true]],
  ["date", ["1969-01-01", "2024-01-01"]],
  ["timestamp(ms)", ["1969-01-01T00:00:00", "2024-01-01T00:00:00"]],
  ["float32", [-1, Number.NaN]],
  ["decimal(38,0)", [`-${"9".repeat(38)}`, "9".repeat(38)]],
])("orders a %s by its value", async (type, values) => {
  const input = Batch.fromColumns({ v: [values[1], null, values[0], values[1]] }, { v: type });
  const [max, , min] = input.toColumns().v;
  expect((await runStep("aggregate", { values: of("v", "min", "max") }, input)).out.toRows()).toEqual([{ min, max }]);
});

test("groups by columns of every type", async () => {
  const { schema, rows } = sampleTable(20);
  const exact = schema.filter(({ type }) => !type.kind.startsWith("float"));
  const given = { by: exact.map(({ name }) => name), values: { n: { fn: "count" } } };
  const { out } = await runStep("aggregate", given, Batch.fromRows([...rows, ...rows], exact));
  expect(out.toRows()).toEqual(
    Batch.fromRows(rows, exact)
      .toRows()
      .map((row) => ({ ...row, n: 2n })),
  );
});

test("the two zeros of floats are one group", async () => {
  const { lines } = await runStep(
    "aggregate",
    { by: ["v"], values: { n: { fn: "count" } } },
    Batch.fromColumns({ v: [0, -0, 0.5] }),
  );
  expect(lines).toEqual(["v,n", "0,2", "0.5,1"]);
});

test("merges many groups from two workers into what one pass gives", async () => {
  const rows = fc.sample(fc.tuple(fc.noBias(fc.nat(20_000)), fc.integer({ min: 1, max: 999 })), {
    ...SEEDED,
    numRuns: 25_000,
  });
  const groups = new Map<number, number[]>();
  for (const [key, value] of rows) groups.set(key, [...(groups.get(key) ?? []), value]);
  const expected = [...groups].map(([key, values]) =>
    [key, values.reduce((a, b) => a + b), Math.min(...values), values[0], values.at(-1), values.join("|")].join(),
  );
  const values = { ...of("v", "sum", "min", "first", "last"), join: { fn: "join", column: "v", delimiter: "|" } };
  const given = { by: ["k"], functions: ["functions"], values: { ...values, ...of("v", "geometric_mean") } };
  const { lines } = await runStep("aggregate", given, `k,v\n${rows.join("\n")}\n`, { workers: 2, batchBytes: 8192 });

  const cells = lines.slice(1).map((line) => line.split(","));
  expect(cells.map((row) => row.slice(0, -1).join())).toEqual(expected);
  const means = [...groups.values()].map((group) => group.reduce((a, b) => a * b ** (1 / group.length), 1));
  expect(cells.filter((row, index) => !(Math.abs(Number(row.at(-1)) / means[index] - 1) < 1e-12))).toEqual([]);
});

async function asJson(csv: string, given: object, reading = {}) {
  const folder = folderWith({ "in.csv": csv });
  const steps = {
    rows: read("in.csv", reading),
    totals: { use: "aggregate", with: given },
    out: write("out.jsonl"),
    typed: write("out.arrow", "totals"),
  };
  await (await hostWith()).run({ steps }, { cwd: folder.path });
  return { text: folder.read("out.jsonl"), typed: Batch.fromArrow(readFileSync(folder.at("out.arrow"))) };
}

test("sums and averages of text are numbers in JSON and in typed files, each with its own digits", async () => {
  const { text, typed } = await asJson("k,v\na,1.10\na,2\nb,1.9\nc,\n", { by: ["k"], values: of("v", "sum", "avg") });
  expect(text).toBe(
    '{"k":"a","sum":3.10,"avg":1.55}\n{"k":"b","sum":1.9,"avg":1.9}\n{"k":"c","sum":null,"avg":null}\n',
  );
  expect(typed.schema.map(({ type }) => type.kind)).toEqual(["text", "decimal", "decimal"]);
});

test.each([
  ["2023-12-31", "2024-01-05", {}],
  ["2024-01-01T09:00:00+02:00", "2024-01-01 08:00:00.1234567", {}],
  ["0001-01-01", "9999-12-31", {}],
  ["9:30", "10:15", {}],
  ["30/9/2024", "1/10/2024", { locale: "en-GB" }],
  ["31.12.2023", "05.01.2024", { pattern: "dd.MM.yyyy" }],
])("min and max order the text %s and %s as times, and give it as written", async (min, max, reading) => {
  const csv = `k,v\na,${max}\na,${min}\na,\nb,10\nb,9\n`;
  const { text } = await asJson(csv, { by: ["k"], values: of("v", "min", "max") }, reading);
  expect(text).toBe(`${JSON.stringify({ k: "a", min, max })}\n{"k":"b","min":"9","max":"10"}\n`);
});

test("min and max reject what has no order, and fail on a group of both numbers and dates", async () => {
  const { lines, errors } = await runStep("aggregate", { values: of("v", "max") }, "v\n9\nNA\n3/4/2024\n100\n");
  expect(lines).toEqual(["max", "100"]);
  expect(errors.map(({ _error }) => _error.message)).toEqual([
    expect.stringMatching(/"NA".*`nulls`/),
    expect.stringMatching(/"3\/4\/2024".*`locale`/),
  ]);
  const mixed = runStep("aggregate", { values: of("v", "max") }, "v\n9\n2024-01-01\n");
  await expect(mixed).rejects.toMatchObject({ code: "mixed-values" });
});

test("a row of one group never changes the result of another", async () => {
  const odd = ["1.2345", "2024-01-01", "NA", "007", "1e3", "3/4/2024", "12:30", ""];
  const base = "k,v\na,9\na,100.0\nb,0.5\nb,-2\n";
  const given = { by: ["k"], values: of("v", ...ALL) };
  const dates = "k,v\na,2024-10-01\na,2024-09-30\nb,2023-01-01\n";
  for (const [csv, properties] of [
    [base, given],
    [dates, { by: ["k"], values: of("v", "min", "max") }],
  ] as const) {
    const { lines } = await runStep("aggregate", properties, csv);
    for (const value of odd) {
      expect((await runStep("aggregate", properties, `${csv}c,${value}\n`)).lines.slice(0, 3), value).toEqual(lines);
    }
  }
});

test("a sum of floats is the exact sum rounded once, in any order and on any workers", async () => {
  const term = fc.tuple(fc.integer({ min: -7, max: 7 }), fc.constantFrom(0, 1, 52, 53, 54, 106, 107, 160, 300));
  const groups = fc.sample(fc.array(term, { minLength: 1, maxLength: 12 }), { ...SEEDED, numRuns: 2000 });
  const rows = groups
    .flatMap((terms, k) => terms.map(([m, e], at) => ({ k, at, v: m * 2 ** e })))
    .sort((a, b) => a.at - b.at);
  const exact = groups.map((terms) => Number(terms.reduce((sum, [m, e]) => sum + (BigInt(m) << BigInt(e)), 0n)));
  const input = Batch.fromRows(rows, { v: "float64" });
  for (const options of [{ workers: 1 }, { workers: 2, batchRows: 500 }]) {
    const { out } = await runStep("aggregate", { by: ["k"], values: of("v", "sum") }, input, options);
    expect(out.toColumns().sum).toEqual(exact);
  }
});

test("reports every bad entry at once", async () => {
  const values = { a: { fn: "median", column: "v" }, b: { fn: "sum" }, c: { fn: "sum", column: "v" } };
  const run = runStep("aggregate", { values }, Batch.fromColumns({ v: [true] }));
  await expect(run).rejects.toThrow(/no function "median".*needs one column.*which is a bool/s);
});
