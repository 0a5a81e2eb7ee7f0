import { describe, expect, test, vi } from "vitest";
import { Batch, defineSource } from "../../host/src/index.ts";
import { failureOf, folderWith, testHost } from "../support/run.ts";
import { cast, read, stepOf, table, write } from "./steps.ts";

const union = (...from) => ({ use: "union", from });
const odd = { use: "filter", with: { column: "kind", value: "odd" } };
const line = (at) => `${at % 7 === 0 ? "x" : ""}${at},${at % 2 ? "odd" : "even"},${at % 11 === 0 ? "y" : at}`;
const routed = (path) => ({
  rows: read(path, { types: { id: "int32" } }),
  typed: cast({ n: "int32" }),
  odd,
  out: write("out/all.jsonl", ["odd", "odd.rest"]),
  bad: write("out/bad.jsonl", ["rows.errors", "typed.errors"]),
});

async function run(files, steps, options = {}) {
  const folder = folderWith(files);
  const summary = await (await testHost(options)).run({ steps }, { cwd: folder.path });
  return { folder, summary };
}

describe("union", () => {
  test("matches columns by name, widens their types, and gives one input after another", async () => {
    const steps = {
      a: read("a.csv", { types: { n: "int32" } }),
      b: read("b.csv", { types: { N: "decimal(4,1)" } }),
      all: union("b", "a"),
      out: write("o.csv"),
    };
    const { folder } = await run({ "a.csv": "n,zip\n1,007\n", "b.csv": "city,N\nOslo,2.5\n" }, steps);
    expect(folder.read("o.csv")).toBe("city,N,zip\nOslo,2.5,\n,1.0,007\n");
  });

  test("refuses text whose numbers are spelled in two ways", async () => {
    const steps = { a: read("a.csv"), b: read("b.csv", { locale: "de-DE" }), all: union("a", "b") };
    const error = await failureOf(run({ "a.csv": "n\n1.200\n", "b.csv": "n\n1.200\n" }, steps));
    expect(error.message).toMatch(/column "n" spells .* "a" and "b"/);
  });

  test("stops at the limit on columns", async () => {
    const source = (prefix) => {
      const columns = [...Array(40_000).keys()].map((at) => ({ name: prefix + at, type: { kind: "text" } }));
      return defineSource({ description: "", configure: () => ({ columns, open() {} }) });
    };
    const steps = { a: { use: "a" }, b: { use: "b" }, all: union("a", "b") };
    const problems = await (await testHost({ steps: { a: source("a"), b: source("b") } })).validate({ steps });
    expect(problems).toMatchObject([{ code: "too-many-columns", step: "all" }]);
  });

  test("goes on without an input that is skipped", async () => {
    for (const from of [
      ["a", "b"],
      ["b", "a"],
    ]) {
      const steps = { a: read("a.csv"), b: { ...read("b.csv"), if: false }, out: write("o.csv", from) };
      expect((await run({ "a.csv": "n\na\n", "b.csv": "n\nb\n" }, steps)).folder.read("o.csv")).toBe("n\na\n");
    }
  });

  test("carries the tags and denials of every input", async () => {
    const folder = folderWith({ "a.csv": "card\nx\n" });
    const steps = {
      a: read("a.csv"),
      b: read("a.csv", { tags: { card: "pii" } }),
      turned: { use: "reverse", from: ["a", "b"], with: { columns: "card" } },
    };
    const grants = { plugins: { reverse: { columns: { deny: ["tag:pii"] } } } };
    const problems = await (await testHost()).validate({ steps }, { cwd: folder.path, grants });
    expect(problems.map(({ code }) => code)).toEqual(["column-denied"]);
  });
});

describe("a list under `from`", () => {
  test("gives one sink all rejected rows, in an order that no batch size changes", async () => {
    const files = { "in.csv": `${table("id,kind,n", 300, line)}1,2,3,4\n` };
    const { folder, summary } = await run(files, routed("in.csv"));
    const bad = folder.rows("out/bad.jsonl");
    expect(bad).toHaveLength(stepOf(summary, "rows").rejected + stepOf(summary, "typed").rejected);
    expect(bad[0]).toMatchObject({ id: "x0", _error: { step: "rows", line: 2 } });
    expect(bad.find(({ _error }) => _error.record)._error.record).toBe("1,2,3,4");
    expect(bad.at(-1)).toMatchObject({ id: "297", n: "y", _error: { step: "typed", record: null } });
    expect(folder.rows("out/all.jsonl").length + bad.length).toBe(301);
    const small = await run(files, routed("in.csv"), { batchBytes: 256, batchRows: 7, workers: 3 });
    for (const name of ["out/all.jsonl", "out/bad.jsonl"]) expect(small.folder.read(name)).toBe(folder.read(name));
  });

  test("feeds a named input, and its mistakes have their places", async () => {
    const files = { "a.csv": "k,v\na,one\n", "b.csv": "k,v\nb,two\n", "in.csv": "k\nb\na\n" };
    const found = { use: "lookup", from: { in: "rows", table: ["a", "b"] }, with: { column: "k" } };
    const steps = { a: read("a.csv"), b: read("b.csv"), rows: read("in.csv"), found, out: write("o.csv") };
    const { folder } = await run(files, steps);
    expect(folder.read("o.csv")).toBe("k,v\nb,two\na,one\n");

    const text = (from) => `steps:\n  a: { use: read, with: { path: a.csv } }\n  b:\n    use: log\n    from: ${from}\n`;
    const host = await testHost();
    const expected = { "[a, a.erors]": "unknown-port", "[a, a]": "bad-value", "[]": "input-missing" };
    for (const [from, code] of Object.entries(expected))
      expect(await host.validate({ text: text(from), file: folder.at("p.yaml") })).toMatchObject([{ code, line: 5 }]);
  });

  test("delivers each row once while following, across a restart", async () => {
    const folder = folderWith();
    const host = await testHost({ checkpointInterval: 20 });
    const steps = routed("in");
    steps.rows.with.settle = 0;
    for (const sink of [steps.out, steps.bad]) sink.with["roll-time"] = 0;
    const written = () =>
      folder.list("out").flatMap((name) => (name.startsWith(".") ? [] : folder.rows(`out/${name}`)));
    for (const night of [0, 1]) {
      folder.write(
        `in/${night}.csv`,
        table("id,kind,n", 50, (at) => line(at + 50 * night)),
      );
      const stop = new AbortController();
      const options = { cwd: folder.path, follow: true, state: folder.at("state"), stop: stop.signal };
      const running = host.run({ steps }, options);
      await Promise.race([running, vi.waitFor(() => expect(written()).toHaveLength(50 * night + 50), 20_000)]);
      stop.abort();
      await running;
    }
    const ids = written().map(({ id }) => Number(String(id).replace("x", "")));
    expect(ids.sort((a, b) => a - b)).toEqual([...Array(100).keys()]);
  });

  test("cannot join two sources that never end", async () => {
    const steps = { a: { use: "generate" }, b: { use: "generate" }, all: union("a", "b") };
    expect((await failureOf((await testHost()).run({ steps }, { follow: true }))).code).toBe("needs-all-input");
  });

  test("joins branches call by call", async () => {
    const session = await (await testHost()).openPipeline({ steps: routed("in.csv") });
    const rows = [0, 1, 2, 11].map((at) => line(at).split(",")).map(([id, kind, n]) => ({ id, kind, n }));
    const { out, errors } = await session.process(Batch.fromRows(rows));
    expect(out.toColumns().id.toSorted()).toEqual([1, 2]);
    expect(errors.toRows().map(({ id, _error }) => [id, _error.step])).toEqual([
      ["x0", "rows"],
      ["11", "typed"],
    ]);
  });
});

describe("fail", () => {
  const steps = (most) => ({
    rows: read("in.csv"),
    typed: cast({ n: "int32" }, { "on-error": "discard" }),
    out: write("o.csv"),
    shown: { use: "log", from: "typed" },
    told: { use: "notify", after: "out", with: { message: "done" } },
    gate: { use: "fail", if: `typed.rejected > ${most}`, with: { message: "too many bad rows" } },
    alarm: { use: "notify", after: "gate.failed", if: "out.rows > 0", with: { message: "alarm" } },
  });
  async function attempt(most, state?) {
    const folder = folderWith({ "in.csv": "n\n12\nx\n", "o.csv": "old" });
    const logged = [];
    const host = await testHost({ onLog: ({ step }) => step && logged.push(step) });
    const start = () => host.run({ steps: steps(most) }, { cwd: folder.path, state: state && folder.at(state) });
    return { folder, logged, start };
  }

  test.each([undefined, "state"])("commits and delivers nothing, however often it is run (%s)", async (state) => {
    const { folder, logged, start } = await attempt(0, state);
    for (const _ of [1, 2]) {
      const { category, message } = await failureOf(start());
      expect([category, message]).toEqual(["run", expect.stringContaining("too many bad rows")]);
      expect(folder.read("o.csv")).toBe("old");
    }
    expect(logged).toEqual(["alarm", "alarm"]);
  });

  test("changes nothing when its condition does not hold", async () => {
    const { folder, logged, start } = await attempt(1);
    await start();
    expect(folder.read("o.csv")).toBe("n\n12\n");
    expect(new Set(logged)).toEqual(new Set(["shown", "told"]));
  });

  test("does not let a misspelt count pass", async () => {
    const { rows, typed, out, gate } = steps(0);
    const misspelt = { rows, typed, out, gate: { ...gate, if: "typed.rejectd > 0" } };
    expect((await failureOf(run({ "in.csv": "n\nx\n" }, misspelt))).message).toContain('Did you mean "rejected"');
  });

  test("cannot judge a part of the rows", async () => {
    const { rows, typed, out, gate } = steps(0);
    const session = await (await testHost()).openPipeline({ steps: { rows, typed, out, gate } }, { partial: true });
    expect((await failureOf(session.process(Batch.fromRows([{ n: "1" }])))).code).toBe("not-partitionable");
  });
});
