import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { OutputBudget } from "../../host/src/plugin-adapter/output-budget.ts";
import { project } from "../support/cli.ts";
import { buildFixture } from "../support/plugin.ts";
import { folderWith } from "../support/run.ts";

const MIB = 2 ** 20;
const write = (more = "") => `out: { use: write, with: { path: out.csv${more} } }`;

test.each([
  ["large replies", `more: { use: ./spout.wasm, with: { width: 50000 } }, ${write()}`],
  ["tiny replies", `more: { use: ./spout.wasm, with: { width: 1 } }, ${write()}`],
  ["the end of a file", write(", format: ./spout.wasm")],
])("a `finish` that always has more is ended and leaves no file: %s", async (_, steps) => {
  const job = project({
    "in.csv": "n\n1\n",
    "spout.wasm": readFileSync(await buildFixture("test/pipeline/spout.as.ts")),
    "p.yaml": `steps: { rows: { use: read, with: { path: in.csv } }, ${steps} }`,
    "grants.yaml": "plugins: { ./spout.wasm: { digest: any, limits: { memory: 4MiB } } }",
  });
  // At most 32 MiB of file, 30 s of processor time and 3 GiB of data, of which Node 24 sets much aside for each thread.
  const { status, stderr } = await job.shell("ulimit -f 32768 -d 3145728 -t 30; sluiceway run p.yaml");
  expect([status, stderr]).toEqual([1, expect.stringMatching(/spout\.wasm" still has more.*limits\.memory/s)]);
  expect(job.files()).toEqual(["grants.yaml", "in.csv", "p.yaml", "spout.wasm"]);
});

function repliesAllowed(budget, method) {
  const reply = new Uint8Array(MIB);
  for (let replies = 0; ; replies++) {
    try {
      budget.count(method, [], reply);
    } catch {
      return replies;
    }
  }
}

test("what a step may give at its end grows with what it was given", () => {
  const budget = new OutputBudget("sort", MIB);
  budget.count("process", [0, new Uint8Array(MIB)], new Uint8Array());
  budget.count("restore", [new Uint8Array(MIB)], undefined);
  for (let again = 0; again < 5; again++) budget.spilled(MIB);
  expect(repliesAllowed(budget, "finish")).toBe(4 + 16 * 3);
});

test("what a stream parser may give grows with its file, and starts afresh for each", () => {
  const folder = folderWith({ small: "", large: "x".repeat(10_240) });
  const budget = new OutputBudget("unzip", MIB);
  budget.begin(folder.at("small"));
  expect(repliesAllowed(budget, "next")).toBe(4);
  budget.begin(folder.at("large"));
  expect(repliesAllowed(budget, "next")).toBe(14);
});
