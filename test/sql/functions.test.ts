import { expect, test } from "vitest";
import { buildFixture } from "../support/plugin.ts";
import { failureOf } from "../support/run.ts";
import { query, querying } from "./support.ts";

const PEOPLE = "name,card,email\nada lovelace-king,4111111111111111,a@b\n,4111111111111112,c@d\n";
const using = (text, use = "functions") => ({ query: text, functions: [use] });
const granting = (use, grant = {}) => ({ grants: { plugins: { [use]: { digest: "any", ...grant } } } });

test("scalar functions are called by name, and see nulls", async () => {
  expect(await query(PEOPLE, using("select title_case(name) as name, luhn_valid(card) as valid from input"))).toEqual([
    { name: "Ada Lovelace-King", valid: true },
    { name: null, valid: false },
  ]);
  const probes = await buildFixture("test/sql/probes.as.ts");
  const rows = await query(PEOPLE, using("select or_none(name) as name from input", probes), granting(probes));
  expect(rows.map(({ name }) => name)).toEqual(["ada lovelace-king", "none"]);
});

test.each([1, 3, 5000])("an aggregate over %i groups agrees with DuckDB's own arithmetic", async (groups) => {
  const text = `select count(*) as groups, bool_and(abs(ours / theirs - 1) < 1e-9) as same from (
    select geometric_mean(range + 1) as ours, exp(avg(ln(range + 1))) as theirs from range(100000) group by range % ${groups})`;
  expect(await query(PEOPLE, using(text))).toEqual([{ groups, same: true }]);
});

test("an aggregate of no rows is the plugin's empty result, and one can be a window", async () => {
  expect(await query(PEOPLE, using("select geometric_mean(1) as mean from input where false"))).toEqual([
    { mean: null },
  ]);
  const text = "select round(geometric_mean(n) over (order by n)) as mean from (values (2), (8)) t(n) order by n";
  expect(await query(PEOPLE, using(text))).toEqual([{ mean: 2 }, { mean: 4 }]);
});

test.each([
  ["spin(name)", "plugin-time"],
  ["crash(name)", "plugin-trap"],
  ["try(crash(name))", "plugin-trap"],
])("%s fails the query, and the host goes on", async (call, code) => {
  const probes = await buildFixture("test/sql/probes.as.ts");
  const options = granting(probes, { limits: { "call-time": "500ms" } });
  const { run, folder } = await querying(PEOPLE, using(`select ${call} from input`, probes), options);
  expect((await failureOf(run())).code).toBe(code);
  expect(folder.list()).toEqual(["in.csv"]);
  folder.write("in.csv", "name\n");
  expect(await run()).toEqual([]);
});

test.each([
  ["select email, luhn_valid(card) from input", []],
  ["select title_case(email) from input", ["grant"]],
  ["select email.title_case() from input", ["grant"]],
  ["select email as e, title_case(e) from input", ["grant"]],
  ["select title_case(input) from input", ["grant"]],
  ["select title_case(columns(*)) from input", ["grant"]],
  ["select title_case(x) from (select email as x from input)", ["grant"]],
  ["select list_transform([email], lambda x: title_case(x)) from input", ["grant"]],
  ["from query('select title_case(email) from input')", ["grant"]],
])("a denied column reaches no function in %s", async (text, categories) => {
  const grants = { plugins: { functions: { columns: { deny: ["email"] } } } };
  const { problems } = await (await querying(PEOPLE, using(text), { grants })).explain();
  expect(problems.map(({ category }) => category)).toEqual(categories);
});

test("a plugin cannot take the place of a built-in function", async () => {
  const impostor = await buildFixture("test/sql/impostor.as.ts");
  expect((await failureOf(query(PEOPLE, using("from input", impostor), granting(impostor)))).code).toBe(
    "function-name",
  );
});

test("a long query outlasts garbage collections, and can be stopped or cancelled", async () => {
  const text = "select count(*) as n from input, range(1000000000000) where luhn_valid(range + length(card))";
  const { run, folder } = await querying(PEOPLE, using(text));
  for (const code of ["stopped", "cancelled"]) {
    const [controller, key] = [new AbortController(), code === "stopped" ? "stop" : "signal"];
    const onProgress = () => setTimeout(() => controller.abort(), 2000);
    expect((await failureOf(run({ state: "state", [key]: controller.signal, onProgress }))).code).toBe(code);
  }
  expect(folder.list()).toEqual(["in.csv", "state"]);
});
