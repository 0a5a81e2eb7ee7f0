import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { tableFromArrays, tableFromIPC, tableToIPC } from "apache-arrow";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { jsonRows } from "../../host/src/batch/texts.ts";
import { createHost } from "../../host/src/host.ts";
import { readJson } from "../../host/src/pipeline/session/json-body.ts";
import { servePipeline } from "../../host/src/server/serve/index.ts";
import { CLI, project } from "../support/cli.ts";
import { buildFixture } from "../support/plugin.ts";

const ARROW = "application/vnd.apache.arrow.stream";
const RIDES = {
  "in.csv": "card,fare\n4111111111111111,10\n",
  "p.yaml": `steps:
  rides: { use: read, with: { path: in.csv } }
  taxed: { use: add-percent, with: { column: fare, percent: 10 } }
  masked: { use: mask, with: { columns: card } }
  clean: { use: write, with: { path: out.csv } }
  unpaid: { use: filter, from: masked, with: { column: fare, value: 0 } }
  free: { use: write, with: { path: free.csv } }`,
};
const moody = async () => ({
  "moody.wasm": readFileSync(await buildFixture("bench/plugins/moody.as.ts")),
  "p.yaml": "steps: { moody: { use: ./moody.wasm } }",
  "grants.yaml": "plugins: { ./moody.wasm: { digest: any, limits: { call-time: 1s } } }",
});

async function serving(files, options = {}) {
  const job = project(files);
  const host = await createHost({ workers: 2, retries: 0 });
  const logs = [];
  const server = await servePipeline(host, join(job.folder, "p.yaml"), {
    mostPending: 256,
    batching: true,
    log: (entry) => logs.push(entry),
    ...options,
  });
  onTestFinished(() => server.close().then(() => host.close()));
  const authorization = `Bearer ${server.token}`;
  const post = (body, type = "application/json", { path = "/", ...headers } = {}) =>
    fetch(server.url + path, { method: "POST", body, headers: { authorization, "content-type": type, ...headers } });
  const json = async (rows) => {
    const response = await post(JSON.stringify(rows));
    return { status: response.status, ...(await response.json()) };
  };
  return {
    ...job,
    ...server,
    authorization,
    logs,
    post,
    json,
    get: (path) => fetch(server.url + path, { headers: { authorization } }),
  };
}

describe("formats", () => {
  const rows = [
    { card: "4111111111111111", fare: "10" },
    { card: "5500000000000004", fare: "ten" },
  ];
  const reason = { step: "taxed", column: "fare", line: 2, message: expect.stringContaining("is not a number") };

  test("JSON gets the rows of each write and a reason for each rejected row, and no file is written", async () => {
    const server = await serving(RIDES);
    const answer = await server.json(rows);
    expect(answer).toMatchObject({
      status: 200,
      out: [{ card: "xxxxxxxxxxxx1111", fare: 11 }],
      free: [],
      errors: [reason],
    });
    expect(JSON.stringify(answer)).not.toContain("5500000000000004");
    expect(await server.json({ card: "12345", fare: 0 })).toMatchObject({ free: [{ card: "x2345", fare: 0 }] });
    expect(await server.json([])).toEqual({ status: 200, out: [], errors: [] });
    expect(server.files()).toEqual(["in.csv", "p.yaml"]);
  });

  test("JSON Lines, CSV and Arrow answer in kind, with the reasons after the rows", async () => {
    const { post } = await serving(RIDES);
    const lines = await post(`${rows.map((row) => JSON.stringify(row)).join("\r\n")}\n\n`, "application/x-ndjson");
    expect(lines.headers.get("sluiceway-rejected")).toBe("1");
    const [good, bad] = (await lines.text()).split("\n");
    expect([good, JSON.parse(bad)]).toMatchObject(['{"card":"xxxxxxxxxxxx1111","fare":11.00}', { _error: reason }]);

    const csv = "\ufeffcard,fare\r\n4111111111111111,10\r\n";
    expect(await (await post(csv, "Text/CSV; charset=utf-8")).text()).toBe("card,fare\nxxxxxxxxxxxx1111,11.00\n");
    expect(await (await post(`${csv}1,ten`, "text/csv")).text()).toMatch(
      /^card,fare,_error\nx+1111,11\.00,\n,,"\{.*""line"":2/,
    );

    const sent = tableToIPC(tableFromArrays({ card: rows.map(({ card }) => card), fare: ["10", "ten"] }));
    const table = tableFromIPC(await (await post(sent, ARROW)).arrayBuffer());
    expect([...table.getChild("card")]).toEqual(["xxxxxxxxxxxx1111", null]);
    expect(table.getChild("_error").get(1).line).toBe(2n);
  });

  test("Accept picks the answer's format, and ?port its table", async () => {
    const { post } = await serving(RIDES);
    const response = await post('[{"card":"1","fare":5},{"card":"22","fare":0}]', undefined, {
      accept: "image/png, text/*;q=0.5",
      path: "/?port=free",
    });
    expect(await response.text()).toBe("card,fare\nxx,0.00\n");
  });

  test("JSON numbers keep every digit", () => {
    const same = (body: string) => {
      expect(`[${jsonRows(readJson(body))}]`).toBe(body);
    };
    same('[{"id":228930314431312345,"n":1.5,"s":"a:1e"},{"id":null,"n":0.30000000000000004,"s":null}]');
    same('[{"n":0.12345678901234567890123,"deep":{"ids":[99999999999999999999]},"big":1e999}]');
    expect(readJson('{"id": 228930314431312345}').schema).toEqual([{ name: "id", type: { kind: "int64" } }]);
    const digits = fc.tuple(
      fc.bigInt({ min: -(10n ** 25n), max: 10n ** 25n }),
      fc.stringMatching(/^(\.\d{0,20}[1-9])?$/),
    );
    const plain = digits.map((parts) => parts.join("")).filter((text) => !/^0\.000000|^-?\d{22}/.test(text));
    fc.assert(
      fc.property(fc.array(plain, { minLength: 1, maxLength: 3 }), (all) => same(`[${all.map((n) => `{"n":${n}}`)}]`)),
      { seed: 4, numRuns: 300 },
    );
  });
});

test("many keys at different places of many objects are no sparse table", () => {
  const inner = (prefix) => Object.fromEntries(Array.from({ length: 10 }, (_, n) => [`${prefix}${n}`, n]));
  const row = Object.fromEntries(Array.from({ length: 50 }, (_, n) => [`k${n}`, inner(`k${n}-`)]));
  expect(readJson(JSON.stringify(Array(500).fill(row)))).toHaveLength(500);
});

test("a bad request gets a status and a reason, and no path of the server", async () => {
  const { post, folder } = await serving(RIDES);
  const sparse = JSON.stringify(Array.from({ length: 8000 }, (_, n) => ({ a: { [`k${n}`]: 1 } })));
  const cases = [
    [415, /application\/json/, "a=1", "application/x-www-form-urlencoded"],
    [400, /not JSON/, '{"card":'],
    [400, /must be an object/, "[1]"],
    [400, /not UTF-8/, Buffer.from('{"card":"é"}', "latin1")],
    [400, /too many different keys/, sparse],
    [400, /cannot hold/, `{"card":${"[".repeat(100_000)}${"]".repeat(100_000)}}`],
    [400, /"line":2/, '{"a":1}\n{', "application/jsonl"],
    [400, /3 fields/, "card,fare\n1,2\n1,2\n1,2,3\n", "text/csv"],
    [400, /Arrow/, "not arrow", ARROW],
    [422, /Did you mean \\"fares\\"/, '{"card":"1","fares":1}'],
    [422, /Did you mean \\"free\\"/, '{"card":"1","fare":1}', undefined, { path: "/?port=fre" }],
  ];
  for (const [status, reason, ...args] of cases) {
    const response = await post(...args);
    const text = await response.text();
    expect([response.status, text]).toEqual([status, expect.stringMatching(reason)]);
    expect(text).not.toContain(folder);
  }
});

test("a trap costs one row and a hang one request, and no answer crosses", async () => {
  const { json, logs } = await serving(await moody());
  const words = Array.from({ length: 40 }, (_, n) => ({ 5: "trap", 9: "hang", 13: "busy" })[n] ?? `word ${n}`);
  const answers = await Promise.all(words.map((word, n) => json([{ word: `first ${n}` }, { word }])));
  const expected = words.map((word, n) => {
    if (word === "hang") return { status: 500, problems: [{ code: "plugin-time", step: "moody" }] };
    if (word === "busy") return { status: 503, problems: [{ code: "busy" }] };
    const first = { echo: `FIRST ${n}` };
    return word === "trap"
      ? { out: [first], errors: [{ code: "plugin-trap", line: 2 }] }
      : { out: [first, { echo: `WORD ${n}` }], errors: [] };
  });
  expect(answers).toMatchObject(expected);
  expect(logs.map(({ code }) => code).sort()).toEqual(["busy", "plugin-time"]);
});

test("the limit on trapping rows is for each request, not for the server's life", async () => {
  const { json } = await serving(await moody());
  const traps = (length) => json(Array.from({ length }, () => ({ word: "trap" })));
  expect(await traps(101)).toMatchObject({ status: 500, problems: [{ code: "plugin-trap" }] });
  expect(await traps(2)).toMatchObject({ status: 200, errors: [{ line: 1 }, { line: 2 }] });
});

test("past its room the server says 429 and stays healthy", async () => {
  const { url, json, get } = await serving(await moody(), { mostPending: 1 });
  const hanging = json({ word: "hang" });
  await vi.waitFor(async () => expect(await (await get("/metrics")).text()).toContain("in_flight 1\n"), 20_000);
  expect(await json([])).toMatchObject({ status: 429, problems: [{ code: "overloaded" }] });
  expect(await (await fetch(`${url}/health`)).json()).toEqual({ status: "ok" });
  await hanging;
  expect(await json([])).toMatchObject({ status: 200 });
});

test("metrics count rows, errors and memory by step, and answers by status", async () => {
  const { url, json, get } = await serving(RIDES);
  await json([
    { card: "1", fare: "1" },
    { card: "2", fare: "x" },
  ]);
  const lines = (await (await get("/metrics")).text()).split("\n");
  expect(lines).toEqual(
    expect.arrayContaining([
      'sluiceway_step_rows_in_total{step="taxed"} 2',
      'sluiceway_step_rows_rejected_total{step="taxed"} 1',
      'sluiceway_step_rows_out_total{step="masked",port="out"} 1',
      expect.stringMatching(/^sluiceway_step_memory_bytes\{step="masked"\} [1-9]\d{4}/),
      'sluiceway_requests_total{status="200"} 1',
      'sluiceway_request_seconds_bucket{le="+Inf"} 1',
    ]),
  );
  expect((await fetch(`${url}/metrics`)).status).toBe(401);
});

test("the OpenAPI document has the pipeline's columns", async () => {
  const { post } = (await (await (await serving(RIDES)).get("/openapi.json")).json()).paths["/"];
  expect(Object.keys(post.requestBody.content["application/json"].schema.anyOf[0].properties)).toEqual([
    "card",
    "fare",
  ]);
  expect(post.responses[200].content["application/json"].schema.properties.out.items.properties.fare.type).toEqual([
    "number",
    "null",
  ]);
});

describe("commands", () => {
  const token = "a-token-of-some-length";
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };

  test("serve prints its URL, logs JSON without the token, and ends well on SIGTERM", async () => {
    const args = [CLI, "serve", "p.yaml", "--port", "0", "--log-format", "json"];
    const { child, ended } = project(RIDES).start(process.execPath, args, { SLUICEWAY_TOKEN: token });
    const [url] = await once(child.stdout, "data");
    const response = await fetch(url.trim(), { method: "POST", headers, body: '{"card":"123456","fare":1}' });
    expect((await response.json()).out).toEqual([{ card: "xx3456", fare: 1.1 }]);
    child.kill("SIGTERM");
    const { status, stderr } = await ended;
    expect(status).toBe(0);
    expect(
      stderr
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line).level),
    ).toEqual(["info", "info"]);
    expect(stderr).not.toContain(token);
  });

  test("a following run serves its metrics, and a signal stops it with its rows written", async () => {
    const job = project({
      "p.yaml": "steps:\n  made: { use: generate, with: { rate: 200 } }\n  out: { use: write, with: { path: o.csv } }",
    });
    const { child, output, ended } = job.start(
      process.execPath,
      [CLI, "run", "p.yaml", "--follow", "--metrics-port", "0", "--json"],
      { SLUICEWAY_TOKEN: token },
    );
    await vi.waitFor(async () => {
      const [url] = /http:\S+/.exec(output.stderr);
      expect(await (await fetch(`${url}/metrics`, { headers })).text()).toMatch(/rows_in_total\{step="out"\} [1-9]/);
    }, 30_000);
    child.kill("SIGINT");
    const { status, stdout } = await ended;
    expect(status).toBe(0);
    const written = job
      .files()
      .filter((name) => name.endsWith(".csv"))
      .flatMap((name) => job.read(name).trim().split("\n").slice(1));
    expect(written).toHaveLength(JSON.parse(stdout).steps[0].rowsOut.out);
  });
});
