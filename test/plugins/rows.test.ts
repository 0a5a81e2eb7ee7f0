import { createHmac } from "node:crypto";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Batch } from "../../host/src/index.ts";
import { SEEDED } from "../batch/arbitraries.ts";
import { read, write } from "../pipeline/steps.ts";
import { failureOf, folderWith } from "../support/run.ts";
import { duckdbLines } from "./duckdb.ts";
import { hostWith, runStep } from "./support.ts";

const cell = (...values: string[]) => fc.constantFrom("", ...values);
const sampleCsv = (header: string, numRuns: number, ...cells: fc.Arbitrary<string>[]) =>
  `${[header, ...fc.sample(fc.tuple(...cells), { ...SEEDED, numRuns }).map((row, id) => [id, ...row])].join("\n")}\n`;

describe("dedupe", () => {
  const input = sampleCsv(
    "id,a,b,n,at",
    400,
    cell(..."abcdefgh"),
    cell("7", "007", "7.0", "x", "y"),
    cell("9", "10", "-1.5", "10.0"),
    cell("2024-09-30", "2024-10-01 00:00:01", "2024-10-01T01:00:00+02:00", "9999-12-31"),
  );

  test.each([
    [{}, "id::int"],
    [{ keep: "last" }, "id::int desc"],
    [{ keep: "highest", column: "n" }, "n::double desc nulls last, id::int"],
    [{ keep: "lowest", column: "at" }, `"at"::timestamptz nulls last, id::int`],
  ])("keeps the rows that DuckDB does with %j", async (given, order) => {
    const query = `from t qualify row_number() over (partition by a, b order by ${order}) = 1 order by id::int`;
    const { lines } = await runStep("dedupe", { by: ["a", "b"], ...given }, input);
    expect(lines).toEqual(await duckdbLines(query, { "t.csv": input }));
  });

  test.each([
    ["text", "10", "9"],
    ["int64", 9n, 10n],
    ["float64", 1e300, Number.NaN],
    ["date", "1969-01-01", "2024-01-01"],
    ["timestamp(ms)", "1969-01-01T00:00:00", "2024-01-01T00:00:00"],
  ])("compares a %s by its value", async (type, low, high) => {
    const rows = Batch.fromColumns({ k: [..."kkkk"], id: [..."abcd"], v: [null, low, high, high] }, { v: type });
    const { out } = await runStep("dedupe", { by: ["k"], keep: "highest", column: "v" }, rows);
    expect(out.toColumns().id).toEqual(["c"]);
  });

  test("compares whole rows by default, and gives the others by `duplicates`", async () => {
    const folder = folderWith({ "in.csv": "a,b\n1,x\n1,y\n1,x\n" });
    const steps = {
      rows: read("in.csv"),
      one: { use: "dedupe" },
      out: write("out.jsonl"),
      rest: write("rest.jsonl", "one.duplicates"),
    };
    await (await hostWith()).run({ steps }, { cwd: folder.path });
    expect(["out.jsonl", "rest.jsonl"].map((name) => folder.rows(name).map(({ b }) => b))).toEqual([["x", "y"], ["x"]]);
  });

  test("refuses a `column` and a `keep` that do not go together", async () => {
    await expect(runStep("dedupe", { keep: "highest" }, input)).rejects.toThrow(/Name the column/);
    await expect(runStep("dedupe", { column: "n" }, input)).rejects.toThrow(/keep: highest/);
  });
});

describe("unnest", () => {
  const item = fc.option(fc.record({ sku: fc.constantFrom("a", "é"), count: fc.nat(9) }, { noNullPrototype: true }));
  const orders = fc.sample(fc.option(fc.array(item, { maxLength: 3 })), { ...SEEDED, numRuns: 100 });
  const jsonl = orders.map((items, id) => `${JSON.stringify({ id, items })}\n`).join("");

  test.each([
    ["keep", "left join"],
    ["drop", "join"],
  ])("gives DuckDB's rows for a list of structs, with `empty: %s`", async (empty, join) => {
    const folder = folderWith({ "in.jsonl": jsonl });
    const steps = {
      rows: read("in.jsonl"),
      items: { use: "unnest", with: { column: "items", into: "item", position: "line", empty } },
      fields: { use: "unnest", with: { column: "item" } },
      out: write("out.csv"),
    };
    await (await hostWith()).run({ steps }, { cwd: folder.path });
    const query = `select id, line, item.sku, item.count from t ${join}
      (select id, unnest(items) as item, generate_subscripts(items, 1) as line from t) using (id) order by id, line`;
    expect(folder.read("out.csv").trimEnd().split(/\r?\n/)).toEqual(await duckdbLines(query, { "t.json": jsonl }));
  });

  test("takes a map apart, and a JSON array in text, rejecting other text", async () => {
    const map = Batch.fromColumns(
      {
        m: [
          new Map([
            ["a", 1],
            ["b", 2],
          ]),
        ],
      },
      { m: "map<text, int32>" },
    );
    expect((await runStep("unnest", { column: "m", prefix: "m_" }, map)).lines).toEqual([
      "m_key,m_value",
      "a,1",
      "b,2",
    ]);
    const { lines, errors } = await runStep("unnest", { column: "v" }, 'v,id\n"[1,2.50]",a\noops,b\n');
    expect(lines).toEqual(["v,id", "1,a", "2.50,a"]);
    expect(errors).toMatchObject([{ id: "b" }]);
  });

  test("never replaces another column", async () => {
    const input = Batch.fromRows([{ id: "outer", s: { id: "inner" } }]);
    await expect(runStep("unnest", { column: "s" }, input)).rejects.toThrow(/has a column "id" already/);
  });
});

describe("hash", () => {
  const KEY = "a key of thirty-two bytes or so.";
  const input = "id,card\n1,4111111111111111\n2,\n3,Zoë\n4,4111111111111111\n";
  const grants = { plugins: { hash: { reveal: ["key"] } } };

  async function run(key: string, given = {}, more = {}, options: object = { grants }) {
    const folder = folderWith({ "in.csv": input, key });
    const steps = {
      rows: read("in.csv"),
      token: { use: "hash", with: { columns: ["card"], ...given } },
      out: write("out.csv"),
      ...more,
    };
    await (await hostWith()).run(
      { steps, settings: { hash: { key: { file: "key" } } } },
      { cwd: folder.path, ...options },
    );
    return folder.read("out.csv").trimEnd().split(/\r?\n/);
  }

  test("gives HMAC-SHA-256, as DuckDB's sha256 and Node do", async () => {
    const padded = (pad: number) =>
      `unhex('${Buffer.from(Buffer.from(KEY.padEnd(64, "\0")).map((byte) => byte ^ pad)).toString("hex")}')`;
    const query = `select id, sha256(${padded(0x5c)} || unhex(sha256(${padded(0x36)} || encode(card)))) as card from t`;
    expect(await run(KEY)).toEqual(await duckdbLines(query, { "t.csv": input }));
    expect((await run(KEY, { encoding: "base64" }))[3]).toBe(
      `3,${createHmac("sha256", KEY).update("Zoë").digest("base64")}`,
    );
  });

  test("refuses a short key, a missing grant, and a way round it for the column", async () => {
    expect((await failureOf(run("short"))).code).toBe("weak-key");
    expect((await failureOf(run(KEY, {}, {}, {}))).message).toMatch(/reveal/);
    const rejects = { rejects: write("rejects.jsonl", "token.errors") };
    expect((await failureOf(run(KEY, {}, rejects))).message).toMatch(/unmasked/);
  });
});

describe("lookup with repeated keys", () => {
  const inputs = { in: sampleCsv("id,k", 30, cell(..."abcdez")), table: sampleCsv("n,k", 25, cell(..."abcde")) };
  const files = { "t.csv": inputs.in, "u.csv": inputs.table };

  test.each([
    ["first", "keep", "left join (from u qualify n::int = min(n::int) over (partition by k))"],
    ["last", "keep", "left join (from u qualify n::int = max(n::int) over (partition by k))"],
    ["all", "keep", "left join u"],
    ["all", "drop", "join u"],
    ["all", "reject", "join u"],
  ])("matches: %s and missing: %s give DuckDB's join, and the count of repeats", async (matches, missing, join) => {
    const { lines, summary } = await runStep("lookup", { column: "k", matches, missing }, inputs, {
      workers: 2,
      batchRows: 7,
    });
    expect(lines).toEqual(
      await duckdbLines(`select id, t.k, n from t ${join} using (k) order by id::int, n::int`, files),
    );
    const [, repeated] = await duckdbLines("select count(k) - count(distinct k) from u", files);
    expect(String(summary.published.repeated)).toBe(repeated);
  });

  test("`refuse` names a row of the table, and takes null keys for no repeat", async () => {
    const given = { column: "k", matches: "refuse" };
    await expect(runStep("lookup", given, { in: "k\na\n", table: "k,n\nb,1\na,2\na,3\n" })).rejects.toThrow(
      /row 2 of the table/,
    );
    expect((await runStep("lookup", given, { in: "k\na\n", table: "k,n\n,1\n,2\na,3\n" })).lines).toEqual([
      "k,n",
      "a,3",
    ]);
  });

  test.each([
    ["last", ["third", "third", null]],
    ["all", ["first", "second", "third", "first", "second", "third", null]],
  ])("matches: %s holds for a table larger than its memory", async (matches, names) => {
    const rows = Array.from({ length: 600 }, (_, id) => `${id},first,\n${id},second,${"x".repeat(100_000)}\n`);
    const table = `id,name,filler\n${rows.join("")}0,third,\n590,third,\n`;
    const { out } = await runStep(
      "lookup",
      { column: "id", matches },
      { in: "id\n0\n590\n9000\n", table },
      { workers: 1 },
    );
    expect(out.toColumns().name).toEqual(names);
  });
});
