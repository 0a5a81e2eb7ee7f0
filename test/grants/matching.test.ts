import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  deniedColumnProblem,
  deniesColumn,
  grantFor,
  missingGrants,
  NO_GRANTS,
  parseGrants,
  unmatchedColumnRules,
  unusedGrants,
} from "../../host/src/grants/index.ts";
import { canonicalOrigin, canonicalPath, coversOrigin, coversPath } from "../../host/src/grants/urls.ts";

const PLUGIN = { use: "./p.wasm", digest: `sha256:${"a".repeat(64)}`, bundled: false };
const grantsOf = (entry) => parseGrants({ value: { plugins: { "./p.wasm": { digest: "any", ...entry } } } }, "/jobs");
const grantOf = (entry) => grantFor(grantsOf(entry), PLUGIN);

describe("origins and paths", () => {
  test.each([
    ["https://example.com", "HTTPS://EXAMPLE.com.:443", true],
    ["https://bücher.example", "https://xn--bcher-kva.example", true],
    ["http://127.0.0.1", "http://0x7f.1", true],
    ["https://example.com", "http://example.com", false],
    ["https://example.com", "https://example.com:8443", false],
    ["https://example.com", "https://example.com.evil.test", false],
    ["https://*.example.com", "https://a.b.example.com", true],
    ["https://*.example.com", "https://*.a.example.com", true],
    ["https://a.example.com", "https://*.example.com", false],
    ["https://*.example.com", "https://example.com", false],
    ["https://*.example.com", "https://evilexample.com", false],
    ["https://*.example.com", "https://a.example.com:444", false],
    ["https://*.example.com", "http://a.example.com", false],
  ])("%s covers %s: %s", (granted, origin, expected) => {
    expect(coversOrigin(canonicalOrigin(granted), canonicalOrigin(origin))).toBe(expected);
  });

  test.each([
    "*",
    "https://*",
    "https://a*.com",
    "https://*.0.0.1",
    "ftp://a.com",
    "https://u@a.com",
    "https://%2a.a.com",
  ])("%s is no origin", (text) => expect(canonicalOrigin(text)).toBeUndefined());

  test.each([
    ["/v1", "/v1", true],
    ["/v1", "/v1/a", true],
    ["/v1/", "/%76%31/a%2Fb", true],
    ["/v1/", "/v1/a..b/...", true],
    ["/v1", "/v10", false],
    ["/v1/", "/V1/a", false],
    ["/v1/", "/v1/../admin", false],
    ["/v1/", "/v1/%2e%2E/admin", false],
    ["/v1/", "/v1\\..\\admin", false],
    ["/v1/", "/v1/..%2fadmin", false],
    ["/v1/", "/v1/%252e%252e/admin", false],
    ["/v1/", "/v1/..;/admin", false],
  ])("%s covers %s: %s", (granted, path, expected) => {
    expect(coversPath(canonicalPath(granted), canonicalPath(path))).toBe(expected);
  });
});

describe("requests", () => {
  const get = { origin: "https://api.example.com", methods: ["GET"] };

  test("a missing grant is told in words and in lines", () => {
    const requests = {
      http: [{ ...get, path: "/v1/", secrets: ["key"] }],
      read: [{ name: "ref" }],
      env: [{ name: "A", optional: true }],
    };
    const [problem] = missingGrants(grantFor(NO_GRANTS, PLUGIN), requests, "/jobs");
    expect(problem.category).toBe("grant");
    expect(problem.message).toContain("send GET requests to https://api.example.com/v1/, with the secret key");
    expect(problem.detail).toBe(`plugins:
  ./p.wasm:
    digest: "${PLUGIN.digest}"
    http:
      - { origin: "https://api.example.com", methods: [GET], path: /v1/, secrets: [key] }
    read: [./ref]`);
  });

  test("the lines grant what was asked and nothing else, whatever text the plugin chose", () => {
    const name = fc.oneof(
      fc.string({ unit: "binary", minLength: 1 }),
      fc.constantFrom("null", "a]\n    write: [/", "~", "1e3"),
    );
    const check = (folder, variable) => {
      const requests = { read: [{ name: folder }], env: [{ name: variable }] };
      const [{ detail }] = missingGrants(grantFor(NO_GRANTS, PLUGIN), requests, "/jobs");
      const grant = grantFor(parseGrants({ text: detail, file: "g" }, "/jobs"), PLUGIN);
      expect(missingGrants(grant, requests, "/jobs")).toEqual([]);
      expect(grant).toMatchObject({ write: [], env: [variable], read: [expect.any(String)] });
    };
    fc.assert(fc.property(name, name, check), { seed: 1 });
  });

  test("a secret goes only where its own rule does", () => {
    const grant = grantOf({ http: [get, { origin: "https://other.example.com", methods: ["GET"], secrets: ["key"] }] });
    expect(missingGrants(grant, { http: [get] }, "/jobs")).toEqual([]);
    expect(missingGrants(grant, { http: [{ ...get, secrets: ["key"] }] }, "/jobs")).toHaveLength(1);
  });

  test("a folder covers what is below it, and no look-alike", () => {
    const missing = (name) => missingGrants(grantOf({ read: ["data"] }), { read: [{ name }] }, "/jobs").length;
    expect(["data/a", "data/..b", "data-old", "data/../x"].map(missing)).toEqual([0, 0, 1, 1]);
  });

  test("a request that no grant could allow is the plugin's fault", () => {
    expect(missingGrants(grantOf({}), { http: [{ ...get, origin: "*" }] }, "/")).toMatchObject([
      { code: "bad-request" },
    ]);
  });

  test("grants that nothing asks for are named", () => {
    const grants = grantsOf({ http: [{ ...get, methods: ["GET", "DELETE"] }], write: ["out"] });
    expect(unusedGrants(grants, [{ use: "p.wasm", requests: { http: [get] } }])).toEqual([
      '"./p.wasm" may send DELETE requests to https://api.example.com, but does not ask to.',
      '"./p.wasm" may read and change the files in ./out, but does not ask to.',
    ]);
    expect(unusedGrants(grants, [])).toEqual(['"./p.wasm" has a grant, but no step uses it.']);
  });
});

describe("columns", () => {
  const column = (name, aliases = [], tags = []) => ({ name, aliases, tags });

  test.each([
    [{ deny: ["email"] }, column(" EMail "), true],
    [{ deny: ["email"] }, column("contact", ["email"]), true],
    [{ deny: ["email"] }, column("emails"), false],
    [{ deny: ["tag:pii"] }, column("a", [], ["PII"]), true],
    [{ deny: ["person.email"] }, column("person"), true],
    [{ deny: ["person"] }, column("person.email"), true],
    [{ deny: ["person.email"] }, column("person.city"), false],
    [{ allow: ["fare"] }, column("Fare"), false],
    [{ allow: ["fare"] }, column("email"), true],
    [{ allow: ["fare"] }, column("fare", ["email"]), true],
    [{ allow: ["person.city"] }, column("person"), true],
    [{ allow: ["tag:public"] }, column("city", [], ["public"]), false],
    [{ allow: ["tag:public"] }, column("both", ["city", "email"], ["public"]), true],
    [{ allow: ["fare"], deny: ["fare"] }, column("fare"), true],
    [{ allow: [] }, column("fare"), true],
  ])("%j denies %j: %s", (columns, facts, expected) => {
    expect(deniesColumn(grantOf({ columns }), facts)).toBe(expected);
  });

  test("a denial gives the lines that would lift it", () => {
    const grant = grantOf({ columns: { deny: ["email", "phone"], allow: ["contact"] } });
    expect(deniedColumnProblem(grant, column("contact", ["email"])).detail).toBe(
      "plugins:\n  ./p.wasm:\n    columns:\n      deny: [phone]\n      allow: [contact, email]",
    );
  });

  test("a rule that matches nothing is a problem", () => {
    const problems = unmatchedColumnRules(grantOf({ columns: { deny: ["emial", "fare"] } }), [
      column("email"),
      column("fare"),
    ]);
    expect(problems).toMatchObject([{ category: "usage", message: expect.stringContaining('Did you mean "email"?') }]);
  });
});
