import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { defineCase } from "../harness/case.ts";
import { Headline } from "../jobs/headline.ts";

export default defineCase({
  title: "What counting fuel costs the headline job",
  async run(bench) {
    const rows = bench.scaled(5_000_000);
    const job = new Headline(bench, await bench.rides(rows));
    const grants = join(bench.folder, "fuel.yaml");
    const plugins = ["csv", "mask", "add-percent"].map((use) => [use, { limits: { fuel: 10_000_000_000 } }]);
    writeFileSync(grants, JSON.stringify({ plugins: Object.fromEntries(plugins) }));
    const { Metered, Plain } = await bench.compare({
      name: "Headline job, 1 GB, with a fuel limit on every plugin",
      rows,
      contenders: { Metered: job.sluiceway("Metered", "--grants", grants), Plain: job.sluiceway("Plain") },
      prepare: job.prepare,
      check: () => job.check("Metered", "Plain"),
    });
    const cost = 100 * (Metered.seconds / Plain.seconds - 1);
    bench.figure({ name: "Time that fuel adds", value: cost, unit: "%", atMost: 10 });
  },
});
