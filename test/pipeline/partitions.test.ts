import { existsSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { failureOf, folderWith, testHost } from "../support/run.ts";
import { read, write } from "./steps.ts";

async function run(folder, steps, options = {}) {
  return (await testHost()).run({ steps }, { cwd: folder.path, ...options });
}
async function rowsOf(folder, path, properties = {}) {
  await run(folder, { rows: read(path, properties), out: write("read.jsonl") });
  return folder.rows("read.jsonl");
}

describe("reading", () => {
  test("`key=value` folders become columns, spelled as they were written", async () => {
    const folder = folderWith({
      "d/code=007/k=a%2Fb %zz+/x.csv": "n\n1\n",
      "d/code=10/k=/x.csv": "n\n2\n",
      "d/code=10/k=__HIVE_DEFAULT_PARTITION__/x.csv": "n\n3\n",
      "d/code=11/k=spare.part/x.csv": "n\n4\n",
      "d/code=12/x=y.csv": "n\n5\n",
      "d/_SUCCESS": "",
      "d/_temporary/code=13/x.csv": "n\n6\n",
    });
    expect(await rowsOf(folder, "d")).toEqual([
      { n: "1", code: "007", k: "a/b %zz+" },
      { n: "2", code: "10", k: "" },
      { n: "3", code: "10", k: null },
      { n: "4", code: "11", k: "spare.part" },
      { n: "5", code: "12", k: null },
    ]);
  });

  test("only folders below the one named count, or those from a glob's first wildcard on", async () => {
    const folder = folderWith({ "run=1/y=2024/m=3/x.csv": "n\n1\n" });
    expect(await rowsOf(folder, "run=1/y=2024", { types: { m: "int32" } })).toEqual([{ n: "1", m: 3 }]);
    expect(await rowsOf(folder, "run=1/y=*/*/*.csv")).toEqual([{ n: "1", y: "2024", m: "3" }]);
    expect(await rowsOf(folder, "run=1/y=2024/m=3/x.csv")).toEqual([{ n: "1" }]);
  });

  test("a file that holds the column keeps its values, and gives the others its type", async () => {
    const folder = folderWith({ "d/k=1/x.jsonl": '{"K":5,"n":1}\n', "d/k=2/x.jsonl": '{"n":2}\n' });
    expect(await rowsOf(folder, "d")).toEqual([
      { K: 5, n: 1 },
      { K: 2, n: 2 },
    ]);
    folder.write("d/k=two/x.jsonl", '{"n":3}\n');
    expect((await failureOf(rowsOf(folder, "d"))).code).toBe("columns-differ");
  });

  test("a followed folder gives each new partition its value", async () => {
    const folder = folderWith({ "d/k=a/x.csv": "n\n1\n" });
    const stop = new AbortController();
    const steps = { rows: read("d", { settle: 0 }), out: write("out/r.jsonl", undefined, { "roll-time": 0 }) };
    const host = await testHost({ checkpointInterval: 0 });
    const running = host.run({ steps }, { cwd: folder.path, state: "state", follow: true, stop: stop.signal });
    await vi.waitFor(() => expect(existsSync(folder.at("out/r-000001.jsonl"))).toBe(true), 20_000);
    folder.write("d/k=b/x.csv", "n\n2\n");
    await vi.waitFor(() => expect(folder.rows("out/r-000002.jsonl")).toEqual([{ n: "2", k: "b" }]), 20_000);
    stop.abort();
    await running;
  });
});
