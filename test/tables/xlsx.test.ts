import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Batch } from "../../host/src/batch/batch.ts";
import { formatType } from "../../host/src/batch/schema.ts";
import { readTable, save, writeTable } from "./files.ts";
import { sheetXml, styled, workbook } from "./workbook.ts";

const PHONE = "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####";

const readSheet = async (rows: Parameters<typeof sheetXml>[0], properties = {}, options = {}) =>
  readTable(await workbook({ Data: sheetXml(rows) }, options), properties);

test.each([
  [["00501", "=1+1"], "text", ["00501", "=1+1"]],
  [[1, { xml: "><v>228930314431312345</v>" }], "int64", [1n, 228930314431312345n]],
  [[1, { xml: "><f>A2+0.1</f><v>1.1000000000000001</v>" }, { xml: 't="str"><f>""</f><v/>' }], "float64", [1, 1.1]],
  [[{ xml: 't="b"><v>1</v>' }], "bool", [true]],
  [[styled(45360, "d/m/yyyy"), styled(59, "d/m/yyyy")], "date", ["2024-03-09", "1900-02-28"]],
  [[styled(0.586805555555555, "[$-409]h:mm AM/PM")], "time", ["14:05:00"]],
  [[styled(45360.5, "d/m/yyyy")], "timestamp", ["2024-03-09T12:00:00"]],
  [[{ xml: 't="d"><v>2024-03-09T14:05:00Z</v>' }], "timestamp", ["2024-03-09T14:05:00"]],
  [[styled(501, "00000")], "text", ["00501"]],
  [[styled(5011234, "00000\\-0000"), styled(12345678, "000\\-00\\-0000")], "text", ["00501-1234", "012-34-5678"]],
  [[5551234, 2125551234].map((n) => styled(n, PHONE)), "text", ["555-1234", "(212) 555-1234"]],
  [[styled(7, '"INV-"0000'), styled(123456, "000")], "text", ["INV-0007", "123456"]],
  [[styled(612345678, '0#" "##" "##" "##" "##')], "text", ["06 12 34 56 78"]],
  [["#\\ ##0", '0" kg"', '"$"00', "0;\\-0", "#,##0_);(#,##0)"].map((f) => styled(5, f)), "int64", Array(5).fill(5n)],
  [[styled(1.5, "[h]:mm")], "text", ["36:00:00"]],
  [[styled(1.5, '0.0 "days"')], "float64", [1.5]],
  [[1.5, { xml: 't="e"><v>#N/A</v>' }, styled(45360, "d/m/yyyy")], "text", ["1.5", "#N/A", "2024-03-09"]],
  [["&#128512;&amp;_x000D__x005F_x0041_"], "text", ["😀&\r_x0041_"]],
])("cells become what a person sees (%#)", async (cells, type, values) => {
  const { schema, rows } = await readSheet([["a"], ...cells.map((cell) => [cell])]);
  expect([formatType(schema[0].type), rows.map(({ a }) => a)]).toEqual([type, values]);
});

test("shared strings are joined from their runs, without phonetic guides", async () => {
  const strings = "<si><t>a</t></si><si>\n<r><t>東</t></r>\n<r><t>京</t></r><rPh><t>とうきょう</t></rPh></si>";
  const { rows } = await readSheet([[{ xml: 't="s"><v>0</v>' }], [{ xml: 't="s"><v>1</v>' }]], {}, { strings });
  expect(rows).toEqual([{ a: "東京" }]);
});

test("dates may count from 1904", async () => {
  const { rows } = await readSheet([["a"], [styled(43898, "d/m/yyyy")]], {}, { settings: 'date1904="1"' });
  expect(rows).toEqual([{ a: "2024-03-09" }]);
});

test("a number among text is spelled for the locale that will read it", async () => {
  const { schema, rows } = await readSheet([["a"], [1.234], ["2,5"]], { locale: "de-DE" });
  expect([schema[0].untyped, rows]).toEqual([true, [{ a: "1,234" }, { a: "2,5" }]]);
});

const REPORT = [["Sales"], ["Made", "today"], [], [null, "id", null, "id"], [null, 1, 2, 3, 4], [], [null, 5]];

test("titles, margins and empty rows are left out and reported", async () => {
  const { found, rows, batches } = await readSheet(REPORT.with(3, [null, "id", null, "id", "n"]));
  expect(found).toEqual({ table: "Data", skip: 3 });
  expect(rows).toEqual([
    { id: 1n, column_2: 2n, id_2: 3n, n: 4n },
    { id: 5n, column_2: null, id_2: null, n: null },
  ]);
  expect(batches).toMatchObject([{ skipped: 1, origin: { lines: Int32Array.of(5, 7) } }]);
});

test("the header, the rows to skip and empty rows can be set", async () => {
  const { rows } = await readSheet(REPORT, { header: false, skip: 4, "empty-rows": "keep" });
  expect(rows.map((row) => row.column_1)).toEqual([1n, null, 5n]);
});

test("a header with a blank first name is not taken for a title", async () => {
  expect(
    (
      await readSheet([
        [null, "n"],
        ["a", 1],
      ])
    ).rows,
  ).toEqual([{ column_1: "a", n: 1n }]);
});

test("sheets are tables, and the first visible one is the default", async () => {
  const path = await workbook({
    Hidden: sheetXml([["h"]]),
    One: sheetXml([
      ["a", "b"],
      [1, 2],
    ]),
    Two: sheetXml([["b"]]),
  });
  expect(await readTable(path)).toMatchObject({ rows: [{ a: 1n }], tables: ["Hidden", "One", "Two"] });
  expect(await readTable(path, { table: "two" })).toMatchObject({ schema: [{ name: "b" }] });
  await expect(readTable(path, { table: "Tow" })).rejects.toThrow('Did you mean "Two"?');
});

test("one column is the table when the other sheets are empty", async () => {
  const path = await workbook({ One: sheetXml([["sku"], ["A1"]]), Two: sheetXml([]) });
  expect((await readTable(path)).rows).toEqual([{ sku: "A1" }]);
});

test("a formula's 0 is a result only in a workbook that was calculated", async () => {
  const rows = [["a"], [{ xml: "><f>1-1</f><v>0</v>" }]];
  expect((await readSheet(rows)).rows).toEqual([{ a: 0n }]);
  await expect(readSheet(rows, {}, { calculation: 'fullCalcOnLoad="1"' })).rejects.toThrow("no saved result");
});

test("`nulls` leave a column its type", async () => {
  const { rows } = await readSheet([["a"], [1], ["NA"], [{ xml: 't="e"><v>#N/A</v>' }]], { nulls: ["NA", "#N/A"] });
  expect(rows).toEqual([{ a: 1n }, { a: null }, { a: null }]);
});

test("a cover sheet is not taken for the table", async () => {
  const path = await workbook({ Cover: sheetXml([["Sales"], ["March"]]), Data: sheetXml([["a"], [1]]) });
  await expect(readTable(path)).rejects.toThrow('Set "table" to one of: "Cover", "Data".');
  expect((await readTable(path, { table: "Cover" })).rows).toEqual([{ Sales: "March" }]);
});

test.each(
  [
    [sheetXml([["a"], [{ xml: "><f>1+1</f><v/>" }]]), "formula in cell A2 has no saved result"],
    [sheetXml([]), 'sheet "Data" has no values'],
    [sheetXml([["a"], [1]]).slice(0, -20), "damaged"],
    ['<worksheet><row r="2000000"/></worksheet>', "out of place"],
    ['<!DOCTYPE a [<!ENTITY b "c">]><worksheet>&b;</worksheet>', "undefined entity"],
    [`<worksheet>${" ".repeat(9 << 20)}</worksheet>`, "over 8 MiB"],
    ["<a>".repeat(100), "nests more than"],
    ["<a/>".repeat(17 << 20), "unpacks to over 200 times"],
  ].map(([xml, message]) => ({ xml, message })),
)("a bad sheet is refused: $message", async ({ xml, message }) => {
  await expect(readTable(await workbook({ Data: xml }))).rejects.toThrow(message);
});

test("a changed byte, or a file that is no zip, is refused", async () => {
  const bytes = readFileSync(await workbook({ Data: sheetXml([["a"], [12345]]) }, { compress: false }));
  await expect(readTable(save("changed.xlsx", bytes.with(bytes.indexOf("12345"), 0x39)))).rejects.toThrow("checksum");
  await expect(readTable(save("text.xlsx", "a,b\n"))).rejects.toThrow("not an xlsx workbook");
});

test("what a spreadsheet would change is written as text", async () => {
  const columns = { id: [228930314431312345n], old: ["1899-01-01"], fine: ["2024-03-09T14:05:00.000001"], n: [7n] };
  const path = await writeTable("exact.xlsx", Batch.fromColumns(columns, { old: "date", fine: "timestamp" }));
  expect((await readTable(path)).rows).toEqual([
    { id: "228930314431312345", old: "1899-01-01", fine: "2024-03-09T14:05:00.000001", n: 7n },
  ]);
});

test("what a sheet cannot hold is refused", async () => {
  await expect(writeTable("a.xlsx", Batch.fromColumns({ a: ["x".repeat(32_768)] }))).rejects.toThrow("32767");
  const tall = Batch.fromColumns({ a: new Int32Array(1 << 20) });
  await expect(writeTable("a.xlsx", tall, {}, tall.length)).rejects.toThrow("at most 1048576 rows");
  await expect(writeTable("a.xlsx", tall, { table: "a/b" })).rejects.toThrow("A sheet's name");
});
