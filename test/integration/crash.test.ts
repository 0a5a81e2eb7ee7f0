import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { packagePath } from "../../host/src/support/paths.ts";
import { read, table, write } from "../pipeline/steps.ts";
import { CLI, project } from "../support/cli.ts";
import { folderWith, testHost } from "../support/run.ts";

const CSV = table(
  "key,n,card,note",
  30_000,
  (at) => `k${(at * 7919) % 500},${at % 97 ? at : "x"},4000${at},"a\n""${at}"""`,
);

function seeded(seed) {
  let state = seed;
  return (below) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * below);
  };
}

/** Resolves to whether the run was killed: around a step of a commit, at a write, or just after some time. */
async function doomedRun(folder, pipeline, random, chosen?) {
  const fate =
    chosen ??
    [
      { operations: ["rename"], nth: 1 + random(6) },
      { operations: ["datasync", "sync", "truncate", "rm"], nth: 1 + random(40) },
      { operations: ["write"], nth: 1 + random(150) },
      { operations: [], milliseconds: 100 + random(500) },
    ][random(4)];
  const plan = JSON.stringify({ pipeline, workers: 1 + random(2), after: random(2) === 1, ...fate });
  const child = spawn(process.execPath, [packagePath("test/integration/crash/doomed-run.mjs"), plan], {
    cwd: folder.path,
    stdio: ["ignore", "ignore", "inherit"],
  });
  const timer = fate.milliseconds && setTimeout(() => child.kill("SIGKILL"), fate.milliseconds);
  const [status, signal] = await once(child, "exit");
  clearTimeout(timer);
  expect(signal ?? status, plan).toBeOneOf([0, "SIGKILL"]);
  return signal !== null;
}

test("a run killed at 100 seeded moments resumes to the bytes of an unbroken one", async () => {
  const outputs = ["rows.csv", "rejects.jsonl", "totals.json"];
  const values = { sum: { fn: "sum", column: "n" }, last: { fn: "last", column: "card" }, rows: { fn: "count" } };
  const steps = {
    rows: read("in.csv"),
    masked: { use: "mask", with: { columns: ["card"] } },
    typed: { use: "cast", with: { types: { n: "int64" } } },
    out: write("out/rows.csv"),
    rejects: write("out/rejects.jsonl", "typed.errors"),
    totals: { use: "aggregate", from: "typed", with: { by: ["key"], values } },
    sums: write("out/totals.json"),
  };
  const [whole, broken] = [folderWith({ "in.csv": CSV }), folderWith({ "in.csv": CSV })];
  await (await testHost()).run({ steps }, { cwd: whole.path });
  const isWhole = (name) => readFileSync(broken.at(`out/${name}`)).equals(readFileSync(whole.at(`out/${name}`)));

  const random = seeded(7);
  let [kills, completed] = [0, 0];
  while (kills < 100) {
    while (await doomedRun(broken, { steps }, random)) {
      kills++;
      for (const name of outputs) if (existsSync(broken.at(`out/${name}`))) expect(isWhole(name), name).toBe(true);
    }
    completed++;
    expect(broken.list("out")).toEqual(outputs.toSorted());
    expect(outputs.filter(isWhole)).toEqual(outputs);
    for (const name of ["out", "state"]) rmSync(broken.at(name), { recursive: true });
  }
  expect(completed).toBeGreaterThan(3);
});

test("an HTTP sink that is killed, dropped and answered 500 loses no row, and a repeat has its key", async () => {
  const bodies = new Map();
  let [requests, repeats] = [0, 0];
  const server = createServer(async (request, response) => {
    const body = await request.toArray().then(
      (parts) => Buffer.concat(parts).toString(),
      () => undefined,
    );
    if (++requests % 17 === 0 || body === undefined) return request.socket.destroy();
    if (requests % 11 === 0) return response.writeHead(500).end();
    const key = request.headers["idempotency-key"];
    if (bodies.get(key) === body) repeats++;
    else bodies.set(bodies.has(key) ? `${key} with other rows` : key, body);
    response.end();
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  const folder = folderWith({
    "in.csv": table("id,filler", 20_000, (at) => `${at},${"x".repeat(80)}`),
    "p.yaml": JSON.stringify({ steps: { rows: read("in.csv"), out: { use: "post-csv", with: { url } } } }),
    "grants.yaml": JSON.stringify({ plugins: { "post-csv": { http: [{ origin: url, methods: ["POST"] }] } } }),
  });
  const random = seeded(11);
  // Killed as it is about to store a checkpoint, it has sent rows that the next run must send again.
  expect(await doomedRun(folder, "p.yaml", random, { operations: ["rename"], nth: 3, after: false })).toBe(true);
  while (await doomedRun(folder, "p.yaml", random));

  const ids = [...bodies.values()].flatMap((body) =>
    body
      .trim()
      .split("\n")
      .slice(1)
      .map((line) => Number.parseInt(line, 10)),
  );
  expect(ids).toEqual([...Array(20_000).keys()]);
  expect(repeats).toBeGreaterThan(0);
});

test("a run that fills the disk shows no output, and resumes once there is room", async () => {
  const steps = { rows: read("in.csv"), out: write("small/out.csv") };
  const job = project({ "in.csv": CSV, "p.yaml": JSON.stringify({ steps }) });
  const run = '"$0" "$1" run p.yaml --state state -q; echo $?; ls small';
  // The small file system lives in a mount namespace of its own, and goes with it.
  const script = `mkdir small; mount -t tmpfs -o size=700k tmpfs small; ${run}; mount -o remount,size=8m small; ${run}; cmp in.csv small/out.csv`;
  const { status, stdout, stderr } = await job.start("unshare", ["--mount", "sh", "-c", script, process.execPath, CLI])
    .ended;
  expect([status, stdout]).toEqual([0, "1\n0\nout.csv\n"]);
  expect(stderr).toContain("the disk is full");
});
