// What a plugin can make the host hold, and whose it is.
import { copyFileSync, readdirSync, statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { server } from "../support/server.ts";
import { PROBE, site } from "./support.ts";

test("a flood of log lines is cut short, and so is a long one", async () => {
  const here = await site();
  await here.probe([`log.write info ${"x".repeat(50_000)}`, "repeat 20000 log.write info again"]);
  expect(here.logs[0].message).toHaveLength(2001);
  expect(here.logs.length).toBeLessThan(2500);
  expect(here.logs.filter(({ message }) => message.includes("The excess is dropped"))).toHaveLength(1);
});

test("log levels are set for each plugin", async () => {
  const calls = ["debug", "info", "error"].map((level) => `log.write ${level} ${level}`);
  const logged = async (logLevels) => {
    const here = await site({}, { logLevels });
    await here.probe(calls);
    return here.logs.map(({ message }) => message);
  };
  expect(await logged({ "*": "error", mask: "debug" })).toEqual(["error"]);
  expect(await logged({ "*": "off", [PROBE]: "debug" })).toEqual(["debug", "info", "error"]);
});

test("handles and published values are bounded", async () => {
  const here = await site({ "data/a.txt": "" });
  const names = Array.from({ length: 65 }, (_, at) => `log.publish name${at} 1`);
  const results = await here.probe([...names, "repeat 65 files.open data/a.txt", "repeat 17 index.create"], {
    read: ["data"],
  });
  expect(results.slice(63).map((result) => result.split(":")[0])).toEqual(["ok", "limit", "limit", "limit"]);
});

test("bytes written and bytes spilled stop at limits.disk", async () => {
  const here = await site();
  const calls = [
    "files.create out/a.txt",
    `repeat 200 files.write ${"x".repeat(10_000)}`,
    "index.create",
    "repeat 9 index.fill",
  ];
  const over = "limit: The step may put 1 MiB on disk. Raise limits.disk in the plugin's grant.";
  expect(await here.probe(calls, { write: ["out"], limits: { disk: "1MiB" } })).toEqual(["ok", over, "ok", over]);
  expect(statSync(here.path("out/a.txt")).size).toBeLessThanOrEqual(2 ** 20);
});

test("an index holds more than the plugin's memory", async () => {
  const calls = ["index.create", "index.append first", "repeat 40 index.fill", "index.get-by-row 0 40"];
  expect((await (await site()).probe(calls, { limits: { memory: "16MiB" } })).at(-1)).toBe(`first ${".".repeat(20)}`);
});

test("a full cache drops its oldest entries", async () => {
  expect((await (await site()).probe(["cache.open c step", "cache.fill 70", "cache.get 0 69"])).at(-1)).toBe(
    `none ${".".repeat(20)}`,
  );
});

test("a plugin that is denied without end fails", async () => {
  const here = await site({}, { audit: undefined });
  await expect(here.probe(["repeat 20000 settings.environment REGION"], { write: ["out"] })).rejects.toThrow(
    "denied over 10000 times",
  );
  expect(here.logs).toHaveLength(1);
});

test("a cache is shared by one plugin's steps if it says so, and never with another plugin", async () => {
  const here = await site();
  copyFileSync(PROBE, here.path("twin.wasm"));
  const seen = async (use, scope) => {
    const calls = [`cache.open c ${scope}`, "cache.get a", "cache.put a 1"];
    return (await here.probe(calls, {}, { before: { first: { use } } }))[1];
  };
  expect([await seen(PROBE, "plugin"), await seen(PROBE, "step"), await seen("./twin.wasm", "plugin")]).toEqual([
    "1",
    "none",
    "none",
  ]);
});

test("with a state folder a cache outlives the run, until its entries expire or the grant changes", async () => {
  const here = await site();
  const run = { state: here.path("state"), reset: false };
  const again = async (calls, grant = {}) => (await here.probe(["cache.open c step", ...calls], grant, { run })).at(-1);
  await again(["cache.put lasting 1", "cache.put brief 2 50"]);
  await sleep(60);
  expect(await again(["cache.get lasting brief"])).toBe("1 none");
  expect(await again(["cache.get lasting"], { env: ["REGION"] })).toBe("none");
  expect(readdirSync(here.path("state/caches"))).toHaveLength(2);
});

test("a cache is saved while its run goes on", async () => {
  const here = await site();
  const saved = () => readdirSync(here.path("state/caches")).map((name) => here.read(`state/caches/${name}`));
  // The server holds the run open until it has seen the file.
  const api = await server(() => vi.waitFor(() => saved().join(), { timeout: 20_000 }).catch(() => "never saved"));
  const calls = ["cache.open c step", "cache.put early kept", `http.send GET ${api.origin}/`];
  const grant = { http: [{ origin: api.origin, methods: ["GET"] }] };
  expect((await here.probe(calls, grant, { run: { state: here.path("state") } }))[2]).toContain('early","kept"');
});

test("a seed fixes the random bytes", async () => {
  const draw = async (seed) => (await site({}, { seed })).probe(["random.bytes 8", "random.bytes 8"]);
  const [first, second, other, unseeded] = await Promise.all([1, 1, 2, undefined].map(draw));
  expect(second).toEqual(first);
  expect(new Set([...first, ...other, ...unseeded]).size).toBe(6);
});
