import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { Batch } from "../../host/src/batch/batch.ts";
import { createHost } from "../../host/src/host.ts";
import { loadComponent } from "../../host/src/sandbox/load.ts";
import { packagePath } from "../../host/src/support/paths.ts";
import { loadPlugin } from "../../host/src/toolkit/testing/index.ts";
import { interrupt } from "../pipeline/interrupt.ts";
import { read, stepOf, table, write } from "../pipeline/steps.ts";
import { exec } from "../support/package.ts";
import { folderWith, testHost } from "../support/run.ts";
import { buildCrate } from "../support/rust.ts";

const folder = mkdtempSync(join(tmpdir(), "sluiceway-rust-"));
const path = await buildCrate("test/rust/everything");
const http = [{ origin: "https://api.example.com", methods: ["POST"], secrets: ["token"] }];
const grant = { digest: "any", http, read: [folder], write: [folder], env: ["REGION"], limits: { memory: "64MiB" } };
const plugin = await loadPlugin(path, {
  grants: { plugins: { "./plugin.wasm": grant } },
  env: { REGION: "west", TOKEN: "s3cret" },
  clock: 1234,
});
afterAll(async () => {
  await plugin.close();
  rmSync(folder, { recursive: true });
});

const job = (name, rows, use = {}) => plugin.transform(rows, { ...use, with: { job: name, ...use.with } });
const answers = async (name, texts, use?) =>
  (
    await job(
      name,
      texts.map((text) => ({ text })),
      use,
    )
  ).out.map(({ answer }) => answer);

test("the crate's own tests pass", async () => {
  const { stdout } = await exec(packagePath("sdk-rust"), "cargo", "test", "--locked", "--release");
  expect(stdout).toMatch(/test result: ok\. [1-9]\d* passed/);
});

describe("columns", () => {
  test("of every type come back as they went in", async () => {
    const types = {
      bool: "bool",
      int32: "int32",
      float32: "float32",
      decimal: "decimal(38,2)",
      date: "date",
      at: "timestamp(ms, UTC)",
      json: "json",
      list: "list<list<text>>",
      map: "map<text, bool>",
      struct: "struct<a: int64, b: list<int32>>",
    };
    const full = {
      bool: true,
      int32: -(2 ** 31),
      int64: 2n ** 63n - 1n,
      float32: 1.5,
      float64: Math.PI,
      decimal: `-${"9".repeat(36)}.99`,
      text: "Grüße 😀 and more than sixteen bytes",
      bytes: Uint8Array.of(0, 255),
      date: "2024-02-29",
      at: new Date(1),
      json: { a: [1] },
      list: [["a", null], null, []],
      map: new Map([["k", false]]),
      struct: { a: null, b: [1, null] },
    };
    const rows = Batch.fromRows(
      Array.from({ length: 19 }, (_, row) => (row % 3 === 1 ? {} : { ...full, bool: row % 2 === 0 })),
      types,
    );
    expect((await job("copy", rows)).out).toEqual(rows.toRows());
  });

  test("of numbers are slices, and exact numbers round half away from zero", async () => {
    const rows = [
      { count: 3n, price: "0.335" },
      { count: -1n, price: "0.005" },
      { count: 2n, price: null },
    ];
    const { out } = await job("slices", rows);
    expect(out.map(({ total, odd }) => [total, odd])).toEqual([
      ["1.01", true],
      ["-0.01", true],
      [null, false],
    ]);
  });

  test("that lack a value for a row fail with the column's name", async () => {
    await expect(job("uneven", [{ id: 1 }])).rejects.toThrow(/0 values of "never" for 1 rows/);
  });
});

describe("rows", () => {
  test("can be many for one, and a rejected row leaves none behind", async () => {
    const { out, errors } = await job("explode", [
      { id: 1, text: "a b" },
      { id: 2, text: "c bad" },
      { id: 3, text: "" },
      { id: 4, text: "d" },
    ]);
    expect(out).toEqual([
      { id: 1, word: "a" },
      { id: 1, word: "b" },
      { id: 4, word: "d" },
    ]);
    expect(errors).toMatchObject([{ id: 2, _error: { code: "bad-word" } }]);
  });

  test("have their numbers, after a gathered input", async () => {
    const { out } = await job("gather", [{ id: 1 }, { id: 2 }, { id: 3 }], {
      inputs: { side: [{ x: 1 }, { x: 2 }] },
      batchRows: 2,
    });
    expect(out.map(({ place }) => place)).toEqual(["0 after 2", "1 after 2", "2 after 2"]);
  });

  test("are counted in partial states that merge", async () => {
    expect((await job("count", [{ id: 1 }, { id: 2 }])).out).toEqual([{ rows: 2n }]);
    expect(await plugin.conforms()).toContain("merge");
  });

  test("carry the first columns, one under a new name", async () => {
    expect((await job("rename", [{ a: 1, b: 2, c: 3 }])).out).toEqual([{ a: 1, z: 2 }]);
  });

  test("are still counted after a run resumes from a snapshot", async () => {
    const here = folderWith({ "in.csv": table("n", 3000, String) });
    const grants = { plugins: { [path]: { digest: "any" } } };
    const host = await testHost({ grants, workers: 1, batchBytes: 64, checkpointInterval: 0 });
    const steps = { rows: read("in.csv"), count: { use: path, with: { job: "count" } }, out: write("out.csv") };
    const options = { cwd: here.path, state: "state" };
    const { code, summary } = await interrupt(host, steps, options, "stop");
    expect([code, stepOf(summary, "count").rowsIn > 0]).toEqual(["stopped", true]);
    await host.run({ steps }, options);
    expect(here.read("out.csv")).toBe("rows\n3000\n");
  });

  test("are not resumed into a serial exporter that has no `restore`", async () => {
    const host = await testHost({ batchBytes: 64, checkpointInterval: 0 });
    const steps = { rows: read("in.csv"), out: write("out.dots", undefined, { format: path }) };
    const options = { cwd: folderWith({ "in.csv": table("n", 3000, String) }).path, state: "state" };
    await interrupt(host, steps, options);
    await expect(host.run({ steps }, options)).rejects.toMatchObject({ code: "cannot-resume" });
  });

  test("come from a parser that pauses among many bad records", async () => {
    const { out, errors } = await plugin.parse(`a${"?".repeat(45_000)}a`, { name: "survey" });
    expect([out.length, errors.length, errors.at(-1)._error.line]).toEqual([2, 45_000, 45_001n]);
  });

  test("come from a parser whose survey finds the columns", async () => {
    const { out } = await plugin.parse("ba", { name: "survey", batchBytes: 1 });
    expect(out).toEqual([
      { a: null, b: true },
      { a: true, b: null },
    ]);
  });

  test("come from a parser that seeks in its file", async () => {
    expect((await plugin.parse("abc")).out).toEqual([{ byte: 99 }, { byte: 98 }, { byte: 97 }]);
  });
});

describe("capabilities", () => {
  test("http sends more requests than the host queues at once, with a secret that the plugin never has", async () => {
    const texts = Array.from({ length: 1030 }, (_, index) => `a&${index}`);
    const http = ({ url }) => ({ headers: { "x-seen": "yes" }, body: new URL(url).searchParams.get("q") });
    const got = await answers("http", texts, { http, settings: { token: { env: "TOKEN" } } });
    expect(got).toEqual(texts.map((text) => `Some("yes") ${text}`));
    expect(plugin.requests[0]).toMatchObject({ body: "a&0", headers: { authorization: "Bearer s3cret" } });
  });

  test("the cache and the index give back what they were given", async () => {
    expect(await answers("cache", ["a", "b"])).toEqual(["none", "B"]);
    expect(await answers("index", ["a", "b"])).toEqual(["A b", "B a"]);
  });

  test("files work through std::io, and only under the grant", async () => {
    expect(await answers("files", [join(folder, "note.txt"), `${folder}-other/note.txt`])).toEqual([
      "one two in note.txt",
      "denied",
    ]);
  });

  test("settings, the clock, random bytes and the log reach the host", async () => {
    const facts = ["now", "published", "REGION", "region", "token", "noise"];
    const got = await answers("facts", facts, { settings: { token: { env: "TOKEN" } } });
    expect(got).toEqual([
      "1234",
      "Some(6)",
      'Some("west")',
      'true Ok(Some("north"))',
      'true Err("denied")',
      expect.stringMatching(/[1-9]/),
    ]);
    expect(plugin.logs[0]).toMatchObject({ level: "warn", message: "asked for 6 facts" });
  });

  test("another plugin's function can be called", async () => {
    expect(await answers("calls", ["ada lovelace"], { with: { functions: ["functions"] } })).toEqual(["Ada Lovelace"]);
  });

  test("a host function can be called", async () => {
    const call = ([texts], { tenant }) => texts.map((text) => `${text} for ${tenant}`);
    const host = await testHost({ functions: { title_case: { arguments: ["text"], returns: "text", call } } });
    const session = await host.open(path, {
      tenant: "acme",
      with: { job: "calls" },
      grant: { digest: "any", functions: ["title_case"] },
    });
    expect((await session.process(Batch.fromRows([{ text: "tea" }]))).out.toColumns().answer).toEqual(["tea for acme"]);
  });
});

describe("failures", () => {
  const messageOf = (name) => job(name, [{ id: 1 }]).catch(({ message }) => message);

  test("a panic shows its message, and the author's function, file and line", async () => {
    const message = await messageOf("panic");
    expect(message).toMatch(/gave up on 1 rows \(src\/lib\.rs:\d+:\d+\)/);
    expect(message).toMatch(/give_up .*lib\.rs:\d+/);
  });

  test("running out of memory names the limit", async () => {
    expect(await messageOf("hoard")).toMatch(/64 ?MiB/);
  });

  test("an error from configure is an issue at its property", async () => {
    await expect(job("nonsense", [{ id: 1 }])).rejects.toMatchObject({
      problems: [{ code: "unknown-job", property: "job" }],
    });
  });
});

test("a form gets choices before the required properties are there, and runs the change handler", async () => {
  const host = await createHost();
  const pipeline = (properties) => ({ steps: { rows: { use: "generate" }, rust: { use: path, with: properties } } });
  const empty = await host.form(pipeline({}), "rust");
  const changed = await host.form(pipeline({ job: "copy" }), "rust", { changed: "job" });
  await host.close();
  expect(empty.complete).toBe(false);
  expect(empty.properties.find(({ name }) => name === "flavour").choices).toEqual([
    { value: "after job", label: "Chosen by the handler" },
  ]);
  expect(changed.values.flavour).toBe("after job");
});

describe("mask in Rust", () => {
  test("imports only the log, and exports only its kind", async () => {
    expect(await loadComponent(await buildCrate("examples/rust-mask"))).toMatchObject({
      imports: ["log"],
      kinds: ["transform"],
    });
  });

  test("gives what the bundled mask gives", async () => {
    const masks = [await loadPlugin(await buildCrate("examples/rust-mask")), await loadPlugin("mask")];
    const text = fc
      .constantFrom("grapheme-ascii", "binary")
      .map((unit) => fc.option(fc.string({ unit, maxLength: 40, size: "max" })));
    const uses = fc.record({ keep: fc.nat(20), char: fc.constantFrom("x", "•", "😀") });
    const property = fc.asyncProperty(
      text.chain((each) => fc.array(each, { minLength: 20, maxLength: 60 })),
      uses,
      async (card, use) => {
        const rows = Batch.fromColumns({ card }, { card: "text" });
        const [rust, bundled] = await Promise.all(
          masks.map((mask) => mask.transform(rows, { with: { columns: ["card"], ...use } })),
        );
        expect(rust).toEqual(bundled);
      },
    );
    await fc.assert(property, { numRuns: 40, seed: 5 }).finally(() => Promise.all(masks.map((mask) => mask.close())));
  });
});

test("exif gives the same rows at any batch size, on one worker or two", async () => {
  const exif = await loadPlugin(await buildCrate("plugins/exif"));
  onTestFinished(() => exif.close());
  const photos = readdirSync(packagePath("examples/photos/photos"));
  const rows = Array.from({ length: 20 }, (_, at) => ({ file: packagePath("examples/photos/photos", photos[at % 4]) }));
  const readAt = (pace) => exif.transform(rows, { types: { file: { kind: "file" } }, ...pace });
  const whole = await readAt({ workers: 1 });
  expect([whole.out.length, whole.errors.length]).toEqual([15, 5]);
  for (const batchRows of [1, 7, undefined])
    for (const workers of [1, 2]) expect(await readAt({ batchRows, workers })).toEqual(whole);
});
