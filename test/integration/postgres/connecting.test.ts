import { execFile, execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, afterEach, beforeAll, beforeEach, expect, test, vi } from "vitest";
import { project } from "../../support/cli.ts";
import { freePort } from "../../support/ports.ts";
import { PASSWORD, startPostgres } from "../../support/postgres.ts";
import { failureOf, folderWith, testHost } from "../../support/run.ts";

const QUERY = `select current_user || ' ' || current_setting('port') || ' ' || ssl as session
  from pg_stat_ssl where pid = pg_backend_pid()`;
const keys = mkdtempSync(join(tmpdir(), "sluiceway-keys-"));

let secure: Awaited<ReturnType<typeof startPostgres>>;
let plain: typeof secure;
beforeAll(async () => {
  const certify = (name, subject, more = "") =>
    execFileSync(
      "openssl",
      `req -x509 -newkey rsa:2048 -nodes -subj /CN=${subject} -keyout ${name}.key -out ${name}.crt${more}`.split(" "),
      { cwd: keys, stdio: "ignore" },
    );
  certify("ca", "authority");
  certify("other", "stranger");
  certify("server", "db.test", " -CA ca.crt -CAkey ca.key -addext subjectAltName=DNS:db.test");
  certify("client", "certified", " -CA ca.crt -CAkey ca.key");
  const copies = ["ca.crt", "server.crt", "server.key"].map((name) => [name, readFileSync(join(keys, name))]);
  secure = await startPostgres({
    ...Object.fromEntries(copies),
    "postgresql.auto.conf": "ssl = on\nssl_ca_file = 'ca.crt'\n",
    "pg_hba.conf": `local all all scram-sha-256
      host all tester 127.0.0.1/32 scram-sha-256
      hostssl all tls_only 127.0.0.1/32 scram-sha-256
      hostnossl all plain_only 127.0.0.1/32 scram-sha-256
      hostssl all clear 127.0.0.1/32 password
      hostssl all certified 127.0.0.1/32 cert\n`,
  });
  for (const role of ["tls_only", "plain_only", "clear", "certified"])
    await secure.sql(`create role ${role} login password '${PASSWORD}'`);
  plain = await startPostgres();
  await plain.sql("alter database postgres set default_transaction_read_only = on");
});
afterAll(async () => {
  await Promise.all([secure.stop(), plain.stop()]);
  rmSync(keys, { recursive: true });
});
beforeEach(() => void vi.stubEnv("HOME", folderWith().path));
afterEach(() => void vi.unstubAllEnvs());

async function ours(url) {
  const folder = folderWith();
  const steps = {
    rows: { use: "postgres-read", with: { ...secure.login(), url, query: QUERY } },
    out: { use: "write", with: { path: "out.jsonl" } },
  };
  await (await testHost()).run({ steps }, { cwd: folder.path });
  return folder.rows("out.jsonl")[0].session;
}

/** The session that we get must be `expected`, and so must psql's. */
async function expectLikePsql(url, expected) {
  const env = { ...process.env, PGPASSWORD: PASSWORD };
  const theirs = await promisify(execFile)(secure.program("psql"), [url, "-XAtc", QUERY], { env }).then(
    ({ stdout }) => stdout.trim(),
    () => "refused",
  );
  const mine = expected === "refused" ? (await failureOf(ours(url))) && "refused" : await ours(url);
  expect({ mine, theirs }).toEqual({ mine: expected, theirs: expected });
}

test.each([
  ["tester", "", true],
  ["tester", "sslmode=disable", false],
  ["tester", "sslmode=allow", false],
  ["tls_only", "sslmode=allow", true],
  ["tls_only", "sslmode=disable", "refused"],
  ["plain_only", "sslmode=prefer", false],
  ["plain_only", "sslmode=require", "refused"],
  ["tester", "sslmode=require", true],
  ["tester", "ssl=true", true],
  ["tester", "sslmode=prefer&sslrootcert=KEYS/other.crt", false],
  ["tester", "sslmode=require&sslrootcert=KEYS/other.crt", "refused"],
  ["tester", "sslmode=require&sslrootcert=KEYS/ca.crt", true],
  ["tester", "sslmode=verify-ca", "refused"],
  ["tester", "sslmode=verify-ca&sslrootcert=KEYS/ca.crt", true],
  ["tester", "sslmode=verify-full", "refused"],
  ["tester", "sslmode=verify-full&sslrootcert=KEYS/ca.crt", "refused"],
  ["tester", "sslmode=verify-full&sslrootcert=KEYS/ca.crt&host=db.test&hostaddr=127.0.0.1", true],
  ["tester", "sslmode=requir", "refused"],
  ["tester", "sslmod=require", "refused"],
  ["certified", "sslmode=require", "refused"],
  ["certified", "sslcert=KEYS/client.crt&sslkey=KEYS/client.key", true],
  ["tester", "channel_binding=require", true],
  ["tester", "channel_binding=require&sslmode=disable", "refused"],
  ["clear", "", true],
  ["clear", "channel_binding=require", "refused"],
])("%s with %s gets what psql gets: TLS %s", (user, query, tls) =>
  expectLikePsql(
    `postgres://${user}@127.0.0.1:${secure.port}/postgres?${query.replaceAll("KEYS", keys)}`,
    tls === "refused" ? tls : `${user} ${secure.port} ${tls}`,
  ),
);

test("a server without TLS is used unless TLS is required", async () => {
  await expectLikePsql(plain.login().url, `tester ${plain.port} false`);
  await expectLikePsql(`${plain.login().url}?sslmode=require`, "refused");
});

test("variables and the home folder fill in what the URL leaves out", async () => {
  const [url, good] = ["postgres:///postgres", `tester ${secure.port} true`];
  const env = { PGHOST: "127.0.0.1", PGPORT: `${secure.port}`, PGUSER: "tester", PGSSLMODE: "verify-ca" };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  await expectLikePsql(url, "refused");
  mkdirSync(`${process.env.HOME}/.postgresql`);
  writeFileSync(`${process.env.HOME}/.postgresql/root.crt`, readFileSync(join(keys, "ca.crt")));
  await expectLikePsql(url, good);
  vi.stubEnv("PGSSLROOTCERT", join(keys, "other.crt"));
  await expectLikePsql(url, "refused");
  await expectLikePsql(`${url}?sslrootcert=${keys}/ca.crt`, good);
});

test("a socket is named in either way, and ignores sslmode", async () => {
  const [{ folder, port }, session] = [secure, `tester ${secure.port} false`];
  await expectLikePsql(`postgres://tester@/postgres?host=${folder}&port=${port}&sslmode=require`, session);
  await expectLikePsql(`postgresql://tester@${encodeURIComponent(folder)}:${port}/postgres`, session);
});

test("hosts are tried in order until one suits, but not after a refused login", async () => {
  const hosts = [await freePort(), plain.port, secure.port].map((port) => `127.0.0.1:${port}`);
  const url = (target, user = "tester") => `postgres://${user}@${hosts}/postgres?target_session_attrs=${target}`;
  for (const target of ["any", "read-only", "primary", "prefer-standby"])
    await expectLikePsql(url(target), `tester ${plain.port} false`);
  await expectLikePsql(url("read-write"), `tester ${secure.port} true`);
  await expectLikePsql(url("standby"), "refused");
  await expectLikePsql(url("any", "tls_only"), "refused");
});

test("a failure names the real cause, whichever way was tried last", async () => {
  vi.stubEnv("TEST_POSTGRES_PASSWORD", "wrong");
  for (const url of [plain.login().url, secure.login().url.replace("tester", "tls_only")])
    expect((await failureOf(ours(url))).message).toContain("password authentication failed");
  const missing = `${secure.login().url}?sslmode=require&sslrootcert=${keys}/absent.crt`;
  expect((await failureOf(ours(missing))).message).toContain("cannot read the sslrootcert file");
});

test("a database that is missing or down is a failed run", async () => {
  for (const url of [`${plain.login().url}_absent`, plain.login(await freePort()).url]) {
    const steps = {
      rows: { use: "postgres-read", with: { ...plain.login(), url, table: "t" } },
      out: { use: "write", with: { path: "out.csv" } },
    };
    const { status, stderr } = await project({ "p.yaml": JSON.stringify({ steps }) }).sluiceway("run", "p.yaml");
    expect([status, stderr]).toEqual([1, expect.stringContaining("cannot talk to PostgreSQL")]);
  }
});
