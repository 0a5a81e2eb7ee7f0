import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { server } from "../support/server.ts";
import { PROBE, site } from "./support.ts";

test("start-up code gets no capability, whatever is granted", async () => {
  const sent = [];
  const here = await site({ "data/a.txt": "" }, { http: (request) => sent.push(request) });
  const grant = { env: ["REGION"], read: ["data"], http: [{ origin: "http://api.example.test", methods: ["GET"] }] };
  const [early, later] = await here.probe(["start-up", "settings.environment REGION"], grant);
  expect(early.split("\n")).toEqual([
    ...Array(7).fill("denied: No capability works during start-up or describe."),
    "ok",
  ]);
  expect([later, sent, here.logs]).toEqual(["south", [], []]);
});

test("configuring gets only what is granted", async () => {
  const here = await site();
  const configuring = (grant) =>
    here.probe(["configuring"], grant, { properties: { "while-configuring": "settings.environment REGION" } });
  expect([await configuring({}), await configuring({ env: ["REGION"] })]).toEqual([
    [expect.stringMatching(/^denied/)],
    ["south"],
  ]);
});

test("a plugin does not get the grant of the name that it gives itself", async () => {
  const here = await site();
  const pipeline = here.probing(["settings.environment REGION"]);
  expect((await here.host.inspect(PROBE)).manifest.name).toBe("post-csv");
  await here.host.run(pipeline, { grants: { plugins: { "post-csv": { env: ["REGION"] } } } });
  expect(here.rows("results.jsonl")[0].result).toMatch(/^denied/);
});

test("changed bytes get nothing, even while configuring", async () => {
  const api = await server();
  const here = await site({ "p.wasm": readFileSync(PROBE), "calls.csv": "call\nconfiguring\n" });
  const steps = {
    calls: { use: "read", with: { path: "calls.csv" } },
    probe: { use: "./p.wasm", with: { "while-configuring": `http.send GET ${api.origin}` } },
    out: { use: "log" },
  };
  const { digest } = await here.host.inspect(here.path("p.wasm"));
  const pipeline = here.pipeline(steps, { "./p.wasm": { digest, http: [{ origin: api.origin, methods: ["GET"] }] } });
  expect(await here.host.validate(pipeline)).toEqual([]);
  expect(api.requests.splice(0)).not.toEqual([]);

  const customSection = Buffer.from([0, 2, 1, 0x78]);
  here.write("p.wasm", Buffer.concat([readFileSync(PROBE), customSection]));
  await expect(here.host.run(pipeline)).rejects.toMatchObject({ code: "digest-changed", category: "grant" });
  expect(api.requests).toEqual([]);
});

test.each([
  ["settings.environment REGION", "read the environment variable REGION"],
  ["settings.get key", 'see the secret "key"'],
  ["files.open data/a.txt", "read data/a.txt"],
  ["files.entries data", "read data"],
  ["files.create out/b.txt", "write out/b.txt"],
  ["http.send PUT http://api.example.test/a secret-header x key", 'send PUT to http://api.example.test with "key"'],
])("the denial of %s names the plugin, the act and the lines that allow it", async (call, tried) => {
  const here = await site({ "data/a.txt": "" }, { http: () => ({}) });
  await here.probe([call]);
  expect(here.logs).toMatchObject([
    { level: "warn", message: expect.stringContaining(`Plugin "${PROBE}" tried to ${tried}, `) },
  ]);
  const lines = parse(here.logs[0].detail).plugins[PROBE];
  expect([lines.read, lines.write].flat()).not.toContain("./");
  expect(await here.probe([call], lines)).toEqual([expect.not.stringMatching(/^denied/)]);
});
