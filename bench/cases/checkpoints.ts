import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { defineCase } from "../harness/case.ts";
import { Headline } from "../jobs/headline.ts";

const [WITH, WITHOUT] = ["Sluiceway, with checkpoints", "Sluiceway, without"];

export default defineCase({
  title: "What checkpoints cost",
  async run(bench) {
    // 1 GB, so that the run is long enough to take some on its way. The state is on disk, where it would be.
    const rows = bench.scaled(5_000_000);
    const job = new Headline(bench, await bench.rides(rows));
    const state = mkdtempSync(join(tmpdir(), "sluiceway-bench-state-"));
    const timings = await bench.compare({
      name: "Headline job, 1 GB",
      rows,
      contenders: { [WITH]: job.sluiceway(WITH, "--state", state, "--reset"), [WITHOUT]: job.sluiceway(WITHOUT) },
      prepare: job.prepare,
      check: () => job.check(WITH, WITHOUT),
    });
    rmSync(state, { recursive: true });
    const cost = 100 * (timings[WITH].seconds / timings[WITHOUT].seconds - 1);
    bench.figure({ name: "Time added by checkpoints", value: cost, unit: "%", atMost: 10 });
  },
});
