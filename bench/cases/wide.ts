import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { defineCase } from "../harness/case.ts";

const COLUMNS = 20_000;

export default defineCase({
  title: "One row of 20,000 columns, one of them masked",
  async run(bench) {
    const pipeline = (count: number): string => {
      const numbers = [...Array(count).keys()];
      const lines = ["c", "value"].map((prefix) => `${numbers.map((at) => prefix + at).join()}\n`);
      writeFileSync(join(bench.folder, `${count}.csv`), lines.join(""));
      return bench.pipeline(`wide-${count}`, {
        rows: { use: "read", with: { path: `${count}.csv`, header: true } },
        masked: { use: "mask", with: { columns: "c1" } },
        out: { use: "write", with: { path: `out-${count}.csv` } },
      });
    };
    const [narrow, wide] = [pipeline(COLUMNS / 10), pipeline(COLUMNS)];
    const { plan, once, tenfold } = await bench.compare({
      name: "wide",
      contenders: {
        plan: () => bench.sluiceway(["validate", wide]),
        once: () => bench.sluiceway(["run", narrow]),
        tenfold: () => bench.sluiceway(["run", wide]),
      },
      check() {
        const row = readFileSync(join(bench.folder, `out-${COLUMNS}.csv`), "utf8")
          .split("\n")[1]
          .split(",");
        assert.deepEqual([row.length, row[1]], [COLUMNS, "xxlue1"]);
      },
    });
    bench.figure({ name: "planning 20,000 columns", value: plan.seconds, unit: "s", atMost: 2 });
    bench.figure({ name: "ten times the columns: time", value: tenfold.seconds / once.seconds, unit: "×", atMost: 11 });
  },
});
