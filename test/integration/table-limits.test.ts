import { execFileSync } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { DuckDBInstance } from "@duckdb/node-api";
import * as arrow from "@uwdata/flechette";
import { expect, test } from "vitest";
import { project } from "../support/cli.ts";

test("1,500 Parquet partitions are written under --state with 256 file descriptors", async () => {
  const lines = Array.from({ length: 3000 }, (_, at) => `${at % 1500},${at}\n`);
  const steps = {
    rows: { use: "read", with: { path: "in.csv" } },
    out: { use: "write", with: { path: "out/t.parquet", "partition-by": "k" } },
  };
  const here = project({ "in.csv": `k,n\n${lines.join("")}`, "p.yaml": JSON.stringify({ steps }) });
  const { status, stderr } = await here.shell("ulimit -n 256 -t 60; sluiceway run p.yaml --state state");
  expect(status, stderr).toBe(0);
  expect(readdirSync(`${here.folder}/out`)).toHaveLength(1500);
  expect((await here.sluiceway("convert", "out/k=1499", "-")).stdout).toBe('{"n":1499}\n{"n":2999}\n');
});

const LONG = "a".repeat(1_000_000);
const ROWS = 600;

async function duckdbFile(here, query) {
  const connection = await (await DuckDBInstance.create()).connect();
  const options = "compression zstd, string_dictionary_page_size_limit 10000000";
  await connection.run(`copy (${query}) to '${here.folder}/in.parquet' (${options})`);
}

/** Reads the whole file under a cap on processor time, and gives the peak memory in MiB. */
async function peakOfReading(here, name) {
  const report = "process.on('exit', () => console.log(process.resourceUsage().maxRSS / 1024))";
  const line = `ulimit -t 60; "$NODE" --import "data:text/javascript,${report}" "$CLI" convert ${name} /dev/null --out format=arrow`;
  const { status, stdout, stderr } = await here.shell(line);
  expect([status, stderr]).toEqual([0, expect.stringContaining(`${ROWS}`)]);
  return Number(stdout.trim().split("\n").at(-1));
}

test("a long dictionary value is not copied into all rows at once", async () => {
  const table = arrow.tableFromArrays({ s: Array(ROWS).fill(LONG) }, { types: { s: arrow.dictionary(arrow.utf8()) } });
  const here = project({ "in.arrow": arrow.tableToIPC(table, { format: "file" }) });
  await duckdbFile(here, `select repeat('a', ${LONG.length}) as s from range(${ROWS})`);
  expect(statSync(`${here.folder}/in.parquet`).size).toBeLessThan(2000);
  for (const name of ["in.parquet", "in.arrow"]) expect(await peakOfReading(here, name), name).toBeLessThan(450);
});

test("a footer that understates a dictionary changes nothing, and long shared prefixes are read", async () => {
  const here = project({});
  const peer = `${import.meta.dirname}/tables_peer.py`;
  execFileSync(process.env.TABLES_PYTHON ?? "python3", [peer, "understated", here.folder]);
  expect(await peakOfReading(here, "dictionary.parquet")).toBeLessThan(450);
  for (const name of ["delta", "delta-v2", "delta-list"]) await peakOfReading(here, `${name}.parquet`);
});
