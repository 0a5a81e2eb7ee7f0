import { copyFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { packagePath } from "../../host/src/support/paths.ts";
import { defineCase } from "../harness/case.ts";
import { Headline, headlineSteps } from "../jobs/headline.ts";

const [NODE, FIRST, AGAIN] = ["node -e 0", "first sight", "seen before"];

export default defineCase({
  title: "Start-up",
  async run(bench) {
    const input = await bench.rides(100);
    const job = new Headline(bench, input);
    const warm = await bench.compare({
      name: "Headline job, 100 rows",
      contenders: {
        Sluiceway: job.sluiceway(),
        DuckDB: job.duckdb(),
        [NODE]: () => bench.command(process.execPath, ["-e", "0"]),
      },
      check: () => job.check("Sluiceway", "DuckDB"),
      targets: [{ of: "Sluiceway", over: "DuckDB" }],
      rounds: 31,
    });
    const ratio = warm.Sluiceway.seconds / warm[NODE].seconds;
    bench.figure({ name: `A warm run over ${NODE}`, value: ratio, unit: "×", atMost: 4 });

    copyFileSync(packagePath("dist/plugins/mask/plugin.wasm"), join(bench.folder, "mask.wasm"));
    const withOwnCache = (name: string) => {
      const pipeline = bench.pipeline(name, headlineSteps(input, job.output(name), "./mask.wasm"));
      return () => bench.sluiceway(["run", pipeline], { env: { SLUICEWAY_CACHE: join(bench.folder, name) } });
    };
    const cold = await bench.compare({
      name: "The same with a plugin file",
      contenders: { [FIRST]: withOwnCache(FIRST), [AGAIN]: withOwnCache(AGAIN) },
      prepare: () => rmSync(join(bench.folder, FIRST), { recursive: true, force: true }),
      check: () => job.check("DuckDB", FIRST, AGAIN),
    });
    const added = cold[FIRST].seconds - cold[AGAIN].seconds;
    bench.figure({ name: "A plugin seen for the first time adds", value: added, unit: "s", atMost: 2 });
  },
});
