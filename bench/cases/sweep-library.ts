import { defineCase } from "../harness/case.ts";
import { sweep } from "../harness/sweep.ts";
import { throughLibrary } from "../jobs/library.ts";
import { jsonOf, maskedOf, SHAPES, stepsOf } from "../jobs/shapes.ts";
import { maskRows } from "../peers/careful.mjs";

export default defineCase({
  title: "Each shape through the library, beside plain JavaScript on row objects",
  async run(bench) {
    const host = await (await bench.library()).createHost();
    for (const shape of bench.chosen(SHAPES)) {
      const session = await host.openPipeline({ steps: stepsOf(shape) });
      const masked = maskedOf(shape);
      await sweep(bench, shape, (rows) =>
        throughLibrary(bench, session, JSON.parse(jsonOf(shape, rows)), (given) =>
          maskRows(given, masked, shape.dirty),
        ),
      );
      await session.close();
    }
    await host.close();
  },
});
