import { copyFileSync, readFileSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { Batch } from "../../host/src/index.ts";
import { buildFixture } from "../support/plugin.ts";
import { failureOf, folderWith, testHost } from "../support/run.ts";
import { server } from "../support/server.ts";
import { awkward, cast, read, stepOf, write } from "./steps.ts";

const rowsOf = (...values) => Batch.fromRows(values.map((n, id) => ({ id, n })));

describe("an open step", () => {
  test("carries the caller's other columns, over many batches and workers", async () => {
    const host = await testHost({ workers: 2, batchRows: 100 });
    const filter = await host.open("filter", { with: { column: "n", op: "<", value: 3 } });
    const rows = Array.from({ length: 1000 }, (_, id) => ({ id, n: id % 7, nested: { list: [id] } }));
    const { out, rest, errors } = await filter.process(Batch.fromRows(rows));
    expect(out.toRows()).toEqual(rows.filter(({ n }) => n < 3));
    expect([rest.length, errors.length]).toEqual([1000 - out.length, 0]);
  });

  test("gives rejected rows back with their place in the call", async () => {
    const percent = await (await testHost()).open("add-percent", { with: { column: "n", percent: 10, into: "more" } });
    const { out, errors } = await percent.process(rowsOf("10", "ten", "20"));
    expect(out.toColumns().more).toEqual(["11.00", "22.00"]);
    expect(errors.toRows()).toMatchObject([
      { id: 1, n: "ten", _error: { line: 2n, column: "n", code: "not-convertible" } },
    ]);
  });

  test("refuses a wrong name at once, and a wrong column when it sees the columns", async () => {
    const host = await testHost();
    expect((await failureOf(host.open("maks"))).message).toContain('"mask"');
    expect((await failureOf(host.open("mask", { with: { columns: "n", kep: 1 } }))).message).toContain('"keep"');
    const mask = await host.open("mask", { with: { columns: "card" } });
    expect((await failureOf(mask.process(rowsOf("1")))).code).toBe("unknown-column");
    expect((await mask.process(Batch.fromRows([{ card: "123456" }]))).out.toRows()).toEqual([{ card: "xx3456" }]);
  });

  test("with state takes calls in order, keeps to one schema, and finishes", async () => {
    const totals = await (await testHost()).open("aggregate", {
      with: { values: { all: { fn: "join", column: "n" } } },
    });
    await Promise.all([totals.process(rowsOf("a", "b")), totals.process(rowsOf("c"))]);
    expect((await failureOf(totals.process(rowsOf(1)))).code).toBe("schema-changed");
    expect((await totals.finish()).out.toRows()[0].all).toMatch(/^a\W+b\W+c$/);
  });

  test("that waits on the host gains no thread each time that it starts afresh", async () => {
    const { origin: url } = await server();
    const grants = { plugins: { "post-csv": { http: [{ origin: url, methods: ["POST"] }] } } };
    const host = await testHost({ grants });
    const session = await host.open("post-csv", { with: { url } });
    const started = vi.fn();
    process.on("worker", started);
    for (let round = 0; round < 6; round++) {
      await session.process(Batch.fromRows([{ n: "1" }]));
      await session.finish();
    }
    process.off("worker", started);
    expect(started.mock.calls.length).toBeLessThan(4);
  });

  test("does not go on without the state that it lost", async () => {
    const { use, with: properties } = await awkward({ column: "n", serial: true });
    const counter = await (await testHost()).open(use, { with: properties });
    expect((await failureOf(counter.process(rowsOf("trap")))).code).toBe("plugin-trap");
    expect((await failureOf(counter.process(rowsOf("fine")))).code).toBe("state-lost");
  });

  test("takes its other inputs whole", async () => {
    const table = Batch.fromRows([{ n: "a", word: "Alpha" }]);
    const lookup = await (await testHost()).open("lookup", { with: { column: "n" }, inputs: { table } });
    expect((await lookup.process(rowsOf("b", "a"))).out.toColumns().word).toEqual([null, "Alpha"]);
  });

  test("fails only the call that hangs, and never crosses answers", async () => {
    const { use, with: properties } = await awkward({ column: "n" });
    const grants = { plugins: { [use]: { digest: "any", limits: { "call-time": "300ms" } } } };
    const step = await (await testHost({ workers: 2, grants })).open(use, { with: properties });
    const values = Array.from({ length: 40 }, (_, at) => (at % 15 === 3 ? "hang" : `${at}`));
    const answers = values.map((n) =>
      step.process(rowsOf(n)).then(
        ({ out }) => out.toRows()[0].n,
        ({ code }) => code,
      ),
    );
    expect(await Promise.all(answers)).toEqual(values.map((n) => (n === "hang" ? "plugin-time" : n)));
  });
});

describe("an open pipeline", () => {
  test("takes rows in the place of its source, and answers with what it would write", async () => {
    const folder = folderWith();
    const steps = {
      rows: read("absent.csv", { types: { n: "int32" } }),
      small: cast({ n: "decimal(2,1)" }),
      out: write("out.csv"),
      bad: write("bad.csv", "small.errors"),
    };
    const session = await (await testHost()).openPipeline({ steps }, { cwd: folder.path });
    const { out, errors } = await session.process(rowsOf("100", "x", "7"));
    expect(out.toRows()).toEqual([{ id: 2, n: "7.0" }]);
    expect(errors.toRows().map(({ n, _error }) => [n, _error.step])).toEqual([
      ["100", "small"],
      ["x", "rows"],
    ]);
    expect(stepOf(session.summary(), "rows")).toMatchObject({ rowsIn: 3, rejected: 1 });
    expect(folder.list()).toEqual([]);
  });

  test("refuses a step that needs all its input", async () => {
    const steps = { totals: { use: "aggregate", with: { values: { rows: { fn: "count" } } } } };
    const session = await (await testHost()).openPipeline({ steps });
    expect((await failureOf(session.process(rowsOf("a")))).code).toBe("not-real-time");
  });

  test("swaps in a changed plugin, but only once its digest is granted", async () => {
    const source = readFileSync("test/pipeline/awkward.as.ts", "utf8").replace("row + 1", "row + 1001");
    const folder = folderWith({
      "changed.as.ts": source,
      "p.yaml": "steps:\n  odd: { use: ./odd.wasm, with: { column: n } }\n",
    });
    const said = [];
    const host = await testHost({ onLog: ({ message }) => said.push(message) });
    const grant = async () =>
      folder.write(
        "grants.yaml",
        `plugins:\n  ./odd.wasm: { digest: "${(await host.inspect(folder.at("odd.wasm"))).digest}" }\n`,
      );
    copyFileSync((await awkward({})).use, folder.at("odd.wasm"));
    await grant();
    const session = await host.openPipeline(folder.at("p.yaml"));
    const number = async () => (await session.process(rowsOf("a"))).out.toRows()[0].number;
    expect(await number()).toBe(1n);

    copyFileSync(await buildFixture(folder.at("changed.as.ts")), folder.at("odd.wasm"));
    await vi.waitFor(() => expect(said.join()).toContain("Keeping the running ./odd.wasm"), 30_000);
    expect(await number()).toBe(2n);
    await grant();
    await vi.waitFor(async () => expect(await number()).toBeGreaterThan(1000n), 30_000);
  });
});
