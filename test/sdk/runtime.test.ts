import { expect, test } from "vitest";
import { decodeDocument } from "../../host/src/batch/codec.ts";
import { Batch } from "../../host/src/index.ts";
import { hostWith } from "../plugins/support.ts";
import { answers, PROBE } from "./probe.ts";

const ONE_ROW = Batch.fromRows([{ a: "x" }]);

test("texts and decimals kept in fields, arrays and maps stay right, in memory that does not grow", async () => {
  const step = await (await hostWith()).open(PROBE, { with: { job: "remember" } });
  const latest = new Map<string, string>();
  const totals = new Map<string, number>();
  const texts: string[] = [];
  const pages: number[] = [];
  for (let call = 0; call < 400; call++) {
    const rows = Array.from({ length: 1 + (call % 90) }, (_, row) => ({
      key: `k${(call * 31 + row * 7) % 500}`,
      text: `${"é".repeat((call * row) % 300)}${call}/${row}`,
      amount: String(row),
    }));
    const expected = rows.map(({ key, text, amount }) => {
      totals.set(key, (totals.get(key) ?? 0) + Number(amount));
      const recent = texts.slice(-3).map((earlier) => `${earlier.slice(-2)}!`);
      const said = { total: String(totals.get(key)), recent, latest: latest.get(key), chained: texts.at(-2) };
      latest.set(key, text);
      texts.push(text);
      return said;
    });
    const { answer } = (await step.process(Batch.fromRows(rows))).out.toColumns();
    const said = answer.map((bytes) => decodeDocument(bytes as Uint8Array) as { pages: number });
    pages.push(said[0].pages);
    expect(said.map(({ pages: _, ...rest }) => rest)).toEqual(expected);
  }
  await step.close();
  expect(pages.at(-1)).toBe(pages[200]);
});

test("fail ends the step with the plugin's own code", async () => {
  await expect(answers("fail", ONE_ROW)).rejects.toMatchObject({ code: "own-code" });
});

test("retry has the host make the same call again", async () => {
  expect(await answers("retry", ONE_ROW)).toEqual([3]);
});

test("a throw shows its message and its line", async () => {
  await expect(answers("throw", ONE_ROW)).rejects.toThrow(/The author's own words\. \(probe\.as\.ts:\d+\)/);
});

test("reading past the batch is a trap, not other memory", async () => {
  await expect(answers("overrun", ONE_ROW)).rejects.toThrow(/The row is not in this batch/);
});

test.each([
  ["cover uncopied", /after `copyAll`/],
  ["cover twice", /in rising order/],
  ["cover too much", /fewer bytes/],
])("to %s is a trap, and never uncovers a row", async (job, message) => {
  await expect(answers(job, ONE_ROW)).rejects.toThrow(message);
});

test("running out of memory is told apart from other traps", async () => {
  await expect(answers("hoard", ONE_ROW)).rejects.toMatchObject({ code: "plugin-memory" });
});

test("comparing a text with strings takes no memory", async () => {
  expect(await answers("literals", Batch.fromRows([{ a: "São Paulo 🌆" }]))).toEqual([[4 * 200_000, 0]]);
});
