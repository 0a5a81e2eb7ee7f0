import { appendFileSync, closeSync, mkdirSync, openSync, readdirSync, renameSync, rmSync, writeSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { Batch, defineSource } from "../../host/src/index.ts";
import { failureOf, folderWith, testHost } from "../support/run.ts";
import { appendingSink } from "./appending.ts";
import { interrupt } from "./interrupt.ts";
import { read, stepOf, table, write } from "./steps.ts";

const TUNING = { workers: 2, batchBytes: 2048, checkpointInterval: 0 };
const LOAD = { rows: read("in", { types: { n: "int32" }, stall: 0 }), load: { use: "append" } };
const numbers = (count) => Array.from({ length: count }, (_, at) => String(at));

async function nightly(files, steps = LOAD, tuning = TUNING) {
  const [folder, sink] = [folderWith(files), appendingSink()];
  const host = await testHost({ ...tuning, steps: sink.steps });
  const options = { cwd: folder.path, state: "state" };
  const run = (more = {}, pipeline = steps) => host.run({ steps: pipeline }, { ...options, ...more });
  return { folder, rows: sink.rows, run, host, options };
}

describe("the run after a finished one", () => {
  test.each([1, 2, 8])("appends only what is new and replaces with everything, at %i workers", async (workers) => {
    const steps = { ...LOAD, all: write("all.csv", "rows") };
    const { folder, rows, run } = await nightly({ "in/b.csv": table("n", 3000, String) }, steps, {
      ...TUNING,
      workers,
    });
    await run();
    folder.write("in/a.csv", "n\n3000\n");
    appendFileSync(folder.at("in/b.csv"), "3001\n");
    expect(stepOf(await run(), "load").rowsIn).toBe(2);
    expect(stepOf(await run(), "load").rowsIn).toBe(0);
    expect(rows).toEqual(numbers(3002));
    expect(folder.read("all.csv")).toBe(`n\n3000\n${numbers(3000).join("\n")}\n3001\n`);
  });

  test("knows a file that was renamed, moved, away or written again the same", async () => {
    const { folder, rows, run } = await nightly({ "in/a.csv": "n\n1\n", "in/b.csv": "n\n2\n", "in/c.csv": "n\n3\n" });
    await run();
    mkdirSync(folder.at("in/done"));
    renameSync(folder.at("in/a.csv"), folder.at("in/done/a1.csv"));
    folder.write("in/a.csv", "n\n4\n");
    folder.write("in/b.csv", "n\n2\n");
    rmSync(folder.at("in/c.csv"));
    await run();
    folder.write("in/z.csv", "n\n3\n5\n");
    await run();
    expect(rows).toEqual(["1", "2", "3", "4", "5"]);
  });

  test("takes a second short file with the same rows, as a run without state does", async () => {
    const { folder, rows, run } = await nightly({ "in/day=1/a.csv": "n\n1\n" });
    await run();
    folder.write("in/day=1/b.csv", "n\n1\n");
    await run();
    rmSync(folder.at("in"), { recursive: true });
    folder.write("in/day=2/a.csv", "n\n1\n");
    await run();
    expect(rows).toEqual(["1", "1", "1"]);
  });

  test.each([
    ["a.csv", "n\n1", "n\n1\n2\n"],
    ["a.csv", "n\r\n1", "n\r\n1\r\n2"],
    ["a.jsonl", '{"n":1}\n', '{"n":1}\n{"n":2}\n'],
    ["a.csv.gz", gzipSync("n\n1\n"), gzipSync("n\n1\n2\n")],
    ["a.csv", "n\n1\n", "n\n2\n"],
    ["a.json", '[{"n":1}]', '[{"n":2}]'],
    ["a.arrow", Batch.fromRows([{ n: "1" }]).toArrow(), Batch.fromRows([{ n: "2" }]).toArrow()],
  ])("takes what is new in %s when it has grown or holds other rows (%#)", async (name, before, after) => {
    const { folder, rows, run } = await nightly({ [`in/${name}`]: before });
    await run();
    folder.write(`in/${name}`, after);
    await run();
    expect(rows).toEqual(["1", "2"]);
  });

  test.each([
    ["a.csv", "n\n1\n2\n3\n", "n\n1\n9\n3\n"],
    ["a.csv", "n\n1\n2\n", "n\n9\n1\n2\n"],
    ["a.csv", "n\n1\n2\n3\n", "n\n2\n4\n5\n"],
    ["a.csv", "n\n1\n12", "n\n1\n12345\n"],
    ["a.json", '[{"n":1}]', '[{"n":1},{"n":2}]'],
    ["a.arrow", Batch.fromRows([{ n: "1" }]).toArrow(), Batch.fromRows([{ n: "1" }, { n: "2" }]).toArrow()],
  ])("refuses %s when its delivered part was edited (%#)", async (name, before, after) => {
    const { folder, rows, run } = await nightly({ [`in/${name}`]: before });
    await run();
    const delivered = [...rows];
    folder.write(`in/${name}`, after);
    expect((await failureOf(run())).problems).toMatchObject([{ code: "input-edited", file: `in/${name}` }]);
    expect(rows).toEqual(delivered);
    await run({ allowRepeats: true });
    expect(rows.length).toBeGreaterThan(delivered.length);
  });

  test.runIf(process.platform === "linux")("leaves a last line that is still being written", async () => {
    const { folder, rows, run } = await nightly({ "in/a.csv": "n\n1\n" });
    const writer = openSync(folder.at("in/a.csv"), "a");
    writeSync(writer, "12");
    await run();
    writeSync(writer, "345");
    closeSync(writer);
    await run();
    expect(rows).toEqual(["1", "12345"]);
  });

  test("waits for the rest of a last line whose writer has closed the file", async () => {
    const { folder, rows, run } = await nightly(
      { "in/a.csv": "n\n1\n12" },
      { ...LOAD, rows: read("in", { stall: 600 }) },
    );
    await run({
      onLog: ({ message }) => message.includes("Waiting") && appendFileSync(folder.at("in/a.csv"), "345\n"),
    });
    await run();
    expect(rows).toEqual(["1", "12345"]);
  });

  test("leaves out what a copy shares with a delivered file", async () => {
    const steps = { ...LOAD, all: write("all.csv", "rows") };
    const { folder, rows, run } = await nightly({ "in/a.csv": table("n", 500, String) }, steps);
    await run();
    folder.write("in/a.csv.gz", gzipSync(table("n", 500, String)));
    folder.write("in/cumulative.csv", table("n", 600, String));
    await run();
    expect(rows).toEqual(numbers(600));
    expect(folder.read("all.csv").split("\n")).toHaveLength(1602);
  });

  test("gives a file that takes the appending sink's rejects each rejected row once", async () => {
    const steps = { ...LOAD, all: write("all.csv", "rows"), bad: write("bad.jsonl", ["rows.errors", "load.errors"]) };
    const { folder, run } = await nightly({ "in/a.csv": "n\n1\nx\n" }, steps);
    await run();
    await run();
    folder.write("in/b.csv", "n\n2\ny\n");
    await run();
    const files = folder.list().filter((name) => name.startsWith("bad"));
    expect(files.map((name) => folder.rows(name).map(({ n }) => n))).toEqual([["y"], ["x"]]);
    expect(folder.read("all.csv")).toBe("n\n1\n2\n");
  });

  test("refuses to append again from a source that cannot tell what is new", async () => {
    const { rows, run } = await nightly({}, { rows: { use: "generate", with: { rows: 2 } }, load: LOAD.load });
    await run();
    expect((await failureOf(run())).code).toBe("would-repeat");
    await run({ allowRepeats: true });
    expect(rows).toEqual(["1", "2", "1", "2"]);
  });

  test("refuses a source under another name, and a total that goes to sinks of both kinds", async () => {
    const total = { use: "aggregate", with: { values: { count: { fn: "count" } } } };
    const steps = { rows: LOAD.rows, total, load: LOAD.load, all: write("all.csv", "total") };
    const { rows, run } = await nightly({ "in/a.csv": "n\n7\n" }, steps);
    await run();
    expect((await failureOf(run())).message).toMatch(/"load" must get only new rows/);
    expect((await failureOf(run({}, { other: LOAD.rows, load: LOAD.load }))).message).toMatch(/Name it "rows" again/);
    expect(rows).toEqual(["1"]);
  });

  test("finds no rows left in the state folder", async () => {
    const steps = {
      ...LOAD,
      later: { ...write("later.parquet", "rows"), after: "load" },
    };
    const { folder, run } = await nightly({ "in/a.csv": "n,card\n1,4024007124352922\n" }, steps);
    await run();
    expect(readdirSync(folder.at("state"), { recursive: true })).toEqual(["run.json"]);
    expect(Buffer.from(JSON.parse(folder.read("state/run.json")).history, "base64").includes("40240071")).toBe(false);
  });
});

describe("a load that a bad row stopped", () => {
  const broken = table("n", 3000, (at) => (at === 2500 ? "x" : at));

  test("goes on once the row is mended, with a file added meanwhile", async () => {
    const { folder, rows, run } = await nightly({ "in/b.csv": broken });
    expect((await failureOf(run())).problems).toMatchObject([{ line: 2502 }]);
    expect(rows.length).toBeGreaterThan(1000);
    expect((await failureOf(run({ reset: true }))).code).toBe("would-repeat");
    folder.write("in/b.csv", table("n", 3000, String));
    folder.write("in/c.csv", "n\n3000\n");
    await run();
    expect(rows).toEqual(numbers(3001));
    await run({ reset: true, allowRepeats: true });
    expect(rows.length).toBe(6002);
  });

  test("goes on once the pipeline takes rejected rows", async () => {
    const { folder, rows, run } = await nightly({ "in/b.csv": broken });
    await failureOf(run());
    await run({}, { ...LOAD, rejects: write("rejects.jsonl", "rows.errors") });
    expect(rows).toEqual(numbers(3000).toSpliced(2500, 1));
    expect(folder.rows("rejects.jsonl")).toMatchObject([{ n: "x" }]);
  });

  test("is refused when a delivered row has changed, or the rule behind a whole file", async () => {
    const kept = { use: "select", with: { columns: ["n"] } };
    const steps = { rows: LOAD.rows, kept, load: LOAD.load, all: write("all.csv", "kept") };
    const { folder, run } = await nightly({ "in/b.csv": broken }, steps);
    await failureOf(run());
    const edited = { ...steps, kept: { use: "filter", with: { column: "n", value: "1" } } };
    expect((await failureOf(run({}, edited))).code).toBe("state-mismatch");
    folder.write(
      "in/b.csv",
      table("n", 3000, (at) => (at === 5 ? 55 : at)),
    );
    expect((await failureOf(run())).code).toBe("input-edited");
  });
});

test("a run that has appended nothing starts again when its input changes", async () => {
  const steps = { rows: read("in.csv"), out: write("out.csv") };
  const { folder, run, host, options } = await nightly({ "in.csv": table("n", 9000, String) }, steps);
  await interrupt(host, steps, options);
  folder.write("in.csv", "n\n1\n");
  await run();
  expect([folder.list(), folder.read("out.csv")]).toEqual([["in.csv", "out.csv", "state"], "n\n1\n"]);
});

test.each(["in.csv", "in.csv.gz"])("a plain run fails when %s is overwritten under it", async (name) => {
  const content = (letter) => {
    const text = table("n", 60_000, (at) => `${letter}${(at * 7919) % 100_003}`);
    return name.endsWith(".gz") ? gzipSync(text, { level: 0 }) : text;
  };
  const folder = folderWith({ [name]: content("a") });
  let overwritten = false;
  const out = () => {
    if (!overwritten) folder.write(name, content("b"));
    overwritten = true;
  };
  const running = (await testHost(TUNING)).run(
    { steps: { rows: read(name), out: write("-") } },
    { cwd: folder.path, outputs: { out } },
  );
  expect((await failureOf(running)).code).toMatch(/input-changed|bad-gzip/);
});

describe("`failed` fires", () => {
  const alarm = { use: "notify", with: { message: "failed" }, after: "out.failed" };

  test.each([undefined, "state"])("when the input is missing, which is a failed run (state: %s)", async (state) => {
    const said = [];
    const host = await testHost({ onLog: ({ step, message }) => step && said.push(message) });
    const steps = { rows: read("missing.csv"), out: write("out.csv"), alarm, cheer: { ...alarm, after: "out" } };
    const error = await failureOf(host.run({ steps }, { cwd: folderWith().path, state }));
    expect([error.code, error.category, said]).toEqual(["file-not-found", "run", ["failed"]]);
  });

  test("when the last commit fails", async () => {
    const said = [];
    const folder = folderWith({ "in.csv": "n\n1\n" });
    // It runs after `out` has written its hidden file, and puts a folder in that file's place.
    const open = () => ({ read: () => void folder.write("out.csv/other", "") });
    const own = defineSource({ description: "", configure: () => ({ columns: {}, open }) });
    const host = await testHost({ steps: { own }, onLog: ({ step, message }) => step && said.push(message) });
    const steps = { rows: read("in.csv"), out: write("out.csv"), alarm, late: { use: "own" } };
    const error = await failureOf(host.run({ steps }, { cwd: folder.path }));
    expect([error.problems[0].step, error.category, said]).toEqual(["out", "run", ["failed"]]);
  });
});
