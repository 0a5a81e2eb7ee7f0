// What every kind of byte store must do, by itself and beneath `read` and `write`.
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { createHost } from "../../host/src/index.ts";
import { read } from "../../host/src/steps/read/step.ts";
import { write } from "../../host/src/steps/write/step.ts";
import { localStore } from "../../host/src/store/local.ts";
import { MemoryStore } from "../../host/src/store/memory.ts";
import { readRange, streamRange } from "../../host/src/store/ranges.ts";
import { runError } from "../../host/src/support/errors.ts";
import { table } from "../pipeline/steps.ts";
import { failureOf, folderWith } from "../support/run.ts";

const KINDS = {
  local: () => localStore({ folder: folderWith().path }),
  memory: () => new MemoryStore(),
};

const host = await createHost({ batchBytes: 16 * 1024, batchRows: 1000 });
afterAll(() => host.close());

describe.each(Object.keys(KINDS))("the %s store", (kind) => {
  let uploads = 0;

  async function storeWith(objects = {}) {
    const store = KINDS[kind]();
    const begin = async (name, content) => {
      const token = `t${++uploads}`;
      const upload = await store.put(store.resolve(name), token);
      await upload.append(Buffer.from(content));
      await upload.sync();
      return { upload, token };
    };
    const put = async (name, content) => (await begin(name, content)).upload.publish();
    const stat = (name) => store.stat(store.resolve(name));
    const bytes = async (name) => buffer(streamRange(await stat(name)));
    const on = (type) => ({ ...type, configure: (context) => type.configure({ ...context, store }) });
    for (const [name, content] of Object.entries(objects)) await put(name, content);
    return {
      store,
      begin,
      put,
      stat,
      bytes,
      text: async (name) => String(await bytes(name)),
      names: async (pattern) => (await store.list(pattern)).objects.map(({ name }) => name),
      convert: (from, to) =>
        host.run(
          { steps: { in: { use: "get", with: from }, out: { use: "put", with: to } } },
          { steps: { get: on(read), put: on(write) } },
        ),
    };
  }

  test("a folder lists its data in order, with partitions, and without markers or its neighbour's files", async () => {
    const names = ["d/k=2/b.csv", "d/k=1/a.csv", "d/_SUCCESS", "d/c.csv.part", "d2/e.csv"];
    const { store } = await storeWith(Object.fromEntries(names.map((name) => [name, "12"])));
    expect(await store.list("d")).toMatchObject({
      many: true,
      objects: [
        { name: join("d/k=1/a.csv"), size: 2, partition: [["k", "1"]] },
        { name: join("d/k=2/b.csv"), size: 2, partition: [["k", "2"]] },
      ],
    });
    expect(await store.list("d/_SUCCESS")).toMatchObject({ many: false, objects: [{ size: 2 }] });
  });

  test("any range gives its bytes, and fewer only at the end", async () => {
    const content = Buffer.from(Uint32Array.from({ length: 2 ** 17 + 2 }, (_, at) => at).buffer);
    const object = await (await storeWith({ a: content })).stat("a");
    const place = fc.oneof(fc.nat(content.length + 9), fc.constantFrom(0, 2 ** 18, 2 ** 19, content.length));
    const property = fc.asyncProperty(place, place, async (start, length) => {
      const expected = content.subarray(start, start + length);
      expect(expected.equals(await readRange(object, start, length))).toBe(true);
      expect(expected.equals(await buffer(streamRange(object, start, start + length)))).toBe(true);
    });
    await fc.assert(property, { numRuns: 60, seed: 1 });
  });

  test("an upload shows only once it is published, as a new version, and a discarded one never", async () => {
    const { begin, text, names, stat } = await storeWith({ "d/a": "old" });
    const { version } = await stat("d/a");
    const [kept, dropped] = [await begin("d/a", "new"), await begin("d/b", "lost")];
    expect([await names("d"), await text("d/a")]).toEqual([[join("d/a")], "old"]);
    await kept.upload.publish();
    await dropped.upload.discard();
    expect([await names("d"), await text("d/a")]).toEqual([[join("d/a")], "new"]);
    expect((await stat("d/a")).version).not.toBe(version);
  });

  test("a resumed upload drops what came after its length, and publishing it again changes nothing", async () => {
    const { store, begin, text } = await storeWith();
    const { upload, token } = await begin("a", "keptlost");
    await upload.pause();
    const resumed = await store.put(store.resolve("a"), token, 4);
    await resumed.append(Buffer.from("!"));
    await resumed.publish();
    await (await store.put(store.resolve("a"), token, 5)).publish();
    expect(await text("a")).toBe("kept!");
  });

  test("publishing as new never replaces an object", async () => {
    const { store, begin, put, text } = await storeWith();
    const { upload } = await begin("1", "ours");
    await put("1", "theirs");
    expect(await upload.publishNew(store.resolve("1"))).toBe(false);
    expect(await upload.publishNew(store.resolve("2"))).toBe(true);
    expect([await text("1"), await text("2")]).toEqual(["theirs", "ours"]);
  });

  const rows = table("city,name", 6000, (at) => `c${Math.floor(at / 2000)},Zoë ${at}`);

  test.each([
    ["b.csv"],
    ["b.tsv"],
    ["b.csv.gz"],
    ["b.csv", { encoding: "utf-16le" }],
    ["b.json"],
    ["b.jsonl"],
    ["b.parquet"],
    ["b.arrow"],
    ["b.arrows"],
    ["b.xlsx"],
  ])("rows come back from %s %j", async (path, properties = {}) => {
    const { convert, text } = await storeWith({ "a.csv": rows });
    await convert({ path: "a.csv" }, { path, ...properties });
    await convert({ path, ...properties }, { path: "c.csv" });
    expect(await text("c.csv")).toBe(rows);
  });

  test("formats that are only read give their rows", async () => {
    const { convert, text } = await storeWith({ "a.txt": "namen\nAnn 7\n", "a.dat": Buffer.from("c181f7", "hex") });
    const copybook = folderWith({ "a.cpy": "01 R.\n 05 A PIC XX.\n 05 N PIC 9." }).at("a.cpy");
    await convert({ path: "a.txt", format: "fixed-width", widths: [4, 1] }, { path: "fixed.csv" });
    await convert({ path: "a.dat", format: "copybook", copybook }, { path: "cobol.csv" });
    expect([await text("fixed.csv"), await text("cobol.csv")]).toEqual(["name,n\nAnn,7\n", "A,N\nAa,7\n"]);
  });

  test("partitions come back as a column", async () => {
    const { convert, text, names } = await storeWith({ "a.csv": "name,city\nAnn,Oslo\nBob,Rome\n" });
    await convert({ path: "a.csv" }, { path: "by/rows.parquet", "partition-by": ["city"] });
    expect(await names("by")).toEqual([join("by/city=Oslo/rows.parquet"), join("by/city=Rome/rows.parquet")]);
    await convert({ path: "by" }, { path: "c.csv" });
    expect(await text("c.csv")).toBe(await text("a.csv"));
  });

  test("a partition that has lost its rows stops the run, or goes with `replace: all`", async () => {
    const old = { "by/city=Rome/rows.csv": "", "by/city=Rome/other.csv": "", "by/town=Rome/rows.csv": "" };
    const { convert, names } = await storeWith({ ...old, "a.csv": "name,city\nAnn,Oslo\n" });
    const to = { path: "by/rows.csv", "partition-by": ["city"] };
    expect((await failureOf(convert({ path: "a.csv" }, to))).code).toBe("stale-partitions");
    await convert({ path: "a.csv" }, { ...to, replace: "all" });
    const left = ["city=Oslo/rows.csv", "city=Rome/other.csv", "town=Rome/rows.csv"];
    expect(await names("by")).toEqual(left.map((name) => join("by", name)));
  });

  test.each([
    ["b.parquet", "bad-parquet"],
    ["b.arrow", "bad-arrow"],
    ["b.xlsx", "bad-xlsx"],
    ["b.csv.gz", "bad-gzip"],
  ])("a cut %s is named, and leaves the output as it was", async (path, code) => {
    const { convert, put, bytes, text } = await storeWith({ "a.csv": rows, "c.csv": "old" });
    await convert({ path: "a.csv" }, { path });
    await put(path, (await bytes(path)).subarray(0, -30));
    const { problems } = await failureOf(convert({ path }, { path: "c.csv" }));
    expect(problems).toMatchObject([{ code, file: path }]);
    expect(await text("c.csv")).toBe("old");
  });
});

test.each(["parquet", "arrow", "xlsx", "csv"])(
  "a store's own failure to read %s is the one reported",
  async (format) => {
    const store = new MemoryStore();
    const on = (type, store) => ({ ...type, configure: (context) => type.configure({ ...context, store }) });
    const path = `b.${format}`;
    const run = (from, to, steps) =>
      host.run(
        { steps: { in: { use: "get", with: { path: from } }, out: { use: "put", with: { path: to } } } },
        { steps },
      );
    await run("a.csv", path, {
      get: on(read, new MemoryStore({ "a.csv": Buffer.from("a,b\nx,y\n") })),
      put: on(write, store),
    });
    (await store.stat(path)).open = () => ({
      read: () => Promise.reject(runError("io-error", "it is away.")),
      close() {},
    });
    const failure = await failureOf(run(path, "c.csv", { get: on(read, store), put: on(write, store) }));
    expect(failure.problems).toMatchObject([{ code: "io-error", message: "it is away." }]);
  },
);
