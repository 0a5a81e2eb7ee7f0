import assert from "node:assert/strict";
import { defineCase, quantile } from "../harness/case.ts";
import { maskPayment, type Payment, payments } from "../jobs/payments.ts";
import { openExtism, packColumn, unpackColumn } from "../peers/extism.ts";

const BATCH_ROWS = 16_384;
const [MAIN, WORKER, PLAIN] = ["Extism, main thread", "Extism, worker", "plain JavaScript"];
const [JSON_BATCHES, PACKED] = ["Extism, JSON batches", "Extism, one column packed by hand"];

export default defineCase({
  title: "mask through the library, limits on, one call at a time",
  async run(bench) {
    const { Batch, createHost } = await bench.library();
    const host = await createHost();
    const mask = await host.open("mask", { with: { columns: ["card"] } });
    const [onMain, inWorker] = [
      await openExtism(bench.folder, "main thread"),
      await openExtism(bench.folder, "worker"),
    ];

    const objects = Array.from({ length: bench.scaled(64) }, (_, seed) => payments(BATCH_ROWS, seed));
    const rows = objects.length * BATCH_ROWS;
    const cardsOf = (batch: Payment[]) => batch.map(({ card }) => card);
    const withCards = (batch: Payment[], cards: string[]) =>
      batch.map(({ fare, tip }, row) => ({ card: cards[row], fare, tip }));

    // Like a stream, a contender drops each result but the last, which the check reads.
    const last = objects[objects.length - 1];
    const checks: (() => void)[] = [];
    const check = () => {
      for (const each of checks.splice(0)) each();
    };
    function each<In, Out>(inputs: In[], work: (input: In) => Out | Promise<Out>, toRows: (out: Out) => unknown) {
      let output: Out;
      checks.push(() => assert.deepEqual(toRows(output), last.map(maskPayment)));
      return async () => {
        for (const input of inputs) output = await work(input);
      };
    }
    const asIs = (out: unknown) => out;
    const unpacked = (out: Uint8Array) => withCards(last, unpackColumn(out));

    const batches = objects.map((batch) => Batch.fromRows(batch));
    const packed = objects.map(cardsOf).map(packColumn);
    const onColumns = await bench.compare({
      name: "mask on columns",
      rows,
      contenders: {
        Sluiceway: each(
          batches,
          (batch) => mask.process(batch),
          ({ out }) => out.toRows(),
        ),
        [MAIN]: each(packed, onMain.maskColumn, unpacked),
        [WORKER]: each(packed, inWorker.maskColumn, unpacked),
        [PLAIN]: each(objects, (batch) => batch.map(maskPayment), asIs),
      },
      check,
      // A round of ours is so short that the first twenty go by while V8 still compiles the path of a call.
      rounds: 61,
      targets: [
        { of: "Sluiceway", over: MAIN, atLeast: 20 },
        { of: "Sluiceway", over: WORKER, atLeast: 20 },
        { of: "Sluiceway", over: PLAIN, atLeast: 2 },
      ],
    });

    const early = rows / quantile(onColumns.Sluiceway.samples.slice(0, 5), 0.5) / 1e6;
    bench.figure({ name: "mask on columns, in the first five rounds", value: early, unit: "million rows/s" });

    const byHand = async (batch: Payment[]) =>
      withCards(batch, unpackColumn(await onMain.maskColumn(packColumn(cardsOf(batch)))));
    await bench.compare({
      name: "mask on row objects",
      rows,
      contenders: {
        Sluiceway: each(objects, async (batch) => (await mask.process(Batch.fromRows(batch))).out.toRows(), asIs),
        [JSON_BATCHES]: each(objects, onMain.maskRows, asIs),
        [PACKED]: each(objects, byHand, asIs),
      },
      check,
      targets: [
        { of: "Sluiceway", over: JSON_BATCHES, atLeast: 3 },
        { of: "Sluiceway", over: PACKED },
      ],
    });
    await Promise.all([host.close(), onMain.close(), inWorker.close()]);
  },
});
