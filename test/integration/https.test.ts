import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLI, project } from "../support/cli.ts";
import { server } from "../support/server.ts";

/** Posts a row to a loopback server whose certificate is self-signed for `name`. Node reads what to trust as it starts. */
async function post(name: string, env: Record<string, string>) {
  const here = project({ "in.csv": "id\n7\n" });
  const making = `req -x509 -newkey ed25519 -nodes -days 1 -keyout key.pem -out cert.pem -subj /CN=test`;
  execFileSync("openssl", [...making.split(" "), "-addext", `subjectAltName=${name}`], {
    cwd: here.folder,
    stdio: "pipe",
  });
  const api = await server(() => "", { key: here.read("key.pem"), cert: here.read("cert.pem") });
  const steps = {
    rows: { use: "read", with: { path: "in.csv" } },
    post: { use: "post-csv", with: { url: api.origin } },
  };
  const plugins = { "post-csv": { http: [{ origin: api.origin, methods: ["POST"] }] } };
  writeFileSync(join(here.folder, "pipeline.yaml"), JSON.stringify({ steps }));
  writeFileSync(join(here.folder, "grants.yaml"), JSON.stringify({ plugins }));
  const { status, stderr } = await here.start(process.execPath, [CLI, "run", "pipeline.yaml"], env).ended;
  return { status, stderr, bodies: api.requests.map(({ body }) => body) };
}

const TRUSTING = { NODE_EXTRA_CA_CERTS: "cert.pem" };

test("rows reach a server whose certificate is trusted", async () => {
  expect(await post("IP:127.0.0.1", TRUSTING)).toMatchObject({ status: 0, bodies: [expect.stringMatching(/^id\s+7/)] });
});

test.each([
  ["that is not trusted", "IP:127.0.0.1", {}, /self.signed certificate/],
  ["for another name", "DNS:other.test", TRUSTING, /does not match certificate/],
])("nothing is sent to a server with a certificate %s", async (_, name, env, reason) => {
  expect(await post(name, env)).toEqual({ status: 1, stderr: expect.stringMatching(reason), bodies: [] });
});
