import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, existsSync, readFileSync, renameSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { defineSource } from "../../host/src/index.ts";
import { packagePath } from "../../host/src/support/paths.ts";
import { buildFixture } from "../support/plugin.ts";
import { failureOf, folderWith, testHost } from "../support/run.ts";
import { awkward, read, stepOf, table, write } from "./steps.ts";

const TUNING = { workers: 2, batchBytes: 2048, checkpointInterval: 0 };
const steps = {
  rows: read("in", { settle: 0.3, types: { n: "int32" } }),
  out: write("out/rows.csv", undefined, { "roll-time": 0 }),
};
const finished = (folder) =>
  existsSync(folder.at("out")) ? folder.list("out").filter((name) => !name.startsWith(".")) : [];
const written = (folder) => finished(folder).flatMap((name) => folder.read(`out/${name}`).split("\n").slice(1, -1));
const eventually = (check) => vi.waitFor(check, 20_000);

function follow(host, folder, pipeline = { steps }, options = {}) {
  const stop = new AbortController();
  const running = host.run(pipeline, { cwd: folder.path, state: "state", follow: true, stop: stop.signal, ...options });
  return () => {
    stop.abort();
    return running;
  };
}

describe("following", () => {
  test("reads each new file once, across a restart, and keeps a second run out", async () => {
    const folder = folderWith({ "in/a.csv": "n\n1\n", "in/b.csv.part": "n\n9\n" });
    const host = await testHost(TUNING);
    let stop = follow(host, folder);
    await eventually(() => expect(written(folder)).toEqual(["1"]));
    expect((await failureOf(host.run({ steps }, { cwd: folder.path, state: "state" }))).code).toBe("state-in-use");
    await stop();
    folder.write("in/0.csv", "N\n2\n");
    stop = follow(host, folder);
    await eventually(() => expect(written(folder)).toEqual(["1", "2"]));
    folder.write("in/.next", "n\n3\n");
    renameSync(folder.at("in/.next"), folder.at("in/a.csv"));
    await eventually(() => expect(written(folder)).toEqual(["1", "2", "3"]));
    await stop();
    expect(folder.list("out")).toEqual(["rows-000001.csv", "rows-000002.csv", "rows-000003.csv"]);
  });

  test("sets aside a file that keeps failing, with none of its rows, until it is mended", async () => {
    const folder = folderWith({
      "in/a.csv": "n\n1\n",
      "in/b.csv": `${table("n", 2000, () => 7)}x\n`,
      "in/c.csv": "n\n3\n",
    });
    const said = [];
    const stop = follow(await testHost({ ...TUNING, onLog: ({ message }) => said.push(message) }), folder);
    await eventually(() => expect(written(folder)).toEqual(["1", "3"]));
    expect(said.join()).toMatch(/Set aside after 3 tries.*b.csv:2002/);
    folder.write("in/b.csv", "n\n2\n");
    await eventually(() => expect(written(folder)).toEqual(["1", "3", "2"]));
    await stop();
  });

  test("fails, and blames no file, when the sink's endpoint refuses it", async () => {
    const server = createServer((_, response) => response.writeHead(401).end()).listen(0, "127.0.0.1");
    onTestFinished(() => server.close().closeAllConnections());
    await once(server, "listening");
    const url = `http://127.0.0.1:${server.address().port}`;
    const grants = { plugins: { "post-csv": { http: [{ origin: url, methods: ["POST"] }] } } };
    const options = {
      cwd: folderWith({ "in/a.csv": "n\n1\n" }).path,
      follow: true,
      grants,
      stop: AbortSignal.timeout(15_000),
    };
    const pipeline = { steps: { rows: steps.rows, sent: { use: "post-csv", with: { url } } } };
    const { problems } = await failureOf((await testHost(TUNING)).run(pipeline, options));
    expect(problems).toMatchObject([{ step: "sent", message: expect.stringContaining("401") }]);
    expect(problems[0].file).toBeUndefined();
  });

  test("without --state, a stop just after a failing file costs none of the rows before it", async () => {
    const folder = folderWith({ "in/a.csv": "n\n1\n", "in/b.csv": "n\nx\n" });
    const stop = new AbortController();
    const host = await testHost({ ...TUNING, onLog: ({ level }) => level === "error" && stop.abort() });
    await host.run(
      { steps: { ...steps, out: write("out/rows.csv") } },
      { cwd: folder.path, follow: true, stop: stop.signal },
    );
    expect([folder.list("out"), written(folder)]).toEqual([["rows-000001.csv"], ["1"]]);
  });

  test("goes on, with the next number, when input and output files have been taken away", async () => {
    const folder = folderWith({ "in/a.csv": "n\n1\n" });
    const host = await testHost(TUNING);
    const pipeline = { steps: { ...steps, out: write("out/rows.csv") } };
    for (const number of [1, 2]) {
      let rows = 0;
      const stop = follow(host, folder, pipeline, { onProgress: (now) => (rows = stepOf(now, "out").rowsIn) });
      if (number > 1) {
        await eventually(() => expect(rows).toBe(1));
        folder.write("in/b.csv", "n\n2\n");
      }
      await eventually(() => expect(rows).toBe(number));
      await stop();
      expect([finished(folder), written(folder)]).toEqual([[`rows-00000${number}.csv`], [`${number}`]]);
      for (const name of ["in/a.csv", "out"]) rmSync(folder.at(name), { recursive: true, force: true });
    }
  });

  test("a stop finishes the files of every endless source", async () => {
    const folder = folderWith({ "in/a.csv": "n\n1\n" });
    const both = {
      made: { use: "generate", with: { rate: 1000 } },
      first: write("made/rows.csv"),
      rows: steps.rows,
      out: write("out/rows.csv"),
    };
    let rows = 0;
    const onProgress = (now) => (rows = stepOf(now, "out").rowsIn);
    const stop = follow(await testHost(), folder, { steps: both }, { state: undefined, onProgress });
    await eventually(() => expect(rows).toBe(1));
    await stop();
    expect([folder.list("made"), written(folder)]).toEqual([["rows-000001.csv"], ["1"]]);
  });

  test("two runs that write to one path replace none of each other's files", async () => {
    const folder = folderWith({ "a/in.csv": "n\n1\n", "b/in.csv": "n\n2\n" });
    const host = await testHost(TUNING);
    const rows = {};
    const stops = ["a", "b"].map((name) => {
      const pipeline = { steps: { rows: read(name, { settle: 0 }), out: write("out/rows.csv") } };
      const onProgress = (now) => (rows[name] = stepOf(now, "out").rowsIn);
      return follow(host, folder, pipeline, { state: `state-${name}`, onProgress });
    });
    await eventually(() => expect(rows).toEqual({ a: 1, b: 1 }));
    await Promise.all(stops.map((stop) => stop()));
    expect([folder.list("out"), written(folder).sort()]).toEqual([
      ["rows-000001.csv", "rows-000002.csv"],
      ["1", "2"],
    ]);
  });

  test("a source is told of a checkpoint only once its rows are in a finished file", async () => {
    const folder = folderWith();
    const told = [];
    let reads = 0;
    const open = () => ({
      read: () => (++reads === 2 ? [{ n: "1" }] : []),
      checkpoint: () => reads,
      commit: (position) => told.push([position, written(folder).length]),
    });
    const own = defineSource({ description: "", configure: () => ({ columns: { n: "text" }, pollInterval: 0, open }) });
    const pipeline = { steps: { rows: { use: "own" }, out: write("out/rows.csv") } };
    const stop = follow(await testHost({ ...TUNING, steps: { own } }), folder, pipeline);
    await eventually(() => expect(reads).toBeGreaterThan(4));
    await stop();
    expect(told).toEqual([
      [1, 0],
      [reads, 1],
    ]);
  });

  test("a column that `types` names takes any kind of number from later files", async () => {
    const folder = folderWith({ "in/a.jsonl": '{"n":1}\n', "in/b.jsonl": '{"n":1.25}\n' });
    const rows = read("in", { settle: 0, types: { N: "decimal(10,2)" } });
    const stop = follow(await testHost(TUNING), folder, { steps: { ...steps, rows } });
    await eventually(() => expect(written(folder)).toEqual(["1.00", "1.25"]));
    await stop();
  });

  test("an empty file does not give the run its columns", async () => {
    const folder = folderWith({ "in/a.csv": "", "in/b.csv": "n\n1\n" });
    const stop = follow(await testHost(TUNING), folder, { steps: { ...steps, rows: read("in", { settle: 0 }) } });
    await eventually(() => expect(written(folder)).toEqual(["1"]));
    await stop();
  });

  test("swaps in a changed plugin with no row lost or repeated", async () => {
    const source = readFileSync("test/pipeline/awkward.as.ts", "utf8").replace("row + 1", "row + 1001");
    const folder = folderWith({ "in/a.csv": "n\n1\n", "changed.as.ts": source });
    copyFileSync((await awkward({})).use, folder.at("odd.wasm"));
    const changed = await buildFixture(folder.at("changed.as.ts"));
    const said = [];
    const host = await testHost({ ...TUNING, onLog: ({ message }) => said.push(message) });
    const odd = { use: "./odd.wasm", with: { column: "n" } };
    const stop = follow(host, folder, { steps: { rows: steps.rows, odd, out: steps.out } });
    await eventually(() => expect(written(folder)).toEqual(["1,1"]));
    copyFileSync(changed, folder.at("odd.wasm"));
    await eventually(() => expect(said.join()).toContain("Swapping in"));
    folder.write("in/b.csv", "n\n2\n");
    await eventually(() => expect(written(folder)).toEqual(["1,1", "2,1002"]));
    await stop();
  });

  test("a step with a condition is refused, since it would wait for the end", async () => {
    const gated = { rows: { use: "generate" }, out: { ...write("out.csv"), if: "1 < 2" } };
    expect(await (await testHost()).validate({ steps: gated })).toMatchObject([{ code: "needs-all-input" }]);
  });

  test("standard input that has gone quiet still rolls its file, and heeds SIGTERM", async () => {
    const pipeline = { steps: { rows: read("-"), out: write("out/rows.csv", undefined, { "roll-time": 0.2 }) } };
    const folder = folderWith({ "p.yaml": JSON.stringify(pipeline) });
    const child = spawn(process.execPath, [packagePath("dist/cli.cjs"), "run", folder.at("p.yaml"), "--follow"]);
    onTestFinished(() => void child.kill("SIGKILL"));
    child.stdin.write("a,b\n1,2\n3,4\n");
    await eventually(() => expect(written(folder)).toEqual(["1,2", "3,4"]));
    child.kill("SIGTERM");
    expect(await once(child, "exit")).toEqual([0, null]);
  });

  test("an endless source stops at a checkpoint and goes on from it", async () => {
    const folder = folderWith();
    const host = await testHost(TUNING);
    const pipeline = {
      steps: {
        rows: { use: "generate", with: { rate: 2000 } },
        out: write("out/rows.csv", undefined, { "roll-size": 0.01 }),
      },
    };
    for (const files of [2, 5]) {
      const stop = follow(host, folder, pipeline);
      await eventually(() => expect(finished(folder).length).toBeGreaterThanOrEqual(files));
      const summary = await stop();
      expect(written(folder).map((line) => Number.parseInt(line, 10))).toEqual(
        Array.from({ length: stepOf(summary, "out").rowsIn }, (_, at) => at + 1),
      );
    }
  });
});
