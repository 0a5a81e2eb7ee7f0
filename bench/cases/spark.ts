import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { availableParallelism } from "node:os";
import { createInterface } from "node:readline";
import { packagePath } from "../../host/src/support/paths.ts";
import { defineCase } from "../harness/case.ts";

const WAYS = { sluiceway: "Sluiceway", row: "Python UDF", pandas: "pandas UDF", "built-in": "Spark's expressions" };

export default defineCase({
  title: "mask on Spark",
  async run(bench) {
    const rows = bench.scaled(10_000_000);
    const python = process.env.SPARK_PYTHON ?? (await bench.python("pyspark[sql]==4.1.4"));
    const pipeline = bench.pipeline("mask", { masked: { use: "mask", with: { columns: ["card"] } } });
    const env = {
      ...process.env,
      PYSPARK_PYTHON: python,
      PYTHONPATH: packagePath("spark"),
      SPARK_LOCAL_IP: "127.0.0.1",
    };
    const spark = spawn(python, [packagePath("bench/peers/spark_mask.py"), pipeline, String(rows)], {
      cwd: bench.folder,
      env,
      stdio: ["pipe", "pipe", "inherit"],
    });
    const answers = createInterface(spark.stdout)[Symbol.asyncIterator]();
    const digests = new Set<string>();
    const contender = (way: string) => async (): Promise<void> => {
      spark.stdin.write(`${way}\n`);
      const { value, done } = await answers.next();
      assert(!done, "Spark has ended.");
      digests.add(value);
    };
    try {
      const timings = await bench.compare({
        name: "mask on a cached DataFrame",
        rows,
        rounds: 3,
        contenders: Object.fromEntries(Object.entries(WAYS).map(([way, name]) => [name, contender(way)])),
        check: () => assert.equal(digests.size, 1),
        targets: [{ of: WAYS.sluiceway, over: WAYS.row, atLeast: 2 }],
      });
      const value = rows / timings[WAYS.sluiceway].seconds / availableParallelism() / 1e6;
      bench.figure({ name: "Sluiceway on Spark, for each core", value, unit: "million rows/s" });
    } finally {
      spark.stdin.end();
      if (spark.exitCode === null) await once(spark, "exit");
    }
  },
});
