import { execFile, execFileSync } from "node:child_process";
import { chownSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { freePort } from "./ports.ts";

export const PASSWORD = "s3cret pass/word&%41";

/** A new cluster on loopback, from the programs in POSTGRES_BIN or else on the PATH. */
export async function startPostgres() {
  const folder = mkdtempSync(join(tmpdir(), "sluiceway-postgres-"));
  const port = await freePort();
  // PostgreSQL refuses to run as root.
  const uid = process.getuid?.() === 0 ? Number(execFileSync("id", ["-u", "postgres"])) : undefined;
  if (uid) chownSync(folder, uid, 0);
  const program = (name: string) => join(process.env.POSTGRES_BIN ?? "", name);
  const run = (name: string, ...args: string[]) =>
    promisify(execFile)(program(name), ["-D", "data", ...args], { cwd: folder, uid });
  const control = (...args: string[]) =>
    run("pg_ctl", "-l", "log", "-o", `-p ${port} -h 127.0.0.1 -k ''`, "--wait", ...args);
  writeFileSync(join(folder, "password"), PASSWORD);
  await run("initdb", "-U", "tester", "-A", "scram-sha-256", "--pwfile=password", "-E", "UTF8", "--locale=C", "-N");
  await control("start");
  process.env.TEST_POSTGRES_PASSWORD = PASSWORD;
  const login = (through = port) => ({
    url: `postgres://tester@127.0.0.1:${through}/postgres`,
    password: { env: "TEST_POSTGRES_PASSWORD" },
  });
  return {
    port,
    program,
    /** The properties of a step that connects to it. */
    login,
    /** The rows of the last statement, as arrays of the server's own text. */
    async sql(text: string): Promise<(string | null)[][]> {
      const client = new pg.Client({
        host: "127.0.0.1",
        port,
        user: "tester",
        password: PASSWORD,
        database: "postgres",
      });
      await client.connect();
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
