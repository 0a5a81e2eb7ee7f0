import fc from "fast-check";
import { expect, test } from "vitest";
import { outcome, read, SPLITS, saved } from "./files.ts";

function decode(book: string, hex: string, settings = {}, split = {}) {
  const bytes = Buffer.from(hex.replaceAll(" ", ""), "hex");
  return read("a.dat", bytes, { format: "copybook", copybook: saved("a.cpy", book), ...settings }, split);
}

test.each([
  ["PIC X(4)", "c1 81 40 00", '"Aa"'],
  ["PIC X(2)", "4a 9f", '"Ä€"', { "code-page": "cp1141" }],
  ["PIC X(2)", "c1 40", '"A "', { trim: "none" }],
  ["PIC S9(3)V9", "f0 f1 f2 d3", "-12.3"],
  ["PIC S9.99", "f1 4b f2 d3", "-1.23"],
  ["PIC S99 SIGN LEADING", "d1 f2", "-12"],
  ["PIC S99 SIGN IS TRAILING SEPARATE CHARACTER", "f1 f2 60", "-12"],
  ["PIC S99", "31 4b", "-12", { "code-page": "ascii" }],
  ["PIC 99", "40 40", "null"],
  ["PIC S9(3)V99 COMP-3", "12 34 5d", "-123.45"],
  ["PIC 9(37) PACKED-DECIMAL", `${"99".repeat(18)}9f`, "9".repeat(37)],
  ["PIC VPP9 COMP-3", "5f", "0.005"],
  ["PIC 9PP", "f5", "500"],
  ["PIC S9(4) COMP", "ff fe", "-2"],
  ["PIC S9(7)V99 USAGE IS COMPUTATIONAL", "ff ff ff 9c", "-1.00"],
  ["PIC 9(18) COMP-5", "ff".repeat(8), "18446744073709551615"],
  ["PIC $Z,ZZ9.99CR", "5b f1 6b f2 f3 f4 4b f5 f0 c3 d9", "-1234.50"],
  ["COMP-1", "c2 76 a0 00", "-118.625"],
  ["COMP-2", "3f f8 00 00 00 00 00 00", "1.5", { floats: "ieee" }],
  ["PIC 9 OCCURS 2 TIMES INDEXED BY I", "f1 f2", "[1,2]"],
])("%s reads %s as %s", async (clauses, hex, expected, settings = {}) => {
  expect((await decode(`01 R.\n 05 A-B ${clauses}.`, hex, settings)).text).toBe(`{"A_B":${expected}}\n`);
});

test("sequence numbers, comments, conditions, values and FILLER take no column", async () => {
  const lines = [
    "000100 01  REC.",
    "000200*    05 OLD PIC X.",
    "000300     05 KIND PIC X VALUE 'A. B'.",
    "000400        88 OK VALUE 'Y' 'N'.",
    "000500     05 FILLER PIC X(2).",
    "000600     05 PART COMP-3.",
    "000700        10 SUM PIC 9.",
  ];
  const book = lines.map((line) => `${line.padEnd(72)}PAYROLL1`).join("\r\n");
  expect((await decode(book, "e8 00 00 7f")).rows).toEqual([{ KIND: "Y", PART: { SUM: 7 } }]);
});

test("a view that the bytes do not suit is null under REDEFINES, and a rejected row elsewhere", async () => {
  const { rows, errors } = await decode(
    "01 R. 05 T PIC XX. 05 N REDEFINES T PIC 99. 05 M PIC 9.",
    "c1 c1 f1  f1 f2 f3  f1 f2 5c",
  );
  expect(rows).toEqual([
    { T: "AA", N: null, M: 1 },
    { T: "12", N: 12, M: 3 },
  ]);
  expect(errors).toMatchObject([{ code: "bad-number", line: 3, record: "f1f25c" }]);
});

const COUNTED = "01 R. 05 N PIC 9. 05 L PIC X OCCURS 0 TO 3 DEPENDING ON N. 05 Z PIC X.";
const COUNTED_ROWS = [
  { N: 1, L: ["A"], Z: "Z" },
  { N: 2, L: ["B", "C"], Z: "Z" },
];

test.each(SPLITS)("OCCURS DEPENDING ON is read from each kind of record, in chunks of %j", async (split) => {
  const variable = "0007 0000 f1 c1 e9  0008 0000 f2 c2 c3 e9";
  const files = { fixed: "f1 c1 40 40 e9  f2 c2 c3 40 e9", variable, blocked: `0013 0000 ${variable}` };
  for (const [records, hex] of Object.entries(files)) {
    expect((await decode(COUNTED, hex, { records }, split)).rows).toEqual(COUNTED_ROWS);
  }
});

test("a file that does not suit the copybook says so", async () => {
  expect((await decode(COUNTED, "f4 c1 c1 c1 e9")).errors).toMatchObject([{ code: "bad-count" }]);
  await expect(decode(COUNTED, "f1 c1 40 40 e9 f1")).rejects.toThrow("5 bytes a record");
  expect(await outcome(decode(COUNTED, "f1 c1 40 40 e9", { records: "variable" }))).toBe("bad-descriptor");
});

test.each([
  ["01 R.\n05 A PIC X\n05 B PIC X.", "Line 2"],
  ["01 R.\n05 A PIC 9 COMP SYNC.", "SYNC"],
  ["01 R.\n05 A PIC X OCCURS 2 DEPENDING ON B.", "B is no whole number"],
  ["01 R.\nCOPY OTHER.", "COPY"],
  ["01 R. 05 A OCCURS 999999. 10 B PIC X(999999).", "32 MiB"],
])("the copybook %j is refused", async (book, reason) => {
  await expect(decode(book, "")).rejects.toThrow(reason);
});

test("any copybook and any bytes give rows or a clear refusal", async () => {
  const picture = fc.constantFrom("X(2)", "S9(3)", "9V9", "Z9-", "SP9", "9(20)", "X(", "S", "");
  const clause = fc.constantFrom(
    "",
    "",
    "",
    "COMP",
    "COMP-3",
    "COMP-5",
    "COMP-2",
    "OCCURS 2",
    "OCCURS 2 DEPENDING ON F0",
    "REDEFINES F0",
    "SIGN LEADING SEPARATE",
  );
  const items = fc.array(fc.tuple(picture, clause), { minLength: 1, maxLength: 3 });
  const property = fc.asyncProperty(
    items,
    fc.array(fc.uint8Array({ maxLength: 24 }), { maxLength: 30 }),
    async (fields, records) => {
      const book = fields.map(([pic, more], at) => `05 F${at} ${pic && `PIC ${pic}`} ${more}.`).join("\n");
      const hex = records.map((bytes) => Buffer.from([0, bytes.length + 4, 0, 0, ...bytes]).toString("hex")).join("");
      expect(["done", "bad-copybook"]).toContain(await outcome(decode(book, hex, { records: "variable" })));
    },
  );
  await fc.assert(property, { numRuns: 60, seed: 1 });
});

const PAIR = "01 R. 05 CODE PIC X(2). 05 NAME PIC X(2).";
const ascii = (text) => Buffer.from(text).toString("hex");

test.each([
  ["lines", ascii("AAaa\nBBbb\nCCcc\nDDdd\n"), { "code-page": "ascii" }],
  ["lines", ascii("AAaa\r\nBBbb\r\nCCcc\r\nDDdd"), { "code-page": "ascii" }],
  ["lines", "c1c18181 15 c2c28282 15 c3c38383 15 c4c48484 15", {}],
  ["variable", "00080000 c1c18181 00080000 c2c28282 00080000 c3c38383 00080000 c4c48484", {}],
  ["blocked", "00240000 00080000 c1c18181 00080000 c2c28282 00080000 c3c38383 00080000 c4c48484", {}],
])("a file that is not of fixed records asks for `records: %s`, which reads it", async (records, hex, settings) => {
  await expect(decode(PAIR, hex, settings)).rejects.toThrow(`records: ${records}`);
  for (const split of SPLITS) {
    const { rows } = await decode(PAIR, hex, { ...settings, records }, split);
    expect(rows.map(({ CODE, NAME }) => CODE + NAME)).toEqual(["AAaa", "BBbb", "CCcc", "DDdd"]);
  }
});

test("lines that lack their last spaces are filled up, and a long one is rejected", async () => {
  const [hex, settings] = [ascii("AA\nB\n\nCCc\nDDddd\n"), { "code-page": "ascii" }];
  await expect(decode(PAIR, hex, settings)).rejects.toThrow("records: lines");
  const { rows, errors, empty } = await decode(PAIR, hex, { ...settings, records: "lines" });
  expect(rows.map(({ CODE, NAME }) => `${CODE}|${NAME}`)).toEqual(["AA|", "B|", "CC|c"]);
  expect([errors.map(({ line, code }) => `${line} ${code}`), empty]).toEqual([["5 bad-record"], 1]);
});

test("a packed field that looks like a line end is none", async () => {
  const { rows } = await decode("01 R. 05 N PIC 999 COMP-3.", "150c 15 250c 15", { records: "lines" });
  expect(rows).toEqual([{ N: 150 }, { N: 250 }]);
});

test.each([
  ["its line end", `${PAIR} 05 FILLER PIC X.`, ascii("AAaa\nBBbb\n"), { "code-page": "ascii" }],
  ["its descriptor word", "01 R. 05 L PIC 9(4) COMP. 05 FILLER PIC XX. 05 A PIC X.", "00050000 c1 00050000 c2", {}],
])("a copybook that describes %s needs no setting", async (_, book, hex, settings) => {
  expect((await decode(book, hex, settings)).rows).toHaveLength(2);
});

test("ASCII text is not taken for EBCDIC", async () => {
  await expect(decode(PAIR, ascii("AAaaBBbb"))).rejects.toThrow("code-page: ascii");
});

test.each([
  ["+9999,99", "+0012,50", "12.50"],
  ["Z.ZZ9,999", "1.234,500", "1234.500"],
  ["S99,9", "12,5", "12.5"],
])("the picture %s asks for `decimal-point`", async (picture, text, value) => {
  const run = (settings) => decode(`01 R. 05 A PIC ${picture}.`, ascii(text), { "code-page": "ascii", ...settings });
  await expect(run({})).rejects.toThrow("decimal-point");
  expect((await run({ "decimal-point": "comma" })).text).toBe(`{"A":${value}}\n`);
});

test("a decimal comma under a picture with a point is no number", async () => {
  const { errors } = await decode("01 R. 05 A PIC ZZ9.99.", ascii(" 12,50"), { "code-page": "ascii" });
  expect(errors.map(({ code }) => code)).toEqual(["bad-number"]);
});
