import { describe, expect, test } from "vitest";
import { Batch } from "../../host/src/index.ts";
import { columnAfter, hostWith, runStep } from "./support.ts";

describe("add-percent", () => {
  test("is exact, and rounds halves away from zero", async () => {
    const input = "a\n100\n0.2\n-0.2\n1e2\n12345678901234567890123456789012.34\n\n0.1\n";
    const { lines } = await runStep("add-percent", { column: "a" }, input);
    expect(lines).toEqual([
      "a",
      "117.50",
      "0.24",
      "-0.24",
      "117.50",
      "14506172708950617270895061727089.50",
      "",
      "0.12",
    ]);
  });

  test("takes floats by their shortest digits", async () => {
    const given = { column: "a", percent: "-50", into: "b", scale: 3 };
    expect(await columnAfter("add-percent", given, Batch.fromColumns({ a: [1.005] }), "b")).toEqual(["0.503"]);
  });

  test("rejects what is no number and what would not fit", async () => {
    const { lines, errors } = await runStep("add-percent", { column: "a" }, `a\nten\n${"9".repeat(36)}\n2\n`);
    expect(lines).toEqual(["a", "2.35"]);
    expect(errors).toMatchObject([{ a: "ten" }, { _error: { code: "too-many-digits" } }]);
  });
});

describe("filter", () => {
  const passing = async (input: string | Batch, op: string, value?: unknown) =>
    (await runStep("filter", { column: "a", op, ...(value !== undefined && { value }) }, input)).lines.slice(1);
  const typed = (type: string, a: unknown[]) => Batch.fromColumns({ a }, { a: type });

  test.each([
    ["equals", 9, ["9"]],
    ["not-equals", 9, ["10", "9.0", "-1"]],
    ["<", 9, ["-1"]],
    ["<=", 9, ["9", "9.0", "-1"]],
    [">", 9, ["10"]],
    [">=", "9.00", ["10", "9", "9.0"]],
    ["in", [10, -1, 7], ["10", "-1"]],
    ["contains", ".", ["9.0"]],
    ["is-null", undefined, [""]],
  ])("%s %j on text from a file", async (op, value, expected) => {
    expect(await passing("a\n10\n9\n\n9.0\n-1\n", op, value)).toEqual(expected);
  });

  test("sends failing rows and nulls to rest", async () => {
    const step = await (await hostWith()).open("filter", { with: { column: "a", op: "not-equals", value: "x" } });
    const { out, rest } = await step.process(typed("text", ["x", null, "y"]));
    await step.close();
    expect([out.toColumns().a, rest.toColumns().a]).toEqual([["y"], ["x", null]]);
  });

  test("tells 18-digit ids apart, typed or not", async () => {
    const ids = ["123456789012345678", "123456789012345679"];
    expect(await passing(typed("int64", ids.map(BigInt)), "equals", ids[1])).toEqual([ids[1]]);
    expect(await passing(`a\n${ids.join("\n")}\n`, ">", ids[0])).toEqual([ids[1]]);
  });

  test("orders declared text as text", async () => {
    expect(await passing(typed("text", ["10", "9", "é"]), "<", "9")).toEqual(["10"]);
  });

  test("orders text from a file as times beside a time, and rejects what is none", async () => {
    const input = "a\n2013-01-13 09:00:00\n2013-01-12T23:59:59\nsoon\n2013-01-13\n";
    const { lines, errors } = await runStep("filter", { column: "a", op: ">=", value: "2013-01-13" }, input);
    expect(lines).toEqual(["a", "2013-01-13 09:00:00", "2013-01-13"]);
    expect(errors).toMatchObject([{ a: "soon" }]);
  });

  test.each([
    ["date", ["1969-12-31", "2024-02-29"], "2024-02-28 12:00"],
    ["time", ["09:00:00", "09:00:00.5"], "09:00"],
    ["timestamp(ms, UTC)", ["2024-01-01T11:00:00Z", "2024-01-01T11:00:01Z"], "2024-01-01T12:00+01:00"],
    ["float32", [0.1, 0.5], "0.1"],
    ["float64", [1e300, Number.NaN], "1e300"],
    ["decimal(10,2)", ["1.10", "1.11"], "1.105"],
    ["bool", [false, true], "false"],
  ])("orders a %s by its value", async (type, values, value) => {
    const input = typed(type, values);
    const kept = await columnAfter("filter", { column: "a", op: ">", value }, input, "a");
    expect(kept).toEqual(input.toColumns().a.slice(1));
  });

  test.each([
    ["<", "apple", /neither a number nor/],
    ["<", "2023-02-29", /neither a number nor/],
    ["equals", undefined, /needs a value/],
    ["equals", [1, 2], /use `op: in`/],
    ["is-null", 1, /takes no value/],
  ])("refuses %s %j", async (op, value, message) => {
    await expect(passing("a\n1\n", op, value)).rejects.toThrow(message);
  });
});
