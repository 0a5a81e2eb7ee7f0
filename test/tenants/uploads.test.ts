import { createHmac, generateKeyPairSync } from "node:crypto";
import { readFileSync, symlinkSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { Batch, defineSource } from "../../host/src/index.ts";
import { signComponent } from "../../host/src/sandbox/signature.ts";
import { cacheFolder, packagePath } from "../../host/src/support/paths.ts";
import { pathHider } from "../../host/src/support/server-paths.ts";
import { failureOf, folderWith, testHost } from "../support/run.ts";
import { server } from "../support/server.ts";

const bytesOf = (name) => readFileSync(packagePath("dist/plugins", name, "plugin.wasm"));
const CARD = Batch.fromRows([{ card: "4024007124352922" }]);
const KEY = "0123456789abcdef-of-acme";
const hashing = { with: { columns: ["card"] }, grant: { reveal: ["key"] } };
const token = (key) => [{ card: createHmac("sha256", key).update("4024007124352922").digest("hex") }];
const rowsOf = async (opening) => (await (await opening).process(CARD)).out.toRows();

describe("a plugin from bytes", () => {
  test("shows what it asks for, and runs whatever becomes of the caller's buffer", async () => {
    const host = await testHost({ workers: 1 });
    const bytes = bytesOf("hash");
    const loading = host.load(bytes);
    bytes.fill(0);
    const plugin = await loading;
    expect(plugin).toMatchObject({ manifest: { name: "hash" }, requests: { reveal: [{ name: "key" }] } });
    expect(plugin.asks).toEqual([expect.stringContaining("see the value of the secret key")]);
    expect(await rowsOf(host.open(plugin, { ...hashing, secrets: { key: KEY } }))).toEqual(token(KEY));
  });

  test("has only its session's grant, even under a bundled plugin's name", async () => {
    const host = await testHost({ workers: 1, grants: { plugins: { hash: { digest: "any", reveal: ["key"] } } } });
    const plugin = await host.load(bytesOf("hash"));
    const options = { with: hashing.with, secrets: { key: KEY } };
    expect((await failureOf(host.open(plugin, options))).code).toBe("grant-missing");
    expect((await failureOf(host.open("hash", { ...options, tenant: "acme" }))).code).toBe("grant-missing");
    expect(await rowsOf(host.open("hash", options))).toEqual(token(KEY));
    const other = { reveal: ["key"], digest: `sha256:${"0".repeat(64)}` };
    expect((await failureOf(host.open(plugin, { ...options, grant: other }))).code).toBe("digest-changed");
    expect((await failureOf(host.validate({ steps: {} }, { plugins: { read: plugin } }))).code).toBe("name-taken");
  });

  test("can be granted to its publisher", async () => {
    const host = await testHost({ workers: 1 });
    const signed = await host.load(signComponent(bytesOf("hash"), "hash", generateKeyPairSync("ed25519").privateKey));
    const options = { with: hashing.with, secrets: { key: KEY }, grant: { ...signed.signer, reveal: ["key"] } };
    expect(await rowsOf(host.open(signed, options))).toEqual(token(KEY));
    expect((await failureOf(host.open(await host.load(bytesOf("hash")), options))).code).toBe("publisher-changed");
  });

  test("is refused clearly when it is none", async () => {
    const host = await testHost({ workers: 1 });
    expect((await failureOf(host.load(Buffer.from("hello")))).message).toContain("not a WebAssembly component");
    expect((await failureOf(host.load(new Uint8Array(65 << 20)))).message).toContain("larger than 64 MiB");
    expect((await failureOf(host.load("./plugin.wasm"))).code).toBe("bad-option");
    expect((await failureOf(host.open({ manifest: { name: "read" } }))).code).toBe("bad-option");
  });

  test("names no path of the server when the cache cannot be written", async () => {
    const folder = folderWith({ file: "" });
    vi.stubEnv("SLUICEWAY_CACHE", folder.at("file/cache"));
    const error = await failureOf((await testHost({ workers: 1 })).load(bytesOf("mask"))).finally(() =>
      vi.unstubAllEnvs(),
    );
    expect(error.code).toBe("cache-unwritable");
    expect(JSON.stringify([error.message, error.problems, error.stack])).not.toContain(folder.path);
  });
});

describe("secrets", () => {
  test("come from a resolver, once for each session, by tenant", async () => {
    const host = await testHost({ workers: 1 });
    const secrets = vi.fn(async (name, { tenant }) => `0123456789-${name}-of-${tenant}`);
    for (const tenant of ["acme", "bolt"])
      expect(await rowsOf(host.open("hash", { ...hashing, secrets, tenant }))).toEqual(
        token(`0123456789-key-of-${tenant}`),
      );
    expect(secrets).toHaveBeenCalledTimes(2);
  });

  test("go in a pipeline only to the plugin whose settings name them, and stay out of messages", async () => {
    const api = await server((request, response) => void response.writeHead(400).end(request.headers.authorization));
    const host = await testHost({ workers: 1 });
    const logs = [];
    const steps = { look: { use: "http-lookup", with: { url: `${api.origin}/{card}` } } };
    const options = {
      tenant: "acme",
      allow: { steps: ["http-lookup"] },
      secrets: { "api-key": "not-for-it", crm: KEY },
      grants: {
        plugins: { "http-lookup": { http: [{ origin: api.origin, methods: ["GET"], secrets: ["api-key"] }] } },
      },
      onLog: (entry) => logs.push(entry),
    };
    for (const settings of [{}, { "http-lookup": { "api-key": { secret: "crm" } } }]) {
      const session = await host.openPipeline({ settings, steps }, options);
      logs.push(
        await session.process(CARD).then(({ errors }) => errors.toRows().map(({ _error }) => _error.message), String),
      );
    }
    expect(api.requests.map(({ headers }) => headers.authorization)).toEqual([undefined, `Bearer ${KEY}`]);
    expect(JSON.stringify(logs)).not.toContain(KEY);
  });

  test("reach a source of the embedder's own", async () => {
    const crm = defineSource({
      description: "Gives the size of its secret.",
      properties: { token: { kind: "secret" } },
      configure({ properties }) {
        const pages = [[{ size: properties.token.length }]];
        return { columns: { size: "int32" }, open: () => ({ read: () => pages.pop() }) };
      },
    });
    const host = await testHost({ workers: 1, steps: { crm } });
    const steps = { rows: { use: "crm", with: { token: { secret: "crm" } } } };
    const options = { tenant: "acme", allow: { steps: ["crm"] }, secrets: async () => KEY };
    expect((await host.preview({ steps }, options)).toRows()).toEqual([{ size: KEY.length }]);
    expect((await failureOf(host.preview({ steps }, { ...options, allow: {} }))).code).toBe("step-not-allowed");
  });

  test("whose resolver fails tell the reason to the host's log and not to the tenant", async () => {
    const logs = [];
    const host = await testHost({ workers: 1, onLog: ({ message }) => logs.push(message) });
    const secrets = () => Promise.reject(new Error("vault.internal is down"));
    const error = await failureOf(rowsOf(host.open("hash", { ...hashing, secrets, tenant: "acme" })));
    expect([error.code, error.message.includes("vault")]).toEqual(["secret-failed", false]);
    expect(logs[0]).toContain("vault.internal is down");
  });
});

describe("a tenant's pipeline", () => {
  const copying = (path, more = {}) => ({
    steps: { rows: { use: "read", with: { path, ...more } }, out: { use: "write", with: { path: "out.jsonl" } } },
  });

  test("names only the steps and plugins that are listed", async () => {
    const host = await testHost({ workers: 1 });
    const options = {
      tenant: "acme",
      allow: { steps: ["compute"] },
      plugins: { hide: await host.load(bytesOf("mask")) },
    };
    const opening = (step) => host.openPipeline({ steps: { step } }, options);
    expect(await rowsOf(opening({ use: "hide", with: { columns: ["card"] } }))).toEqual([{ card: "xxxxxxxxxxxx2922" }]);
    const path = packagePath("dist/plugins/functions/plugin.wasm");
    for (const use of ["mask", "read", "sql", "postgres-read", "geo@1", path])
      expect((await failureOf(opening({ use }))).code, use).toBe("step-not-allowed");
    const calling = opening({ use: "compute", with: { set: { a: "1" }, functions: [path] } });
    expect((await failureOf(rowsOf(calling))).code).toBe("step-not-allowed");
    for (const use of ["sql", "postgres-read", "kafka-write", "wasi-command"])
      expect((await failureOf(host.open(use, { tenant: "acme" }))).code, use).toBe("step-not-allowed");
  });

  test("has no file and no variable unless they are listed", async () => {
    const folder = folderWith({ "a.csv": "a\n1\n", "key.txt": KEY, "p.yaml": "steps: {}" });
    const host = await testHost({ workers: 1, env: { KEY } });
    const options = { tenant: "acme", cwd: folder.path, allow: { steps: ["read", "write"] } };
    for (const pipeline of [
      copying("a.csv"),
      copying(folder.at("a.csv")),
      copying("-", { format: "csv" }),
      folder.at("p.yaml"),
    ])
      expect((await failureOf(host.run(pipeline, options))).code).toBe("outside-folder");
    const keyed = (key, allow) => rowsOf(host.open("hash", { ...hashing, tenant: "acme", allow, settings: { key } }));
    expect((await failureOf(keyed({ file: folder.at("key.txt") }))).code).toBe("outside-folder");
    expect((await failureOf(keyed({ env: "KEY" }))).code).toBe("env-not-allowed");
    expect(await keyed({ env: "KEY" }, { env: ["KEY"] })).toEqual(token(KEY));
    const withFile = host.open("copybook", { tenant: "acme", with: { copybook: folder.at("key.txt") } });
    expect((await failureOf(rowsOf(withFile))).message).not.toContain(KEY);
  });

  test("stays in its folder, which no message names", async () => {
    const folder = folderWith({ "acme/a.csv": "a\n1\n", "acme/bad.csv": "a,b\n1,2\n3,4,5\n", "bolt/a.csv": "a\n2\n" });
    symlinkSync(folder.at("bolt"), folder.at("acme/link"));
    const host = await testHost({ workers: 1 });
    const options = { tenant: "acme", allow: { steps: ["read", "write"], folder: folder.at("acme") } };
    await host.run(copying("a.csv"), options);
    expect(folder.rows("acme/out.jsonl")).toEqual([{ a: "1" }]);
    const claimed = { text: JSON.stringify(copying("a.csv")), file: folder.at("bolt/p.yaml") };
    await host.run(claimed, options);
    expect([folder.rows("acme/out.jsonl"), folder.list("bolt")]).toEqual([[{ a: "1" }], ["a.csv"]]);
    for (const path of ["../bolt/a.csv", "../*/a.csv", "link/a.csv", "https://example.test/a.csv", "s3://b/a.csv"])
      expect((await failureOf(host.run(copying(path), options))).code, path).toMatch(/^(outside-folder|not-a-path)$/);
    for (const pipeline of [copying("missing.csv"), copying("bad.csv"), copying("a.unknown"), "missing.yaml"]) {
      const { message, problems } = await failureOf(host.run(pipeline, options));
      expect(message).toMatch(/missing|bad\.csv|a\.unknown/);
      expect(JSON.stringify([message, problems])).not.toContain(folder.path);
    }
  });

  test("gets nothing from a grant file in its own folder", async () => {
    const api = await server();
    const grants = { plugins: { "post-csv": { http: [{ origin: api.origin, methods: ["POST"] }] } } };
    const steps = {
      rows: { use: "generate", with: { rows: 1 } },
      post: { use: "post-csv", with: { url: api.origin } },
    };
    const folder = folderWith({ "grants.yaml": JSON.stringify(grants), "p.yaml": JSON.stringify({ steps }) });
    const host = await testHost({ workers: 1 });
    const options = { tenant: "acme", allow: { steps: ["generate", "post-csv"], folder: folder.path } };
    expect((await failureOf(host.run("p.yaml", options))).code).toBe("grant-missing");
    await host.run("p.yaml", { ...options, grants });
    expect(api.requests).toHaveLength(1);
  });
});

test.each([
  ["/srv/our data/acme/in/a.csv:3: bad", "in/a.csv:3: bad"],
  ["the folder /srv/our data/acme.", "the folder .."],
  ["read: [/srv/our data/acme2/x, /srv]", "read: [[server path], [server path]]"],
  [`mkdir '${cacheFolder()}/components'`, "mkdir '[server path]'"],
  ["GET https://example.test/srv/a and /v1/srv", "GET https://example.test/srv/a and /v1/srv"],
])("%s is shown as %s", (text, shown) => {
  expect(pathHider("/srv/our data/acme")(text)).toBe(shown);
});
