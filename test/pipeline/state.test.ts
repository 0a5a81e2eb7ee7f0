import { existsSync, readFileSync, renameSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { Batch } from "../../host/src/index.ts";
import { failureOf, folderWith, testHost } from "../support/run.ts";
import { awkward, read, stepOf, table, write } from "./steps.ts";

const TUNING = { workers: 2, batchBytes: 2048, checkpointInterval: 0 };
const CSV = table("key,n,note", 3000, (at) => `k${at % 5},${at},"two\nlines"`);

/** Runs until some rows are checkpointed, and then stops or is cancelled. */
async function interrupt(host, steps, options, how = "signal") {
  const controller = new AbortController();
  const checkpoint = `${options.cwd}/${options.state}/run/0.checkpoint`;
  const before = existsSync(checkpoint) ? readFileSync(checkpoint) : Buffer.of();
  const watching = setInterval(
    () => existsSync(checkpoint) && !readFileSync(checkpoint).equals(before) && controller.abort(),
    1,
  );
  return failureOf(host.run({ steps }, { ...options, [how]: controller.signal })).finally(() =>
    clearInterval(watching),
  );
}

describe("a run with state", () => {
  test("resumes to the very files of an unbroken run", async () => {
    const steps = {
      rows: read("in.csv"),
      counted: await awkward({ column: "n", serial: true }),
      out: write("out/rows.json"),
      parts: write("out/part.csv.gz", "counted", { "partition-by": "key" }),
      table: write("out/rows.arrow", "counted"),
      totals: {
        use: "aggregate",
        from: "rows",
        with: { by: ["key"], values: { sum: { fn: "sum", column: "n" }, last: { fn: "last", column: "n" } } },
      },
      sums: write("out/sums.csv"),
      joined: { use: "lookup", from: { in: "rows", table: "totals" }, with: { column: "key" } },
      both: write("out/joined.csv"),
    };
    const host = await testHost(TUNING);
    const [whole, broken] = [folderWith({ "in.csv": CSV }), folderWith({ "in.csv": CSV })];
    await host.run({ steps }, { cwd: whole.path });
    const options = { cwd: broken.path, state: "state" };
    for (const how of ["signal", "stop", "signal"]) {
      expect((await interrupt(host, steps, options, how)).code).toBe(how === "stop" ? "stopped" : "cancelled");
      expect(broken.list("out").filter((name) => /^\w+\./.test(name))).toEqual([]);
    }
    const summary = await host.run({ steps }, options);

    expect(broken.list("out")).toEqual(whole.list("out"));
    for (const name of ["rows.json", "key=k3/part.csv.gz", "sums.csv", "joined.csv"])
      expect(broken.read(`out/${name}`), name).toBe(whole.read(`out/${name}`));
    const arrow = (folder) => Batch.fromArrow(readFileSync(folder.at("out/rows.arrow"))).toRows();
    expect(arrow(broken)).toEqual(arrow(whole));
    expect(stepOf(summary, "rows").rowsIn).toBe(3000);
  });

  test("explains a changed pipeline or input, and starts over on reset", async () => {
    const folder = folderWith({ "in.csv": CSV });
    const host = await testHost(TUNING);
    const steps = { rows: read("in.csv"), out: write("out.csv") };
    const options = { cwd: folder.path, state: "state" };
    await interrupt(host, steps, options);
    const other = { ...steps, out: write("out.csv", undefined, { delimiter: ";" }) };
    expect((await failureOf(host.run({ steps: other }, options))).message).toMatch(/step "out" changed.*--reset/);
    folder.write("in.csv", "n\n1\n");
    expect((await failureOf(host.run({ steps }, options))).message).toMatch(/input .*in.csv changed/);
    await host.run({ steps }, { ...options, reset: true });
    expect([folder.list(), folder.read("out.csv")]).toEqual([["in.csv", "out.csv", "state"], "n\n1\n"]);
  });

  test("that is complete delivers nothing again, but writes its files again", async () => {
    const folder = folderWith({ "in.csv": "n\n1\n" });
    const said = [];
    const host = await testHost({ onLog: ({ step, message }) => said.push(step || message) });
    const twice = async (out) => {
      for (let run = 0; run < 2; run++) {
        folder.write("out.csv", "other");
        await host.run({ steps: { rows: read("in.csv"), out } }, { cwd: folder.path, state: "state" });
      }
    };
    await twice({ use: "log" });
    expect(said.slice(-2)).toEqual(["out", expect.stringContaining("already complete")]);
    await twice(write("out.csv"));
    expect(folder.read("out.csv")).toBe("n\n1\n");
  });

  test("refuses a format that it does not know", async () => {
    const folder = folderWith({ "in.csv": "n\n1\n", "state/run.json": '{"format":2}' });
    const running = (await testHost()).run({ steps: { rows: read("in.csv") } }, { cwd: folder.path, state: "state" });
    expect((await failureOf(running)).code).toBe("state-format");
  });
});

describe("following", () => {
  const steps = {
    rows: read("in", { settle: 0.3, types: { n: "int32" } }),
    out: write("out/rows.csv", undefined, { "roll-time": 0 }),
  };
  const finished = (folder) =>
    existsSync(folder.at("out")) ? folder.list("out").filter((name) => !name.startsWith(".")) : [];
  const written = (folder) => finished(folder).flatMap((name) => folder.read(`out/${name}`).split("\n").slice(1, -1));
  const eventually = (check) => vi.waitFor(check, 30_000);

  function follow(host, folder, pipeline = { steps }) {
    const stop = new AbortController();
    const running = host.run(pipeline, { cwd: folder.path, state: "state", follow: true, stop: stop.signal });
    return () => {
      stop.abort();
      return running;
    };
  }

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

  test("without --state, a failing file costs none of the rows that wait in an unfinished output", async () => {
    const folder = folderWith({ "in/a.csv": "n\n1\n", "in/b.csv": "n\nx\n" });
    const stop = new AbortController();
    const host = await testHost({
      ...TUNING,
      onLog: ({ level }) => level === "error" && setTimeout(() => stop.abort(), 2000),
    });
    await host.run(
      { steps: { ...steps, out: write("out/rows.csv") } },
      { cwd: folder.path, follow: true, stop: stop.signal },
    );
    expect([folder.list("out"), written(folder)]).toEqual([["rows-000001.csv"], ["1"]]);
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
