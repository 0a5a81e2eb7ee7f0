import { spawn } from "node:child_process";
import { on } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { packagePath } from "../../host/src/support/paths.ts";
import { defineCase } from "../harness/case.ts";

async function seconds(work: () => Promise<void>): Promise<number> {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

export default defineCase({
  title: "writing an AssemblyScript transform",
  async run(bench) {
    // The name is in the source, so a new one keeps earlier builds in the cache from helping.
    const folder = join(bench.folder, `plugin-${Date.now()}`);
    const commands = [
      ["new", folder],
      ["build", folder],
      ["test", folder],
      ["run", join(folder, "pipeline.yaml")],
    ];
    const all = await seconds(async () => {
      for (const args of commands) await bench.sluiceway(args);
    });
    bench.figure({ name: "new, build, test and run", value: all, unit: "s", atMost: 30 });

    const dev = spawn(process.execPath, [packagePath("dist/cli.cjs"), "dev", folder], {
      stdio: ["ignore", "pipe", "ignore"],
    });
    const shows = async (text: string): Promise<void> => {
      for await (const [chunk] of on(dev.stdout, "data", { signal: AbortSignal.timeout(60_000) })) {
        if (String(chunk).includes(text)) return;
      }
    };
    try {
      await shows("Hello, Ada!");
      const source = join(folder, "plugin.as.ts");
      writeFileSync(source, readFileSync(source, "utf8").replace('"Hello"', '"Welcome"'));
      bench.figure({
        name: "the first edit shows in dev",
        value: await seconds(() => shows("Welcome, Ada!")),
        unit: "s",
        atMost: 5,
      });
    } finally {
      dev.kill();
    }
  },
});
