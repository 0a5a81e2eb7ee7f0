import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { packagePath } from "../../host/src/support/paths.ts";
import type { Bench } from "./case.ts";

/** Starts bench/peers/spark_mask.py, and gives `work` a way to put its questions. */
export async function withSpark(
  bench: Bench,
  work: (ask: (question: unknown) => Promise<string>) => Promise<void>,
): Promise<void> {
  const python = process.env.SPARK_PYTHON ?? (await bench.python("pyspark[sql]==4.1.4"));
  const env = { ...process.env, PYSPARK_PYTHON: python, PYTHONPATH: packagePath("spark"), SPARK_LOCAL_IP: "127.0.0.1" };
  const spark = spawn(python, [packagePath("bench/peers/spark_mask.py")], {
    cwd: bench.folder,
    env,
    stdio: ["pipe", "pipe", "inherit"],
  });
  const answers = createInterface(spark.stdout)[Symbol.asyncIterator]();
  try {
    await work(async (question) => {
      spark.stdin.write(`${JSON.stringify(question)}\n`);
      const { value, done } = await answers.next();
      assert(!done, "Spark has ended.");
      return value;
    });
  } finally {
    spark.stdin.end();
    if (spark.exitCode === null) await once(spark, "exit");
  }
}
