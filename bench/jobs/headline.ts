// The headline job: read rides, mask the card number, add 17.5% to the total, and write CSV.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { packagePath } from "../../host/src/support/paths.ts";
import type { Bench } from "../harness/case.ts";
import { RIDE_COLUMNS } from "../harness/rides.ts";

export function headlineSteps(input: string, output: string, mask = "mask") {
  return {
    rides: { use: "read", with: { path: input } },
    masked: { use: mask, with: { columns: ["credit_card"] } },
    taxed: { use: "add-percent", with: { column: "total_amount", into: "with_tax" } },
    out: { use: "write", with: { path: output } },
  };
}

/** Each tool's way to do the job. A contender's name is also that of its output. */
export class Headline {
  constructor(
    private readonly bench: Bench,
    private readonly input: string,
  ) {}

  output(contender: string): string {
    return join(this.bench.folder, `${contender}.csv`);
  }

  readonly prepare = (contender: string) => rmSync(this.output(contender), { force: true });

  sluiceway(name = "Sluiceway", ...flags: string[]) {
    const pipeline = this.bench.pipeline(name, headlineSteps(this.input, this.output(name)));
    return () => this.bench.sluiceway(["run", pipeline, ...flags]);
  }

  /** All columns as text, and told the format, so that DuckDB spends nothing on sniffing or typing. */
  duckdb() {
    const columns = RIDE_COLUMNS.map((name) => `${name}: 'VARCHAR'`).join(", ");
    const sql = `COPY (
      SELECT * REPLACE (
        CASE WHEN length(credit_card) > 4 THEN repeat('x', length(credit_card) - 4) || right(credit_card, 4)
        ELSE repeat('x', length(credit_card)) END AS credit_card
      ), round(total_amount::DECIMAL(10, 2) * 1.175, 2) AS with_tax
      FROM read_csv('${this.input}', auto_detect = false, header = true, columns = {${columns}})
    ) TO '${this.output("DuckDB")}'`;
    return () => this.bench.duckdb(sql);
  }

  async polars() {
    const python = await this.bench.python("polars>=1.32");
    const script = packagePath("bench/peers/headline_polars.py");
    return () => this.bench.command(python, [script, this.input, this.output("Polars")]);
  }

  check(...contenders: [string, ...string[]]): Promise<void> {
    const [first, ...others] = contenders.map((name) => this.output(name));
    return this.bench.sameFiles(first, ...others);
  }
}
