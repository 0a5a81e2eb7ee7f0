import assert from "node:assert/strict";
import { defineCase } from "../harness/case.ts";
import { withSpark } from "../harness/spark.ts";
import { sweep } from "../harness/sweep.ts";
import { fileOf, maskedOf, SHAPES, stepsOf } from "../jobs/shapes.ts";

const PEER = "pandas UDF";

export default defineCase({
  title: "Each shape on Spark, beside a pandas UDF",
  run: (bench) =>
    withSpark(bench, async (ask) => {
      for (const shape of bench.chosen(SHAPES)) {
        const pipeline = bench.pipeline("job", stepsOf(shape));
        await sweep(bench, shape, async (rows) => {
          await ask({ pipeline, file: await fileOf(bench, shape, rows), masked: maskedOf(shape), dirty: shape.dirty });
          const digests = new Set<string>();
          const contender = (way: string) => async () => void digests.add(await ask(way));
          return {
            peer: PEER,
            contenders: { Sluiceway: contender("sluiceway"), [PEER]: contender("pandas") },
            check: () => assert.equal(digests.size, 1),
          };
        });
      }
    }),
});
