import { setTimeout } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { buildFixture } from "../support/plugin.ts";
import { failureOf, folderWith, testHost } from "../support/run.ts";
import { awkward, cast, read, stepOf, table, write } from "./steps.ts";

const SIZES = [
  { workers: 1, batchBytes: 7, batchRows: 1 },
  { workers: 3, batchBytes: 64, batchRows: 7 },
  { workers: 2 },
];

describe.each(SIZES)("with %j", (tuning) => {
  test("rows keep their order, and every one is accounted for with its line", async () => {
    const line = (at) => (at % 50 === 7 ? `${at},oops` : at % 50 === 9 ? `${at},1,extra` : `${at},"${at}"`);
    const folder = folderWith({ "in.csv": `${table("id,n", 300, line)}\n,\n` });
    const steps = {
      rows: read("in.csv", { types: { n: "int32" } }),
      out: write("out.jsonl"),
      bad: write("bad.jsonl", "rows.errors"),
    };
    const summary = await (await testHost(tuning)).run({ steps }, { cwd: folder.path, everyWorker: true });

    const ids = [...Array(300).keys()];
    const rejected = ids.filter((at) => [7, 9].includes(at % 50));
    expect(folder.rows("out.jsonl").map(({ n }) => n)).toEqual(ids.filter((at) => !rejected.includes(at)));
    expect(folder.rows("bad.jsonl").map(({ _error }) => _error.line)).toEqual(rejected.map((at) => at + 2));
    expect(folder.rows("bad.jsonl").slice(0, 2)).toMatchObject([
      { id: "7", n: "oops", _error: { step: "rows", code: "not-convertible", column: "n" } },
      { id: null, _error: { record: "9,1,extra" } },
    ]);
    expect(stepOf(summary, "rows")).toMatchObject({ rowsIn: 302, rowsOut: { out: 288 }, rejected: 12, empty: 2 });
    expect(stepOf(summary, "out")).toMatchObject({ rowsIn: 288, rowsOut: { out: 288 } });
  });

  test("row numbers count the rows that reach a step, whatever its mode", async () => {
    const folder = folderWith({ "in.csv": table("n", 200, (at) => (at % 3 ? at : "x")) });
    const steps = {
      rows: read("in.csv"),
      typed: cast({ n: "int32" }, { "on-error": "discard" }),
      parallel: await awkward({ column: "n" }),
      a: write("a.jsonl"),
      serial: await awkward({ column: "n", serial: true }, { from: "typed" }),
      b: write("b.jsonl"),
    };
    const summary = await (await testHost(tuning)).run({ steps }, { cwd: folder.path, everyWorker: true });
    expect(folder.rows("a.jsonl").map(({ number }) => number)).toEqual(Array.from({ length: 133 }, (_, at) => at + 1));
    expect(folder.read("b.jsonl")).toBe(folder.read("a.jsonl"));
    expect(stepOf(summary, "typed")).toMatchObject({ rejected: 67, discarded: 67 });
  });

  test("a step may gather one branch of its own source and stream the other", async () => {
    const folder = folderWith({ "in.csv": table("key,n", 120, (at) => `k${at % 3},${at}`) });
    const steps = {
      rows: read("in.csv"),
      totals: { use: "aggregate", with: { by: ["key"], values: { total: { fn: "sum", column: "n" } } } },
      joined: { use: "lookup", from: { in: "rows", table: "totals" }, with: { column: "key" } },
      out: write("out.csv"),
    };
    await (await testHost(tuning)).run({ steps }, { cwd: folder.path, everyWorker: true });
    expect(folder.read("out.csv")).toBe(table("key,n,total", 120, (at) => `k${at % 3},${at},${2340 + 40 * (at % 3)}`));
  });

  test("rows that trap are rejected, and the others go on", async () => {
    const folder = folderWith({ "in.csv": table("n", 40, (at) => (at % 13 === 5 ? "trap" : at)) });
    const steps = {
      rows: read("in.csv"),
      odd: await awkward({ column: "n" }),
      out: write("out.jsonl"),
      bad: write("bad.jsonl", "odd.errors"),
    };
    await (await testHost(tuning)).run({ steps }, { cwd: folder.path, everyWorker: true });
    expect(folder.rows("bad.jsonl").map(({ _error }) => [_error.line, _error.code])).toEqual(
      [7, 20, 33].map((line) => [line, "plugin-trap"]),
    );
    expect(folder.rows("out.jsonl")).toHaveLength(37);
    for (const { n, number } of folder.rows("out.jsonl")) expect(number).toBe(Number(n) + 1);
  });
});

test("an unread rejection stops the run with its place, and leaves the old output", async () => {
  const folder = folderWith({ "in.csv": "id,n\n1,2\n2,two\n", "out.csv": "old" });
  const steps = { rows: read("in.csv"), typed: cast({ n: "int32" }), out: write("out.csv") };
  const error = await failureOf((await testHost()).run({ steps }, { cwd: folder.path }));
  expect(error.problems).toMatchObject([{ category: "run", step: "typed", file: "in.csv", line: 3, column: "n" }]);
  expect(error.message).toMatch(/"two".*typed\.errors.*on-error: discard/);
  expect([folder.list(), folder.read("out.csv")]).toEqual([["in.csv", "out.csv"], "old"]);
});

test("too many trapping rows, or one in a step with state, fail the step", async () => {
  const folder = folderWith({ "in.csv": table("n", 101, () => "trap") });
  const host = await testHost();
  const run = async (serial) => {
    const steps = {
      rows: read("in.csv"),
      odd: await awkward({ column: "n", serial }, { "on-error": "discard" }),
      out: write("out.csv"),
    };
    return failureOf(host.run({ steps }, { cwd: folder.path }));
  };
  expect((await run(false)).message).toContain("more than 100 rows trap");
  expect(await run(true)).toMatchObject({ code: "plugin-trap", summary: { steps: [{}, { rejected: 0 }, {}] } });
});

test("a retryable failure is repeated within a bound, and is never a rejected row", async () => {
  const folder = folderWith({ "in.csv": "n\nbusy\n" });
  const steps = {
    rows: read("in.csv"),
    odd: await awkward({ column: "n" }, { "on-error": "discard" }),
    out: write("out.csv"),
  };
  const error = await failureOf((await testHost({ retries: 1 })).run({ steps }, { cwd: folder.path }));
  expect([error.code, error.message]).toEqual(["busy", expect.stringContaining("tried 2 times")]);
  await (await testHost({ retries: 2 })).run({ steps }, { cwd: folder.path });
  expect(folder.read("out.csv")).toBe("n,number\nbusy,1\n");
});

test("a pass that infers types adds nothing to a plugin's counters", async () => {
  const folder = folderWith({ "in.csv": "n\n1\n2\n" });
  const steps = { rows: read("in.csv"), odd: await awkward({ column: "n" }), out: write("out.arrow") };
  const summary = await (await testHost()).run({ steps }, { cwd: folder.path });
  expect(stepOf(summary, "odd").counters).toEqual({ numbered: 2 });
});

test("a plugin that never finishes, and gives no rows, fails its step", async () => {
  const folder = folderWith({ "in.csv": "n\nendless\n" });
  const steps = { rows: read("in.csv"), odd: await awkward({ column: "n", serial: true }), out: write("out.csv") };
  const error = await failureOf((await testHost()).run({ steps }, { cwd: folder.path }));
  expect(error.message).toMatch(/step "odd".*gave no rows/);
});

test("a call that is cancelled while it plans leaves the threads to the next", async () => {
  const host = await testHost();
  const cancel = new AbortController();
  let late: Promise<unknown> | undefined;
  const configure = (context) => {
    cancel.abort();
    late = setTimeout(50).then(() => context.plugins.configure({ use: "mask", kind: "transform", properties: {} }));
    return late;
  };
  const steps = { slow: { kind: "source", manifest: { kinds: {} }, configure } };
  const planning = host.validate({ steps: { rows: { use: "slow" } } }, { steps, signal: cancel.signal });
  expect([(await failureOf(planning)).code, (await failureOf(late)).code]).toEqual(["cancelled", "cancelled"]);
});

test("a cancelled run leaves nothing, and the host goes on", async () => {
  const folder = folderWith({ "in.csv": "n\nhang\n", "fine.csv": "n\n1\n" });
  const host = await testHost();
  const steps = async (path) => ({ rows: read(path), odd: await awkward({ column: "n" }), out: write("out.csv") });
  const cancel = new AbortController();
  const onProgress = ({ milliseconds }) => milliseconds > 500 && cancel.abort();
  const error = await failureOf(
    host.run({ steps: await steps("in.csv") }, { cwd: folder.path, signal: cancel.signal, onProgress }),
  );
  expect([error.code, folder.list()]).toEqual(["cancelled", ["fine.csv", "in.csv"]]);
  await host.run({ steps: await steps("fine.csv") }, { cwd: folder.path });
  expect(folder.read("out.csv")).toBe("n,number\n1,1\n");
});

test("when a later branch fails, an earlier one's file does not appear", async () => {
  const folder = folderWith({ "a.csv": "n\n1\n", "b.csv": "n\nx\n" });
  const steps = {
    a: read("a.csv"),
    first: write("1.csv"),
    b: read("b.csv", { types: { n: "int32" } }),
    second: write("2.csv"),
  };
  await failureOf((await testHost()).run({ steps }, { cwd: folder.path }));
  expect(folder.list()).toEqual(["a.csv", "b.csv"]);
});

describe("triggers", () => {
  const notify = (message, more) => ({ use: "notify", with: { message }, ...more });
  async function run(csv) {
    const folder = folderWith({ "in.csv": csv });
    const said = [];
    const host = await testHost({ onLog: ({ message }) => said.push(message) });
    const steps = {
      rows: read("in.csv", { types: { n: "int32" } }),
      out: write("out.csv"),
      copy: { ...write("copy.csv", "rows"), after: "out", if: "out.rows > 1" },
      done: notify("wrote {out.rows}", { after: "out" }),
      alarm: notify("it failed", { after: "out.failed" }),
    };
    const summary = await host.run({ steps }, { cwd: folder.path }).catch((error) => error.summary);
    return { said, files: folder.list(), status: summary.steps.map(({ status }) => status) };
  }

  test("steps run after success, if their condition holds", async () => {
    expect(await run("n\n1\n2\n")).toEqual({
      said: ["wrote 2"],
      files: ["copy.csv", "in.csv", "out.csv"],
      status: ["done", "done", "done", "done", "skipped"],
    });
    expect(await run("n\n1\n")).toMatchObject({ said: ["wrote 1"], files: ["in.csv", "out.csv"] });
  });

  test("a condition on a name that the step does not have is warned of", async () => {
    const said = [];
    const host = await testHost({ onLog: ({ message }) => said.push(message) });
    await host.run({
      steps: { made: { use: "generate", with: { rows: 1 } }, done: notify("some", { if: "made.rowz > 0" }) },
    });
    expect(said).toEqual([expect.stringMatching(/no "rowz".*"rows"/)]);
  });

  test("only the steps that wait for a failure run after one", async () => {
    expect(await run("n\nx\n")).toEqual({
      said: ["it failed"],
      files: ["in.csv"],
      status: ["failed", "failed", "skipped", "skipped", "done"],
    });
  });
});

test("a plugin that asks the host something while it is configured hears the answer of the run, not of the plan", async () => {
  const folder = folderWith({ "in.csv": table("n", 3, String) });
  const steps = {
    first: read("in.csv"),
    copy: write("copy.csv"),
    second: { ...read("in.csv"), after: "copy" },
    tally: { use: await buildFixture("test/pipeline/tally.as.ts") },
    out: write("out.csv"),
  };
  await (await testHost()).run({ steps }, { cwd: folder.path });
  expect(folder.read("out.csv")).toBe("n,seen\n0,3\n1,3\n2,3\n");
});
