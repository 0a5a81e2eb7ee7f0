import { describe, expect, test } from "vitest";
import { Batch } from "../../host/src/index.ts";
import { sampleTable } from "../batch/arbitraries.ts";
import { runStep } from "./support.ts";

describe("select", () => {
  const input = "a,B,c\n1,2,3\n4,5,6\n";

  test.each([
    [{ columns: ["c", "a"] }, ["c,a", "3,1", "6,4"]],
    [{ drop: ["b"] }, ["a,c", "1,3", "4,6"]],
    [{ first: 2, rename: { b: "a", a: "b" } }, ["b,a", "1,2", "4,5"]],
    [{ limit: 1 }, ["a,B,c", "1,2,3"]],
  ])("%j", async (given, expected) => {
    expect((await runStep("select", given, input)).lines).toEqual(expected);
  });

  test.each([
    [{ rename: { a: "z" } }, ["z,B,c", "1,2,3", "4,5,6"]],
    [{ rename: { c: "z" }, drop: ["a"] }, ["B,z", "2,3", "5,6"]],
    [{ first: 2 }, ["a,B", "1,2", "4,5"]],
    [{ first: 1 }, ["a", "1", "4"]],
  ])("%j treats a column that its grant denies like any other", async (given, expected) => {
    const grants = { plugins: { select: { columns: { deny: ["B"] } } } };
    expect((await runStep("select", given, input, { grants })).lines).toEqual(expected);
  });

  test("takes a field out of a struct, in its place in the order", async () => {
    const nested = Batch.fromRows([{ id: "1", at: { city: { name: "Oslo" } } }, { id: "2" }]);
    const given = { columns: ["at.city.name", "id"], rename: { "at.city.name": "city" } };
    expect((await runStep("select", given, nested)).lines).toEqual(["city,id", "Oslo,1", ",2"]);
  });

  test("refuses an unknown old name, a repeated new one, and dropping all", async () => {
    await expect(runStep("select", { rename: { z: "y" } }, input)).rejects.toThrow(/No column "z"/);
    await expect(runStep("select", { rename: { a: "c" } }, input)).rejects.toThrow(/two columns named "c"/);
    await expect(runStep("select", { drop: ["a", "b", "c"] }, input)).rejects.toThrow(/No column would be left/);
  });
});

describe("lookup", () => {
  const inputs = { in: "id,n\n1,a\n2,b\n,c\n", table: "id,name\n1,first\n1,second\n,nobody\n" };

  test("takes the first match, and a null key matches nothing", async () => {
    expect((await runStep("lookup", { column: "id" }, inputs)).lines).toEqual([
      "id,n,name",
      "1,a,first",
      "2,b,",
      ",c,",
    ]);
  });

  test("drops or rejects rows with no match", async () => {
    expect((await runStep("lookup", { column: "id", missing: "drop" }, inputs)).lines).toEqual([
      "id,n,name",
      "1,a,first",
    ]);
    const { errors } = await runStep("lookup", { column: "id", missing: "reject" }, inputs);
    expect(errors).toMatchObject([{ n: "b", _error: { code: "no-match" } }, { n: "c" }]);
  });

  test("matches text with numbers and dates by value, on a key of several columns", async () => {
    const table = Batch.fromRows([{ k: "7.00", d: "2024-02-29", v: "hit" }], { k: "decimal(5,2)", d: "date" });
    const input = "id,day\n7,2024-02-29\n7,2024-03-01\n";
    const { out } = await runStep("lookup", { column: ["id", "day"], key: ["k", "d"] }, { in: input, table });
    expect(out.toColumns().v).toEqual(["hit", null]);
  });

  test("brings values of every type unchanged", async () => {
    const { schema, rows } = sampleTable(30);
    const keyed = rows.map((row, id) => ({ id: `k${id}`, ...row }));
    const table = Batch.fromRows(keyed, [{ name: "id", type: { kind: "text" } }, ...schema]);
    const input = Batch.fromRows(keyed.map(({ id }) => ({ id })).reverse());
    expect((await runStep("lookup", { column: "id" }, { in: input, table })).out.toRows()).toEqual(
      table.toRows().reverse(),
    );
  });

  test("never replaces a column without being told", async () => {
    const clash = { in: "id,name\n1,a\n", table: inputs.table };
    await expect(runStep("lookup", { column: "id" }, clash)).rejects.toThrow(/Both inputs have "name"/);
    expect((await runStep("lookup", { column: "id", prefix: "t." }, clash)).lines).toEqual([
      "id,name,t.name",
      "1,a,first",
    ]);
  });

  test("takes a table larger than its memory, and the first match still wins", async () => {
    const filler = "x".repeat(10_000);
    const rows = Array.from({ length: 8000 }, (_, id) => `${id},first ${id},${filler}\n${id},second,\n`);
    const table = `id,name,filler\n${rows.join("")}0,third,\n7000,third,\n`;
    const grants = { plugins: { lookup: { limits: { memory: "72MiB" } } } };
    const { out } = await runStep(
      "lookup",
      { column: "id" },
      { in: "id\n0\n7000\n9000\n", table },
      { grants, workers: 1 },
    );
    expect(out.toColumns().name).toEqual(["first 0", "first 7000", null]);
  });
});

describe("generate", () => {
  test("gives the same rows for a seed, and others for another", async () => {
    const [first, again, other] = await Promise.all(
      [1, 1, 2].map((seed) => runStep("generate", { rows: 50, seed }, {})),
    );
    expect(first.lines).toHaveLength(51);
    expect(again.lines).toEqual(first.lines);
    expect(other.lines).not.toEqual(first.lines);
  });

  test("deals the same rows into partitions", async () => {
    const whole = await runStep("generate", { rows: 5 }, {});
    const dealt = await runStep("generate", { rows: 5, partitions: 2 }, {});
    expect(dealt.lines).toEqual([0, 1, 3, 5, 2, 4].map((line) => whole.lines[line]));
  });

  test("keeps to its rate", async () => {
    const start = performance.now();
    expect((await runStep("generate", { rows: 40, rate: 100 }, {})).out.length).toBe(40);
    expect(performance.now() - start).toBeGreaterThan(390);
  });
});
