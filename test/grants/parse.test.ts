import { toJsonSchema } from "@valibot/to-json-schema";
import fc from "fast-check";
import { expect, test } from "vitest";
import { grantFor, hasSideEffects, parseGrants } from "../../host/src/grants/index.ts";
import { GRANT_FILE } from "../../host/src/grants/schema.ts";
import { SluicewayError } from "../../host/src/support/errors.ts";

const DIGEST = `sha256:${"a".repeat(64)}`;
const parse = (text) => parseGrants({ text, file: "grants.yaml" }, "/jobs");

function problemsOf(text) {
  try {
    parse(text);
    return [];
  } catch (error) {
    return error.message.split("\n");
  }
}

const FULL = `
plugins:
  ./plugins/geocode.wasm:
    digest: "${DIGEST}"
    http:
      - { origin: "HTTPS://API.Example.com:443/", methods: [GET], path: /v1/, rate: 10/s, secrets: [api-key] }
    read: [./reference]
    write: [../scratch]
    env: [REGION]
    columns: { deny: [email, "tag:pii"] }
    limits: { memory: 64MiB, call-time: 1.5s, disk: 1GiB }
`;

test("reads every key, in canonical form", () => {
  expect(grantFor(parse(FULL), { use: "plugins/geocode.wasm", digest: DIGEST, bundled: false })).toMatchObject({
    http: [{ origin: "https://api.example.com", methods: ["GET"], path: "/v1/", interval: 100, secrets: ["api-key"] }],
    read: ["/jobs/reference"],
    write: ["/scratch"],
    env: ["REGION"],
    columns: { deny: ["email", "tag:pii"] },
    limits: { memory: 64 * 2 ** 20, callTime: 1500 },
    disk: 2 ** 30,
  });
});

test("other bytes get nothing, but keep the column rules", () => {
  const grant = grantFor(parse(FULL), { use: "./plugins/geocode.wasm", digest: "sha256:other", bundled: false });
  expect(grant).toMatchObject({ http: [], read: [], write: [], env: [], columns: { deny: ["email", "tag:pii"] } });
  expect(grant.limits).toEqual({});
});

test("only a bundled plugin needs no digest", () => {
  const grants = parseGrants({ value: { plugins: { p: { env: ["A"] }, "./p": { env: ["B"] } } } }, "/");
  expect(grantFor(grants, { use: "p", digest: DIGEST, bundled: true }).env).toEqual(["A"]);
  expect(grantFor(grants, { use: "./p", digest: DIGEST, bundled: false }).env).toEqual([]);
});

test.each(["", "# nothing yet\n", "plugins:\n", "plugins:\n  mask:\n"])("%j grants nothing", (text) => {
  expect(grantFor(parse(text), { use: "mask", digest: DIGEST, bundled: true })).toMatchObject({ http: [], read: [] });
});

test("reports every problem, each at its place", () => {
  const text = `plugins:
  a:
    reed: [x]
    wirte: [x]
    http:
      - { origin: "https://example.com/v1", methods: [get], rate: 0/s }
      - { origin: "https://example.com" }
    columns: [email, phone]
    limits: { memory: 8GiB, call-time: 10 }
`;
  expect(problemsOf(text)).toEqual([
    'grants.yaml:3:5: Unknown key "reed" in plugins.a. Did you mean "read"?',
    'grants.yaml:4:5: Unknown key "wirte" in plugins.a. Did you mean "write"?',
    expect.stringMatching(/^grants.yaml:6:19: plugins.a.http\[0\].origin must be .* A path goes under "path"\.$/),
    expect.stringMatching(/^grants.yaml:6:55: .* must be one of GET, /),
    expect.stringMatching(/^grants.yaml:6:67: .* must be a rate such as 10\/s/),
    'grants.yaml:7:9: plugins.a.http[1] needs "methods".',
    "grants.yaml:8:5: plugins.a.columns must be a mapping, not a list.",
    expect.stringContaining("memory must be at most 4GiB"),
    expect.stringContaining("call-time must be a time such as"),
  ]);
});

test.each([
  [
    "a column rule with no value, which would deny nothing",
    "plugins:\n  a:\n    columns:\n      deny:\n",
    "must be a list",
  ],
  ["one plugin under two spellings", "plugins:\n  ./a.wasm: {}\n  a.wasm: {}\n", "is the same plugin"],
  ["plugins as a list", "plugins:\n  - a: { env: [A] }\n", "plugins must be a mapping"],
  ["a later version", "version: 2\n", "needs a later Sluiceway"],
])("refuses %s", (_, text, message) => {
  expect(problemsOf(text)).toEqual([expect.stringContaining(message)]);
});

test("any value is read or refused, and nothing else is thrown", () => {
  const keys = fc.constantFrom("http", "origin", "methods", "read", "columns", "deny", "limits", "memory", "__proto__");
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.jsonValue({ maxDepth: 0 }),
      fc.array(tie("value")),
      fc.dictionary(keys, tie("value")),
    ),
  }));
  const check = (entry) => {
    try {
      expect(parseGrants({ value: { plugins: { a: entry } } }, "/").entries).toHaveLength(1);
    } catch (error) {
      expect(error).toBeInstanceOf(SluicewayError);
    }
  };
  fc.assert(fc.property(value, check), { seed: 1, numRuns: 300 });
});

test("writes and unsafe methods are side effects", () => {
  const effects = (entry) =>
    hasSideEffects(
      grantFor(parseGrants({ value: { plugins: { a: entry } } }, "/"), { use: "a", digest: "", bundled: true }),
    );
  const http = (method) => ({ http: [{ origin: "https://example.com", methods: ["GET", method] }] });
  expect([http("HEAD"), { read: ["."] }, http("PUT"), { write: ["."] }].map(effects)).toEqual([
    false,
    false,
    true,
    true,
  ]);
});

test("the JSON Schema describes the keys and allows no others", () => {
  const schema = JSON.stringify(toJsonSchema(GRANT_FILE, { ignoreActions: ["check"] }));
  expect(schema).toContain('"required":["origin","methods"]');
  expect(schema).toContain('"additionalProperties":{"not":{}}');
});
