// Has a built release leave state folders behind, and keeps them in test/compatibility/state-FORMAT. Run it once for
// each released format, with PostgreSQL: `npx tsx scripts/freeze-state.ts FOLDER_OF_THE_RELEASE`.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { brotliCompressSync } from "node:zlib";
import { unpack } from "msgpackr";
import type * as Library from "../host/src/index.ts";

const load = (path: string) => import(pathToFileURL(resolve(path)).href);
const { createHost }: typeof Library = await load(join(process.argv[2], "dist/index.js"));
const { JOBS, fixtureOf, folderOf, writeInputs } = await load("test/compatibility/stored-runs.ts");
const { startPostgres } = await load("test/support/postgres.ts");
const CHECKPOINTS = 10;

const server = await startPostgres();
process.env.PGPORT = String(server.port);
const host = await createHost({ workers: 2, batchBytes: 1024, checkpointInterval: 0 });
try {
  for (const job of Object.keys(JOBS)) await freeze(job);
} finally {
  await host.close();
  await server.stop();
}

async function freeze(job: string): Promise<void> {
  const { ends, steps, files: inputs } = JOBS[job];
  const cwd: string = folderOf(job);
  writeInputs(job);
  await server.sql("drop table if exists stored, sluiceway_checkpoints");
  const ending = new AbortController();
  const checkpoint = join(cwd, "state/run/0.checkpoint");
  const watching = setInterval(() => {
    if (existsSync(checkpoint) && unpack(readFileSync(checkpoint)).number >= CHECKPOINTS) ending.abort();
  }, 1);
  const how = { killed: { signal: ending.signal }, stopped: { follow: true, stop: ending.signal } }[ends as string];
  const outcome = await host.run({ steps }, { cwd, state: "state", ...how }).then(() => "done", String);
  clearInterval(watching);
  const names = readdirSync(cwd, { recursive: true, encoding: "utf8" }).filter(
    (name) => !(name in inputs) && statSync(join(cwd, name)).isFile(),
  );
  const files = Object.fromEntries(names.map((name) => [name, readFileSync(join(cwd, name), "base64")]));
  const path = fixtureOf(JSON.parse(readFileSync(join(cwd, "state/run.json"), "utf8")).format, job);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, brotliCompressSync(JSON.stringify({ files, sql: steps.load && (await dump()) })));
  rmSync(cwd, { recursive: true });
  console.log(`${job}: ${outcome}`);
}

async function dump(): Promise<string> {
  const values = async (table: string): Promise<string> =>
    (await server.sql(`table ${table}`)).map((row: string[]) => `('${row.join("', '")}')`).join();
  return `create table stored (id integer); insert into stored values ${await values("stored")};
    create table sluiceway_checkpoints (writer text primary key, checkpoint bigint not null, at timestamptz not null);
    insert into sluiceway_checkpoints values ${await values("sluiceway_checkpoints")}`;
}
