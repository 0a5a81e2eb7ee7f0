import { Readable, Writable } from "node:stream";
import { setTimeout } from "node:timers/promises";
import { gunzipSync, gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { Batch } from "../../host/src/index.ts";
import { read, write } from "../pipeline/steps.ts";
import { failureOf, folderWith, testHost } from "../support/run.ts";

const COPY = { steps: { rows: read("in.csv"), out: write("out.csv") } };

function collector() {
  const rows = [];
  return { rows, take: (batch) => void rows.push(...batch.toRows()) };
}

function byteCollector() {
  const parts = [];
  const stream = new Writable({ write: (bytes, _, done) => done(void parts.push(bytes)) });
  return { stream, bytes: () => Buffer.concat(parts) };
}

describe("batches", () => {
  test("stand in for a `read`, whose types they keep, and for any sink", async () => {
    const [good, bad, folder] = [collector(), collector(), folderWith()];
    const steps = {
      rows: read("in.csv", { types: { n: "int32" }, delimiter: ";" }),
      masked: { use: "mask", with: { columns: ["card"] } },
      good: { use: "postgres-write", with: { table: "t" }, writer: { mode: "overwrite" } },
      bad: { ...write("bad.csv", "rows.errors"), unmasked: ["card"] },
    };
    const rows = [Batch.fromRows([{ n: "1", card: "40240071" }]), [{ card: "12345678", n: "2" }, { n: "x" }]];
    const outputs = { good: good.take, bad: bad.take };
    await (await testHost()).run({ steps }, { cwd: folder.path, inputs: { rows }, outputs });
    expect(good.rows).toEqual([
      { n: 1, card: "xxxx0071" },
      { n: 2, card: "xxxx5678" },
    ]);
    expect([bad.rows, folder.list()]).toMatchObject([[{ n: "x", _error: { line: 3n } }], []]);
  });

  test("are asked for only as fast as the output takes them", async () => {
    let [given, taken, lead] = [0, 0, 0];
    function* rows() {
      while (given < 200) yield [{ card: `4024${given++}` }];
    }
    const out = async (batch) => {
      await setTimeout(1);
      taken += batch.length;
      lead = Math.max(lead, given - taken);
    };
    const steps = { rows: read("-"), masked: { use: "mask", with: { columns: ["card"] } }, out: write("-") };
    await (await testHost({ workers: 2 })).run({ steps }, { inputs: { rows: rows() }, outputs: { out } });
    expect(taken).toBe(200);
    expect(lead).toBeLessThan(40);
  });

  test.each([
    ["a new column", [[{ n: 1 }], [{ n: 2, m: 3 }]], "columns-differ"],
    ["another type", [[{ n: 1 }], Batch.fromRows([{ n: "2" }])], "columns-differ"],
    ["bare rows", [{ n: 1 }], "bad-option"],
    ["a bare batch", Batch.fromRows([{ n: 1 }]), "bad-option"],
    ["no columns", [[]], "no-columns"],
  ])("with %s are refused", async (_, rows, code) => {
    const folder = folderWith();
    const error = await failureOf((await testHost()).run(COPY, { cwd: folder.path, inputs: { rows } }));
    expect([error.code, error.problems[0].step, folder.list()]).toEqual([code, "rows", []]);
  });

  test("a hidden column does not reach an output", async () => {
    const steps = { rows: read("-"), masked: { use: "mask", with: { columns: ["card"] } }, out: write("-", "rows") };
    const out = collector();
    const options = { inputs: { rows: [[{ card: "40240071" }]] }, outputs: { out: out.take } };
    const error = await failureOf((await testHost()).run({ steps: { ...steps, all: write("-", "masked") } }, options));
    expect([error.code, out.rows]).toEqual(["unprotected-column", []]);
  });

  test("an output's error is the run's cause, and ends the input", async () => {
    const [cause, rows] = [new Error("full"), Readable.from(Array(100).fill([{ n: 1 }]))];
    const out = () => Promise.reject(cause);
    const error = await failureOf((await testHost()).run(COPY, { inputs: { rows }, outputs: { out } }));
    expect([error.message, error.cause]).toEqual(['step "out": full', cause]);
    await expect.poll(() => rows.destroyed).toBe(true);
  });

  test("a following run hears a stop while its input is silent", async () => {
    const [folder, stop] = [folderWith(), new AbortController()];
    async function* rows() {
      yield [{ n: 1 }];
      stop.abort();
      await new Promise(() => {});
    }
    const options = { cwd: folder.path, follow: true, stop: stop.signal, inputs: { rows: rows() } };
    await (await testHost()).run(COPY, options);
    expect(folder.read("out-000001.csv")).toBe("n\n1\n");
  });

  test("a run with state that failed starts again, since the input does", async () => {
    const [folder, host] = [folderWith(), await testHost({ checkpointInterval: 0 })];
    function* rows(fails) {
      yield* [[{ n: 1 }], [{ n: 2 }]];
      if (fails) throw new Error("gone");
    }
    const run = (fails) => host.run(COPY, { cwd: folder.path, state: "state", inputs: { rows: rows(fails) } });
    expect((await failureOf(run(true))).cause.message).toBe("gone");
    await run(false);
    expect(folder.read("out.csv")).toBe("n\n1\n2\n");
  });

  test("a mistyped step name is refused", async () => {
    const error = await failureOf((await testHost()).run(COPY, { outputs: { outt() {} } }));
    expect(error.message).toMatch(/no step "outt".*"out"/);
  });
});

describe("bytes", () => {
  test("are in the format of each step's path, and several streams may meet", async () => {
    const [folder, csv, parquet, host] = [folderWith(), byteCollector(), byteCollector(), await testHost()];
    const steps = {
      a: read("a.jsonl.gz"),
      b: { use: "read", with: { format: "csv", types: { n: "int64" } } },
      csv: write("out.csv.gz", "a"),
      parquet: write("out.parquet", "b"),
    };
    const buffer = new Uint8Array(1);
    function* reusing(text) {
      for (const byte of Buffer.from(text)) yield buffer.fill(byte);
    }
    const inputs = { a: Readable.from([gzipSync('{"n":1}\n')]), b: reusing("n\n2\n3\n") };
    await host.run({ steps }, { cwd: folder.path, inputs, outputs: { csv: csv.stream, parquet: parquet.stream } });
    expect(gunzipSync(csv.bytes()).toString()).toBe("n\n1\n");
    expect((await host.parse(parquet.bytes(), "parquet")).out.toColumns()).toEqual({ n: [2n, 3n] });
    expect(folder.list()).toEqual([]);
  });

  test("are read only as fast as the output takes them", async () => {
    const chunk = Buffer.from("1234567\n".repeat(2048));
    let [given, taken, lead] = [0, 0, 0];
    function* rows() {
      yield Buffer.from("n\n");
      for (; given < 400 * chunk.length; given += chunk.length) yield chunk;
    }
    const out = new Writable({
      write(bytes, _, done) {
        taken += bytes.length;
        lead = Math.max(lead, given - taken);
        setImmediate(done);
      },
    });
    await (await testHost({ workers: 2, batchBytes: 2 ** 14 })).run(COPY, {
      inputs: { rows: rows() },
      outputs: { out },
    });
    expect(taken).toBe(given + 2);
    expect(lead).toBeLessThan(given / 3);
  });
});

test("`parse` returns the rows that it rejects", async () => {
  const { out, errors } = await (await testHost()).parse(Buffer.from("a,b\n1,x\nno,y\n2,z,z\n3,w\n"), "csv", {
    types: { a: "int32" },
  });
  expect(out.toColumns().a).toEqual([1, 3]);
  expect(errors.toColumns()._error).toMatchObject([{ line: 3n, column: "a" }, { line: 4n }]);
});
