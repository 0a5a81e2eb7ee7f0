import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { seeded } from "../../../bench/harness/rides.ts";
import { packagePath } from "../../../host/src/support/paths.ts";
import { startPostgres } from "../../support/postgres.ts";
import { failureOf, folderWith, testHost } from "../../support/run.ts";

const ROWS = 20_000;
const IDS = Array.from({ length: ROWS }, (_, id) => String(id));
const CSV = `id,note\n${IDS.map((id) => `${id},row ${id}\n`).join("")}`;
const TUNING = { workers: 1, batchBytes: 4096, checkpointInterval: 0 };
/** What the client sends at each step of a delivery. */
const STEPS = ["begin", "insert into", "from stdin", "\trow ", "set constraints", "set checkpoint = $2", "commit\0"];

let server: Awaited<ReturnType<typeof startPostgres>>;
beforeAll(async () => {
  server = await startPostgres();
});
afterAll(() => server.stop());

/** A relay to the server that cuts the connection just before or after the client's `count`th `text`, unless told to `spare` it. */
async function relay() {
  let trap: { text: string; count: number; after: boolean; spare?: boolean; action?(): unknown } | undefined;
  const listener = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port: server.port, host: "127.0.0.1", noDelay: true });
    upstream.on("error", () => client.destroy()).pipe(client);
    client.on("error", () => {}).on("close", () => upstream.unpipe().resume().end());
    client.on("data", (bytes) => {
      if (!trap || !bytes.includes(trap.text) || --trap.count > 0) return void upstream.write(bytes);
      if (trap.after || trap.spare) upstream.write(bytes);
      trap.action?.();
      if (!trap.spare) client.destroy();
      trap = undefined;
    });
  }).listen(0, "127.0.0.1");
  await once(listener, "listening");
  onTestFinished(() => void listener.close());
  return {
    port: (listener.address() as AddressInfo).port,
    cut(next: typeof trap) {
      trap = next;
    },
    sprung: () => trap === undefined,
  };
}

const loading = (table, port?, writer = {}) => ({
  steps: {
    rows: { use: "read", with: { path: "in.csv", types: { id: "int32", note: "text" } } },
    out: { use: "postgres-write", with: { ...server.login(port), table }, writer },
  },
});

const expectEachRowOnce = async (table) =>
  expect((await server.sql(`select id from ${table} order by id`)).flat()).toEqual(IDS);

function start(pipeline, cwd) {
  const script = `const { createHost } = await import("${pathToFileURL(packagePath("dist/index.js"))}");
    await (await createHost(${JSON.stringify(TUNING)})).run(${JSON.stringify(pipeline)}, { state: "state" });`;
  const folder = folderWith({ "run.mjs": script });
  return spawn(process.execPath, [folder.at("run.mjs")], { cwd, stdio: ["ignore", "ignore", "inherit"] });
}

test("a run killed at 100 seeded moments puts each row in once", async () => {
  const random = seeded(7);
  const { port, cut } = await relay();
  let kills = 0;
  for (let round = 0; kills < 100; round++) {
    const folder = folderWith({ "in.csv": CSV });
    const pipeline = loading(`killed${round}`, port, { mode: round % 2 ? "append" : "create" });
    for (let status = null; status === null; kills += Number(status === null)) {
      const child = start(pipeline, folder.path);
      const kill = () => child.kill("SIGKILL");
      // Every third dies a little later, between the steps or while it stores its checkpoint.
      const delay = random(3) === 0 ? 1 + random(8) : 0;
      const moment = { text: STEPS[kills % STEPS.length], count: 1 + random(4), after: random(2) === 0 };
      cut(
        kills < 100 ? { ...moment, spare: delay > 0, action: delay ? () => setTimeout(kill, delay) : kill } : undefined,
      );
      [[status]] = await Promise.all([once(child, "exit"), kills === 50 && server.crashAndRestart()]);
      expect(status ?? 0).toBe(0);
    }
    await expectEachRowOnce(`killed${round}`);
    // A run that is complete delivers nothing again.
    cut(undefined);
    expect(await once(start(pipeline, folder.path), "exit")).toEqual([0, null]);
    await expectEachRowOnce(`killed${round}`);
  }
});

test.each([
  ["with checkpoints", "state"],
  ["without checkpoints", undefined],
])("a run %s outlives a crash of the server", async (_, state) => {
  const table = `restarted_${state}`;
  const { port, cut } = await relay();
  let restart: Promise<unknown> | undefined;
  const action = () => {
    restart = server.crashAndRestart();
  };
  cut({ text: "\trow 9", count: 2, after: true, spare: true, action });
  await (await testHost(TUNING)).run(loading(table, port), { cwd: folderWith({ "in.csv": CSV }).path, state });
  expect(await restart).toBeDefined();
  await expectEachRowOnce(table);
});

test.each(STEPS.flatMap((text) => [false, true].map((after) => ({ text, after }))))(
  "a connection dropped at $text (after: $after) loses and repeats no row",
  async ({ text, after }) => {
    const { port, cut, sprung } = await relay();
    await server.sql("drop table if exists dropped");
    cut({ text, count: 2, after });
    const host = await testHost({ ...TUNING, batchBytes: 65_536 });
    await host.run(loading("dropped", port), { cwd: folderWith({ "in.csv": CSV }).path, state: "state" });
    expect(sprung()).toBe(true);
    await expectEachRowOnce("dropped");
  },
);

test("a run that fails writes nothing, and an overwrite with checkpoints is all or nothing too", async () => {
  await server.sql("create table whole as select -1 as id, 'old' as note");
  const cwd = folderWith({ "in.csv": `${CSV}oops,last\n` }).path;
  const host = await testHost(TUNING);
  await failureOf(host.run(loading("whole"), { cwd }));
  await failureOf(host.run(loading("whole", undefined, { mode: "overwrite" }), { cwd, state: "state" }));
  expect(await server.sql("table whole")).toEqual([["-1", "old"]]);
});

test("an overwrite that is cut off at its commit is settled by the same command", async () => {
  const { port, cut } = await relay();
  await server.sql("create table replaced as select -1 as id, 'old' as note");
  const options = { cwd: folderWith({ "in.csv": CSV }).path, state: "state" };
  const host = await testHost({ ...TUNING, retries: 0 });
  const pipeline = loading("replaced", port, { mode: "overwrite" });
  cut({ text: "commit\0", count: 1, after: false });
  await failureOf(host.run(pipeline, options));
  await host.run(pipeline, options);
  await expectEachRowOnce("replaced");
});

test("without checkpoints, a commit whose answer is lost is reported and not repeated", async () => {
  const { port, cut } = await relay();
  cut({ text: "commit\0", count: 1, after: true });
  const run = (await testHost()).run(loading("unsure", port), { cwd: folderWith({ "in.csv": CSV }).path });
  expect((await failureOf(run)).code).toBe("commit-unknown");
  await expect.poll(() => server.sql("select count(*) from unsure")).toEqual([[String(ROWS)]]);
});

test("a read resumes from the rows that it began with, though the table has changed", async () => {
  const { port, cut } = await relay();
  await server.sql(`create table origin as select n as id, 'row ' || n as note from generate_series(0, ${ROWS - 1}) n`);
  const pipeline = loading("copied", port);
  const steps = { ...pipeline.steps, rows: { use: "postgres-read", with: { ...server.login(), table: "origin" } } };
  const options = { cwd: folderWith().path, state: "state" };
  const host = await testHost({ ...TUNING, retries: 0 });
  cut({ text: "commit\0", count: 2, after: true });
  await failureOf(host.run({ steps }, options));
  await server.sql("delete from origin where id % 2 = 0");
  await host.run({ steps }, options);
  await expectEachRowOnce("copied");
});

test("rows that wait in the state are not sent to other columns", async () => {
  const { port, cut } = await relay();
  await server.sql("create table renamed (id int)");
  const { steps } = loading("renamed", port);
  const pipeline = { steps: { ...steps, out: { ...steps.out, with: { ...steps.out.with, "new-columns": "ignore" } } } };
  const options = { cwd: folderWith({ "in.csv": CSV }).path, state: "state" };
  const host = await testHost({ ...TUNING, retries: 0 });
  cut({ text: "commit\0", count: 1, after: false });
  await failureOf(host.run(pipeline, options));
  await server.sql("alter table renamed rename id to note; alter table renamed alter note type text");
  expect((await failureOf(host.run(pipeline, options))).code).toBe("state-mismatch");
});

test("a database that has lost committed rows is noticed", async () => {
  const { port, cut } = await relay();
  const options = { cwd: folderWith({ "in.csv": CSV }).path, state: "state" };
  const host = await testHost({ ...TUNING, retries: 0 });
  cut({ text: "commit\0", count: 3, after: false });
  await failureOf(host.run(loading("restored", port), options));
  await server.sql("truncate sluiceway_checkpoints");
  expect((await failureOf(host.run(loading("restored", port), options))).code).toBe("state-mismatch");
});
