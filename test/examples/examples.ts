import { copyFileSync, cpSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll } from "vitest";
import { createHost } from "../../host/src/index.ts";
import { packagePath } from "../../host/src/support/paths.ts";
import { buildFixture } from "../support/plugin.ts";

const root = mkdtempSync(join(tmpdir(), "sluiceway-examples-"));
export const logged: string[] = [];
export const host = await createHost({ onLog: ({ message }) => logged.push(message) });

afterAll(async () => {
  await host.close();
  rmSync(root, { recursive: true, force: true });
});

cpSync(packagePath("examples/rides/rides.csv"), join(root, "rides/rides.csv"));

/** A copy of an example with its plugins built, and the result of running it once. */
export async function example(name: string) {
  const folder = join(root, name);
  cpSync(packagePath("examples", name), folder, { recursive: true });
  for (const entry of readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((path) =>
    path.endsWith(".as.ts"),
  )) {
    copyFileSync(await buildFixture(join("examples", name, entry)), join(folder, dirname(entry), "plugin.wasm"));
  }
  const pipeline = join(folder, "pipeline.yaml");
  const { steps } = await host.run(pipeline);
  return {
    pipeline,
    path: (file: string) => join(folder, file),
    lines: (file: string) => readFileSync(join(folder, file), "utf8").trimEnd().split(/\r?\n/),
    summary: Object.fromEntries(steps.map((step) => [step.id, step])),
  };
}
