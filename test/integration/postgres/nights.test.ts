// A folder and a table, driven through many nights by the command, against a model of which rows exist.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { seeded } from "../../../bench/harness/rides.ts";
import { folderOf, JOBS, ROWS, restore } from "../../compatibility/stored-runs.ts";
import { read, write } from "../../pipeline/steps.ts";
import { CLI } from "../../support/cli.ts";
import { startPostgres } from "../../support/postgres.ts";

const NIGHTS = Number(process.env.NIGHTS ?? 14);

let server: Awaited<ReturnType<typeof startPostgres>>;
beforeAll(async () => {
  server = await startPostgres();
});
afterAll(() => server.stop());

/** The producer's side: what it has written, and the things that it does to its files. */
class Producer {
  files = ["in/a.csv", "in/b.csv"];
  names = 0;

  constructor(folder, rows, random) {
    Object.assign(this, { folder, rows, random });
  }

  at = (name) => join(this.folder, name);
  pick = (list) => list[Math.floor(this.random() * list.length)];
  lines = () => Array.from({ length: this.pick([1, 3, 40_000]) }, () => `${this.rows++}\n`).join("");

  move(to) {
    const from = this.pick(this.files);
    mkdirSync(dirname(this.at(to)), { recursive: true });
    renameSync(this.at(from), this.at(to));
    this.files[this.files.indexOf(from)] = to;
    return from;
  }

  add(name = `in/${this.pick(["0", "m", "z"])}${++this.names}.csv`) {
    writeFileSync(this.at(name), `id\n${this.lines()}`);
    this.files.push(name);
  }

  changes = [
    () => this.add(),
    () => appendFileSync(this.at(this.pick(this.files)), this.lines()),
    () => this.move(`in/r${++this.names}.csv`),
    () => this.move(`in/done/${++this.names}.csv`),
    () => this.add(this.move(`in/rotated${++this.names}.csv`)),
  ];

  /** Adds a bad row after good ones, and returns the mending. */
  spoil() {
    const path = this.at(this.pick(this.files));
    appendFileSync(path, `${this.lines()}x\n`);
    const id = this.rows++;
    return () => writeFileSync(path, readFileSync(path, "utf8").replace("\nx\n", `\n${id}\n`));
  }
}

test.each([
  { job: "mid-load", seed: 1, flags: [], whole: true },
  { job: "loaded", seed: 2, flags: [], whole: false },
  { job: "loaded", seed: 3, flags: ["--catch-up"], whole: false },
])("the table holds each row once, from the stored run $job with $flags", async ({ job, seed, flags, whole }) => {
  await server.sql(`drop table if exists stored, sluiceway_checkpoints; ${restore(1, job)}`);
  const folder = folderOf(job);
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const below = seeded(seed);
  const random = () => below(1e6) / 1e6;
  const producer = new Producer(folder, job === "loaded" ? 200 : 100 + ROWS, random);
  const start = () => {
    const args = [
      CLI,
      "run",
      "p.yaml",
      "--state",
      "state",
      "-q",
      "--workers",
      producer.pick(["1", "2", "8"]),
      ...flags,
    ];
    const child = spawn(process.execPath, args, {
      cwd: folder,
      env: { ...process.env, PGPORT: String(server.port) },
    });
    let said = "";
    child.stderr.on("data", (text) => (said += text));
    return { child, ended: once(child, "close").then(([status]) => ({ status, said })) };
  };
  let took = 0;
  const runWhole = async () => {
    const began = performance.now();
    const { status, said } = await start().ended;
    expect(status, said).toBe(0);
    took = performance.now() - began;
    const [counts] = await server.sql("select count(*), count(distinct id), max(id) + 1 from stored");
    expect(counts.map(Number)).toEqual(Array(3).fill(producer.rows));
  };

  // The first night is the one after the upgrade.
  writeFileSync(producer.at("p.yaml"), JSON.stringify({ steps: JOBS[job].steps }));
  if (job === "mid-load")
    writeFileSync(producer.at("in/b.csv"), JOBS[job].files["in/b.csv"].replace("\nx\n", "\n2900\n"));
  producer.add();
  await runWhole();

  const rows = read("in", { types: { id: "int32" }, settle: 0 });
  const steps = { ...JOBS[job].steps, rows, ...(whole && { all: write("all.csv", "rows") }) };
  writeFileSync(producer.at("p.yaml"), JSON.stringify({ steps }));
  for (let night = 0; night < NIGHTS; night++) {
    for (let left = producer.pick([0, 1, 2, 3]); left > 0; left--) producer.pick(producer.changes)();
    if (random() < 0.25) {
      const mend = producer.spoil();
      expect(await start().ended).toMatchObject({ status: 1, said: expect.stringContaining('"x"') });
      mend();
    }
    for (let kills = producer.pick([0, 0, 1, 2]); kills > 0; kills--) {
      const { child } = start();
      await sleep(took * (0.4 + 0.7 * random()));
      child.kill("SIGKILL");
      if (random() < 0.5) producer.pick(producer.changes)();
    }
    await runWhole();
    if (whole) expect(new Set(readFileSync(producer.at("all.csv"), "utf8").split("\n")).size).toBe(producer.rows + 2);
  }
});
