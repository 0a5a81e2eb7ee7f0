import { symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { failureOf, folderWith, testHost } from "../support/run.ts";
import { awkward, cast, read, table, write } from "./steps.ts";

const CARD = "4024007124352922";
const mask = (more = {}) => ({ use: "mask", with: { columns: ["card"] }, ...more });

async function problemsOf(steps, grants?) {
  const folder = folderWith({ "in.csv": `card,n\n${CARD},1\n` });
  return (await testHost()).validate({ steps }, { cwd: folder.path, grants });
}
const codesOf = async (steps, grants?) => (await problemsOf(steps, grants)).map(({ code }) => code);

test("every problem comes at once, with its place and the nearest name", async () => {
  const yaml = `steps:
  rows: { use: read, with: { path: in.csv } }
  a: { use: mask, with: { columns: [crad] } }
  b: { use: filtre, from: rows }
  c: { use: write, from: rows.erors, with: { path: c.csv } }
  d: { use: write, from: rows, with: { path: d.csv, delimitter: ";" } }
  e: { use: mask, from: a, with: { columns: [card], kep: 2 } }
`;
  const folder = folderWith({ "in.csv": "card\n1\n", "p.yaml": yaml });
  const problems = await (await testHost()).validate(folder.at("p.yaml"));
  expect(problems.map(({ line, message }) => [line, /Did you mean "(.*)"/.exec(message)?.[1]])).toEqual([
    [3, "card"],
    [4, "filter"],
    [5, "errors"],
    [6, "delimiter"],
    [7, "keep"],
  ]);
});

test("process ports and data ports do not join", async () => {
  expect(await codesOf({ rows: read("in.csv"), out: write("o.csv", "rows.done") })).toEqual(["port-mismatch"]);
  expect(await codesOf({ rows: read("in.csv"), out: { ...write("o.csv"), after: "rows.out" } })).toEqual([
    "port-mismatch",
  ]);
  expect(await codesOf({ rows: read("in.csv"), a: write("a.csv"), b: write("b.csv") })).toEqual(["no-output"]);
});

test("a run overwrites neither its input, under any name, nor its other output", async () => {
  const folder = folderWith({ "in.csv": "n\n1\n" });
  symlinkSync("in.csv", folder.at("link.csv"));
  const steps = { rows: read("in.csv"), a: write("link.csv"), b: write("x.csv", "rows"), c: write("./x.csv", "rows") };
  const error = await failureOf((await testHost()).run({ steps }, { cwd: folder.path }));
  expect(error.problems.map(({ step, code }) => [step, code])).toEqual([
    ["a", "overwrites-input"],
    ["c", "same-output"],
  ]);
});

test("an endless source needs following, and cannot feed a step that waits for its end", async () => {
  const host = await testHost();
  const totals = { use: "aggregate", with: { values: { rows: { fn: "count" } } } };
  expect((await failureOf(host.run({ steps: { rows: { use: "generate" } } }))).code).toBe("endless");
  expect((await failureOf(host.run({ steps: { rows: { use: "generate" }, totals } }, { follow: true }))).code).toBe(
    "needs-all-input",
  );
});

describe("a protected column", () => {
  const typed = cast({ n: "int32" });

  test("cannot reach a sink through an errors port before the step that hides it", async () => {
    const steps = (bad) => ({ rows: read("in.csv"), typed, masked: mask(), out: write("o.csv"), bad });
    expect(await codesOf(steps(write("b.csv", "typed.errors")))).toEqual(["unprotected-column"]);
    expect(await codesOf(steps(write("b.csv", "masked.errors")))).toEqual(["unprotected-column"]);
    expect(await codesOf(steps({ ...write("b.csv", "typed.errors"), unmasked: ["card"] }))).toEqual([]);
  });

  test("may, once it is hidden, unless the raw record comes along", async () => {
    const steps = (from) => ({
      rows: read("in.csv"),
      typed,
      masked: mask(),
      out: write("o.csv"),
      again: mask({ from }),
      bad: write("b.csv"),
    });
    expect(await codesOf(steps("typed.errors"))).toEqual([]);
    expect(await codesOf(steps("rows.errors"))).toEqual(["unprotected-column"]);
  });

  test("is followed into what is made of it", async () => {
    const reversed = { use: "reverse", with: { columns: "card" } };
    const dropping = (drop) => ({ use: "select", with: { drop } });
    const steps = (drop, bad = {}) => ({
      ...{ rows: read("in.csv"), reversed, masked: mask(), typed, kept: dropping(drop), out: write("o.csv") },
      bad: { ...write("b.csv", "typed.errors"), ...bad },
    });
    expect(await codesOf(steps("card.reversed"))).toEqual(["unprotected-column"]);
    expect(await codesOf(steps("card.reversed", { unmasked: ["card.reversed"] }))).toEqual([]);
    expect(await codesOf(steps("n"))).toEqual(["unprotected-column", "unprotected-column"]);

    const main = { rows: read("in.csv"), typed, masked: mask(), out: write("o.csv") };
    const late = { reversed: { ...reversed, from: "typed.errors" }, kept: dropping("card"), bad: write("b.csv") };
    expect(await codesOf({ ...main, ...late })).toEqual(["unprotected-column"]);
  });

  test("is followed through a rename", async () => {
    const renamed = { use: "select", from: "typed.errors", with: { rename: { card: "pan" } } };
    expect(
      await codesOf({ rows: read("in.csv"), typed, masked: mask(), out: write("o.csv"), renamed, bad: write("b.csv") }),
    ).toEqual(["unprotected-column"]);
  });
});

describe("messages quote no value", () => {
  async function messageOf(steps, grants?) {
    const folder = folderWith({ "in.csv": `card,n\nreject${CARD},1\n` });
    return (await failureOf((await testHost()).run({ steps }, { cwd: folder.path, grants }))).message;
  }
  const converted = cast({ card: "int64" });

  test("of a column that a later step protects, tags or denies", async () => {
    expect(await messageOf({ rows: read("in.csv"), converted })).toContain(CARD);
    const tagged = { use: "cast", with: { tags: { card: ["pii"] } } };
    const denying = { plugins: { reverse: { columns: { deny: ["card"] } } } };
    for (const [later, grants] of [[mask()], [tagged], [{ use: "reverse" }, denying]]) {
      expect(await messageOf({ rows: read("in.csv"), converted, later }, grants)).toMatch(
        /column "card": the value is not/,
      );
    }
  });

  test("nor the rest of one that starts with another", async () => {
    const folder = folderWith({ "in.csv": `card\nfail\nfail${CARD}\n` });
    const steps = { rows: read("in.csv", { tags: { card: "pii" } }), odd: await awkward({ column: "card" }) };
    const error = await failureOf((await testHost()).run({ steps }, { cwd: folder.path }));
    expect(error.message).toContain("[hidden] is fatal");
  });

  test("even when a plugin does", async () => {
    const odd = await awkward({ column: "card" });
    expect(await messageOf({ rows: read("in.csv"), odd })).toContain(CARD);
    expect(await messageOf({ rows: read("in.csv", { tags: { card: "pii" } }), odd })).toContain("[hidden] is unwanted");
  });
});

test("explain says what each plugin sees and where each column comes from", async () => {
  const folder = folderWith({ "in.csv": `card,n\n${CARD},1\n` });
  const steps = {
    rows: read("in.csv", { tags: { card: "pii" } }),
    kind: { use: "card-type", with: { column: "CARD ", into: "brand" } },
  };
  const {
    steps: [, kind],
  } = await (await testHost()).explain({ steps }, { cwd: folder.path });
  expect(kind.plugins[0].sees).toEqual(["card"]);
  expect(kind.outputs[0].columns).toMatchObject([
    { source: "rows.card" },
    { source: "rows.n" },
    { source: "kind.brand", madeFrom: ["card"], tags: ["pii"] },
  ]);
});

describe("a preview", () => {
  test("runs no sink, and computes only the rows asked for", async () => {
    const folder = folderWith({ "in.csv": table("n", 50, (at) => (at < 5 ? at : "hang")) });
    const steps = { rows: read("in.csv"), odd: await awkward({ column: "n" }), out: write("out.csv") };
    const batch = await (await testHost()).preview({ steps }, { cwd: folder.path, rows: 5 });
    expect(batch.toColumns().n).toEqual(["0", "1", "2", "3", "4"]);
    expect(folder.list()).toEqual(["in.csv"]);
  });

  test("is refused while a denial matches no column, or a step would wait for ever", async () => {
    const folder = folderWith({ "in.csv": "card\n1\n" });
    const host = await testHost();
    const codeOf = async (steps, grants?) =>
      (await failureOf(host.preview({ steps }, { cwd: folder.path, grants }))).code;
    const mistyped = { plugins: { reverse: { columns: { deny: ["crad"] } } } };
    expect(await codeOf({ rows: read("in.csv"), turned: { use: "reverse" } }, mistyped)).toBe("column-rule-unmatched");
    const totals = { use: "aggregate", with: { values: { rows: { fn: "count" } } } };
    expect(await codeOf({ rows: { use: "generate" }, totals })).toBe("needs-all-input");
  });

  test("does not warn of rows that the pipeline takes care of", async () => {
    const folder = folderWith({ "in.csv": "n\nx\n1\n" });
    const warnings = [];
    const host = await testHost({ onLog: ({ message }) => warnings.push(message) });
    const steps = {
      rows: read("in.csv"),
      typed: cast({ n: "int32" }),
      out: write("o.csv"),
      bad: write("b.csv", "typed.errors"),
    };
    expect([(await host.preview({ steps }, { cwd: folder.path })).toRows(), warnings]).toEqual([[{ n: 1 }], []]);
  });

  test("pages, shows errors, and warns where a run would stop", async () => {
    const folder = folderWith({ "in.csv": table("n", 5000, (at) => (at === 3 ? "x" : at)) });
    const warnings = [];
    const host = await testHost({ onLog: ({ message }) => warnings.push(message) });
    const preview = async (options) =>
      (
        await host.preview(
          { steps: { rows: read("in.csv"), typed: cast({ n: "int32" }) } },
          { cwd: folder.path, ...options },
        )
      ).toRows();
    expect(await preview({ port: "errors" })).toMatchObject([{ n: "x", _error: { line: 5n } }]);
    expect(warnings).toEqual([]);
    expect(await preview({ offset: 4000, rows: 2 })).toEqual([{ n: 4001 }, { n: 4002 }]);
    expect(warnings).toEqual([expect.stringMatching(/would stop here: .*in.csv:5/)]);
  });
});
