import { expect, test } from "vitest";
import { read, saved } from "./files.ts";

// Enough that a parser pauses twice within its one chunk.
const BAD = 45_000;
const copybook = saved("digit.cpy", "       01 R.\n          05 A PIC 9.\n");

test.each([
  ["a.jsonl", `{"a":1}\n${"{\n".repeat(BAD)}{"a":2}\n`, {}],
  ["a.json", `[{"a":1},\n${'{"a":"\\ud800"},\n'.repeat(BAD)}{"a":2}]`, {}],
  ["a.txt", `1\n${"xx\n".repeat(BAD)}2`, { format: "fixed-width", widths: [1], names: ["a"], header: false }],
  ["a.dat", Uint8Array.from([0xf1, ...Array(BAD).fill(0x5c), 0xf2]), { format: "copybook", copybook }],
])("%s keeps its good records and every line, among very many bad ones", async (name, content, settings) => {
  const { rows, errors } = await read(name, content, settings, { batchBytes: 2 ** 21 });
  expect(rows.map((row) => Number(Object.values(row)[0]))).toEqual([1, 2]);
  expect([errors.length, errors.find(({ line }, at) => line !== at + 2)]).toEqual([BAD, undefined]);
});
