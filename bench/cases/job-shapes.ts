import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { PipelineObject } from "../../host/src/index.ts";
import { type Bench, defineCase } from "../harness/case.ts";
import { RIDE_COLUMNS, seeded, writeRides } from "../harness/rides.ts";
import { compareConversion, textColumns } from "../jobs/conversion.ts";
import { maskInSql } from "../jobs/shapes.ts";

const COLUMNS = textColumns(RIDE_COLUMNS);
const ROWS_A_FILE = 100;
const CHAIN = 20;

export default defineCase({
  title: "Jobs of other shapes, whole process",
  async run(bench) {
    for (const job of bench.chosen([manyFiles, rejections, chain])) await job(bench);
  },
});

async function manyFiles(bench: Bench): Promise<void> {
  const files = bench.scaled(5000);
  const rows = files * ROWS_A_FILE;
  const [header, ...lines] = readFileSync(await bench.rides(rows), "utf8").split(/(?<=\n)/);
  const input = join(bench.folder, "small");
  mkdirSync(input);
  for (let file = 0; file < files; file++) {
    const text = header + lines.slice(file * ROWS_A_FILE, (file + 1) * ROWS_A_FILE).join("");
    writeFileSync(join(input, `${String(file).padStart(5, "0")}.csv`), text);
  }
  // We read each file's header and match columns by name; DuckDB is told the columns.
  const scan = scanOf(`${input}/*.csv`);
  await compareConversion(bench, { name: "5,000 small files", rows, input, scan, to: "csv", atLeast: 1 });
  rmSync(input, { recursive: true });
}

async function rejections(bench: Bench): Promise<void> {
  const rows = bench.scaled(1_000_000);
  const input = join(bench.folder, "dirty.csv");
  const [random, column] = [seeded(10), RIDE_COLUMNS.indexOf("passenger_count")];
  writeRides(input, rows, (fields) => {
    if (random(10) === 0) fields[column] = "several";
  });
  const good = "try_cast(passenger_count AS INTEGER) IS NOT NULL";
  await contest(bench, "A tenth of the rows rejected", rows, {
    steps: {
      rides: { use: "read", with: { path: input } },
      typed: { use: "cast", with: { types: { passenger_count: "int32" } } },
      out: { use: "write", with: { path: "ours.csv" } },
      rejects: { use: "write", from: "typed.errors", with: { path: "our-rejects.csv" } },
    },
    sql: `COPY (FROM ${scanOf(input)} WHERE ${good}) TO '${bench.folder}/theirs.csv';
      COPY (FROM ${scanOf(input)} WHERE NOT ${good}) TO '${bench.folder}/their-rejects.csv'`,
  });
  rmSync(input);
}

async function chain(bench: Bench): Promise<void> {
  const rows = bench.scaled(1_000_000);
  const input = await bench.rides(rows);
  const columns = RIDE_COLUMNS.slice(0, CHAIN);
  const masks = columns.map((column) => [column, { use: "mask", with: { columns: [column], keep: 2 } }]);
  await contest(bench, "A chain of 20 plugins", rows, {
    steps: {
      rides: { use: "read", with: { path: input } },
      ...Object.fromEntries(masks),
      out: { use: "write", with: { path: "ours.csv" } },
    },
    sql: `COPY (SELECT * REPLACE (${columns.map((name) => maskInSql(name, 2))}) FROM ${scanOf(input)}) TO '${bench.folder}/theirs.csv'`,
  });
}

function scanOf(path: string): string {
  return `read_csv('${path}', auto_detect = false, header = true, columns = ${COLUMNS})`;
}

async function contest(
  bench: Bench,
  name: string,
  rows: number,
  { steps, sql }: PipelineObject & { sql: string },
): Promise<void> {
  const pipeline = bench.pipeline("job", steps);
  const outputs: Record<string, string> = {
    Sluiceway: join(bench.folder, "ours.csv"),
    DuckDB: join(bench.folder, "theirs.csv"),
  };
  await bench.compare({
    name,
    rows,
    contenders: { Sluiceway: () => bench.sluiceway(["run", pipeline]), DuckDB: () => bench.duckdb(sql) },
    prepare: (contender) => rmSync(outputs[contender], { force: true }),
    check: () => bench.sameFiles(outputs.Sluiceway, outputs.DuckDB),
    targets: [{ of: "Sluiceway", over: "DuckDB", atLeast: 1 }],
  });
}
