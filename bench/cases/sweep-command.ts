import { writeFileSync } from "node:fs";
import { defineCase } from "../harness/case.ts";
import { sweep } from "../harness/sweep.ts";
import { textColumns } from "../jobs/conversion.ts";
import { fileJob } from "../jobs/file-job.ts";
import { payments } from "../jobs/payments.ts";
import { fileOf, queryOf, SHAPES, scanOf, stepsOf } from "../jobs/shapes.ts";
import { STEP_JOBS } from "../jobs/steps.ts";

const COLUMNS = ["card", "fare", "tip"];

export default defineCase({
  title: "Each shape and each transform through the command, beside DuckDB",
  async run(bench) {
    for (const shape of bench.chosen(SHAPES)) {
      await sweep(bench, shape, async (rows) => {
        const input = await fileOf(bench, shape, rows);
        return fileJob(bench, input, stepsOf(shape), queryOf(shape, scanOf(shape, input)));
      });
    }
    for (const job of bench.chosen(STEP_JOBS)) {
      await sweep(bench, job, async (rows) => {
        const input = await bench.input(`payments-${rows}.csv`, (path) =>
          writeFileSync(path, [COLUMNS, ...payments(rows).map(Object.values), ""].join("\n")),
        );
        const scan = `read_csv('${input}', auto_detect = false, header = true, columns = ${textColumns(COLUMNS)})`;
        const step = { use: job.name, with: job.properties };
        return fileJob(bench, input, { step }, `WITH t AS (FROM ${scan}) ${job.sql}`);
      });
    }
  },
});
