import { describe, expect, test } from "vitest";
import { folderWith, testHost } from "../support/run.ts";
import { cast, read, write } from "./steps.ts";

const GERMAN = "id;amt;day\n1;1.200;03/04/2024\n2;3,50;04/03/2024\n";
const sql = (query, from?) => ({ use: "sql", with: { query }, ...(from && { from }) });
const STEPS = {
  sql: (expression) => sql(`select *, ${expression} as x from input`),
  compute: (expression) => ({ use: "compute", with: { set: { x: expression } } }),
};

async function lastColumn(files, steps) {
  const folder = folderWith(files);
  const host = await testHost({ workers: 1 });
  await host.run({ steps: { ...steps, out: write("out.jsonl") } }, { cwd: folder.path });
  return folder
    .read("out.jsonl")
    .trim()
    .split("\n")
    .map((line) => Object.values(JSON.parse(line)).at(-1));
}

describe.each(Object.entries(STEPS))("text that %s makes", (_, make) => {
  const german = (steps, more = {}) =>
    lastColumn({ "in.csv": GERMAN }, { rows: read("in.csv", { locale: "de-DE", ...more }), ...steps });

  test("is read in the locale of its column", async () => {
    const texts = [
      "trim(amt)",
      "replace(amt, '€', '')",
      "coalesce(nullif(trim(amt), ''), '0')",
      "case when id = '1' then upper(amt) else amt end",
      "substring(amt, 1, 9)",
      "amt[1:9]",
      "amt || ''",
      "amt::text",
      "split_part(amt, ' ', 1)",
      "string_split(amt, ' ')[1]",
      "regexp_extract(amt, '[0-9.,]+')",
      "regexp_replace(amt, '[^0-9.,]', '', 'g')",
    ];
    const all = `concat_ws(' ', ${texts.map((text) => `(${text})::decimal(9,2)`)})`;
    const expected = ["1200.00", "3.50"].map((value) => texts.map(() => value).join(" "));
    expect(await german({ made: make(all) })).toEqual(expected);
  });

  test("keeps the locale into later steps, and from declared text", async () => {
    expect(await german({ made: make("trim(amt)"), typed: cast({ x: "float64" }) })).toEqual([1200, 3.5]);
    for (const next of [sql("select try_cast(x as double) from input"), STEPS.compute("x::double")])
      expect(await german({ made: make("trim(amt)"), next }, { types: { amt: "text" } })).toEqual([1200, 3.5]);
  });

  test("keeps the order of days and months, and the pattern", async () => {
    const made = make("trim(day)::date");
    expect(await german({ made })).toEqual(["2024-04-03", "2024-03-04"]);
    expect(await german({ made }, { pattern: "MM/dd/yyyy" })).toEqual(["2024-03-04", "2024-04-03"]);
  });

  test("has the point that is written into it, or that a number gave it", async () => {
    for (const text of [
      "replace(replace(amt, '.', ''), ',', '.') || ''",
      "regexp_replace(replace(amt, '.', ''), ',', '.')",
      "amt::decimal(9,3)::text",
    ])
      expect(await german({ made: make(`(${text})::double`) })).toEqual([1200, 3.5]);
  });

  test("is refused where it mixes two locales and could mean either", async () => {
    const steps = {
      rows: read("in.csv", { locale: "de-DE" }),
      other: read("us.csv", { locale: "en-US" }),
      both: { use: "lookup", from: { in: "rows", table: "other" }, with: { column: "id" } },
      made: make("coalesce(trim(price), amt)::double"),
    };
    const run = lastColumn({ "in.csv": GERMAN, "us.csv": "id,price\n2,1.25\n" }, steps);
    await expect(run).rejects.toThrow(/could have a thousands mark.*mixes sources/);
  });
});

test("a query still casts hexadecimal text to an integer", async () => {
  const steps = {
    rows: read("in.csv", { locale: "de-DE" }),
    made: sql("select ('0x' || id || 'f')::int + trim(id)::int from input"),
  };
  expect(await lastColumn({ "in.csv": GERMAN }, steps)).toEqual([32, 49]);
});

describe("files with different separators", () => {
  const uses = {
    sql: [{}, { sum: sql("select amt + 0 from input") }],
    compute: [{}, { sum: STEPS.compute("amt + 0") }],
    types: [{ types: { amt: "decimal(9,3)" } }, {}],
  };

  test.each(Object.entries(uses))("do not settle each other's decimal mark in %s", async (_, [more, steps]) => {
    const sum = (de, us) =>
      lastColumn(
        { "in/b.csv": `id;amt\n1;${de}\n`, "in/a.csv": `id,amt\n2,${us}\n` },
        { rows: read("in", more), ...steps },
      );
    await expect(sum("1.200", "1.25")).rejects.toThrow(/different separators/);
    await expect(sum("3,50", "1.200")).rejects.toThrow(/different separators/);
    expect((await sum("7", "1.25")).map(Number)).toEqual([1.25, 7]);
  });

  test("nor do they through a union", async () => {
    const steps = { us: read("us.csv"), de: read("de.csv"), all: { use: "union", from: ["us", "de"] }, ...uses.sql[1] };
    const run = lastColumn({ "us.csv": "id,amt\n1,1.25\n", "de.csv": "id;amt\n2;1.200\n" }, steps);
    await expect(run).rejects.toThrow(/different separators/);
  });
});
