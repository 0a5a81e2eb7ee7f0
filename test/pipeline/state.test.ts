import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { Batch } from "../../host/src/index.ts";
import { buildFixture } from "../support/plugin.ts";
import { failureOf, folderWith, testHost } from "../support/run.ts";
import { interrupt } from "./interrupt.ts";
import { awkward, read, stepOf, table, write } from "./steps.ts";

const TUNING = { workers: 2, batchBytes: 2048, checkpointInterval: 0 };
const CSV = table("key,n,note", 3000, (at) => `k${at % 5},${at},"two\nlines"`);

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

  test.each([
    ["serial transform", "test/sandbox/hoarder.as.ts", (use) => ({ keeper: { use }, out: write("out.csv") })],
    ["partial transform", "test/toolkit/fixtures/tally.as.ts", (use) => ({ keeper: { use }, out: write("out.csv") })],
    [
      "serial exporter",
      "test/sandbox/hoarder.as.ts",
      (format) => ({ keeper: write("out.dots", undefined, { format }) }),
    ],
  ])("refuses to resume a %s that has no `restore`, and starts over on reset", async (_, source, stepsWith) => {
    const steps = { rows: read("in.csv"), ...stepsWith(await buildFixture(source)) };
    const host = await testHost(TUNING);
    const options = { cwd: folderWith({ "in.csv": CSV }).path, state: "state" };
    await interrupt(host, steps, options);
    expect((await failureOf(host.run({ steps }, options))).problems).toMatchObject([
      { code: "cannot-resume", step: "keeper", message: expect.stringContaining("--reset") },
    ]);
    expect(stepOf(await host.run({ steps }, { ...options, reset: true }), "keeper").rowsIn).toBe(3000);
  });

  test("refuses a format that it does not know", async () => {
    const folder = folderWith({ "in.csv": "n\n1\n", "state/run.json": '{"format":99}' });
    const running = (await testHost()).run({ steps: { rows: read("in.csv") } }, { cwd: folder.path, state: "state" });
    expect((await failureOf(running)).code).toBe("state-format");
  });

  test("resumes a file of batches at another batch size", async () => {
    const folder = folderWith({ "in.csv": table("n", 3000, String) });
    const small = await testHost({ ...TUNING, batchRows: 7 });
    await small.run({ steps: { rows: read("in.csv"), out: write("in.arrow") } }, { cwd: folder.path });
    const steps = { rows: read("in.arrow"), out: write("out.csv") };
    const options = { cwd: folder.path, state: "state" };
    await interrupt(small, steps, options, "stop");
    await (await testHost({ batchRows: 5 })).run({ steps }, options);
    expect(folder.read("out.csv")).toBe(folder.read("in.csv"));
  });

  test("gives a resumed plugin its gathered input again, and keeps its counters", async () => {
    const folder = folderWith({ "in.csv": table("n", 3000, String), "two.csv": "n\n1\n2\n" });
    const host = await testHost({ ...TUNING, batchBytes: 512 });
    const steps = {
      rows: read("in.csv"),
      two: read("two.csv"),
      counted: await awkward({ column: "n", serial: true }, { from: { in: "rows", before: "two" } }),
      out: write("out.csv"),
    };
    const options = { cwd: folder.path, state: "state" };
    await interrupt(host, steps, options, "stop", 1);
    const summary = await host.run({ steps }, options);
    expect(folder.read("out.csv")).toBe(table("n,number", 3000, (at) => `${at},${at + 3}`));
    expect(stepOf(summary, "counted").counters).toEqual({ numbered: 3000 });
  });

  test("starts again under a new condition", async () => {
    const folder = folderWith({ "in.csv": CSV });
    const host = await testHost(TUNING);
    const steps = { rows: read("in.csv"), out: write("out.csv") };
    const options = { cwd: folder.path, state: "state" };
    await interrupt(host, steps, options);
    const gated = { ...steps, out: { ...steps.out, if: "1 > 2" } };
    await host.run({ steps: gated }, options);
    expect(folder.list()).toEqual(["in.csv", "state"]);
  });

  test("raises its alarm at every failure", async () => {
    const folder = folderWith({ "in.csv": "n\nx\n" });
    const said = [];
    const host = await testHost({ onLog: ({ step, message }) => step && said.push(message) });
    const steps = {
      rows: read("in.csv", { types: { n: "int32" } }),
      out: write("out.csv"),
      alarm: { use: "notify", with: { message: "failed" }, after: "out.failed" },
    };
    for (let run = 0; run < 2; run++) await failureOf(host.run({ steps }, { cwd: folder.path, state: "state" }));
    expect(said).toEqual(["failed", "failed"]);
  });

  test("that is stopped before it begins does not pass for complete", async () => {
    const folder = folderWith({ "in.csv": "n\n1\n" });
    const options = { cwd: folder.path, state: "state", stop: AbortSignal.abort() };
    const running = (await testHost()).run({ steps: { rows: read("in.csv"), out: write("out.csv") } }, options);
    expect((await failureOf(running)).code).toBe("stopped");
  });

  test.each([{}, { "run.json": '{"mine":true}' }])("clears no folder that it did not make", async (files) => {
    const folder = folderWith({ "in.csv": "n\n1\n", "run/notes.txt": "mine", ...files });
    const options = { cwd: folder.path, state: ".", reset: true };
    expect((await failureOf((await testHost()).run({ steps: { rows: read("in.csv") } }, options))).code).toBe(
      "state-foreign",
    );
    expect(folder.read("run/notes.txt")).toBe("mine");
  });
});
