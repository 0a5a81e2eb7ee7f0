import { execFile, execFileSync } from "node:child_process";
import { chownSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { freePort } from "./ports.ts";

export const PASSWORD = "s3cret pass/word&%41";

/**
 * A new cluster on loopback, from the programs in POSTGRES_BIN or else on the PATH. Its socket is in `folder`.
 * `files` go into its data folder before it starts.
 */
export async function startPostgres(files: Record<string, string | Buffer> = {}) {
  const folder = mkdtempSync(join(tmpdir(), "sluiceway-postgres-"));
  const port = await freePort();
  // PostgreSQL refuses to run as root.
  const uid = process.getuid?.() === 0 ? Number(execFileSync("id", ["-u", "postgres"])) : undefined;
  if (uid) chownSync(folder, uid, 0);
  const program = (name: string) => join(process.env.POSTGRES_BIN ?? "", name);
  const run = (name: string, ...args: string[]) =>
    promisify(execFile)(program(name), ["-D", "data", ...args], { cwd: folder, uid });
  const control = (...args: string[]) =>
    run("pg_ctl", "-l", "log", "-o", `-p ${port} -h 127.0.0.1 -k ${folder}`, "--wait", ...args);
  writeFileSync(join(folder, "password"), PASSWORD);
  await run("initdb", "-U", "tester", "-A", "scram-sha-256", "--pwfile=password", "-E", "UTF8", "--locale=C", "-N");
  for (const [name, content] of Object.entries(files)) {
    writeFileSync(join(folder, "data", name), content, { mode: 0o600 });
    if (uid) chownSync(join(folder, "data", name), uid, 0);
  }
  await control("start");
  process.env.TEST_POSTGRES_PASSWORD = PASSWORD;
  const login = (through = port) => ({
    url: `postgres://tester@127.0.0.1:${through}/postgres`,
    password: { env: "TEST_POSTGRES_PASSWORD" },
  });
  async function session() {
    const client = new pg.Client({ host: folder, port, user: "tester", password: PASSWORD, database: "postgres" });
    await client.on("error", () => {}).connect();
    return client;
  }
  return {
    port,
    folder,
    /** A connection of the test's own, which the test must end. */
    session,
    program,
    /** The properties of a step that connects to it. */
    login,
    /** The rows of the last statement, as arrays of the server's own text. */
    async sql(text: string): Promise<(string | null)[][]> {
      const client = await session();
      const types = { getTypeParser: () => String };
      const results = await client.query({ text, rowMode: "array", types }).finally(() => client.end());
      return [results].flat().at(-1)?.rows ?? [];
    },
    /** As after a power cut: the server has to recover. */
    crashAndRestart: () => control("restart", "--mode=immediate"),
    async stop() {
      await control("stop", "--mode=immediate");
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
