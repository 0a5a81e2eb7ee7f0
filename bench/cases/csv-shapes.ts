import { rmSync } from "node:fs";
import { defineCase } from "../harness/case.ts";
import { compareConversion } from "../jobs/conversion.ts";
import { fileOf, SHAPES, scanOf } from "../jobs/shapes.ts";

const ROWS: Record<string, number> = {
  "3 columns": 5_000_000,
  "500 columns": 50_000,
  "Long text": 50_000,
  "Every field quoted, with line breaks": 500_000,
  "Mostly non-ASCII": 1_000_000,
  "Mostly null": 1_000_000,
};

export default defineCase({
  title: "CSV of many shapes to CSV, whole process",
  async run(bench) {
    for (const shape of bench.chosen(SHAPES).filter(({ name }) => name in ROWS)) {
      const rows = bench.scaled(ROWS[shape.name]);
      const input = await fileOf(bench, shape, rows);
      await compareConversion(bench, {
        name: shape.name,
        rows,
        input,
        scan: scanOf(shape, input),
        to: "csv",
        atLeast: 1,
      });
      rmSync(input);
    }
  },
});
