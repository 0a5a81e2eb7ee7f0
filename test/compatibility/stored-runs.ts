// State folders that released versions left behind, and the jobs that they belong to.
import { mkdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import { packagePath } from "../../host/src/support/paths.ts";
import { read, table, write } from "../pipeline/steps.ts";

export const ROWS = 3000;
const CSV = table("id,key,note", ROWS, (at) => `${at},k${at % 700},"two\nlines"`);
// The state holds a digest of the step, so the test server's port comes from PGPORT.
const login = { url: "postgres://tester@127.0.0.1/postgres", password: { env: "TEST_POSTGRES_PASSWORD" } };
const load = { use: "postgres-write", with: { ...login, table: "stored" } };
const loading = { rows: read("in", { types: { id: "int32" } }), load };
const ids = (from, count) => table("id", count, (at) => from + at);

/** `ends` is how the release left it: killed after some checkpoints, stopped while following, or at its own end. */
export const JOBS = {
  "mid-file": {
    ends: "killed",
    files: { "in.csv": CSV },
    steps: {
      rows: read("in.csv"),
      masked: { use: "mask", with: { columns: ["note"] } },
      text: write("out/rows.csv"),
      array: write("out/rows.json", "masked"),
      staged: write("out/rows.arrow", "masked"),
    },
  },
  "mid-aggregate": {
    ends: "killed",
    files: { "in.csv": CSV },
    steps: {
      rows: read("in.csv"),
      totals: {
        use: "aggregate",
        with: {
          by: ["key"],
          values: Object.fromEntries(
            ["count", "sum", "avg", "min", "max", "first", "last"].map((fn) => [fn, { fn, column: "id" }]),
          ),
        },
      },
      sums: write("out/sums.csv"),
      joined: { use: "lookup", from: { in: "rows", table: "totals" }, with: { column: "key" } },
      both: write("out/joined.csv"),
    },
  },
  following: {
    ends: "stopped",
    files: { "in/a.csv": ids(0, 2), "in/b.csv": ids(2, 2) },
    steps: { rows: read("in", { settle: 0 }), out: write("out/rows.csv") },
  },
  loaded: { ends: "itself", files: { "in/a.csv": ids(0, 100), "in/b.csv": ids(100, 100) }, steps: loading },
  "mid-load": {
    ends: "itself",
    files: { "in/a.csv": ids(0, 100), "in/b.csv": ids(100, ROWS).replace("\n2900\n", "\nx\n") },
    steps: loading,
  },
};

/** A state names its files by absolute paths, so each job has a fixed place. */
export const folderOf = (job) => `/tmp/sluiceway-stored-runs/${job}`;
export const fixtureOf = (format, job) => packagePath("test/compatibility", `state-${format}`, `${job}.json.br`);

export function writeInputs(job) {
  rmSync(folderOf(job), { recursive: true, force: true });
  for (const [name, content] of Object.entries(JOBS[job].files)) {
    put(job, name, content);
    utimesSync(join(folderOf(job), name), 1e9, 1e9);
  }
}

/** Puts the job's folder back as the release left it, and gives the statements that do so for its database. */
export function restore(format, job) {
  writeInputs(job);
  const { files, sql } = JSON.parse(brotliDecompressSync(readFileSync(fixtureOf(format, job))).toString());
  for (const [name, content] of Object.entries(files)) put(job, name, Buffer.from(content, "base64"));
  return sql;
}

function put(job, name, content) {
  mkdirSync(dirname(join(folderOf(job), name)), { recursive: true });
  writeFileSync(join(folderOf(job), name), content);
}
