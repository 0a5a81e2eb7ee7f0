import { defineCase } from "../harness/case.ts";
import { sweep } from "../harness/sweep.ts";
import { fileJob } from "../jobs/file-job.ts";
import { fileOf, queryOf, SHAPES, scanOf } from "../jobs/shapes.ts";

export default defineCase({
  title: "Each shape through `sql`, beside DuckDB reading and writing the files itself",
  async run(bench) {
    for (const shape of bench.chosen(SHAPES)) {
      await sweep(bench, shape, async (rows) => {
        const input = await fileOf(bench, shape, rows);
        // DuckDB is told that the columns are text, so `sql` is told the same.
        const typed = { use: "cast", with: { types: shape.nested ? { c0: "text", c1: "text" } : "text" } };
        const query = { use: "sql", with: { query: queryOf(shape, "input") } };
        return fileJob(bench, input, { typed, query }, queryOf(shape, scanOf(shape, input)));
      });
    }
  },
});
