import { appendFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Batch } from "../../host/src/index.ts";
import { folderWith, testHost } from "../support/run.ts";
import { folderOf, JOBS, restore } from "./stored-runs.ts";

function restored(job) {
  restore(1, job);
  onTestFinished(() => rmSync(folderOf(job), { recursive: true }));
  return folderOf(job);
}

function outputs(folder) {
  return readdirSync(join(folder, "out")).map((name) => {
    const bytes = readFileSync(join(folder, "out", name));
    return [name, name.endsWith(".arrow") ? Batch.fromArrow(bytes).toRows() : bytes.toString()];
  });
}

test.each(["mid-file", "mid-aggregate"])(
  "a run that format 1 left %s resumes to the files of an unbroken one",
  async (job) => {
    const { steps, files } = JOBS[job];
    const [cwd, whole, said] = [restored(job), folderWith(files), []];
    const host = await testHost({ onLog: ({ message }) => said.push(message) });
    await host.run({ steps }, { cwd: whole.path });
    await host.run({ steps }, { cwd, state: "state" });
    expect(said).toEqual(["Resuming from the last checkpoint."]);
    expect(outputs(cwd)).toEqual(outputs(whole.path));
  },
);

test("a following run of format 1 goes on with what is new", async () => {
  const cwd = restored("following");
  const run = async () =>
    (await testHost()).run({ steps: JOBS.following.steps }, { cwd, state: "state", catchUp: true });
  writeFileSync(join(cwd, "in/c.csv"), "id\n4\n");
  await run();
  appendFileSync(join(cwd, "in/a.csv"), "5\n");
  await run();
  expect(outputs(cwd).map(([, text]) => text)).toEqual(["id\n0\n1\n2\n3\n", "id\n4\n", "id\n5\n"]);
});
