import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { Batch } from "../../host/src/index.ts";
import { planPipeline } from "../../host/src/pipeline/plan/planner.ts";
import { testHost } from "../support/run.ts";

vi.mock("../../host/src/pipeline/plan/planner.ts", { spy: true });

async function opened(options = {}) {
  const host = await testHost({ workers: 2, ...options });
  return { host, csv: await (await host.open("mask", { with: { columns: "a" } })).openFormat("csv") };
}

const outcome = (call) =>
  call.then(
    (batch) => [batch.schema, batch.toRows()],
    ({ problems: [{ code, line }] }) => [code, line],
  );

test("an open format reads each document as `parse` does, whatever came before it", async () => {
  const { host, csv } = await opened({ batchBytes: 16 });
  const cell = fc.constantFrom("a", "B", "", "12", '"x,\ny"', '5" pipe', "é", '"open');
  const document = fc
    .tuple(fc.integer({ min: 1, max: 3 }), fc.constantFrom(",", ";", "\t"), fc.constantFrom("\n", "\r\n"))
    .chain(([width, separator, end]) =>
      fc
        .array(fc.array(cell, { minLength: width, maxLength: width }), { maxLength: 8 })
        .map((rows) => Buffer.from(rows.map((row) => row.join(separator)).join(end))),
    );
  const same = async (bytes) => {
    // An open format stops at the first bad record, as a run does, where `parse` goes on.
    const steps = { rows: { use: "read" }, out: { use: "write" } };
    const parsing = host
      .run({ steps }, { inputs: { rows: [bytes] }, outputs: { out() {} } })
      .then(async () => (await host.parse(bytes, "csv")).out);
    const expected = await outcome(parsing);
    expect(await outcome(csv.parse(bytes))).toEqual(expected);
  };
  await fc.assert(fc.asyncProperty(document, same), { seed: 3, numRuns: 40 });
  await same(Buffer.from("a,b\n1,2\n1,2\n1,2,3\n"));
  await same(Buffer.from("a,b\n1,2\n"));
});

test("it writes each batch as `format` does, with more schemas than it keeps", async () => {
  const { host, csv } = await opened({ batchRows: 2 });
  for (let at = 0; at < 20; at++) {
    const rows = Array.from({ length: (at % 5) + 1 }, (_, n) => ({
      [`c${at % 18}`]: n,
      text: 'say "a,b"',
      none: null,
    }));
    const batch = Batch.fromRows(rows);
    expect(String(await csv.export(batch))).toBe(String(await host.format(batch, "csv")));
  }
  expect(String(await csv.export(await csv.parse(Buffer.from("a,b\n"))))).toBe("a,b\n");
});

test("documents that arrive together do not cross, and are not planned for", async () => {
  const { csv } = await opened();
  const again = async (text) => String(await csv.export(await csv.parse(Buffer.from(text))));
  await again("a,b\n0,0\n");
  vi.mocked(planPipeline).mockClear();
  const texts = Array.from({ length: 30 }, (_, n) => `a,b\n${n},x\n`);
  expect(await Promise.all(texts.map(again))).toEqual(texts);
  expect(planPipeline).not.toHaveBeenCalled();
});
