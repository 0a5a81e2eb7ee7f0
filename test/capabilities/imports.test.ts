// Every import of the contract, called by a real component: once allowed and, if a grant decides it, once denied.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { packagePath } from "../../host/src/support/paths.ts";
import { PROBE, SECRET, site } from "./support.ts";

const FILES = { "data/a.txt": "alpha", "data/inner/b.txt": "beta" };
const API = "http://api.example.test";
const HTTP = { http: [{ origin: API, methods: ["GET"], secrets: ["key"] }] };
const OPTIONS = {
  clock: 1_700_000_000_000,
  http: ({ url, headers }) => ({ body: `${url} ${headers["x-key"] === `Key ${SECRET}`}` }),
};
const FIRST = { first: { use: PROBE } };

// The result is that of the last call. `without` is a grant under which the same calls are denied.
const free = (calls, result, more = {}) => ({ calls, result, more });
const granted = (grant, calls, result, without = {}) => ({ calls, result, grant, without });
const reading = (calls, result) => granted({ read: ["data"] }, ["files.open data/a.txt", ...calls], result);
const writing = (calls, result) =>
  granted({ write: ["data"] }, ["files.create data/new.txt", ...calls], result, { read: ["data"] });
const caching = (calls, result) => free(["cache.open c step", "cache.put a 1", ...calls], result);
const indexing = (calls, result) => free(["index.create", "index.append x y", "index.put k v", ...calls], result);
const SPILLING = { elsewhere: "test/plugins/spill.test.ts" };

const CASES = {
  "log.enabled": free(["log.enabled info"], "true"),
  "log.write": { ...free(["log.write warn hello"], "ok"), after: ({ logs }) => logs.at(-1).message === "hello" },
  "log.abort": { calls: ["log.abort farewell"], fails: /farewell/ },
  "log.progress": {
    ...free(["log.progress half"], "ok"),
    after: (_, { progress }) => progress.at(-1).message === "half",
  },
  "log.count": { ...free(["log.count n 2", "log.count n 3"], "ok"), after: (_, { step }) => step.counters.n === 5 },
  "log.publish": { ...free(["log.publish a 1"], "ok"), after: (_, { step }) => step.published.a === "1" },
  "log.published": {
    ...granted({}, ["log.publish a 1", "log.published first a"], "1", { columns: { allow: ["call", "result"] } }),
    more: { before: FIRST },
  },
  "settings.has": free(["settings.has key"], "true"),
  "settings.get": granted({ reveal: ["key"] }, ["settings.get key"], SECRET),
  "settings.environment": granted({ env: ["REGION"] }, ["settings.environment REGION"], "south", { env: ["OTHER"] }),
  "http.queue": granted(HTTP, [`http.send GET ${API}/a`], `200 ${API}/a false`),
  "http.add": granted(HTTP, [`http.send GET ${API}/?a=1 query b&c é=`], `200 ${API}/?a=1&b%26c=%C3%A9%3D false`),
  "http.add-secret": granted(HTTP, [`http.send GET ${API}/ secret-header x-key key`], `200 ${API}/ true`, {
    http: [{ origin: API, methods: ["GET"] }],
  }),
  "http.send": granted(HTTP, [`http.send GET ${API}/ times - 1100`], `200 ${API}/ false`),
  "files.entries": granted({ read: ["data"] }, ["files.entries data"], "a.txt inner/"),
  "files.open": reading([], "ok"),
  "files.open-lent": { elsewhere: "a lent file can be read, during its call only" },
  "files.create": writing([], "ok"),
  "files.facts": reading(["files.facts"], expect.stringMatching(/^a\.txt 5 \d{13}$/)),
  "files.read": reading(["files.read 2", "files.read 9"], "pha"),
  "files.write": writing(
    ["files.write one", "files.create data/new.txt append", "files.write two", "files.seek 0", "files.read 9"],
    "onetwo",
  ),
  "files.seek": reading(["files.seek 4", "files.read 9"], "a"),
  "files.close": reading(["files.close", "files.read 1"], expect.stringMatching(/^invalid/)),
  "cache.open": caching(["cache.open other step", "cache.get a"], "none"),
  "cache.get": caching(["cache.get b a"], "none 1"),
  "cache.claim": caching(["cache.claim b"], "mine"),
  "cache.put": caching(["cache.put a 2", "cache.claim a"], "2"),
  "cache.delete": caching(["cache.put b 2", "cache.delete a", "cache.get a b"], "none 2"),
  "cache.destroy": caching(["cache.destroy", "cache.get a"], "none"),
  "index.create": indexing(["index.create", "index.rows"], "0"),
  "index.append": indexing(["index.append z"], "3"),
  "index.put": indexing(["index.put k w", "index.get-by-row 2"], "w"),
  "index.get-by-row": indexing(["index.get-by-row 1 3 0"], "y none x"),
  "index.get-by-key": indexing(["index.get-by-key x k"], "none v"),
  "index.rows": indexing(["index.rows"], "3"),
  "index.destroy": indexing(["index.destroy", "index.rows"], expect.stringMatching(/^invalid/)),
  "spill.budget": SPILLING,
  "spill.append": SPILLING,
  "spill.read": SPILLING,
  "clock.now": free(["clock.now"], "1700000000000"),
  "clock.elapsed": free(["clock.elapsed"], "0"),
  "random.bytes": free(["random.bytes 3"], expect.stringMatching(/^\d+,\d+,\d+$/)),
  "calls.call": free(["calls.call title_case ada"], "Ada", { properties: { functions: ["functions"] } }),
};

test("every import has a case, and a denied one unless its interface needs no grant", () => {
  const wit = readFileSync(packagePath("wit/capabilities.wit"), "utf8");
  const imports = [...wit.matchAll(/^interface ([\w-]+) \{(.*?)^\}/gms)].flatMap(([, name, body]) =>
    [...body.matchAll(/^ {4}([\w-]+): func/gm)].map(([, method]) => `${name}.${method}`),
  );
  expect(Object.keys(CASES)).toEqual(imports);
  const ungated = /^((log|cache|index|clock|random|calls)\.|settings\.has$)/;
  expect(imports.filter((name) => !ungated.test(name) && !CASES[name].without && !CASES[name].elsewhere)).toEqual([]);
});

const cases = Object.entries(CASES);

test.each(cases.filter(([, it]) => it.result))(
  "%s works",
  async (_, { calls, grant, result, more, after = () => true }) => {
    const here = await site(FILES, OPTIONS);
    const progress = [];
    const summary = await here.host.run(here.probing(calls, grant, more), { onProgress: (now) => progress.push(now) });
    expect(here.rows("results.jsonl").at(-1).result).toEqual(result);
    expect(after(here, { progress, step: summary.steps.find(({ id }) => id === "probe") })).toBe(true);
  },
);

test.each(cases.filter(([, it]) => it.without))("%s is denied without its grant", async (_, it) => {
  const here = await site(FILES, OPTIONS);
  const results = await here.probe(it.calls, it.without, it.more);
  expect(results).toContainEqual(expect.stringMatching(/^denied: /));
  expect(here.audited().filter(({ outcome }) => outcome === "denied")).not.toEqual([]);
});

test.each(cases.filter(([, it]) => it.fails))("%s fails the step", async (_, { calls, fails }) => {
  await expect((await site()).probe(calls)).rejects.toThrow(fails);
});

test("a function that the step does not name cannot be called", async () => {
  await expect((await site()).probe(["calls.call title_case ada"])).rejects.toThrow(/title_case/);
});

test(CASES["files.open-lent"].elsewhere, async () => {
  const here = await site({ "in/a.txt": "alpha", "in/b.txt": "beta" }, { batchRows: 1 });
  const steps = {
    files: { use: "read", with: { path: "in", format: "whole-file" } },
    probe: { use: PROBE },
    only: { use: "select", with: { columns: ["result"] } },
    out: { use: "write", with: { path: "out.jsonl" } },
  };
  await here.host.run(here.pipeline(steps));
  expect(here.rows("out.jsonl").map(({ result }) => result.split(" | "))).toEqual([
    ["ok", "alpha", "denied: a.txt is open for reading only."],
    ["ok", "beta", "denied: b.txt is open for reading only.", "denied: No file is on loan under that handle."],
  ]);
});
