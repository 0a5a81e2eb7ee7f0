import { expect, test } from "vitest";
import { failureOf, folderWith, testHost } from "../support/run.ts";
import { query, querying } from "./support.ts";

const csv = (text) => text.trim().replaceAll(/ *\| */g, "\n");
const values = async (...args) => (await query(...args)).map((row) => Object.values(row).join(" "));

const ROWS = csv(`k,n,x,d,f | a,9,1.5,9/15/2024,true | b,100,10.25,10/20/2024,FALSE | a,80,2.5,3/4/2024,true | c,,,,`);

test("carried columns, groups, text functions and hashes have the text as written", async () => {
  const rows = csv("icd,at | 250.1,2024-03-09T23:30:00-08:00 | 250.10,2024-03-10T08:00:00+01:00");
  const text =
    "select *, length(icd), md5(icd) = md5('250.10'), count(*) over (partition by icd) from input order by \"at\"";
  expect(await values(rows, text)).toEqual([
    "250.10 2024-03-10T08:00:00+01:00 6 true 1",
    "250.1 2024-03-09T23:30:00-08:00 5 false 1",
  ]);
  expect(await values(csv("zip | 00501 | 9 | 10001"), "select min(zip), max(zip), sum(zip) from input")).toEqual([
    "9 10001 10511",
  ]);
  expect(await values(csv("zip | 00501 | 10001"), "select min(zip) from input")).toEqual(["00501"]);
});

test("a join of two untyped columns matches their text", async () => {
  const folder = folderWith({ "a.csv": "id\n007\n7\n", "b.csv": "id,y\n7,Z\n" });
  const text = "select a.id, y from a left join b on a.id = b.id order by y";
  const steps = {
    a: { use: "read", with: { path: "a.csv" } },
    b: { use: "read", with: { path: "b.csv" } },
    joined: { use: "sql", from: { a: "a", b: "b" }, with: { query: text } },
    out: { use: "write", with: { path: "out.csv" } },
  };
  await (await testHost()).run({ steps }, { cwd: folder.path });
  expect(folder.read("out.csv")).toBe("id,y\n7,Z\n007,\n");
});

test("summarize orders codes by value, and shows them as written", async () => {
  const rows = csv("k,code,n,zip | a,025,9,00501 | b,9,100,10001 | c,100,80, | d,,1,00999");
  const extremes = (text) => values(rows, `select column_name, min, max, avg from (${text})`);
  expect(await extremes("summarize input")).toEqual(["k a d ", "code 9 100 ", "n 1 100 47.5", "zip 00501 10001 "]);
  expect(await extremes("summarize select n as code, code as c from input where n < 90")).toEqual([
    "code 1 80 30.0",
    "c 025 100 ",
  ]);
  expect((await query(rows, "summarize select code from input"))[0]).toMatchObject({ min: "9", max: "100", count: 4 });
  const stacked = query(rows, "summarize unpivot input on code, zip into name c value v");
  expect((await failureOf(stacked)).message).toMatch(/`summarize` would order it as text/);
});

test.each([
  ["9 | 010 | 100", "(values (9), (10), (100))", "9,010,100"],
  ["2024-03-09 | 2024-03-10", "(values (date '2024-03-10'))", "2024-03-10"],
  ["1.5 | 2", "(values (2))", /Join with `on`/],
  ["1.25 | 2", "(values (1.3))", /Join with `on`/],
  ["2024-03-09 14:00", "(values (date '2024-03-09'))", /Join with `on`/],
])("using after another join matches %s with %s exactly, or refuses", async (rows, table, expected) => {
  const joins = [
    `input a cross join (select 1) join ${table} t(v) using (v)`,
    `input a cross join (select 1) natural join ${table} t(v)`,
    `${table} t(v) join (input a cross join (select 1)) using (v)`,
  ];
  for (const join of joins) {
    const matching = values(csv(`v | ${rows}`), `select a.v from ${join} order by v`, { read: { header: true } });
    if (typeof expected === "string") expect((await matching).join(), join).toBe(expected);
    else expect((await failureOf(matching)).message, join).toMatch(expected);
  }
});

test("an odd value stops the query at its line, unless the query leaves it out", async () => {
  const rows = csv("k,n | a,9 | b,NA | c,80 | d,100");
  expect((await failureOf(query(rows, "from input order by n"))).problems).toMatchObject([
    { code: "not-convertible", line: 3, column: "n", message: expect.stringMatching(/^"NA".*`nulls`/) },
  ]);
  const hidden = await failureOf(query(rows, "select max(n) from input", { read: { tags: { n: "pii" } } }));
  expect(hidden.message).not.toContain("NA");
  expect(await values(rows, "select max(n) from input", { read: { nulls: ["NA"] } })).toEqual(["100"]);
  const many = `k,n\n${"a,9\nb,NA\nc,100\n".repeat(40_000)}`;
  const text = "select min(n), max(nullif(n, 'NA')), sum(try_cast(n as int)) from input where n > 0 and n <> 'NA'";
  expect(await values(many, text)).toEqual(["9 100 4360000"]);
});

test.each([
  ["Emma | 1984 | Dune", "1984,Dune,Emma"],
  ["025 | 100 | 9", "9,025,100"],
  ['"104,7" | "9,5"', "9,5,104,7"],
  ["10:00 | 9:30", "9:30,10:00"],
  ["13/1/2024 | 2/3/2024 | 1/12/2023", "1/12/2023,13/1/2024,2/3/2024"],
  ["1/2/2024 | 2/1/2024", /"locale"/],
  ["$9 | $100", /not a number/],
  ["NA | NA | n/a | 9 | 10", /`nulls`/],
])("%s is ordered as %s", async (rows, expected) => {
  const ordering = values(csv(`v | ${rows}`), "from input order by v", { read: { header: true, delimiter: "," } });
  if (typeof expected === "string") expect((await ordering).join()).toBe(expected);
  else expect((await failureOf(ordering)).message).toMatch(expected);
});

test("arithmetic works on a file without rows", async () => {
  const text =
    "select id, amount * 2, year(day), day + interval 1 day from input where day < now() and id > amount + 1";
  expect(await query("id,amount,day\n", text)).toEqual([]);
});

test.each([{}, { types: { amt: "decimal(10,1)" } }])("a parameter keeps its own digits, with %j", async (read) => {
  const properties = { query: "select id, amt * $least from input where amt >= $least", parameters: { least: "1.54" } };
  expect(await values(csv("id,amt | 1,1.5 | 2,2.5"), properties, { read })).toEqual(["2 3.85"]);
});

test("names that differ only in letter case are two columns", async () => {
  const [rows, options] = ['{"id":1,"ID":5}\n{"id":2,"ID":4}\n', { name: "in.jsonl" }];
  expect(await query(rows, "from input order by ID", options)).toEqual([
    { id: 2, ID: 4 },
    { id: 1, ID: 5 },
  ]);
  expect((await query(rows, "select ID, id, ID - id as d from input", options))[0]).toEqual({ ID: 5, id: 1, d: 4 });
  expect((await failureOf(query(rows, "select Id from input", options))).message).toContain('"id" or "ID"');
});

test.each(["'infinity'::date", "['-infinity'::timestamp]", "'infinity'::timestamptz", "'24:00:00'::time"])(
  "%s is refused with what to do",
  async (value) => {
    expect((await failureOf(query(ROWS, `select ${value}`))).message).toContain("Cast it to varchar");
  },
);

test("the summary counts the rows that go in, and a typed format gets the inferred types", async () => {
  const { folder } = await querying(ROWS, "from input");
  const steps = {
    rows: { use: "read", with: { path: "in.csv" } },
    query: { use: "sql", with: { query: "select k, x from input where n > 50" } },
    out: { use: "write", with: { path: "out.parquet" } },
  };
  const host = await testHost();
  expect((await host.run({ steps }, { cwd: folder.path })).steps[1]).toMatchObject({ rowsIn: 4, rowsOut: { out: 2 } });
  const back = await host.preview({ steps: { rows: { use: "read", with: { path: folder.at("out.parquet") } } } });
  expect(back.schema.map(({ type }) => type.kind)).toEqual(["text", "decimal"]);
});
