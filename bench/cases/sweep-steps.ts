import { defineCase } from "../harness/case.ts";
import { sweep } from "../harness/sweep.ts";
import { throughLibrary } from "../jobs/library.ts";
import { type Payment, payments } from "../jobs/payments.ts";
import { STEP_JOBS } from "../jobs/steps.ts";

export default defineCase({
  title: "Each transform through the library, beside plain JavaScript on row objects",
  async run(bench) {
    const host = await (await bench.library()).createHost();
    for (const job of bench.chosen(STEP_JOBS)) {
      const session = await host.open(job.name, { with: job.properties });
      await sweep(bench, job, (rows) =>
        throughLibrary(bench, session, payments(rows), (given) => job.plain(given as Payment[])),
      );
      await session.close();
    }
    await host.close();
  },
});
