import { rmSync } from "node:fs";
import { join } from "node:path";
import { type Bench, defineCase } from "../harness/case.ts";
import { RIDE_COLUMNS } from "../harness/rides.ts";
import { compareConversion, textColumns } from "../jobs/conversion.ts";

const COLUMNS = textColumns(RIDE_COLUMNS);

export default defineCase({
  title: "CSV to JSON Lines and back, whole process",
  async run(bench) {
    const rows = bench.scaled(1_000_000);
    const csv = await bench.rides(rows);
    const scan = `read_csv('${csv}', auto_detect = false, header = true, columns = ${COLUMNS})`;
    await compareConversion(bench, { name: "CSV to JSON Lines", rows, input: csv, scan, to: "jsonl", atLeast: 2 });

    const input = join(bench.folder, "rides.jsonl");
    await bench.sluiceway(["convert", csv, input]);
    const back = `read_json('${input}', format = 'newline_delimited', columns = ${COLUMNS})`;
    const job = { rows, input, scan: back, to: "csv", atLeast: 1 };
    await compareConversion(bench, { ...job, name: "JSON Lines to CSV" });
    // DuckDB is told the columns, so this is the run in which both read the file once.
    await compareConversion(bench, { ...job, name: "JSON Lines to CSV, no survey", flags: ["--in", "survey=false"] });
    rmSync(input);

    const [small, large] = [await peaks(bench, bench.scaled(200_000)), await peaks(bench, bench.scaled(2_000_000))];
    ["CSV to JSON Lines", "JSON Lines to CSV"].forEach((name, at) => {
      bench.figure({
        name: `${name}: peak memory at ten times the rows`,
        value: large[at] / small[at],
        unit: "×",
        atMost: 1.2,
      });
    });
  },
});

async function peaks(bench: Bench, rows: number): Promise<number[]> {
  const [lines, csv] = [join(bench.folder, "there.jsonl"), join(bench.folder, "back.csv")];
  const there = await bench.sluiceway(["convert", await bench.rides(rows), lines]);
  const back = await bench.sluiceway(["convert", lines, csv]);
  for (const path of [lines, csv]) rmSync(path);
  return [there.peakMiB ?? Number.NaN, back.peakMiB ?? Number.NaN];
}
