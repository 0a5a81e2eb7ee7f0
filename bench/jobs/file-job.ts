// Steps from one file to another through the command, beside DuckDB's query.
import { rmSync } from "node:fs";
import { extname, join } from "node:path";
import type { PipelineObject } from "../../host/src/index.ts";
import type { Bench } from "../harness/case.ts";
import type { Entry } from "../harness/sweep.ts";

export function fileJob(bench: Bench, input: string, steps: PipelineObject["steps"], query: string): Entry {
  const output = (contender: string) => join(bench.folder, `${contender}${extname(input)}`);
  const pipeline = bench.pipeline("job", {
    rows: { use: "read", with: { path: input } },
    ...steps,
    out: { use: "write", with: { path: output("Sluiceway") } },
  });
  return {
    peer: "DuckDB",
    contenders: {
      Sluiceway: () => bench.sluiceway(["run", pipeline]),
      DuckDB: () => bench.duckdb(`COPY (${query}) TO '${output("DuckDB")}'`),
    },
    prepare: (contender) => rmSync(output(contender), { force: true }),
    check: () => bench.sameFiles(output("Sluiceway"), output("DuckDB")),
  };
}
