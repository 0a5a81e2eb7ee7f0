import fc from "fast-check";
import { expect, test } from "vitest";
import { countItems } from "../../host/src/capabilities/items.ts";
import { RowIndex } from "../../host/src/capabilities/storage/row-index.ts";

function counted() {
  const quota = { used: 0, charge: (bytes) => (quota.used += bytes), refund: (bytes) => (quota.used -= bytes) };
  return { quota, index: new RowIndex(quota) };
}

const text = (bytes) => bytes && Buffer.from(bytes).toString();

test("agrees with a list and a map", () => {
  const change = fc.tuple(fc.option(fc.string({ maxLength: 2 })), fc.string());
  const check = (changes) => {
    const { index } = counted();
    const rows = [];
    const keys = new Map();
    for (const [key, value] of changes) {
      if (key === null) index.append(Buffer.from(value));
      else index.put(Buffer.from(key), Buffer.from(value));
      if (key !== null && !keys.has(key)) keys.set(key, rows.length);
      rows[keys.get(key) ?? rows.length] = value;
    }
    expect([...rows, undefined].map((_, row) => text(index.byRow(row)))).toEqual([...rows, undefined]);
    expect([...keys.keys()].map((key) => text(index.byKey(Buffer.from(key))))).toEqual(
      [...keys.values()].map((row) => rows[row]),
    );
    expect(index.byKey(Buffer.from("absent"))).toBeUndefined();
  };
  fc.assert(fc.property(fc.array(change, { maxLength: 800, size: "max" }), check), { seed: 1, numRuns: 25 });
});

test("finds rows that have spilled, in any order, and gives the disk back", () => {
  const { index, quota } = counted();
  const value = (row) => String(row).padEnd(row === 7 ? 9 * 2 ** 20 : 1000, ".");
  for (let row = 0; row < 20_000; row++) index.put(Buffer.from(`key ${row}`), Buffer.from(value(row)));
  expect(quota.used).toBeGreaterThan(16 * 2 ** 20);
  const wrong = [];
  for (let row = 0; row < 20_000; row++) if (text(index.byRow(row)) !== value(row)) wrong.push(row);
  for (let step = 0; step < 20_000; step++) {
    const row = (step * 7919) % 20_000;
    if (text(index.byKey(Buffer.from(`key ${row}`))) !== value(row)) wrong.push(row);
  }
  expect(wrong).toEqual([]);
  index.destroy();
  expect(quota.used).toBe(0);
});

test.each([[[]], [[1, 4]], [[0, 3]], [[0, 5]], [[0, 9, 4]]])("refuses the offsets %j for four bytes", (offsets) => {
  expect(() => countItems({ offsets: Uint32Array.from(offsets), bytes: new Uint8Array(4) })).toThrow("Offsets must");
});
