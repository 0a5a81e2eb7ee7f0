import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { Batch } from "../../host/src/index.ts";
import { failureOf, testHost } from "../support/run.ts";
import { awkward } from "./steps.ts";

const rowsOf = (...values) => Batch.fromRows(values.map((n) => ({ n })));
const numberOf = async (call) => Number((await call).out.toColumns().number[0]);
const threads = () => readdirSync("/proc/self/task").length;

/** Opened and called once. Only a signal ends its loops. */
async function open(host, tenant, properties = {}) {
  const { use, with: given } = await awkward({ column: "n", ...properties });
  const grants = { plugins: { [use]: { digest: "any", limits: { "call-time": "1h" } } } };
  const session = await host.open(use, { with: given, grants, tenant });
  await session.process(rowsOf("first"));
  return session;
}

/** Starts a loop in each session, and gives a function that ends them. */
async function spin(host, tenant, sessions) {
  const [cancel, before] = [new AbortController(), host.tenant(tenant).fuel];
  const calls = sessions.map((session) => failureOf(session.process(rowsOf("hang"), { signal: cancel.signal })));
  await vi.waitFor(() => expect(host.tenant(tenant).fuel).toBeGreaterThan(before + 5e7), { timeout: 20_000 });
  const stop = () => {
    cancel.abort();
    return Promise.all(calls);
  };
  onTestFinished(async () => void (await stop()));
  return stop;
}

test("sessions share few threads and no state, and give the threads back", async () => {
  const host = await testHost({ maxThreads: 2 });
  const counters = [await open(host, "first", { serial: true })];
  const before = threads();
  for (let at = 1; at < 12; at++) counters.push(await open(host, `tenant ${at}`, { serial: true }));
  expect(threads() - before).toBeLessThanOrEqual(1);
  const counts = counters.map((counter, at) => counter.process(rowsOf(...Array(at + 1).fill("a"))));
  expect((await Promise.all(counts)).map(({ out }) => Number(out.toColumns().number.at(-1)))).toEqual(
    counters.map((_, at) => at + 2),
  );
  await Promise.all(counters.map((counter) => counter.close()));
  await vi.waitFor(() => expect(threads()).toBeLessThan(before), { timeout: 10_000 });
});

test("a tenant that loops in all its sessions leaves a thread to the others, who move there", async () => {
  const host = await testHost({ maxThreads: 2 });
  const others = [await open(host, "one"), await open(host, "two"), await open(host, undefined)];
  await spin(host, "greedy", [await open(host, "greedy"), await open(host, "greedy"), await open(host, "greedy")]);
  // Row numbers go on where they were: a call that moves is neither lost nor repeated.
  for (const other of [...others, await open(host, "late")]) expect(await numberOf(other.process(rowsOf("a")))).toBe(2);
});

test("tenants take turns on a thread, and state outlasts a neighbour's loop", async () => {
  const host = await testHost({ maxThreads: 1 });
  const [busy, quiet, looper] = [
    await open(host, "busy"),
    await open(host, "quiet", { serial: true }),
    await open(host, "looper"),
  ];
  const stop = await spin(host, "looper", [looper]);
  const order = [];
  const call = (session, name) => session.process(rowsOf("a")).finally(() => order.push(name));
  const calls = [call(busy, "busy"), call(busy, "busy"), call(busy, "busy"), call(quiet, "quiet")];
  // One that is still waiting can be cancelled at once.
  expect((await failureOf(busy.process(rowsOf("a"), { signal: AbortSignal.timeout(20) }))).code).toBe("cancelled");
  await stop();
  expect(await numberOf(calls[3])).toBe(2);
  await Promise.all(calls);
  expect(order).toEqual(["busy", "quiet", "busy", "busy"]);
});

test("a plugin that waits on HTTP holds up no plugin that does not", async () => {
  const held = [];
  const api = createServer((_, response) => held.push(response));
  await once(api.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void api.close().closeAllConnections());
  const origin = `http://127.0.0.1:${(api.address() as AddressInfo).port}`;
  const host = await testHost({ maxThreads: 1 });
  const grants = { plugins: { "http-lookup": { http: [{ origin, methods: ["GET"] }] } } };
  const lookup = await host.open("http-lookup", { with: { url: `${origin}/{n}` }, grants, tenant: "waiter" });
  const counter = await open(host, "counter", { serial: true });
  const call = lookup.process(rowsOf("1"));
  await vi.waitFor(() => expect(held).toHaveLength(1), { timeout: 20_000 });
  expect(await numberOf(counter.process(rowsOf("a")))).toBe(2);
  held[0].end("{}");
  expect((await call).out.length).toBe(1);

  // A signal ends the wait, too.
  const cancel = new AbortController();
  const abandoned = failureOf(lookup.process(rowsOf("2"), { signal: cancel.signal }));
  await vi.waitFor(() => expect(held).toHaveLength(2), { timeout: 20_000 });
  cancel.abort();
  expect((await abandoned).code).toBe("cancelled");
  const next = lookup.process(rowsOf("3"));
  await vi.waitFor(() => expect(held).toHaveLength(3), { timeout: 20_000 });
  held[2].end("{}");
  expect((await next).out.length).toBe(1);
});

test("instances without state make room, and a host full of state opens no more", async () => {
  const probe = await open(await testHost(), "probe");
  const host = await testHost({ maxMemory: Math.floor(1.5 * probe.summary().steps.at(-1).memory) });
  const stateless = [await open(host, "a"), await open(host, "b"), await open(host, "c")];
  const counters = [await open(host, "d", { serial: true }), await open(host, "e", { serial: true })];
  expect((await failureOf(open(host, "f"))).code).toBe("host-memory");
  for (const session of [...stateless, ...counters]) expect(await numberOf(session.process(rowsOf("a")))).toBe(2);
  await counters[0].close();
  await open(host, "f");
});

test("an idle instance is dropped unless it keeps state", async () => {
  const host = await testHost({ idleTime: 300 });
  const [stateless, counter] = [await open(host, "a"), await open(host, "b", { serial: true })];
  const cost = async (session) => {
    const before = session.summary().steps.at(-1).fuel;
    await session.process(rowsOf("a"));
    return session.summary().steps.at(-1).fuel - before;
  };
  await cost(stateless);
  const warm = await cost(stateless);
  await sleep(700);
  // A fresh instance shows by its first call, which does other work than those after it.
  expect(await cost(stateless)).not.toBe(warm);
  await cost(stateless);
  expect(await cost(stateless)).toBe(warm);
  expect(await numberOf(counter.process(rowsOf("a")))).toBe(2);
});
