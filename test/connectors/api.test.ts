import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createHost, defineSink, defineSource } from "../../host/src/index.ts";
import { packagePath } from "../../host/src/support/paths.ts";
import { appendingSink } from "../pipeline/appending.ts";
import { read, write } from "../pipeline/steps.ts";
import { project } from "../support/cli.ts";
import { failureOf, folderWith, testHost } from "../support/run.ts";

/** Gives the numbers below `system.count`, one at a time. */
function counter(system, plan = {}, methods = {}) {
  return defineSource({
    description: "Counts.",
    properties: { table: { kind: "text" }, page: { kind: "number", keepsPosition: true } },
    configure: () => ({
      columns: { n: "int32" },
      incremental: true,
      open({ position = 0, previous, resend }) {
        let next = position;
        const read = () =>
          next < system.count ? { old: resend && next < previous, rows: [{ n: next++ }] } : undefined;
        return { read, checkpoint: () => next, ...methods };
      },
      ...plan,
    }),
  });
}

async function setUp(steps, options = {}) {
  const [folder, sink] = [folderWith({ "in.csv": "n\n0\n1\n2\n" }), appendingSink()];
  const host = await testHost({ workers: 1, checkpointInterval: 0, steps: { ...sink.steps, ...steps }, ...options });
  const run = (pipeline, more = {}) => host.run({ steps: pipeline }, { cwd: folder.path, ...more });
  return { folder, host, run, rows: sink.rows };
}

const sinkOf = (writer, plan = {}) =>
  defineSink({ description: "", configure: () => ({ open: () => writer, ...plan }) });
const LOAD = { rows: { use: "own" }, load: { use: "append" } };
const INTO = { rows: read("in.csv"), out: { use: "own" } };
const STATE = { state: "state" };

describe("properties", () => {
  const seen = [];
  const own = defineSource({
    description: "Has one of each.",
    properties: {
      url: { kind: "text", required: true },
      token: { kind: "secret" },
      size: { kind: "number", whole: true, min: 1, default: 10 },
      rate: { kind: "number", default: 0.5 },
      mode: { kind: "choice", choices: ["a", "b"], default: "a" },
      file: { kind: "path" },
      fields: { kind: "list" },
    },
    configure({ properties }) {
      seen.push(properties);
      return { columns: {}, open: () => Promise.reject(new Error(`${properties.token} was refused`)) };
    },
  });

  test("arrive checked, and a secret stays out of messages", async () => {
    const { folder, run } = await setUp({ own }, { env: { TOKEN: "hunter2" } });
    const given = { url: "u", token: { env: "TOKEN" }, size: "20", file: "a.txt", fields: ["x"] };
    expect((await failureOf(run({ rows: { use: "own", with: given } }))).message).toBe(
      'step "rows": [secret] was refused',
    );
    expect(seen.splice(0)).toEqual([
      { ...given, token: "hunter2", size: 20, rate: 0.5, mode: "a", file: folder.at("a.txt") },
    ]);
  });

  test("are validated and give a form, without a call while any is wrong", async () => {
    const { host } = await setUp({ own });
    const pipeline = { steps: { rows: { use: "own", with: { size: 0, mode: "c", token: "plain" } } } };
    const problems = await host.validate(pipeline);
    expect(problems.map(({ property }) => property).sort()).toEqual(["mode", "size", "token", "url"]);
    const form = await host.form(pipeline, "rows");
    expect(form.properties).toContainEqual(expect.objectContaining({ name: "mode", default: "a" }));
    expect(await host.catalog()).toContainEqual(expect.objectContaining({ use: "own", host: true }));
    expect(seen).toEqual([]);
  });
});

test.each([
  [{ read: counter({}) }, /"read" ships/],
  [{ own: { configure() {} } }, /defineSource/],
  [{ own: defineSink({ properties: { a: { kind: "string" } }, configure() {} }) }, /"a" needs one of these kinds/],
])("a host refuses a bad step", async (steps, message) => {
  await expect(createHost({ steps })).rejects.toThrow(message);
});

describe("a rerun", () => {
  test("gives a sink that replaces everything, and one that appends what is new", async () => {
    const system = { count: 2 };
    const { folder, run, rows } = await setUp({ own: counter(system, { resends: true }) });
    const steps = { ...LOAD, all: write("all.csv", "rows") };
    await run(steps, STATE);
    system.count = 3;
    await run(steps, STATE);
    expect([rows, folder.read("all.csv")]).toEqual([["0", "1", "2"], "n\n0\n1\n2\n"]);
  });

  test("is refused where the source cannot do both", async () => {
    const { folder, run } = await setUp({ own: counter({ count: 2 }) });
    const steps = { ...LOAD, all: write("all.csv", "rows") };
    await run(steps, STATE);
    expect([(await failureOf(run(steps, STATE))).code, folder.read("all.csv")]).toEqual(["would-repeat", "n\n0\n1\n"]);
  });

  test("is refused where the source has no position between runs", async () => {
    const { run, rows } = await setUp({ own: counter({ count: 1 }, { incremental: false }) });
    await run(LOAD, STATE);
    expect([(await failureOf(run(LOAD, STATE))).code, rows]).toEqual(["would-repeat", ["0"]]);
  });

  test("does not take one table's position for another's", async () => {
    const { run, rows } = await setUp({ own: counter({ count: 1 }) });
    const load = (given, more) => run({ ...LOAD, rows: { use: "own", with: given } }, { ...STATE, ...more });
    await load({ table: "a" });
    await load({ table: "a", page: 5 });
    expect((await failureOf(load({ table: "b" }))).message).toMatch(/`table` has changed/);
    expect(rows).toEqual(["0"]);
    await load({ table: "b" }, { allowRepeats: true });
    expect(rows).toEqual(["0", "0"]);
  });
});

describe("a source", () => {
  test("with no position starts again, and its sink has kept nothing", async () => {
    let failures = 1;
    const open = () => {
      const pages = [[{ n: 0 }], [{ n: 1 }]];
      return { read: () => pages.shift() ?? (failures-- > 0 ? Promise.reject(new Error("gone")) : undefined) };
    };
    const { run, rows } = await setUp({ own: counter({}, { incremental: false, open }) });
    await failureOf(run(LOAD, STATE));
    await run(LOAD, STATE);
    expect(rows).toEqual(["0", "1"]);
  });

  test("acknowledges nothing in a preview, or before a run with an end has succeeded", async () => {
    const told = [];
    const own = counter({ count: 3 }, {}, { commit: (position) => told.push(position) });
    const broken = sinkOf({ write: () => Promise.reject(new Error("down")) });
    const { host, run } = await setUp({ own, broken });
    await host.preview({ steps: LOAD });
    await failureOf(run({ ...LOAD, gate: { use: "fail", after: "load", with: { message: "no" } } }, STATE));
    const late = { use: "broken", from: "rows", after: "load" };
    await failureOf(run({ ...LOAD, late }));
    expect(told).toEqual([]);
    await run(LOAD);
    expect(told).toEqual([3]);
  });

  test.each([
    [1n, "BigInt"],
    [{ at: new Date(0) }, "Date"],
    [[Number.NaN], "NaN"],
  ])("may not have a position that JSON would change", async (position, kind) => {
    const { run } = await setUp({ own: counter({ count: 1 }, {}, { checkpoint: () => position }) });
    expect((await failureOf(run(LOAD, STATE))).message).toContain(`which has no ${kind}`);
  });
});

describe("a sink", () => {
  test("is called in order, and again after an error that is retryable", async () => {
    const calls = [];
    const method = (name) => () => {
      if (calls.push(name) === 1) throw Object.assign(new Error("busy"), { retryable: true });
    };
    const writer = Object.fromEntries(["write", "checkpoint", "commit", "close"].map((name) => [name, method(name)]));
    await (await setUp({ own: sinkOf(writer) })).run(INTO);
    expect(calls).toEqual(["write", "write", "checkpoint", "commit", "close"]);
  });

  test("rejects rows into `errors`", async () => {
    const rejected = [2, 0].map((row) => ({ row, message: "taken" }));
    const { folder, run } = await setUp({ own: sinkOf({ write: () => ({ rejected }) }) });
    await run({ ...INTO, bad: write("bad.jsonl", "out.errors") });
    expect(folder.rows("bad.jsonl")).toMatchObject([
      { n: "0", _error: { line: 2, message: "taken" } },
      { n: "2", _error: { line: 4 } },
    ]);
  });

  test("that replaces is committed once, when every step has succeeded", async () => {
    const committed = [];
    const writer = { write() {}, checkpoint: ({ last }) => last, commit: (last) => committed.push(last) };
    const { run } = await setUp({ own: sinkOf(writer, { delivery: "replace" }) });
    await failureOf(run({ ...INTO, gate: { use: "fail", after: "out", with: { message: "no" } } }, STATE));
    expect(committed).toEqual([]);
    await run(INTO, STATE);
    expect(committed).toEqual([true]);
  });

  test("that commits without a checkpoint is refused with state", async () => {
    const { run } = await setUp({ own: sinkOf({ write() {}, commit() {} }) });
    expect((await failureOf(run(INTO, STATE))).code).toBe("cannot-resume");
  });
});

describe("--config", () => {
  test("runs the example, and then only what was added", async () => {
    const here = project();
    cpSync(packagePath("examples/connectors"), here.folder, { recursive: true });
    mkdirSync(join(here.folder, "node_modules"));
    symlinkSync(packagePath(), join(here.folder, "node_modules/sluiceway"));
    const run = "sluiceway run pipeline.yaml --config config.mjs --state state -q";
    const { stdout, stderr } = await here.shell(
      `${run}; echo ERROR again >> service.txt; ${run}; cat out/faults/* | sort; sluiceway list --config config.mjs`,
    );
    expect([stdout.match(/(?<="line":)\d+/g), stderr]).toEqual([["2", "4", "5"], ""]);
    expect(stdout).toMatch(/outbox .* config /);
  });

  test.each([
    ["none.mjs", /no such config module/],
    ["broken.mjs", /failed to load/],
    ["bare.mjs", /export default \{ steps/],
  ])("names what is wrong with %s", async (file, message) => {
    const here = project({ "broken.mjs": "export default {", "bare.mjs": "export default { crm: {} };" });
    const { status, stderr } = await here.sluiceway("validate", "p.yaml", "--config", file);
    expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
  });
});
