// One file to another through `convert`, beside DuckDB.
import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Bench } from "../harness/case.ts";

export interface Conversion {
  name: string;
  rows: number;
  input: string;
  /** How DuckDB reads the input. */
  scan: string;
  /** The output's extension. */
  to: string;
  /** Further arguments of `convert`. */
  flags?: string[];
  atLeast?: number;
}

/** DuckDB is at its best when it is told the columns and keeps them as text. */
export function textColumns(names: string[]): string {
  return `{${names.map((name) => `${name}: 'VARCHAR'`).join(", ")}}`;
}

export async function compareConversion(
  bench: Bench,
  { name, rows, input, scan, to, flags = [], atLeast }: Conversion,
) {
  const output = (contender: string) => join(bench.folder, `${contender}.${to}`);
  const remove = (contender: string) => rmSync(output(contender), { force: true });
  await bench.compare({
    name,
    rows,
    contenders: {
      Sluiceway: () => bench.sluiceway(["convert", input, output("Sluiceway"), ...flags]),
      DuckDB: () => bench.duckdb(`COPY (FROM ${scan}) TO '${output("DuckDB")}'`),
    },
    prepare: remove,
    check: () => bench.sameFiles(output("Sluiceway"), output("DuckDB")),
    targets: [{ of: "Sluiceway", over: "DuckDB", atLeast }],
  });
  ["Sluiceway", "DuckDB"].forEach(remove);
}
