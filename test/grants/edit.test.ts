import { expect, test } from "vitest";
import { approve, reviewRequests, revoke } from "../../host/src/grants/edit.ts";
import { grantFor, parseGrants } from "../../host/src/grants/index.ts";

const OLD = `sha256:${"0".repeat(64)}`;
const NEW = `sha256:${"1".repeat(64)}`;
const POST = { origin: "https://example.com", methods: ["POST"] };
const parse = (text) => parseGrants({ text, file: "grants.yaml" }, "/jobs");
const plugin = (requests, use = "./p.wasm") => ({ use, digest: NEW, bundled: !use.includes("/"), requests });
const review = (text, ...uses) => reviewRequests(parse(text), uses, "/jobs");
const granted = (text, ...uses) => approve(text, review(text, ...uses));

test("starts a file, pinning what is not bundled", () => {
  expect(granted("", plugin({ http: [POST] }, "post-csv"), plugin({ read: [{ name: "ref" }] }))).toBe(`plugins:
  post-csv:
    http:
      - { origin: "https://example.com", methods: [POST] }
  ./p.wasm:
    digest: ${NEW}
    read: [./ref]
`);
});

test("changes nothing but what it adds", () => {
  const before = `# Reviewed in March.
plugins:
  # From the vendor.
  ./p.wasm:
    digest: "${OLD}" # 1.0
    http:
      - { origin: "https://old.example.com", methods: [GET] } # tiles
    columns: { deny: [email] }

  # Keep this one last.
  mask:
    limits: { memory: 64MiB }
`;
  const added = '      - { origin: "https://example.com", methods: [POST] }\n';
  const expected = before.replace(OLD, NEW).replace("# tiles\n", `# tiles\n${added}`);
  expect(granted(before, plugin({ http: [POST] }))).toBe(expected);
  expect(granted(before.replaceAll("\n", "\r\n"), plugin({ http: [POST] }))).toBe(expected.replaceAll("\n", "\r\n"));
});

test.each(["# mine\n", "plugins: # mine\n", "plugins: {} # mine\n", "plugins:\n  ./p.wasm: # mine\n"])(
  "keeps the comment in %j",
  (text) => {
    const after = granted(text, plugin({ http: [POST] }));
    expect(after).toContain("# mine");
    expect(review(after, plugin({ http: [POST] }))).toEqual([]);
  },
);

test("shows what an upgrade asks for anew, and what it no longer does", () => {
  const text = `plugins:\n  ./p.wasm: { digest: "${OLD}", env: [A, B] }\n`;
  expect(review(text, plugin({ env: [{ name: "B" }, { name: "C" }] }))).toMatchObject([
    { previousDigest: OLD, asks: ["read the environment variable C"], unasked: ["read the environment variable A"] },
  ]);
});

test("leaves `digest: any` as it is", () => {
  expect(granted("plugins:\n  ./p.wasm:\n    digest: any\n", plugin({ http: [POST] }))).toContain("digest: any");
});

test("joins the requests of a plugin's steps", () => {
  expect(
    review("", plugin({ http: [POST] }), plugin({ http: [POST], env: [{ name: "A" }] }, "./x/../p.wasm")),
  ).toMatchObject([{ asks: ["send POST requests to https://example.com", "read the environment variable A"] }]);
});

test.each([
  ["an alias", "plugins:\n  a: &shared { env: [A] }\n  b: *shared\n"],
  ["a merge", "plugins:\n  a: &shared { env: [A] }\n  b:\n    <<: *shared\n"],
])("adding to one plugin does not add to another that shares %s", (_, text) => {
  for (const [asking, other] of ["ab", "ba"]) {
    const grants = parse(granted(text, plugin({ env: [{ name: "B" }] }, asking)));
    expect(grantFor(grants, plugin({}, asking)).env).toEqual(["A", "B"]);
    expect(grantFor(grants, plugin({}, other)).env).toEqual(["A"]);
  }
});

test("revoking takes away what a plugin may reach, but not its column rules", () => {
  const text = "# top\nplugins:\n  a:\n    env: [A]\n    columns: { deny: [email] }\n  b:\n    env: [B]\n";
  const after = revoke(revoke(text, "a"), "b");
  expect(after).toContain("# top");
  expect(parse(after).entries).toMatchObject([{ use: "a", env: [], columns: { deny: ["email"] } }]);
});
