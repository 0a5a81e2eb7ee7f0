import { copyFileSync } from "node:fs";
import { expect, test } from "vitest";
import { writeRides } from "../../../bench/harness/rides.ts";
import { packagePath } from "../../../host/src/support/paths.ts";
import { project } from "../../support/cli.ts";

test("the adapter's own tests pass on a cluster of two executors", async () => {
  const here = project();
  writeRides(`${here.folder}/rides.csv`, 20_000, (fields, row) => {
    if (row % 1000 === 7) fields[4] = "free";
  });
  // As files of the user's own, which the adapter has to ship.
  for (const name of ["mask", "functions"])
    copyFileSync(packagePath("dist/plugins", name, "plugin.wasm"), `${here.folder}/${name}.wasm`);
  const tests = packagePath("test/integration/spark/test_adapter.py");
  const python = process.env.SPARK_PYTHON ?? "python3";
  const env = { PYSPARK_PYTHON: python, PYTHONDONTWRITEBYTECODE: "1", SPARK_LOCAL_IP: "127.0.0.1" };
  const args = [
    "-m",
    "pytest",
    "-q",
    "--tb=short",
    "-p",
    "no:cacheprovider",
    "-o",
    `pythonpath=${packagePath("spark")}`,
    tests,
  ];
  const { status, stdout, stderr } = await here.start(python, args, env).ended;
  expect(status, stdout + stderr).toBe(0);
});
