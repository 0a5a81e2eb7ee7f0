import assert from "node:assert/strict";
import { defineCase } from "../harness/case.ts";
import { maskPayment, type Payment, payments } from "../jobs/payments.ts";
import { openExtism } from "../peers/extism.ts";

const [WORKER, MAIN] = ["Extism, worker", "Extism, main thread (no time limit)"];

export default defineCase({
  title: "One row a call through mask, limits on",
  async run(bench) {
    const { Batch, createHost } = await bench.library();
    const host = await createHost();
    const mask = await host.open("mask", { with: { columns: ["card"] } });
    const [inWorker, onMain] = [
      await openExtism(bench.folder, "worker"),
      await openExtism(bench.folder, "main thread"),
    ];

    const rows = payments(bench.scaled(20_000));
    const results: unknown[][] = [];
    const oneByOne = (call: (rows: Payment[]) => Promise<unknown[]>) => {
      const masked: unknown[] = [];
      results.push(masked);
      return async () => {
        for (const [index, row] of rows.entries()) [masked[index]] = await call([row]);
      };
    };
    await bench.compare({
      name: "mask, one row a call",
      rows: rows.length,
      contenders: {
        Sluiceway: oneByOne(async (one) => (await mask.process(Batch.fromRows(one))).out.toRows()),
        [WORKER]: oneByOne(inWorker.maskRows),
        [MAIN]: oneByOne(onMain.maskRows),
      },
      check() {
        for (const masked of results) assert.deepEqual(masked, rows.map(maskPayment));
      },
      targets: [
        { of: "Sluiceway", over: WORKER, atLeast: 2 },
        { of: "Sluiceway", over: MAIN },
      ],
    });
    await Promise.all([host.close(), inWorker.close(), onMain.close()]);
  },
});
