import { existsSync, readFileSync, symlinkSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { Batch } from "../../host/src/index.ts";
import { cutFolderName, folderName, parseFolder } from "../../host/src/store/partition-names.ts";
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

  test("a Delta table is not taken for a plain folder", async () => {
    const folder = folderWith({ "d/k=1/x.csv": "n\n1\n", "d/_delta_log/0.json": "{}" });
    expect((await failureOf(rowsOf(folder, "d"))).message).toContain("Delta table");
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

describe("writing", () => {
  const into = (path, properties = {}, reading = {}) => ({
    rows: read("in.csv", reading),
    out: write(path, undefined, { "partition-by": "status", ...properties }),
  });

  test.each(["parquet", "arrow"])(
    "%s files leave the column to the folders, with its type and tags",
    async (format) => {
      const folder = folderWith({ "in.csv": "status,day,code,n\n1,2024-01-05,10,x\n,2024-01-06,20,y\n" });
      const reading = { types: { code: "text" }, tags: { code: ["pii"] } };
      await run(folder, into(`out/t.${format}`, { "partition-by": ["status", "day", "code"] }, reading));
      expect(await rowsOf(folder, `out/status=1/day=2024-01-05/code=10/t.${format}`)).toEqual([{ n: "x" }]);
      expect(await rowsOf(folder, "out")).toEqual([
        { n: "x", status: 1, day: "2024-01-05", code: "10" },
        { n: "y", status: null, day: "2024-01-06", code: "20" },
      ]);
      await run(folder, { rows: read("out"), out: write("all.arrow") });
      expect(Batch.fromArrow(readFileSync(folder.at("all.arrow"))).schema.slice(2)).toEqual([
        { name: "day", type: { kind: "date" } },
        { name: "code", type: { kind: "text" }, tags: ["pii"] },
      ]);
    },
  );

  test("any text comes back from its folder's name, or is cut between characters", () => {
    const text = fc.oneof(
      fc.string({ unit: "binary", maxLength: 300, size: "max" }),
      fc.constantFrom("NULL", "__HIVE_DEFAULT_PARTITION__", "..", "%41"),
    );
    const holds = (value) => {
      const whole = folderName("_k", value);
      const name = whole ?? cutFolderName("_k", value);
      expect(Buffer.byteLength(name)).toBeLessThanOrEqual(255);
      expect(name).toMatch(/^%5Fk=[^/\\]*$/);
      const [key, back] = parseFolder(name);
      expect([key, back, back.isWellFormed()]).toEqual(["_k", whole ? value : value.slice(0, back.length), true]);
    };
    fc.assert(fc.property(text, holds), { seed: 1, numRuns: 200 });
  });

  test("a value that no folder's name can hold is cut only where the rows keep it", async () => {
    const status = "é".repeat(200);
    const folder = folderWith({ "in.csv": `id,status\n1,${status}\n` });
    expect((await failureOf(run(folder, into("a/t.parquet")))).code).toBe("partition-too-long");
    await run(folder, into("b/t.csv"));
    expect(await rowsOf(folder, "b")).toEqual([{ id: "1", status }]);
  });

  test.each(["parquet", "csv"])("a rerun asks about %s partitions that now have no rows", async (format) => {
    const folder = folderWith({ "in.csv": "id,status\n1,open\n2,closed\n3,held\n" });
    const path = `out/t.${format}`;
    const ids = async () => (await rowsOf(folder, `out/status=*/t.${format}`)).map((row) => `${row.id} ${row.status}`);
    await run(folder, into(path));
    await run(folder, into(path));
    folder.write("in.csv", "id,status\n1,closed\n2,closed\n");
    const { code, message } = await failureOf(run(folder, into(path)));
    expect([code, message]).toEqual(["stale-partitions", expect.stringContaining("replace: all")]);
    expect(await ids()).toEqual(["2 closed", "3 held", "1 open"]);
    await run(folder, into(path, { replace: "partitions" }));
    expect(await ids()).toEqual(["1 closed", "2 closed", "3 held", "1 open"]);

    const others = ["out/status=held/notes.txt", `out/kind=x/t.${format}`, `elsewhere/t.${format}`];
    for (const name of others) folder.write(name, "mine");
    symlinkSync(folder.at("elsewhere"), folder.at("out/status=linked"));
    await run(folder, into(path, { replace: "all" }), { state: "state" });
    expect(folder.list("out")).toEqual(["kind=x", "status=closed", "status=held", "status=linked"]);
    expect([folder.list("out/status=held"), ...others.map(folder.read)]).toEqual([
      ["notes.txt"],
      "mine",
      "mine",
      "mine",
    ]);
  });

  test("a partition whose folder was spelled another way is replaced", async () => {
    const folder = folderWith({ "out/status=K%C3%B6ln/t.csv": "id,status\n0,Köln\n", "in.csv": "id,status\n1,Köln\n" });
    await run(folder, into("out/t.csv"));
    expect(folder.list("out")).toEqual(["status=Köln"]);
  });

  test("`replace: all` removes nothing when the run fails, and never the run's own input", async () => {
    const folder = folderWith({ "out/status=old/t.csv": "id,status\n1,new\n", "in.csv": "id,status\n1,a\n2\n" });
    const steps = into("out/t.csv", { replace: "all" });
    await failureOf(run(folder, steps));
    expect((await failureOf(run(folder, { ...steps, rows: read("out") }))).code).toBe("overwrites-input");
    expect(folder.list("out/status=old")).toEqual(["t.csv"]);
  });
});
