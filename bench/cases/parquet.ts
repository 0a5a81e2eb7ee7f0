import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { type Bench, defineCase } from "../harness/case.ts";

const CONTENDERS = ["Sluiceway", "DuckDB"];

export default defineCase({
  title: "CSV to Parquet and back, whole process",
  async run(bench) {
    const rows = bench.scaled(1_000_000);
    const toParquet = await contest(bench, "CSV to Parquet", rows, await bench.rides(rows), "parquet");
    const [ours, theirs] = CONTENDERS.map((name) => statSync(outputOf(bench, name, "parquet")).size);
    bench.figure({ name: "Size of the Parquet file over DuckDB's", value: ours / theirs, unit: "×" });
    // Both read the file that DuckDB wrote.
    const toCsv = await contest(bench, "Parquet to CSV", rows, outputOf(bench, "DuckDB", "parquet"), "csv");

    const large = join(bench.folder, "large.parquet");
    const largeToParquet = await bench.sluiceway(["convert", await bench.rides(rows * 10), large]);
    const largeToCsv = await bench.sluiceway(["convert", large, join(bench.folder, "large.csv")]);
    for (const [name, peak = Number.NaN, tenfold = Number.NaN] of [
      ["CSV to Parquet", toParquet, largeToParquet.peakMiB],
      ["Parquet to CSV", toCsv, largeToCsv.peakMiB],
    ] as const) {
      bench.figure({
        name: `${name}: peak memory at ten times the rows`,
        value: tenfold / peak,
        unit: "×",
        atMost: 1.2,
      });
    }
  },
});

function outputOf(bench: Bench, contender: string, extension: string): string {
  return join(bench.folder, `${contender}.${extension}`);
}

/** Gives Sluiceway's peak memory. */
async function contest(
  bench: Bench,
  name: string,
  rows: number,
  input: string,
  extension: string,
): Promise<number | undefined> {
  const [ours, theirs] = CONTENDERS.map((contender) => outputOf(bench, contender, extension));
  const timings = await bench.compare({
    name,
    rows,
    contenders: {
      Sluiceway: () => bench.sluiceway(["convert", input, ours]),
      DuckDB: () => bench.duckdb(`COPY (FROM '${input}') TO '${theirs}'`),
    },
    prepare: (contender) => rmSync(outputOf(bench, contender, extension), { force: true }),
    // The two choose different types and spellings, such as decimals for floats, so DuckDB compares the values.
    check: () =>
      bench.duckdb(`
        CREATE TABLE theirs AS FROM '${theirs}';
        CREATE TABLE ours AS FROM theirs LIMIT 0;
        INSERT INTO ours BY NAME FROM '${ours}';
        SELECT error('The outputs differ') FROM ours POSITIONAL JOIN theirs WHERE ours IS DISTINCT FROM theirs`),
    targets: [{ of: "Sluiceway", over: "DuckDB", atLeast: 0.5 }],
  });
  return timings.Sluiceway.peakMiB;
}
