import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { Batch } from "../../host/src/index.ts";
import { testHost } from "../support/run.ts";
import { server } from "../support/server.ts";
import { PROBE, SECRET, site } from "./support.ts";

test("settings have defaults, and work while configuring", async () => {
  const here = await site();
  const calls = ["configuring", "settings.get notes", "settings.has notes", "settings.get other"];
  const results = await here.probe(calls, {}, { properties: { "while-configuring": "settings.get region" } });
  expect(results).toEqual(["north", "none", "false", 'invalid: The manifest declares no setting "other".']);
});

test.each([
  [{ key: "typed-in" }, "secret-in-pipeline"],
  [{ key: { env: "UNSET" } }, "setting-empty"],
  [{ key: { file: "absent.txt" } }, "file-not-found"],
  [{ key: { vault: "x" } }, "bad-setting"],
  [{ regoin: "x" }, "unknown-setting"],
])("the settings %j fail validation with %s", async (settings, code) => {
  const here = await site({ "calls.csv": "call\n" });
  const steps = { calls: { use: "read", with: { path: "calls.csv" } }, probe: { use: PROBE }, out: { use: "log" } };
  const problems = await here.host.validate(here.pipeline(steps, undefined, { [PROBE]: settings }));
  expect(problems).toMatchObject([{ code }]);
  expect(JSON.stringify(problems)).not.toContain("typed-in");
});

test("a secret that a server sends back does not reach the plugin", async () => {
  const api = await server(({ url, headers }, response) =>
    response.setHeader("x-echo", headers["x-key"]).end(`${url} ${headers["x-key"]}`),
  );
  const call = `http.send GET ${api.origin}/ secret-header x-key key secret-query k key`;
  const results = await (await site()).probe([call, `${call} show - x-echo`], {
    http: [{ origin: api.origin, methods: ["GET"], secrets: ["key"] }],
  });
  expect(results).toEqual(["200 /?k=[secret] Key [secret]", "200 Key [secret]"]);
  expect(api.requests[0].headers["x-key"]).toBe(`Key ${SECRET}`);
});

test("a revealed secret appears in no log, error, summary, state or audit line", async () => {
  const here = await site();
  const calls = [
    `log.write error ${SECRET}`,
    `log.count ${SECRET} 1`,
    `log.publish a ${SECRET}`,
    `settings.environment ${SECRET}`,
  ];
  calls.push(
    "cache.open c step",
    `cache.put a ${SECRET}`,
    "cache.put b harmless",
    `log.abort ${encodeURIComponent(SECRET)}`,
  );
  const error = await here.probe(calls, { reveal: ["key"] }, { run: { state: here.path("state") } }).catch((it) => it);
  const [cache] = readdirSync(here.path("state/caches"));
  const outputs = [
    error.message,
    JSON.stringify(here.logs),
    JSON.stringify(error.summary),
    JSON.stringify(here.audited()),
  ];
  expect(outputs).toEqual(outputs.map(() => expect.stringContaining("[secret]")));
  expect(here.read(`state/caches/${cache}`)).toContain("harmless");
  expect([...outputs, JSON.stringify(error.problems), here.read(`state/caches/${cache}`)].join()).not.toContain(
    "s3cr3t",
  );
});

test("a preview does not show a revealed secret", async () => {
  const here = await site();
  const shown = await here.host.preview(here.probing(["settings.get key"], { reveal: ["key"] }), { step: "probe" });
  expect(shown.toRows()[0].result).toBe("*".repeat(SECRET.length));
});

test("a session's answer does not hold a revealed secret", async () => {
  const host = await testHost({
    env: { KEY: SECRET },
    grants: { plugins: { [PROBE]: { digest: "any", reveal: ["key"] } } },
  });
  const session = await host.open(PROBE, { settings: { key: { env: "KEY" } } });
  const { out } = await session.process(Batch.fromRows([{ call: "settings.get\x1fkey" }]));
  expect(out.toRows()[0].result).toBe("*".repeat(SECRET.length));
});

test("environment values go by name, and one that is a secret stays one", async () => {
  const names = ["REGION", "*", "API_KEY", "UNSET", "constructor"];
  const results = await (await site()).probe(
    names.map((name) => `settings.environment ${name}`),
    { env: names.filter((it) => it !== "*") },
  );
  expect(results.map((result) => result.split(":")[0])).toEqual(["south", "denied", "denied", "none", "none"]);
});

test("a plugin's text cannot drive a terminal", async () => {
  const here = await site();
  const text = "\x1b[2J\r\n\u202eok";
  const error = await here
    .probe([
      ["log.write", "info", text],
      ["settings.environment", text],
      ["log.abort", text],
    ])
    .catch((it) => it);
  const shown = "\\u001b[2J\\r\\n\\u202eok";
  expect(here.logs[0].message).toBe(shown);
  expect(error.message).toContain(shown);
  expect([here.logs[1].message, here.logs[1].detail, JSON.stringify(here.audited()), error.message].join()).not.toMatch(
    /[\u202e\r]|\p{Cc}\[2J/u,
  );
});

test("the audit log has each use and each denial", async () => {
  const [api, here] = [await server(), await site({ "data/a.txt": "" })];
  const calls = [
    `http.send GET ${api.origin}/a?private=1 secret-header x key`,
    "files.open data/a.txt",
    "settings.get key",
  ];
  await here.probe(calls, { http: [{ origin: api.origin, methods: ["GET"], secrets: ["key"] }], read: ["data"] });
  const who = { version: 1, step: "probe", plugin: PROBE, digest: expect.stringMatching(/^sha256:/) };
  expect(here.audited()).toMatchObject([
    { ...who, outcome: "allowed", capability: "http", action: "GET", target: `${api.origin}/a`, secrets: ["key"] },
    { ...who, outcome: "allowed", capability: "files", action: "read", target: here.path("data/a.txt") },
    { ...who, outcome: "denied", capability: "settings", action: "reveal", target: "key" },
  ]);
});

test("nothing is sent when the audit log cannot be written", async () => {
  const [api, here] = [await server(), await site({}, { audit: import.meta.dirname })];
  const running = here.probe([`http.send POST ${api.origin}`], { http: [{ origin: api.origin, methods: ["POST"] }] });
  await expect(running).rejects.toThrow("Cannot write the audit log");
  expect(api.requests).toEqual([]);
});
