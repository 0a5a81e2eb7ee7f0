import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { server } from "../support/server.ts";
import { SECRET, site } from "./support.ts";

const read = { use: "read", with: { path: "in.csv" } };
const write = (path, from) => ({ use: "write", ...(from && { from }), with: { path } });
const numbers = (count, value = (row) => row) =>
  `id\n${Array.from({ length: count }, (_, row) => value(row)).join("\n")}\n`;
const allow = (use, { origin }, method, more = {}) => ({ [use]: { http: [{ origin, methods: [method], ...more }] } });

describe("post-csv", () => {
  async function post(answer, steps = {}) {
    const [api, here] = [await server(answer), await site({ "in.csv": numbers(30) }, { batchRows: 10 })];
    const pipeline = here.pipeline(
      { read, post: { use: "post-csv", with: { url: `${api.origin}/rows` } }, ...steps },
      allow("post-csv", api, "POST"),
    );
    return { api, here, run: () => here.host.run(pipeline) };
  }
  const ids = (requests) => requests.flatMap(({ body }) => parse(body, { columns: true })).map(({ id }) => Number(id));

  test("a batch that is answered with 303 is delivered, once", async () => {
    const { api, run } = await post((_, response) => response.writeHead(303, { location: "/receipt" }).end());
    expect((await run()).steps[1]).toMatchObject({ rejected: 0, counters: { batches: 3 } });
    expect(ids(api.requests)).toHaveLength(30);
  });

  test.each([
    ["a 500", (response) => response.writeHead(500).end()],
    ["a dropped connection", (response) => response.destroy()],
  ])("after %s the batch is sent again under the same key", async (_, fault) => {
    const { api, run } = await post((_, response, count) => (count <= 2 ? fault(response) : ""));
    await run();
    const keys = api.requests.map(({ headers }) => headers["idempotency-key"]);
    expect(ids(api.requests.slice(2))).toEqual([...Array(30).keys()]);
    expect(keys.slice(0, 2)).toEqual([keys[2], keys[2]]);
    expect(new Set(keys).size).toBe(keys.length - 2);
  });

  const refuseFirst = (_, response, count) => response.writeHead(count === 1 ? 422 : 200).end();

  test("a refused batch fails the run", async () => {
    await expect((await post(refuseFirst)).run()).rejects.toThrow("answered 422");
  });

  test("a refused batch goes to errors when something reads them", async () => {
    const { api, here, run } = await post(refuseFirst, { rejects: write("rejects.jsonl", "post.errors") });
    await run();
    expect(here.rows("rejects.jsonl").map(({ id }) => Number(id))).toEqual(ids(api.requests.slice(0, 1)));
    expect(ids(api.requests)).toHaveLength(30);
  });
});

test.each([
  ["post-csv", "example.com/rows", "http:// or https://"],
  ["post-csv", "http://me:pw@example.com", "password"],
  ["post-csv", "http://example.com:99999/", "port"],
  ["post-csv", "http:///rows", "name a host"],
  ["http-lookup", "http://{id}.example.com/", "not in its host"],
  ["http-lookup", "http://example.com{id}", "not in its host"],
  ["http-lookup", "http://example.com/{id", "encloses no name"],
  ["http-lookup", "http://example.com/{di}", 'no column "di"'],
])("%s refuses the URL %s", async (use, url, message) => {
  const here = await site({ "in.csv": numbers(1) });
  const problems = await here.host.validate(here.pipeline({ read, step: { use, with: { url } } }));
  expect(problems).toContainEqual(
    expect.objectContaining({ category: "usage", message: expect.stringContaining(message) }),
  );
});

describe("http-lookup", () => {
  async function lookUp(csv, answer, { path = "/v1/{id}", properties = {}, rule = {}, options = {}, settings } = {}) {
    const [api, here] = [await server(answer), await site({ "in.csv": csv }, options)];
    const steps = {
      read,
      lookup: { use: "http-lookup", with: { url: api.origin + path, ...properties } },
      out: write("out.jsonl"),
      rejects: write("rejects.jsonl", "lookup.errors"),
    };
    await here.host.run(here.pipeline(steps, allow("http-lookup", api, "GET", { path: "/v1/", ...rule }), settings));
    return { api, rows: here.rows("out.jsonl"), codes: here.rows("rejects.jsonl").map(({ _error }) => _error.code) };
  }

  test("two workers fetch each key once, with the secret, at the grant's rate between them", async () => {
    const { api, rows } = await lookUp(
      numbers(400, (row) => (row * 7) % 20),
      ({ url }) => JSON.stringify({ a: [{ url }] }),
      {
        properties: { fields: { seen: "a.0.url" } },
        rule: { secrets: ["api-key"], rate: "40/s" },
        options: { workers: 2, batchRows: 15, batchBytes: 64 },
        settings: { "http-lookup": { "api-key": { env: "API_KEY" } } },
      },
    );
    expect(rows).toEqual(
      Array.from({ length: 400 }, (_, row) => ({ id: `${(row * 7) % 20}`, seen: `/v1/${(row * 7) % 20}` })),
    );
    expect(api.requests.map(({ headers }) => headers.authorization)).toEqual(Array(20).fill(`Bearer ${SECRET}`));
    expect(api.requests.at(-1).at - api.requests[0].at).toBeGreaterThan(12 * 25);
  });

  test("a value stays one segment or one parameter", async () => {
    const csv = "id\na/b?c#d&e=f %é\n..\n../admin\n%2e%2e/admin\n";
    const { api, codes } = await lookUp(csv, () => "1", { path: "/v1/{ID}?q={id}" });
    const escaped = encodeURIComponent("a/b?c#d&e=f %é");
    expect(api.requests.map(({ url }) => url)).toEqual([`/v1/${escaped}?q=${escaped}`]);
    expect(codes).toEqual(["bad-key", "bad-key", "bad-key"]);
  });

  test("each kind of answer has its outcome", async () => {
    let busy = true;
    const answer = ({ url }, response) => {
      const name = url.slice(4);
      if (name === "busy" && busy) response.statusCode = 503;
      else if (/^\d+$/.test(name)) response.statusCode = Number(name);
      busy &&= name !== "busy";
      return name === "html" ? "<p>" : '{"n": 12345678901234567890.10}';
    };
    const { rows, codes } = await lookUp("id,x\nbusy,\n404,\n,1\n400,\nhtml,\n", answer, {
      properties: { fields: { n: "n" } },
    });
    expect(rows.map(({ n }) => n)).toEqual(["12345678901234567890.10", null, null]);
    expect(codes).toEqual(["lookup-refused", "not-json"]);
  });

  test("agrees with JSON.parse on documents and on damaged ones", async () => {
    const sound = fc.sample(
      fc.record({ a: fc.jsonValue({ stringUnit: "binary" }), b: fc.string({ unit: "binary" }) }),
      { seed: 1, numRuns: 150 },
    );
    const escaping = (text) =>
      text.replace(/[^\n -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
    const texts = sound.map((value, at) => (at % 2 ? escaping(JSON.stringify(value, null, 1)) : JSON.stringify(value)));
    const edits = fc.sample(fc.tuple(fc.nat(), fc.constantFrom("", ...'"\\,:{}[]0-.eu \t')), { seed: 1, numRuns: 450 });
    texts.push(
      ...edits.map(([at, put], index) =>
        [...texts[index % 150]].with(at % [...texts[index % 150]].length, put).join(""),
      ),
    );
    const { rows } = await lookUp(numbers(600), ({ url }) => texts[url.slice(4)], {
      properties: { into: "all", fields: { b: "b" } },
    });
    const expected = texts.flatMap((text, id) => {
      try {
        return [{ id: `${id}`, all: JSON.parse(text) }];
      } catch {
        return [];
      }
    });
    expect(rows.map(({ id, all }) => ({ id, all }))).toEqual(expected);
    expect(rows.slice(0, 150).map(({ b }) => b)).toEqual(sound.map(({ b }) => b));
  });
});

test("log shows the first rows, and notify then reports counts and published values", async () => {
  const [api, here] = [await server(), await site({ "in.csv": "id,name\n1,Ada\n2,\n3,Cy\n" })];
  const steps = {
    read,
    shown: { use: "log", with: { rows: 2 } },
    told: {
      use: "notify",
      after: "shown",
      with: { url: api.origin, message: '{{"{shown.seen}" of {read.rows}}} {shown.nothing}' },
    },
  };
  await here.host.run(here.pipeline(steps, allow("notify", api, "POST")));
  const text = '{"3" of 3} (none)';
  expect(here.logs.map(({ message }) => message)).toEqual([
    'id="1" name="Ada"',
    'id="2" name=null',
    "Rows not shown: 1.",
    text,
  ]);
  expect(api.requests.map(({ body }) => JSON.parse(body))).toEqual([{ text }]);
});
