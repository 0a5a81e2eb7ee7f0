import { expect, test } from "vitest";
import { read, SPLITS } from "./files.ts";

const TABLE = "name,city,total\nAnn,Oslo,1\nBob,Rome,2\n";
const ROWS = [
  { name: "Ann", city: "Oslo", total: "1" },
  { name: "Bob", city: "Rome", total: "2" },
];

test.each([
  ["semicolons", TABLE.replaceAll(",", ";"), { delimiter: ";" }],
  ["tabs", TABLE.replaceAll(",", "\t"), { delimiter: "tab" }],
  ["bars", TABLE.replaceAll(",", "|"), { delimiter: "|" }],
  ["a sep= line", `sep=:\r\n${TABLE.replaceAll(",", ":")}`, { delimiter: ":", skip: 1 }],
  ["a byte-order mark before a quoted name", `\ufeff${TABLE.replace("name", '"name"')}`, {}],
  ["bare CRs", TABLE.replaceAll("\n", "\r"), {}],
  ["a title", `Sales\n${TABLE}`, { skip: 1 }],
  ["a title with a comma", `Sales, March 2024\n${TABLE}`, { skip: 1 }],
  ["padded titles and a blank row", `Sales,,\n"By city, in euros",,\n,,\n${TABLE}`, { skip: 3 }],
  ["a block of facts", `Account:,42\nExported:,2024-01-31\n\n${TABLE}`, { skip: 3 }],
  ["headings over the names", `,Where,\n${TABLE}`, { skip: 1 }],
  ["comments", `# Made nightly, by cron, in UTC\n#\n${TABLE}`, { skip: 2 }],
  ["blank lines first", `\n\n${TABLE}`, { skip: 2 }],
  ["a space after each comma", TABLE.replace("Oslo", '"Oslo"').replaceAll(",", ", "), { "skip-spaces": true }],
  ["a delimiter after each line", TABLE.replaceAll("\n", ",\n"), { "trailing-delimiter": true }],
  ["a delimiter after each row", TABLE.replace(/(\d)\n/g, "$1,\n"), { "trailing-delimiter": true }],
  ["a delimiter after the header", TABLE.replace("\n", ",\n"), { "trailing-delimiter": true }],
])("a file with %s reads the same, and so it does with what was found set", async (_, content, expected) => {
  const { rows, errors, found } = await read("a.csv", content);
  expect({ rows, errors, found }).toEqual({ rows: ROWS, errors: [], found: { delimiter: ",", ...expected } });
  expect((await read("a.csv", content, found)).rows).toEqual(ROWS);
});

test.each([
  ["decimal commas", "a;b\n1,5;2,5\n", [{ a: "1,5", b: "2,5" }]],
  ["a comma in every line", "name;sum, EUR\nAnn;1,5\n", [{ name: "Ann", "sum, EUR": "1,5" }]],
  ["semicolons in values", "a,b\nx;y;z,1\n", [{ a: "x;y;z", b: "1" }]],
  ["spaces in rows only", "a,b\n1, 2\n", [{ a: "1", b: " 2" }]],
  ["a header that starts with #", "#,name\nx,y\n", [{ "#": "x", name: "y" }]],
  ["a blank first name", ",a\nx,y\n", [{ column_1: "x", a: "y" }]],
  [
    "a blank last name over values",
    "a,\n1,2\n3,4\n",
    [
      { a: "1", column_2: "2" },
      { a: "3", column_2: "4" },
    ],
  ],
  ["repeated names", "a,a,a_2\n1,2,3\n", [{ a: "1", a_3: "2", a_2: "3" }]],
  ["years under a title", "Sums,,\n,,\nYear,2020,2021\nx,1,2\n", [{ Year: "x", 2020: "1", 2021: "2" }]],
])("%s mislead nothing", async (_, content, rows) => {
  expect(await read("a.csv", content)).toMatchObject({ rows, errors: [] });
});

test.each(["a,b\nx,y,z\nu,v,w\n", "a,b,c\n1,2\n3,4\n"])(
  "rows that do not suit the header of %j are rejected, and never taken for the header",
  async (content) => {
    const { rows, errors } = await read("a.csv", content);
    expect([rows, errors.map(({ line }) => line)]).toEqual([[], [2, 3]]);
  },
);

test.each(SPLITS.slice(2))("a last column with no name is kept, however late its first value (%j)", async (split) => {
  for (const count of [300, 20_000]) {
    const start = `a,b,,\n${"1,2,,\n".repeat(count)}`;
    const { rows, errors } = await read("a.csv", `${start}3,4,note,\n`, {}, split);
    expect([rows.length, rows.at(-1), errors]).toEqual([count + 1, { a: "3", b: "4", column_3: "note" }, []]);
    const without = await read("a.csv", start, {}, split);
    expect([without.rows[0], without.found]).toEqual([
      { a: "1", b: "2" },
      { delimiter: ",", "trailing-delimiter": true },
    ]);
  }
});

test("without a header, numbers tell which of two delimiters is meant, or else it must be set", async () => {
  const { rows } = await read("a.csv", "1,5;2,5\n3,5;4,5\n", { header: false });
  expect(rows[0]).toEqual({ column_1: "1,5", column_2: "2,5" });
  await expect(read("a.csv", "a|b,c\nd|e,f\n", { header: false })).rejects.toThrow("`delimiter`");
});

test("without a header, columns are numbered and no row is skipped", async () => {
  const { rows } = await read("a.csv", "x,\n1,2\n", { header: false });
  expect(rows).toEqual([
    { column_1: "x", column_2: null },
    { column_1: "1", column_2: "2" },
  ]);
});

test("Windows-1252 is read with `encoding`, and named without it", async () => {
  const content = Buffer.from("\x80 sum\n\x93a\x94\n", "latin1");
  expect((await read("a.csv", content, { encoding: "windows-1252" })).rows).toEqual([{ "€ sum": "“a”" }]);
  await expect(read("a.csv", content)).rejects.toThrow("`encoding`");
  await expect(read("a.csv", Buffer.from(TABLE, "utf16le"))).rejects.toThrow("utf-16le");
});

test("a delimiter that cannot be one is refused before the run", async () => {
  await expect(read("a.csv", TABLE, { delimiter: "||" })).rejects.toThrow("one ASCII character");
  await expect(read("a.csv", TABLE, { delimiter: '"' })).rejects.toThrow("must differ");
});
