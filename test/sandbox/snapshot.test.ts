import { expect, test } from "vitest";
import { read, table, write } from "../pipeline/steps.ts";
import { buildFixture } from "../support/plugin.ts";
import { failureOf, folderWith, testHost } from "../support/run.ts";

test("a snapshot past the limit fails its step, and the next run on that host works", async () => {
  const use = await buildFixture("test/sandbox/hoarder.as.ts");
  const grants = { plugins: { [use]: { digest: "any", limits: { memory: "1GiB" } } } };
  const host = await testHost({ grants, batchBytes: 64, checkpointInterval: 0 });
  const folder = folderWith({ "in.csv": table("n", 100, String) });
  const run = (mebibytes) => {
    const steps = { rows: read("in.csv"), hoard: { use, with: { mebibytes } }, out: write("out.csv") };
    return host.run({ steps }, { cwd: folder.path, state: "state", reset: true });
  };
  expect((await failureOf(run(129))).problems).toMatchObject([
    { code: "snapshot-too-large", step: "hoard", message: expect.stringContaining("128 MiB") },
  ]);
  await run(1);
  expect(folder.read("out.csv")).toBe(folder.read("in.csv"));
});
