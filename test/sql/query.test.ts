import fc from "fast-check";
import { expect, test } from "vitest";
import { failureOf, folderWith, testHost } from "../support/run.ts";
import { query, querying } from "./support.ts";

const RIDES = "id,zip,fare\n1,00501,9.50\n2,10001,10.25\n3,00501,\n";

test("untyped text is summed as numbers, and codes stay text", async () => {
  expect(await query(RIDES, "select zip, sum(fare) as total, count(*) as n from input group by 1 order by 1;")).toEqual(
    [
      { zip: "00501", total: 9.5, n: 2 },
      { zip: "10001", total: 10.25, n: 1 },
    ],
  );
  expect(await query(RIDES, "select count(*) as n from input")).toEqual([{ n: 3 }]);
});

test("every type passes through unchanged, in order, across many vectors", async () => {
  const text = fc.string({ unit: "grapheme", maxLength: 20 });
  const orNull = (value) => fc.option(value, { freq: 4 });
  const digits = (count) => fc.bigInt(1n - 10n ** BigInt(count), 10n ** BigInt(count) - 1n).map(String);
  const date = fc.date({ min: new Date("1700-01-01"), max: new Date("2200-01-01"), noInvalidDate: true });
  const columns = {
    bool: fc.boolean(),
    int32: fc.integer(),
    int64: digits(18),
    float64: fc.double({ noNaN: true, noDefaultInfinity: true }),
    "decimal(4,0)": digits(4),
    "decimal(9,2)": digits(7),
    "decimal(18,0)": digits(18),
    "decimal(38,1)": digits(37),
    text,
    bytes: fc.uint8Array().map((bytes) => Buffer.from(bytes).toString("base64")),
    date: date.map((at) => at.toISOString().slice(0, 10)),
    time: date.map((at) => at.toISOString().slice(11, 23)),
    "timestamp(ns)": date,
    "timestamp(ms, UTC)": date,
    json: fc.array(fc.oneof(text, fc.integer())),
    "list<list<text>>": fc.array(orNull(fc.array(orNull(text), { maxLength: 3 })), { maxLength: 3 }),
    "struct<a: text, b: list<int32>>": fc.record({ a: orNull(text), b: orNull(fc.array(fc.integer())) }),
    "map<text, bool>": fc.dictionary(fc.constantFrom("k", "a key that is rather long"), orNull(fc.boolean())),
  };
  const row = fc.record(Object.fromEntries(Object.values(columns).map((value, at) => [`c${at}`, orNull(value)])));
  const lines = fc.sample(row, { seed: 3, numRuns: 500 }).map((each) => `${JSON.stringify(each)}\n`);
  const folder = folderWith({ "in.jsonl": lines.join("").repeat(10) });
  const types = Object.fromEntries(Object.keys(columns).map((type, at) => [`c${at}`, type]));
  const steps = {
    rows: { use: "read", with: { path: "in.jsonl", types } },
    query: { use: "sql", with: { query: "from input" } },
    through: { use: "write", with: { path: "through.jsonl" } },
    direct: { use: "write", from: "rows", with: { path: "direct.jsonl" } },
  };
  await (await testHost({ batchBytes: 2 ** 22 })).run({ steps }, { cwd: folder.path });
  expect(folder.read("through.jsonl").split("\n")).toEqual(folder.read("direct.jsonl").split("\n"));
});

test.each(["order by n", "order by n desc", "order by hash(n)"])(
  "short and long texts come back whole, %s",
  async (order) => {
    const word = fc.option(fc.string({ unit: "grapheme", maxLength: 40, size: "max" }));
    const rows = fc.sample(word, { seed: 6, numRuns: 9000 }).map((text, n) => ({ n, text }));
    const content = rows.map((row) => JSON.stringify(row)).join("\n");
    const answered = await query(content, `from input ${order}`, {
      name: "in.jsonl",
      read: { types: { text: "text" } },
    });
    expect(answered.sort((a, b) => a.n - b.n)).toEqual(rows);
  },
);

test("types that Sluiceway lacks widen or become text", async () => {
  const text = `select 1::utinyint a, 18446744073709551615::ubigint b, interval 1 day c, [1, 2]::int[2] d, null e,
    (1, 'x') f, 'a'::enum('a') g, '2024-01-01 12:00+02'::timestamptz h`;
  const { run, folder } = await querying(RIDES, text);
  await run();
  expect(folder.read("out.jsonl")).toBe(
    '{"a":1,"b":18446744073709551615,"c":"1 day","d":[1,2],"e":null,"f":{"field1":1,"field2":"x"},"g":"a","h":"2024-01-01T10:00:00Z"}\n',
  );
});

test("several inputs are tables under their names", async () => {
  const folder = folderWith({ "a.csv": RIDES, "b.csv": "zip,town\n00501,Holtsville\n" });
  const steps = {
    a: { use: "read", with: { path: "a.csv" } },
    b: { use: "read", with: { path: "b.csv" } },
    joined: {
      use: "sql",
      from: { rides: "a", towns: "b" },
      with: { query: "select id, town from rides join towns using (zip) order by id desc" },
    },
    out: { use: "write", with: { path: "out.csv" } },
  };
  await (await testHost()).run({ steps }, { cwd: folder.path, state: "state" });
  expect(folder.read("out.csv")).toBe("id,town\n3,Holtsville\n1,Holtsville\n");
});

test("parameters are values, of the type that their place needs", async () => {
  const properties = {
    query: "select id, $note as note from input where fare > $least",
    parameters: { least: 9.75, note: "'; --" },
  };
  expect(await query(RIDES, properties)).toEqual([{ id: "2", note: "'; --" }]);
  expect((await failureOf(query(RIDES, "select $missing"))).message).toContain("`parameters`");
});

test("a query reaches no file and changes nothing", async () => {
  const folder = folderWith({ "secret.csv": "a\n1\n" });
  for (const text of [
    `from read_csv('${folder.at("secret.csv")}')`,
    `from '${folder.at("secret.csv")}'`,
    `from glob('${folder.path}/*')`,
    `copy input to '${folder.at("leak.csv")}'`,
    "load json",
    "select 1; set enable_external_access = true",
  ]) {
    const error = await failureOf(query(RIDES, text));
    expect([error.category, error.message], text).toEqual(["usage", expect.stringMatching(/disabled|one `select`/)]);
  }
  expect(folder.list()).toEqual(["secret.csv"]);
});

test("a mistake in the query is found before the run, with DuckDB's suggestion", async () => {
  const { problems } = await (await querying(RIDES, "select fares from input")).explain();
  expect(problems).toMatchObject([{ code: "sql-error", step: "query", detail: expect.stringContaining('"fare"') }]);
});

test("an error late in the rows fails the run, and quotes no tagged value", async () => {
  const content = `name\n${"1\n".repeat(300_000)}alice\n`;
  const failing = (read) => failureOf(query(content, "select lower(name)::int from input", { read }));
  expect((await failing({})).message).toContain("alice");
  expect((await failing({ tags: { name: "pii" } })).message).toMatch(/^(?!.*alice).*Conversion Error/s);
});

test("a sort larger than the step's memory spills", async () => {
  const sorted =
    "select lag(t) over (order by t) <= t as rises from (select repeat(range::text, 14) t from range(1000000))";
  const properties = { query: `select count_if(rises) as n from (${sorted})`, memory: 64 };
  expect(await query(RIDES, properties, { host: { workers: 1 } })).toEqual([{ n: 999_999 }]);
});

test("a run can be cancelled in the middle of a query", async () => {
  const { run } = await querying(RIDES, "select sum(hash(range)) from range(1000000000000)");
  const cancel = new AbortController();
  const onProgress = () => setTimeout(() => cancel.abort(), 700);
  expect((await failureOf(run({ signal: cancel.signal, onProgress }))).code).toBe("cancelled");
});

test.each([
  ["select id, upper(email) as a, email.lower() as b, a || 'x' as c from input", ["a", "b", "c"]],
  ["select 1 as one, * exclude (zip), id + 1 as next from input", ["email"]],
  ["select id, i as whole from input i", ["whole"]],
  ["select * replace (email as id) from input", ["id", "email", "zip"]],
  ["select id from (select email as id from input)", ["id"]],
  ["select id from input t(a, id)", ["id"]],
])("tags follow their columns through %s", async (text, tagged) => {
  const { explain } = await querying("id,email,zip\n1,a@b,2\n", text, { read: { tags: { email: "pii" } } });
  const { columns } = (await explain()).steps[1].outputs[0];
  expect(columns?.filter(({ tags }) => tags?.includes("pii")).map(({ name }) => name)).toEqual(tagged);
});
