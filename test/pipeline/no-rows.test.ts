import { afterAll, expect, test } from "vitest";
import { Batch, createHost } from "../../host/src/index.ts";

const host = await createHost({ workers: 1 });
afterAll(() => host.close());

test("a list of no rows is answered with no rows, and has the columns of the last call", async () => {
  const mask = await host.open("mask", { with: { columns: ["card"] } });
  const first = await mask.process(Batch.fromRows([]));
  expect([first.out.toRows(), first.errors.toRows()]).toEqual([[], []]);
  await mask.process(Batch.fromRows([{ card: "4024007124352922" }]));
  const { out } = await mask.process(Batch.fromRows([]));
  expect([out.length, out.schema.map(({ name }) => name)]).toEqual([0, ["card"]]);
  await expect(mask.process(Batch.fromRows([{}]))).rejects.toMatchObject({ code: "unknown-column" });
});

test("it has every output of a step with expressions", async () => {
  const filter = await host.open("filter", { with: { where: "fare > 1" } });
  const names = Object.keys(await filter.process(Batch.fromRows([]))).sort();
  expect(names).toEqual(Object.keys(await filter.process(Batch.fromRows([{ fare: 2 }]))).sort());
});

test("it does not disturb a step with state", async () => {
  const sums = await host.open("aggregate", { with: { by: ["id"], values: { rows: { fn: "count" } } } });
  for (const rows of [[], [{ id: 1 }], [], [{ id: 1 }]]) await sums.process(Batch.fromRows(rows));
  expect((await sums.finish()).out.toRows()).toEqual([{ id: 1, rows: 2n }]);
});
