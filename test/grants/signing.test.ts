import { createHash, createPublicKey, generateKeyPairSync, verify } from "node:crypto";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { grantFor, parseGrants } from "../../host/src/grants/index.ts";
import { signComponent, signerOf } from "../../host/src/sandbox/signature.ts";
import { Inadmissible } from "../../host/src/sandbox/wasm/reader.ts";
import { packagePath } from "../../host/src/support/paths.ts";
import { project } from "../support/cli.ts";
import { server } from "../support/server.ts";

const post = readFileSync(packagePath("dist/plugins/post-csv/plugin.wasm"));
const upgrade = Buffer.concat([post, Buffer.from([0, 2, 1, 0x78])]);
const newKey = () => generateKeyPairSync("ed25519").privateKey;
const pipelineOf = (url) => `steps:
  rows: { use: read, with: { path: in.csv } }
  post: { use: ./post.wasm, with: { url: "${url}" } }
`;

test("a publisher's upgrade runs without a review, unless it asks for more or is not signed", async () => {
  const api = await server();
  const here = project({
    "in.csv": "a\n1\n",
    "post.wasm": post,
    "p.yaml": pipelineOf(api.origin),
    "more.yaml": pipelineOf("https://more.example.test"),
  });
  const signed = await here.sluiceway("sign", "post.wasm", "--key", "key.pem", "--new-key");
  expect(signed).toMatchObject({ status: 0, stdout: expect.stringMatching(/^ed25519:[0-9a-f]{64}\n$/) });
  expect(statSync(join(here.folder, "key.pem")).mode & 0o077).toBe(0);
  await here.sluiceway("grant", "p.yaml", "--yes");
  expect(here.read("grants.yaml")).toContain("digest:");
  const widened = await here.sluiceway("grant", "p.yaml", "--yes", "--publisher");
  expect(widened.stderr).toMatch(/every build that is signed so.*send POST/s);
  expect(here.read("grants.yaml")).toContain(`publisher: ${signed.stdout}    name: post-csv`);

  writeFileSync(join(here.folder, "post.wasm"), upgrade);
  expect(await here.sluiceway("run", "p.yaml")).toMatchObject({
    status: 3,
    stderr: expect.stringContaining("not signed"),
  });
  expect(api.requests).toEqual([]);
  await here.sluiceway("sign", "post.wasm", "--key", "key.pem");
  expect(await here.sluiceway("run", "p.yaml")).toMatchObject({ status: 0 });
  expect(api.requests).toHaveLength(1);
  expect(await here.sluiceway("validate", "more.yaml")).toMatchObject({
    status: 3,
    stderr: expect.stringContaining("more.example.test"),
  });
});

test("a missing or wrong key is refused, and neither it nor the plugin changes", async () => {
  const here = project({ "post.wasm": post, "key.pem": "not a key" });
  for (const [args, text] of [
    [["--key", "typo.pem"], "add --new-key"],
    [["--key", "key.pem"], "not an Ed25519"],
    [["--key", "key.pem", "--new-key"], "This file exists"],
  ]) {
    expect(await here.sluiceway("sign", "post.wasm", ...args)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(text),
    });
  }
  expect([here.files(), here.read("key.pem")]).toEqual([["key.pem", "post.wasm"], "not a key"]);
  expect(post.equals(readFileSync(join(here.folder, "post.wasm")))).toBe(true);
});

test("a grant to a publisher covers neither another key nor another of its plugins", () => {
  const key = newKey();
  const signer = signerOf(signComponent(post, "post-csv", key));
  const grants = parseGrants({ value: { plugins: { "./p.wasm": { ...signer, env: ["A"] } } } }, "/");
  const envOf = (bytes) =>
    grantFor(grants, { use: "./p.wasm", digest: "d", signer: signerOf(bytes), bundled: false }).env;
  expect(envOf(signComponent(upgrade, "post-csv", key))).toEqual(["A"]);
  expect(envOf(signComponent(post, "other", key))).toEqual([]);
  expect(envOf(signComponent(post, "post-csv", newKey()))).toEqual([]);
  expect(envOf(Buffer.concat([signComponent(post, "post-csv", key), Buffer.from([0, 2, 1, 0x78])]))).toEqual([]);
});

test.each([
  [{ publisher: `ed25519:${"a".repeat(64)}` }, 'needs "name"'],
  [{ publisher: `ed25519:${"a".repeat(64)}`, name: "a", digest: "any" }, "Keep one"],
  [{ name: "a" }, 'no "publisher"'],
  [{ publisher: "acme", name: "a" }, "64 hex digits"],
])("the grant %j is refused", (grant, text) => {
  expect(() => parseGrants({ value: { plugins: { "./p.wasm": grant } } }, "/")).toThrow(text);
});

test("the signature has the documented format, and signing again replaces it", () => {
  const key = newKey();
  const signed = Buffer.from(signComponent(signComponent(post, "old", newKey()), "post-csv", key));
  expect(signed.equals(signComponent(post, "post-csv", key))).toBe(true);
  const text = `sluiceway:signature 1 ${createHash("sha256").update(post).digest("hex")} post-csv`;
  expect(verify(null, Buffer.from(text), createPublicKey(key), signed.subarray(-72, -8))).toBe(true);
});

test("no changed byte keeps a plugin's signer", () => {
  const signed = signComponent(post, "post-csv", newKey());
  const positions = fc.oneof(
    fc.integer({ min: 8, max: post.length }),
    fc.integer({ min: post.length, max: signed.length - 1 }),
  );
  const outcome = (bytes) => {
    try {
      return signerOf(bytes) ?? "unsigned";
    } catch (error) {
      return error instanceof Inadmissible ? "damaged" : error.code;
    }
  };
  fc.assert(
    fc.property(positions, fc.integer({ min: 1, max: 255 }), (at, bits) => {
      const changed = Buffer.from(signed);
      changed[at] ^= bits;
      expect(["unsigned", "damaged", "bad-signature"]).toContain(outcome(changed));
    }),
    { seed: 1, numRuns: 400 },
  );
});
