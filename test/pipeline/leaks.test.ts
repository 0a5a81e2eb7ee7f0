import { copyFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { Batch } from "../../host/src/index.ts";
import { packagePath } from "../../host/src/support/paths.ts";
import { failureOf, folderWith, testHost } from "../support/run.ts";
import { server } from "../support/server.ts";
import { cast, read, write } from "./steps.ts";

const CARD = "4024007124352922";
const step = (use, properties, from?) => ({ use, with: properties, ...(from && { from }) });
const mask = (from?, columns = ["card"]) => step("mask", { columns }, from);
const drop = (column, from?) => step("select", { drop: column }, from);
const sql = (query, from?) => step("sql", { query }, from);
const tagged = (more = {}) => read("in.csv", { tags: { card: "secret" }, ...more });

async function setUp(files = {}, options = {}) {
  const folder = folderWith({ "in.csv": `card,kind,n\n${CARD},a,1\n`, ...files });
  copyFileSync(packagePath("dist/plugins/reverse/plugin.wasm"), folder.at("other.wasm"));
  const host = await testHost({ workers: 1, ...options });
  const problems = (steps, grants?) => host.validate({ steps }, { cwd: folder.path, grants });
  /** Each problem as `step code`, but for a leak only the step. */
  const refused = async (steps, grants?) =>
    (await problems(steps, grants)).map(({ step, code }) => (code === "unprotected-column" ? step : `${step} ${code}`));
  return { folder, host, problems, refused };
}

describe("a hidden column", () => {
  test("reaches no sink by another branch, unless that sink lists it", async () => {
    const { refused } = await setUp();
    const main = { rows: read("in.csv"), paid: step("filter", { column: "kind", value: "a" }), masked: mask() };
    const steps = (more) => ({ ...main, out: write("o.csv"), ...more });
    expect(await refused(steps({ rest: write("r.csv", "paid.rest") }))).toEqual(["rest"]);
    expect(await refused(steps({ shown: step("log", {}, "rows") }))).toEqual(["shown"]);
    expect(await refused(steps({ both: write("r.csv", ["masked", "paid.rest"]) }))).toEqual(["both"]);
    expect(await refused(steps({ rest: { ...write("r.csv", "paid.rest"), unmasked: "Card" } }))).toEqual([]);
    expect(await refused(steps({ less: drop("card", "paid.rest"), rest: write("r.csv") }))).toEqual([]);
  });

  test.each([
    ["concat", step("concat", { columns: ["kind", "card"] })],
    ["split", step("split", { column: "card", into: ["a", "b"] })],
    ["sql", sql("select card, upper(trim(card)) || kind as label from input")],
    ["nested sql", sql("with t as (select card, card as pan from input) select * from t")],
    ["aggregate", step("aggregate", { by: "card", values: { one: { fn: "first", column: "card" } } })],
  ])("is found in a copy that %s made before it was masked", async (_, copy) => {
    const { refused } = await setUp();
    expect(await refused({ rows: read("in.csv"), copy, masked: mask(), out: write("o.csv") })).toEqual(["out"]);
  });

  test("is found under the name that a repeated header gives it", async () => {
    const { refused } = await setUp({ "in.csv": `card,Card,card,Card,n\n${`${CARD},`.repeat(4)}1\n` });
    const steps = (...columns) => ({ rows: read("in.csv"), masked: mask(undefined, columns), out: write("o.csv") });
    expect(await refused(steps("card", "Card"))).toEqual(["out"]);
    expect(await refused(steps("card", "Card", "card_2"))).toEqual(["out"]);
    expect(await refused(steps("card", "Card", "card_2", "Card_2"))).toEqual([]);
  });

  test("is not shown by the name of its partition's folder", async () => {
    const { folder, host, problems, refused } = await setUp({
      [`lake/day=3/card=${CARD}/a.csv`]: "kind,n\na,1\nb,x\n",
      [`bad/card=${CARD}/a.csv`]: "1,2\n3,4\n",
    });
    const shown = "lake/day=3/card=[hidden]/a.csv";
    const steps = (given = {}, more = {}) => ({
      rows: read("lake", given),
      masked: mask(),
      out: write("o.csv"),
      ...more,
    });
    expect(await refused(steps({ "file-column": "from" }))).toEqual(["out"]);
    expect(await refused(steps({ "file-column": "from" }, { masked: mask(undefined, ["kind"]) }))).toEqual([]);
    expect(await problems(steps({ path: "bad" }))).toMatchObject([{ file: "bad/card=[hidden]/a.csv" }]);

    const [types, logged] = [{ n: "int32" }, []];
    const options = { cwd: folder.path, onLog: ({ message }) => logged.push(message) };
    expect((await failureOf(host.run({ steps: steps({ types }) }, options))).message).toContain(`${shown}:3`);
    await host.run({ steps: steps({ types, settle: 0 }) }, { ...options, catchUp: true, state: "s" }).catch(() => {});
    expect(logged.join()).toContain(shown);
    expect(logged.join()).not.toContain(CARD);
    const places = { places: step("select", { columns: "_error.file" }, "rows.errors"), bad: write("bad.csv") };
    await host.run({ steps: steps({ types }, places) }, options);
    expect(folder.read("bad.csv")).toContain(shown);
  });

  test("may have been used to compute or look up another column", async () => {
    const { refused } = await setUp({ "banks.csv": "card,bank\n1,x\n" });
    const steps = {
      banks: read("banks.csv"),
      rows: read("in.csv"),
      named: step("card-type", { column: "card" }),
      found: step("lookup", { column: "card" }, { in: "named", table: "banks" }),
      issuer: sql("select *, left(card, 2) as prefix from input"),
      masked: mask(),
      out: write("o.csv"),
    };
    expect(await refused(steps)).toEqual([]);
    const aside = { part: sql("select substr(card, 2) as most from input", "rows"), other: write("x.csv") };
    expect(await refused({ ...steps, ...aside })).toEqual(["other"]);
  });

  test("is also a tagged one that a step hashes or drops", async () => {
    const { refused } = await setUp();
    const steps = (rows, hide) => ({ rows, hide, out: write("o.csv"), bad: write("b.jsonl", "rows.errors") });
    expect(await refused(steps(tagged(), sql("select sha256(card) as card from input")))).toEqual(["bad"]);
    expect(await refused(steps(tagged(), drop("card")))).toEqual(["bad"]);
    expect(await refused(steps(read("in.csv"), drop("card")))).toEqual([]);
    expect(await refused(steps(tagged(), sql("select card as pan from input")))).toEqual([]);
    expect(await refused(steps(tagged(), cast({ card: "int64" })))).toEqual([]);
  });

  test("is in `_error.record`, and in no other field of `_error`", async () => {
    const { problems, refused } = await setUp();
    const steps = (less) => ({ rows: tagged(), hide: drop("card"), out: write("o.csv"), less, bad: write("b.jsonl") });
    const [{ message }] = await problems(steps(drop("card", "rows.errors")));
    expect(message).toContain("`_error.record` would bring card");
    const picking = (...columns) => steps(step("select", { columns }, "rows.errors"));
    expect(await refused(picking("n", "_error.record"))).toEqual(["bad"]);
    expect(await refused(picking("n", "_error.line", "_error.message"))).toEqual([]);
  });

  test("is kept from every answer of a session but the caller's own rejected rows", async () => {
    const { host } = await setUp();
    const batch = Batch.fromRows([{ card: CARD, n: "x" }]);
    const call = async (more) => {
      const steps = { rows: read("in.csv"), typed: cast({ n: "int32" }), masked: mask(), out: write("o.csv"), more };
      return (await host.openPipeline({ steps })).process(batch);
    };
    expect((await call(write("b.csv", ["rows.errors", "typed.errors"]))).errors).toHaveLength(1);
    for (const more of [write("b.csv", "typed"), step("log", {}, "typed.errors")])
      expect((await failureOf(call(more))).code).toBe("unprotected-column");
  });

  test("stays out of the audit log and of stored caches", async () => {
    const { origin } = await server(() => "{}");
    const stored = async (last) => {
      const folder = folderWith({ "in.csv": `card,n\n${CARD},1\n` });
      const host = await testHost({ workers: 1, audit: folder.at("audit.jsonl") });
      const steps = { rows: read("in.csv"), found: step("http-lookup", { url: `${origin}/{card}` }), last };
      const grants = { plugins: { "http-lookup": { http: [{ origin, methods: ["GET"] }] } } };
      await host.run({ steps }, { cwd: folder.path, grants, state: folder.at("state") });
      const caches = folder.list("state").includes("caches") ? folder.list("state/caches") : [];
      return ["audit.jsonl", ...caches.map((name) => `state/caches/${name}`)].filter((name) =>
        folder.read(name).includes(CARD),
      );
    };
    expect(await stored(drop("n"))).toHaveLength(2);
    expect(await stored(mask())).toEqual([]);
  });

  test("can be masked again among other rejected rows, and dropped once masked", async () => {
    const { refused } = await setUp();
    const steps = {
      ...{ rows: tagged(), early: cast({ n: "int32" }), masked: mask(), late: cast({ kind: "int32" }) },
      ...{ out: write("o.csv"), again: mask(["early.errors", "late.errors"]), bad: write("b.csv") },
      ...{ less: drop("card", "late"), other: write("x.csv") },
    };
    expect(await refused(steps)).toEqual([]);
  });
});

describe("files that name a hidden column differently", () => {
  const steps = (path, masked = mask()) => ({ rows: read(path), masked, out: write("o.csv") });
  const first = { "in/1.csv": "name,card\nAnn,1\n" };

  test("are refused until the other column is hidden too, and the message quotes no header", async () => {
    const { problems, refused } = await setUp({ ...first, "in/2.csv": `name,pan${CARD}\nBo,2\n` });
    const [{ message }] = await problems(steps("in"));
    expect(message).toMatch(/2\.csv has no column "card".* column 2 /);
    expect(message).not.toContain(CARD);
    expect(await refused(steps("in", mask(undefined, ["card", `pan${CARD}`])))).toEqual([]);
  });

  test("pass when they only lack it, or have it in another case", async () => {
    const { refused } = await setUp({ ...first, "in/2.csv": "name\nBo\n", "in/3.csv": "Card,name,note\n1,Cy,x\n" });
    expect(await refused(steps("in"))).toEqual([]);
  });

  test("include one whose keys differ in case", async () => {
    const { refused } = await setUp({ "in.jsonl": `{"card":"1"}\n{"Card":"${CARD}"}\n` });
    expect(await refused(steps("in.jsonl"))).toEqual(["out"]);
  });
});

describe("a plugin that is not bundled", () => {
  const other = (properties = {}) => step("./other.wasm", properties);

  test("gets a tagged or protected column only if the properties name it or its grant allows it", async () => {
    const { problems, refused } = await setUp();
    expect(await refused({ rows: read("in.csv"), other: other() })).toEqual([]);
    expect(await refused({ rows: read("in.csv"), other: other(), masked: mask() })).toEqual(["other column-denied"]);
    expect(await refused({ rows: read("in.csv"), masked: mask(), other: other() })).toEqual([]);
    for (const columns of ["card", "tag:secret", "kind"])
      expect(await refused({ rows: tagged(), other: other({ columns }) })).toEqual([]);

    const steps = { rows: tagged(), other: other() };
    const [{ category, detail }] = await problems(steps);
    expect([category, detail]).toEqual(["grant", expect.stringContaining("allow: [card, kind, n]")]);
    const granting = (digest, columns) => ({ plugins: { "./other.wasm": { digest, columns } } });
    const allow = ["card", "kind", "n"];
    expect(await refused(steps, granting(/sha256:\w+/.exec(detail)[0], { allow }))).toEqual([]);
    expect(await refused(steps, granting(`sha256:${"0".repeat(64)}`, { allow }))).toContain("other column-denied");
    expect(await refused(steps, granting("any", { deny: ["card"] }))).toEqual([]);
  });

  test("is not run on it by a preview, or to infer types", async () => {
    const { host, folder, problems } = await setUp();
    const steps = { rows: read("in.csv"), other: other(), typed: cast("infer"), masked: mask() };
    expect((await failureOf(host.preview({ steps }, { cwd: folder.path, step: "other" }))).code).toBe("column-denied");
    const typeOfN = async (some) =>
      (await host.explain({ steps: some }, { cwd: folder.path })).steps[2].outputs[0].columns[2].type.kind;
    expect(await typeOfN({ ...steps, masked: drop("kind") })).not.toBe("text");
    expect(await typeOfN(steps)).toBe("text");
    expect(await problems(steps)).toHaveLength(1);
  });
});

test("column rules under a key that names no plugin are refused, and those for another pipeline are not", async () => {
  const { host, folder } = await setUp({ "else.wasm": "" });
  const batch = Batch.fromRows([{ card: CARD, kind: "ab" }]);
  const call = async (use, key) => {
    const grants = { plugins: { [key]: { columns: { deny: ["card"] } } } };
    return Object.keys((await (await host.open(use, { grants, cwd: folder.path })).process(batch)).out.toRows()[0]);
  };
  expect(await call("reverse", "reverse")).toEqual(["card", "kind", "kind.reversed"]);
  const misspelt = [
    ["reverse", "revrse"],
    ["./other.wasm", "./othr.wasm"],
    ["./other.wasm", "other"],
    [folder.at("other.wasm"), "./other.wasm"],
  ];
  for (const [use, key] of misspelt) expect((await failureOf(call(use, key))).code).toBe("grant-unmatched");
  for (const key of ["mask", "./else.wasm"]) expect(await call("./other.wasm", key)).toContain("card.reversed");
});

describe("what is computed from a column before it is masked", () => {
  const leaksOf = async (made) =>
    (await setUp()).refused({ rows: tagged(), made, masked: mask(), out: write("o.csv") });

  test.each([
    "select card, to_json(input) as x from input",
    "select card, t::text as x from input t",
    "select *, regexp_replace(card, '[^0-9]', '', 'g') from input",
    "select card, card.substr(2) as x from input",
    "select card, left(card, 12) as x from input",
    "select card, card::bigint + 0 as x from input",
    "select card, (select max(card) from input) as x from input",
    "select card, concat(*columns(*)) as x from input",
    "select card, #1 as x from input",
    "select card, kind from input union all select card, card from input",
    "select a as card, b from (select card, card from input) t(a, b)",
    "with t as (select * replace (translate(card, 'a', 'b') as kind) from input) select * from t",
    "select card, part from input, unnest(string_split(card, ' ')) u(part)",
    "select a.card, b.card as x from input a join input b using (n)",
  ])("is a copy in: %s", async (query) => {
    expect(await leaksOf(sql(query))).toEqual(["out"]);
  });

  test.each([
    "select *, length(card) l, card like '4%' v, md5(card) d, right(card, 4) r, substr(card, 1, 6) b from input",
    "select card, case when card like '4%' then 'visa' else kind end, count(card) over (partition by card) from input",
    "with t as (select upper(kind) k, card from input where card > '1') select * from t order by card",
    "select * from input join (select n, count(card) c from input group by n) using (n)",
    "select card, kind from input union all select card, n from input",
  ])("is no copy in: %s", async (query) => {
    expect(await leaksOf(sql(query))).toEqual([]);
  });

  test("is a copy in an expression, unless it is known to be none", async () => {
    const compute = (x) => leaksOf(step("compute", { set: { x } }));
    for (const x of ["regexp_replace(card, ' ', '')", "substring(card, 2)"]) expect(await compute(x)).toEqual(["out"]);
    expect(await compute("right(card, 4) || length(card)")).toEqual([]);
  });
});

test("a hidden column stays hidden when its file is read again", async () => {
  const { refused } = await setUp({ "other.csv": "card,n\nlibrary,1\n" });
  const steps = (again) => ({
    rows: tagged(),
    masked: mask(),
    again,
    joined: step("lookup", { column: "n", prefix: "t_" }, { in: "masked", table: "again" }),
    out: write("o.csv"),
  });
  for (const again of [tagged(), read("./in.csv"), read("i*.csv")])
    expect(await refused(steps(again))).toEqual(["out"]);
  expect(await refused(steps(read("other.csv")))).toEqual([]);
});
