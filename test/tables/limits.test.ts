import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { project } from "../support/cli.ts";

test("1,500 Parquet partitions are written under --state with 256 file descriptors", async () => {
  const lines = Array.from({ length: 3000 }, (_, at) => `${at % 1500},${at}\n`);
  const steps = {
    rows: { use: "read", with: { path: "in.csv" } },
    out: { use: "write", with: { path: "out/t.parquet", "partition-by": "k" } },
  };
  const here = project({ "in.csv": `k,n\n${lines.join("")}`, "p.yaml": JSON.stringify({ steps }) });
  const { status, stderr } = await here.shell("ulimit -n 256 -t 60; sluiceway run p.yaml --state state");
  expect(status, stderr).toBe(0);
  expect(readdirSync(`${here.folder}/out`)).toHaveLength(1500);
  expect((await here.sluiceway("convert", "out/k=1499", "-")).stdout).toBe('{"n":1499}\n{"n":2999}\n');
});
