import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { query } from "../sql/support.ts";

function passesLuhn(card) {
  const digits = [...card].reverse().map((digit, at) => Number(digit) * (1 + (at % 2)));
  return card !== "" && digits.reduce((sum, digit) => sum + (digit > 9 ? digit - 9 : digit), 0) % 10 === 0;
}

test("plugin functions in SQL agree with plain JavaScript on the taxi file", async () => {
  const content = readFileSync(join(process.env.SLUICEWAY_DATA, "taxi/nyc_taxi_data.csv"));
  const logs = {};
  for (const ride of parse(content, { columns: true }).filter((each) => passesLuhn(each.credit_card)))
    logs[ride.payment_type] = [...(logs[ride.payment_type] ?? []), Math.log(Number(ride.fare_amount))];
  expect(Object.values(logs).flat()).toHaveLength(2433);
  const expected = Object.entries(logs).map(([type, all]) => [
    type,
    expect.closeTo(Math.exp(all.reduce((sum, log) => sum + log) / all.length), 9),
  ]);

  const rows = await query(content, {
    query:
      "select payment_type, geometric_mean(fare_amount::double) from input where luhn_valid(credit_card) group by 1",
    functions: ["functions"],
  });
  expect(Object.fromEntries(rows.map(Object.values))).toEqual(Object.fromEntries(expected));
});
