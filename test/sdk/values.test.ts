import fc from "fast-check";
import { expect, test } from "vitest";
import { Batch } from "../../host/src/index.ts";
import { SEEDED, sampleTable } from "../batch/arbitraries.ts";
import { columnAfter, runStep } from "../plugins/support.ts";
import { answers, PROBE } from "./probe.ts";

const pairs = (values: string[][]) => Batch.fromRows(values.map(([a, b = ""]) => ({ a, b })));

test("Text agrees with JavaScript's strings", async () => {
  const text = (maxLength: number) => fc.string({ unit: fc.constantFrom(..."aab Z\té€😀"), maxLength, size: "max" });
  const related = fc.tuple(text(40), text(2), text(2)).map(([stem, a, b]) => [stem + a, stem + b]);
  const values = fc.sample(fc.oneof(fc.tuple(text(70), text(3)), related), { ...SEEDED, numRuns: 3000 });
  const expected = values.map(([a, b]) => ({
    characters: [...a].length,
    first: [...a].slice(0, 3).join(""),
    last: [...a].slice(-3).join(""),
    trim: a.trim(),
    upper: a.toUpperCase(),
    lower: a.toLowerCase(),
    concat: a + b,
    order: Buffer.compare(Buffer.from(a), Buffer.from(b)),
    equal: a === b,
    indexOf: Buffer.from(a).indexOf(b),
    startsWith: a.startsWith(b),
    endsWith: a.endsWith(b),
    split: b ? a.split(b) : [a],
  }));
  expect(await answers("text", pairs(values))).toEqual(expected);
});

const ten = (power: number) => 10n ** BigInt(power);
const magnitude = (value: bigint) => (value < 0n ? -value : value);

/** The fraction `top / bottom` as text with `scale` digits after the point. */
function spell(top: bigint, bottom: bigint, scale: number): string {
  if (bottom === 0n) return "NaN";
  const rounded = (2n * magnitude(top) * ten(scale) + magnitude(bottom)) / (2n * magnitude(bottom));
  if (rounded >= ten(38)) return "NaN";
  const digits = String(rounded).padStart(scale + 1, "0");
  const sign = rounded > 0n && top < 0n !== bottom < 0n ? "-" : "";
  return sign + (scale > 0 ? `${digits.slice(0, -scale)}.${digits.slice(-scale)}` : digits);
}

test("Decimal agrees with exact fractions, on the fast path and the slow", async () => {
  const near = (edge: bigint) => fc.bigInt({ min: edge - 2n, max: edge });
  const size = fc.oneof(
    ...[2, 9, 18, 25, 38].map((digits) => fc.bigInt({ min: 0n, max: ten(digits) - 1n })),
    ...[2n ** 31n, 2n ** 63n + 1n, 2n ** 64n + 1n, ten(20), ten(38) - 1n].map(near),
  );
  const signed = fc.tuple(size, fc.boolean()).map(([value, negative]) => (negative ? -value : value));
  const scale = fc.oneof(fc.nat(5), fc.nat(38));
  const cases = fc.sample(fc.tuple(signed, scale, signed, scale), { ...SEEDED, numRuns: 10_000 });
  const expected = cases.map(([a, s, b, t]) => {
    const [x, y] = [a * ten(t), b * ten(s)];
    return {
      a: spell(a, ten(s), s),
      plus: spell(x + y, ten(s + t), Math.max(s, t)),
      minus: spell(x - y, ten(s + t), Math.max(s, t)),
      times: spell(a * b, ten(s + t), 4),
      dividedBy: spell(x, y, 4),
      round: spell(a, ten(s), 4),
      normalized: s > 0 ? spell(a, ten(s), s).replace(/\.?0*$/, "") : String(a),
      order: Number(x > y) - Number(x < y),
      fits: magnitude(a) < ten(20),
    };
  });
  const input = pairs(cases.map(([a, s, b, t]) => [spell(a, ten(s), s), spell(b, ten(t), t)]));
  expect(await answers("decimal", input)).toEqual(expected);
});

test("Decimal.parse takes numbers and nothing else", async () => {
  const good = { " +1.50 ": "1.50", "-.5": "-0.5", "5.": "5", "1E3": "1000", "25e-4": "0.0025", "-0": "0" };
  const bad = [
    "",
    ".",
    "-",
    "1..2",
    "1e",
    "e1",
    "1e1.5",
    "1e99",
    "1e-39",
    "0x10",
    "1,5",
    "1".repeat(39),
    "9".repeat(500),
  ];
  const parsed = await answers("decimal", pairs([...Object.keys(good), ...bad].map((text) => [text])));
  expect(parsed).toEqual([...Object.values(good), ...bad.map(() => "NaN")].map((a) => ({ a })));
});

test("Moment agrees with Date, and refuses times that do not exist", async () => {
  const range = { min: new Date("0000-01-01T00:00:00Z"), max: new Date("9999-12-31T00:00:00Z"), noInvalidDate: true };
  const good = fc.sample(fc.date(range), { ...SEEDED, numRuns: 500 }).map((date) => date.toISOString());
  good.push("2024-02-29T01:02:03.500-05:30");
  const bad = [
    "",
    "2023-02-29",
    "2024-13-01",
    "24:00",
    "1:00",
    "2024-01-01T",
    "2024-01-01 10:00:00.",
    "10:00Z",
    "2024-01-01x",
  ];
  const expected = [...good.map((text) => spell(BigInt(Date.parse(text)), 1000n, 3)), ...bad.map(() => null)];
  expect(await answers("moment", pairs([...good, ...bad].map((text) => [text])))).toEqual(expected);
});

test("columns of every type go in and come out unchanged", async () => {
  const { schema, rows } = sampleTable(200);
  const input = Batch.fromRows(rows, schema);
  expect((await runStep(PROBE, { job: "copy" }, input)).out.toRows()).toEqual(input.toRows());
});

test("lists and structs are read and built item by item", async () => {
  const input = Batch.fromColumns({ numbers: [[1n, 2n], null, [], [7n]] });
  expect(await columnAfter(PROBE, { job: "nest" }, input, "facts")).toEqual([
    { sum: 3, odd: [true, false] },
    null,
    { sum: 0, odd: [] },
    { sum: 7, odd: [true] },
  ]);
});
