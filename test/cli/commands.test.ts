import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { packagePath } from "../../host/src/support/paths.ts";
import { CLI, project } from "../support/cli.ts";

const example = () =>
  project(
    Object.fromEntries(
      ["pipeline.yaml", "rides.csv"].map((name) => [name, readFileSync(packagePath("examples/rides", name))]),
    ),
  );
const words = (text: string) => text.split("\n").map((line) => line.trim().replace(/ +/g, " "));

test("run accounts for every row, and writes nothing else to a pipe", async () => {
  const job = example();
  const { status, stdout, stderr } = await job.sluiceway("run", "pipeline.yaml", "--param", "tax=100");
  expect({ status, stdout }).toEqual({ status: 0, stdout: "" });
  expect(words(stderr)).toEqual([
    "step use in out rejected notes",
    expect.stringMatching(/^rides read 200 199 0 1 empty/),
    "masked mask 199 199 0",
    "typed cast 199 195 4",
    "taxed add-percent 195 195 0",
    "clean write 195 195 0",
    "rejects write 4 4 0",
    expect.stringMatching(/^Done in [\d.]+ s\.$/),
    "",
  ]);
  const [, first, ...others] = job.read("out/clean.csv").trim().split("\n");
  expect(others).toHaveLength(194);
  expect(first).toMatch(/,6,1,2013-01-13T00:00:00,.*,12\.00$/);
});

test("run --json gives the summary, and the problems of a failed run", async () => {
  const job = project({
    "in.csv": "n\n1\nx\n",
    "p.yaml":
      "steps:\n  a: { use: read, with: { path: in.csv, types: { n: int32 } } }\n  b: { use: write, with: { path: o.csv } }",
  });
  const { status, stdout } = await job.sluiceway("run", "p.yaml", "--json");
  expect(status).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject({
    ok: false,
    steps: [{ id: "a", status: "failed" }, { id: "b" }],
    problems: [{ step: "a", line: 3, column: "n" }],
  });
});

test("validate gives every problem at once, and writes no file", async () => {
  const job = example();
  expect(await job.sluiceway("validate", "pipeline.yaml")).toMatchObject({
    status: 0,
    stderr: "The pipeline is valid.\n",
  });
  await job.shell("sed -e 's/keep: 4/keep: -4/; s/use: add-percent/use: add-precent/' pipeline.yaml > wrong.yaml");
  const { status, stdout, stderr } = await job.sluiceway("validate", "wrong.yaml", "--json");
  expect(status).toBe(2);
  expect(JSON.parse(stdout).problems).toMatchObject([
    { step: "masked", line: 15 },
    { step: "taxed", line: 20 },
  ]);
  expect(stderr.match(/^error/gm)).toHaveLength(2);
  expect(job.files()).toEqual(["pipeline.yaml", "rides.csv", "wrong.yaml"]);
});

test("a missing grant is status 3, with the lines to add", async () => {
  const job = project({
    "in.csv": "n\n1\n",
    "p.yaml":
      "steps:\n  a: { use: read, with: { path: in.csv } }\n  b: { use: post-csv, with: { url: 'http://127.0.0.1:9/' } }",
  });
  const result = await job.sluiceway("validate", "p.yaml");
  expect(result).toMatchObject({ status: 3, stderr: expect.stringMatching(/post-csv:\n +http:\n/) });
});

test("preview shows a port's first rows, and runs no sink", async () => {
  const job = example();
  const { stdout } = await job.sluiceway("preview", "pipeline.yaml", "--step", "typed.errors", "--rows", "2", "--json");
  const rows = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(rows.map((row) => row._error.line)).toEqual([18, 68]);
  expect(job.files()).toEqual(["pipeline.yaml", "rides.csv"]);
});

test("preview lines up wide characters, tells null from empty, and escapes control characters", async () => {
  const job = project({
    "in.csv": 'name,n\n東京,1\n"",20\n,3\n\u001b[2J,4\n',
    "p.yaml": "steps: { a: { use: read, with: { path: in.csv, types: { n: int32 } } } }",
  });
  expect((await job.sluiceway("preview", "p.yaml")).stdout.split("\n")).toEqual([
    "name           n",
    "text       int32",
    "東京           1",
    "              20",
    "∅              3",
    "\\u001b[2J      4",
    "",
  ]);
});

test("explain says what each plugin sees and reaches, and where columns come from", async () => {
  const { status, stdout } = await example().sluiceway("explain", "pipeline.yaml");
  expect(status).toBe(0);
  const lines = ["masked: mask", "sees credit_card", "reaches nothing", "credit_card from masked.credit_card text"];
  expect(words(stdout)).toEqual(expect.arrayContaining(lines));
  expect(stdout).toMatch(/total_with_tax +decimal\(38, ?2\) +made from .*total_amount/);
});

test("inspect shows a plugin's digest and properties", async () => {
  const { stdout } = await project().sluiceway("inspect", "mask");
  expect(stdout).toMatch(
    /^mask 1\.0\.0\n.*digest +sha256:[0-9a-f]{64}\n.*as transform\n.*keep +whole number from 0 +4 /s,
  );
});

test("convert takes properties, odd file names and standard input", async () => {
  const job = project({ "${a}.csv": "id|n\n007|1\n8|x\n" });
  const args = ["--in", "delimiter=|", "--in", "types.n=int32", "--rejects", "bad.jsonl"];
  expect(await job.sluiceway("convert", "${a}.csv", "-", ...args)).toMatchObject({
    status: 0,
    stdout: '{"id":"007","n":1}\n',
  });
  expect(JSON.parse(job.read("bad.jsonl"))).toMatchObject({ id: "8", _error: { line: 3 } });
  const piped = await job.shell(
    "printf 'a,b\\n1,2\\n' | sluiceway convert - - --in format=csv --out format=csv --out 'delimiter=;' -q",
  );
  expect(piped).toEqual({ status: 0, stdout: "a;b\n1;2\n", stderr: "" });
});

test("a reader that leaves early ends the run without a word", async () => {
  const job = project({ "in.csv": `n\n${"1\n".repeat(500_000)}` });
  const result = await job.shell('sluiceway convert in.csv - | head -1; exit "${PIPESTATUS[0]}"');
  expect(result).toEqual({ status: 141, stdout: '{"n":"1"}\n', stderr: "" });
});

test.each([
  ["SIGINT", 130],
  ["SIGTERM", 143],
] as const)("%s cancels a run and leaves no output", async (signal, status) => {
  const job = project();
  const { child, ended } = job.start(process.execPath, [CLI, "convert", "-", "out.csv", "--in", "format=csv"]);
  child.stdin.write(`n\n${"1\n".repeat(2_000_000)}`);
  await once(child.stdin, "drain");
  await vi.waitUntil(() => job.files().length > 0, { timeout: 30_000 });
  child.kill(signal);
  expect(await ended).toMatchObject({ status, stderr: expect.stringContaining("Cancelled.") });
  expect(job.files()).toEqual([]);
});

test("control characters in names never reach the terminal", async () => {
  const job = project({
    "in.csv": "\u001b]0;title\u0007,\u009b2J\n1,2\n",
    "p.yaml":
      "steps:\n  a: { use: read, with: { path: in.csv } }\n  b: { use: mask, with: { columns: nothing-like-it } }",
  });
  for (const command of [["validate"], ["validate", "--json"], ["explain"], ["run", "--log-format", "json"]]) {
    const { stdout, stderr } = await job.sluiceway(...command, "p.yaml");
    expect(stdout + stderr).toContain("u001b]0;title");
    expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n]/u);
  }
});

test("a plain run loads no package from outside the bundle, and so no native add-on", async () => {
  const job = example();
  writeFileSync(
    join(job.folder, "spy.cjs"),
    'process.on("exit", () => console.log(Object.keys(require.cache).join("\\n")));',
  );
  const { status, stdout } = await job.start(process.execPath, ["--require", "./spy.cjs", CLI, "run", "pipeline.yaml"])
    .ended;
  expect(status).toBe(0);
  expect(stdout).toContain("spy.cjs");
  expect(stdout).not.toContain("node_modules");
});

test("inspect also describes a host step", async () => {
  expect((await project().sluiceway("inspect", "read")).stdout).toMatch(/trusted code.*\n +path +text +required/s);
});

test("a failed convert says one thing, and advises its own option", async () => {
  const { stderr } = await project({ "in.csv": "a,b\n1,2\n1,2\n1,2,3\n" }).sluiceway("convert", "in.csv", "out.jsonl");
  expect(stderr).toMatch(/^error.* in\.csv:4: .* add `--rejects FILE`\.\n$/);
});
