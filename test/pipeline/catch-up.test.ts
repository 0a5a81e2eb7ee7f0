import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, existsSync, mkdirSync, readdirSync, renameSync, utimesSync } from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { CLI } from "../support/cli.ts";
import { failureOf, folderWith, testHost } from "../support/run.ts";
import { read, stepOf, write } from "./steps.ts";

const TUNING = { workers: 2, batchBytes: 2048, checkpointInterval: 0 };
const out = write("out/rows.csv", undefined, { "roll-time": 0 });
const steps = { rows: read("in/*", { settle: 0, types: { n: "int32" } }), out };
const written = (folder) =>
  (existsSync(folder.at("out")) ? folder.list("out") : [])
    .filter((name) => !name.startsWith("."))
    .flatMap((name) => folder.read(`out/${name}`).split("\n").slice(1, -1));
const eventually = (check) => vi.waitFor(check, 30_000);

async function catchingUp(files) {
  const [folder, host] = [folderWith(files), await testHost(TUNING)];
  const run = (pipeline = steps, more = {}) =>
    host.run({ steps: pipeline }, { cwd: folder.path, state: "state", catchUp: true, ...more });
  const follow = (pipeline = steps) => {
    const stop = new AbortController();
    const running = run(pipeline, { catchUp: false, follow: true, stop: stop.signal });
    return () => {
      stop.abort();
      return running;
    };
  };
  return { folder, run, follow };
}

describe("--catch-up", () => {
  test("ends when nothing is new, and counts only its own rows", async () => {
    const { folder, run } = await catchingUp({ "in/b.csv.part": "n\n9\n" });
    expect((await run()).steps).toEqual([]);
    folder.write("in/a.csv", "n\n1\n2\n");
    expect(stepOf(await run(), "out").rowsIn).toBe(2);
    expect(stepOf(await run(), "out").rowsIn).toBe(0);
    appendFileSync(folder.at("in/a.csv"), "3\n");
    renameSync(folder.at("in/a.csv"), folder.at("in/old.csv"));
    expect(stepOf(await run(), "out").rowsIn).toBe(1);
    expect(written(folder)).toEqual(["1", "2", "3"]);
    expect((await failureOf(run(steps, { reset: true }))).code).toBe("would-repeat");
  });

  test("reads a file that was replaced at the same size and time", async () => {
    const { folder, run } = await catchingUp({});
    for (const n of [1, 2]) {
      folder.write("in/a.csv", `n\n${n}\n`);
      utimesSync(folder.at("in/a.csv"), 1e9, 1e9);
      await run();
    }
    expect(written(folder)).toEqual(["1", "2"]);
  });

  test("delivers the other files and fails, while one is set aside", async () => {
    const { folder, run } = await catchingUp({ "in/a.csv": "n\n1\n", "in/b.csv": "n\n2\nx\n", "in/c.csv": "n\n3\n" });
    expect((await failureOf(run())).problems).toMatchObject([{ file: "in/b.csv", line: 3 }]);
    await run({ ...steps, rows: { ...steps.rows, "on-error": "discard" } });
    expect(written(folder)).toEqual(["1", "3", "2"]);
  });

  test("goes on after steps that keep no state are edited or added", async () => {
    const { folder, run } = await catchingUp({ "in/a.csv": "n,m\n1,2\n" });
    await run();
    folder.write("in/b.csv", "n,m\n3,4\n");
    await run({ rows: steps.rows, fewer: { use: "select", with: { columns: ["m"] } }, out });
    expect(written(folder)).toEqual(["1,2", "4"]);
  });

  test("takes a new column once `types` names it", async () => {
    const { folder, run } = await catchingUp({ "in/a.csv": "n\n1\n" });
    await run();
    folder.write("in/b.csv", "n,m\n2,3\n");
    expect((await failureOf(run())).message).toContain("name it under `types`");
    await run({ rows: read("in/*", { settle: 0, types: { n: "int32", m: "text" } }), out });
    expect(written(folder)).toEqual(["1", "2,3"]);
  });

  test("reads what was added to a single file", async () => {
    const { folder, run } = await catchingUp({ "log.csv": "n\n1\n" });
    await run({ rows: read("log.csv"), out });
    appendFileSync(folder.at("log.csv"), "2\n");
    await run({ rows: read("log.csv"), out });
    expect(written(folder)).toEqual(["1", "2"]);
  });
});

describe("--follow", () => {
  test("delivers whole records only, from a writer that stalls", async () => {
    const { folder, follow } = await catchingUp({ "in/a.csv": "n\n1\n12" });
    const stop = follow();
    await eventually(() => expect(written(folder)).toEqual(["1"]));
    appendFileSync(folder.at("in/a.csv"), "345\n6");
    await eventually(() => expect(written(folder)).toEqual(["1", "12345"]));
    await stop();
    const stopAgain = follow({ rows: read("in/*", { ...steps.rows.with, stall: 0.3 }), out });
    await eventually(() => expect(written(folder)).toEqual(["1", "12345", "6"]));
    await stopAgain();
  });

  test("repeats nothing when its folder is away for a while, or a file moves within it", async () => {
    const { folder, follow } = await catchingUp({ "in/a.csv": "n\n1\n" });
    const stop = follow({ rows: read("in", { settle: 0 }), out });
    await eventually(() => expect(written(folder)).toEqual(["1"]));
    renameSync(folder.at("in"), folder.at("away"));
    await new Promise((resolve) => setTimeout(resolve, 500));
    mkdirSync(folder.at("in"));
    renameSync(folder.at("away"), folder.at("in/done"));
    folder.write("in/z.csv", "n\n2\n");
    await eventually(() => expect(written(folder)).toEqual(["1", "2"]));
    await stop();
  });

  test("takes up a changed table, and keeps no copy of it", async () => {
    const { folder, follow } = await catchingUp({ "in/a.csv": "n\n1\n", "names.csv": "n,name\n1,one\n" });
    const named = { use: "lookup", from: { in: "rows", table: "names" }, with: { column: "n" } };
    let stop = follow({ names: read("names.csv"), rows: read("in", { settle: 0 }), named, out });
    await eventually(() => expect(written(folder)).toEqual(["1,one"]));
    folder.write("names.csv", "n,name\n2,two\n");
    await eventually(() =>
      expect(folder.read(`state/run/${folder.list("state/run").find((name) => name.endsWith(".spool"))}`)).toContain(
        "two",
      ),
    );
    folder.write("in/b.csv", "n\n2\n");
    await eventually(() => expect(written(folder)).toEqual(["1,one", "2,two"]));
    await stop();
    expect(folder.list("state/run").filter((name) => name.endsWith(".spool"))).toEqual([]);
    folder.write("names.csv", "n,name\n3,three\n");
    folder.write("in/c.csv", "n\n3\n");
    stop = follow({ names: read("names.csv"), rows: read("in", { settle: 0 }), named, out });
    await eventually(() => expect(written(folder)).toEqual(["1,one", "2,two", "3,three"]));
    await stop();
  });
});

describe("after SIGKILL", () => {
  function start(folder, args, env = {}) {
    const child = spawn(process.execPath, [CLI, "run", folder.at("p.yaml"), ...args], {
      env: { ...process.env, ...env },
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    return child;
  }

  test("a run on standard input starts at once, and skips none of the new bytes", async () => {
    const folder = folderWith({ "p.yaml": JSON.stringify({ steps: { rows: read("-"), out } }) });
    const args = ["--follow", "--state", folder.at("state")];
    const first = start(folder, args);
    first.stdin.write("n,m\n1,a\n2,b\n");
    await eventually(() => expect(written(folder)).toEqual(["1,a", "2,b"]));
    first.kill("SIGKILL");
    const second = start(folder, args);
    second.stdin.end("n,m\n3,c\n4,d\n5,e\n");
    expect(await once(second, "exit")).toEqual([0, null]);
    expect(written(folder)).toEqual(["1,a", "2,b", "3,c", "4,d", "5,e"]);
  });

  test("no copy of the input stays in the temporary folder", async () => {
    const pipeline = { steps: { rows: read("-", { format: "arrow" }), out: write("out.csv") } };
    const folder = folderWith({ "p.yaml": JSON.stringify(pipeline), "tmp/.keep": "" });
    const child = start(folder, [], { TMPDIR: folder.at("tmp") });
    child.stdin.write("4024007124352922");
    await eventually(() => expect(readdirSync(folder.at("tmp"), { recursive: true })).toHaveLength(3));
    child.kill("SIGKILL");
    await eventually(() => expect(folder.list("tmp")).toEqual([".keep"]));
  });
});
