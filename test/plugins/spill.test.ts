import { existsSync, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { pack, unpack } from "msgpackr";
import { expect, test } from "vitest";
import { packagePath } from "../../host/src/support/paths.ts";
import { interrupt } from "../pipeline/interrupt.ts";
import { read, table, write } from "../pipeline/steps.ts";
import { project } from "../support/cli.ts";
import { buildFixture } from "../support/plugin.ts";
import { failureOf, folderWith, testHost } from "../support/run.ts";
import { duckdbLines } from "./duckdb.ts";
import RELEASED from "./fixtures/aggregate-1.0.0.json";

/** So little that a few thousand groups spill. */
const limits = { memory: "8MiB" };
const grants = { plugins: { aggregate: { limits }, dedupe: { limits } } };
const CSV = table("k,v", 30_000, (at) => `key-${(at * 7919) % 17_389},${(at * 31) % 1000}.${at % 10}`);
const values = Object.fromEntries(["count", "sum", "min", "last", "join"].map((fn) => [fn, { fn, column: "v" }]));
const steps = {
  rows: read("in.csv"),
  totals: { use: "aggregate", with: { by: ["k"], values } },
  out: write("out.csv"),
};
const TOTALS = `select k, count(v) as count, sum(v::decimal(9,1)) as sum, min(v::decimal(9,1)) as min,
  last(v order by rowid) as last, string_agg(v, ',' order by rowid) as join from t group by k order by min(rowid)`;
const lines = (text: string) => text.trimEnd().split(/\r?\n/);
const SMALL = { batchBytes: 8192 };

test.each([1, 2, 8])("groups that spill give what DuckDB does, on %i workers", async (workers) => {
  const folder = folderWith({ "in.csv": CSV });
  await (await testHost({ workers, ...SMALL })).run({ steps }, { cwd: folder.path, grants, everyWorker: true });
  expect(lines(folder.read("out.csv"))).toEqual(await duckdbLines(TOTALS, { "t.csv": CSV }));
});

test("dedupe spills too, and resumes in its second pass", async () => {
  const folder = folderWith({ "in.csv": CSV });
  const kept = { use: "dedupe", with: { by: ["k"], keep: "highest", column: "v" } };
  const own = { rows: read("in.csv"), kept, out: write("out.csv") };
  const host = await testHost({ workers: 1, batchBytes: 16_384, checkpointInterval: 0 });
  const options = { cwd: folder.path, grants, state: "state" };
  await interrupt(host, own, options, "signal", 0);
  await host.run({ steps: own }, options);
  const query = "from t qualify row_number() over (partition by k order by v::double desc, rowid) = 1 order by rowid";
  expect(lines(folder.read("out.csv"))).toEqual(await duckdbLines(query, { "t.csv": CSV }));
});

test("a run killed while it spills resumes exactly, through more runs than are read at once, and leaves none", async () => {
  const here = project({ "in.csv": CSV });
  const spilled = `${here.folder}/state/run/totals.spill`;
  const script = `const { createHost } = await import(${JSON.stringify(packagePath("dist/index.js"))});
    const host = await createHost({ workers: 2, batchBytes: 4096, checkpointInterval: 0 });
    await host.run(${JSON.stringify({ steps })}, ${JSON.stringify({ grants, state: "state" })});
    await host.close();`;
  const start = () => here.start(process.execPath, ["--input-type=module", "-e", script]);
  const { child, ended } = start();
  const size = () => statSync(spilled, { throwIfNoEntry: false })?.size ?? 0;
  await expect.poll(size, { interval: 2, timeout: 60_000 }).toBeGreaterThan(1_500_000);
  child.kill("SIGKILL");
  expect((await ended).status).toBe(null);
  expect(await start().ended).toMatchObject({ status: 0, stderr: "" });
  expect(lines(here.read("out.csv"))).toEqual(await duckdbLines(TOTALS, { "t.csv": CSV }));
  expect(existsSync(spilled)).toBe(false);
});

test("spilled data that has been cut short is refused", async () => {
  const folder = folderWith({ "in.csv": CSV });
  const host = await testHost({ workers: 1, batchBytes: 32_768, checkpointInterval: 0 });
  const options = { cwd: folder.path, grants, state: "state" };
  const spilled = folder.at("state/run/totals.spill");
  while (!existsSync(spilled)) await interrupt(host, steps, options, "stop");
  truncateSync(spilled, 10);
  expect((await failureOf(host.run({ steps }, options))).code).toBe("state-damaged");
});

test("spilling keeps to the step's limit on disk", async () => {
  const cwd = folderWith({ "in.csv": CSV }).path;
  const tight = { plugins: { aggregate: { limits: { ...limits, disk: "100KiB" } } } };
  const { message } = await failureOf((await testHost(SMALL)).run({ steps }, { cwd, grants: tight }));
  expect(message).toMatch(/Raise limits\.disk/);
});

test("a snapshot that the released plugin wrote is restored", async () => {
  const { types, aggregate, snapshot } = RELEASED;
  const folder = folderWith({ "in.csv": table("k,v,f,d,t,day", 3000, () => "z,,,,,") });
  const own = { ...steps, rows: read("in.csv", { types }), totals: { use: "aggregate", with: aggregate } };
  const host = await testHost({ workers: 1, batchBytes: 1024, checkpointInterval: 0 });
  const options = { cwd: folder.path, state: "state" };
  await interrupt(host, own, options, "stop");
  const path = folder.at("state/run/0.checkpoint");
  const checkpoint = unpack(readFileSync(path));
  checkpoint.snapshots["totals/0"] = Buffer.from(snapshot, "base64");
  writeFileSync(path, pack(checkpoint));
  await host.run({ steps: own }, options);
  expect(lines(folder.read("out.csv")).filter((line) => !line.startsWith("z,"))).toEqual(RELEASED.lines);
});

test("a snapshot that is too large says so, and what to do", async () => {
  const use = await buildFixture("test/plugins/fixtures/bulky.as.ts");
  const own = { rows: read("in.csv"), bulky: { use }, out: write("out.csv") };
  const host = await testHost({ ...SMALL, checkpointInterval: 0 });
  const failure = await failureOf(
    host.run({ steps: own }, { cwd: folderWith({ "in.csv": CSV }).path, state: "state" }),
  );
  expect(failure).toMatchObject({
    code: "snapshot-too-large",
    message: expect.stringMatching(/256 MiB.*limits\.memory/),
  });
});
