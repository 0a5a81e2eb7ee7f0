import { copyFileSync, rmSync, symlinkSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { Batch } from "../../host/src/index.ts";
import { failureOf, folderWith, testHost } from "../support/run.ts";
import { server } from "../support/server.ts";
import { awkward, stepOf } from "./steps.ts";

const row = (n, more = {}) => Batch.fromRows([{ n, ...more }]);

async function lookingUp(answer, rule = {}) {
  const api = await server(answer);
  const grants = { plugins: { "http-lookup": { http: [{ origin: api.origin, methods: ["GET"], ...rule }] } } };
  const host = await testHost({ workers: 1, retries: 0, grants });
  return { api, session: await host.open("http-lookup", { with: { url: `${api.origin}/{n}` } }) };
}

test("evicting one plan leaves another plan's call in flight alone", async () => {
  let release = (_body) => {};
  const released = new Promise((resolve) => {
    release = resolve;
  });
  const { api, session } = await lookingUp(({ url }) => (url === "/slow" ? released : "1"));
  const none = (name) =>
    new Batch(row("a", { [name]: 1 }).schema, { rows: 0, columns: row("a", { b: 1 }).data.columns });
  await session.process(none("oldest"));
  const slow = session.process(row("slow"));
  await vi.waitFor(() => expect(api.requests).toHaveLength(1), 20_000);
  for (let plan = 0; plan < 15; plan++) await session.process(none(`column ${plan}`));
  await session.process(row("quick", { "column 14": 1 }));
  release("2");
  expect((await slow).out.toRows()).toMatchObject([{ n: "slow", response: 2 }]);
  expect(api.requests.map(({ url }) => url)).toEqual(["/slow", "/quick"]);
});

test("plans share a plugin's cache", async () => {
  const { api, session } = await lookingUp(() => "1");
  await session.process(row("a"));
  await session.process(row("a", { other: 1 }));
  expect(api.requests).toHaveLength(1);
});

test("refused schemas, however many, cost a step none of its state", async () => {
  const counter = await (await testHost()).open("aggregate", { with: { values: { rows: { fn: "count" } } } });
  await counter.process(row("a"));
  await Promise.all(Array.from({ length: 20 }, (_, at) => failureOf(counter.process(row("a", { [`c${at}`]: 1 })))));
  await counter.process(row("b"));
  expect((await counter.finish()).out.toRows()).toEqual([{ rows: 2n }]);
});

test("a cancelled call starts no more work, and the session goes on with its state", async () => {
  const { use } = await awkward({});
  const session = await (await testHost()).open(use, { with: { column: "n", serial: true } });
  await session.process(row("a"));
  const cancel = new AbortController();
  const calls = [session.process(row("b")), failureOf(session.process(row("c"), { signal: cancel.signal }))];
  cancel.abort();
  expect((await Promise.all(calls))[1].code).toBe("cancelled");
  expect((await session.process(row("d"))).out.toRows()[0].number).toBe(3n);
});

test("a cancelled call of many pieces stops between them", async () => {
  const mask = await (await testHost({ workers: 1, batchRows: 10 })).open("mask", { with: { columns: "n" } });
  const rowsIn = () => stepOf(mask.summary(), "mask")?.rowsIn ?? 0;
  const signal = {
    get aborted() {
      return rowsIn() > 0;
    },
  };
  const call = mask.process(Batch.fromRows(Array(10_000).fill({ n: "123456" })), { signal });
  expect((await failureOf(call)).code).toBe("cancelled");
  expect(rowsIn()).toBeLessThan(100);
});

test("closing a session lets the calls that were made have their answers", async () => {
  const mask = await (await testHost({ workers: 1 })).open("mask", { with: { columns: "n" } });
  await mask.process(row("1"));
  const calls = Array.from({ length: 30 }, () => mask.process(row("123456")));
  await mask.close();
  expect((await Promise.all(calls)).map(({ out }) => out.toRows()[0].n)).toEqual(calls.map(() => "xx3456"));
});

test("a plugin's file that cannot be looked at is a warning, and the session goes on", async () => {
  const folder = folderWith({ "p.yaml": "steps:\n  odd: { use: ./odd.wasm, with: { column: n } }\n" });
  const said = [];
  const host = await testHost({ onLog: ({ message }) => said.push(message) });
  copyFileSync((await awkward({})).use, folder.at("odd.wasm"));
  const session = await host.openPipeline(folder.at("p.yaml"));
  await session.process(row("a"));
  rmSync(folder.at("odd.wasm"));
  symlinkSync("odd.wasm", folder.at("odd.wasm"));
  await vi.waitFor(() => expect(said.join()).toContain("Keeping the running"), 20_000);
  expect((await session.process(row("b"))).out.toRows()).toEqual([{ n: "b", number: 2n }]);
});
