import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { convert, parseLines, readPath, SPLITS } from "../formats/files.ts";

const data = (...parts: string[]) => join(process.env.SLUICEWAY_DATA ?? "", ...parts);
const json = (...parts: string[]) => JSON.parse(readFileSync(data(...parts), "utf8"));
const nullAsEmpty = (rows: object[]) => JSON.parse(JSON.stringify(rows, (_, value) => value ?? ""));

test.each(readdirSync(data("csv/spectrum/csvs")))("csv-spectrum's %s", async (name) => {
  for (const split of SPLITS) {
    const { rows } = await readPath(data("csv/spectrum/csvs", name), {}, split);
    expect(nullAsEmpty(rows)).toEqual(json("csv/spectrum/json", name.replace(/csv$/, "json")));
  }
});

test.each(readdirSync(data("csv/rfc4180/csv")))("RFC 4180's %s", async (name) => {
  const header = name.startsWith("header-");
  for (const split of SPLITS) {
    const rows = nullAsEmpty(
      (await readPath(data("csv/rfc4180/csv", name), { header, "empty-rows": "keep" }, split)).rows,
    );
    expect(header ? rows : rows.map(Object.values)).toEqual(json("csv/rfc4180/json", name.replace(/csv$/, "json")));
  }
});

test.each([
  ["bw-election-2025.csv", "AGS", "latin1", ",", 0],
  ["canada-cities-bom.csv", "W_ID", "utf8", ",", 9],
  ["co2-manufacturing.csv", "Year", "utf8", ",", 3],
  ["dft-workforce.csv", "Organisation name", "utf8", ",", 0],
  ["hefce-junior-posts.csv", "Parent Department", "latin1", ",", 0],
  ["muenster-mobility.csv", "Zeile", "utf8", ";", 0],
  ["muenster-park-and-ride.csv", "ID", "utf8", ";", 0],
  ["nhs-utf16.csv", "Organisation_code", "utf16le", ",", 0],
] as const)("%s gives the table that starts at %s", async (name, first, encoding, delimiter, skip) => {
  const path = data("csv/real", name);
  const { rows, errors } = await readPath(path, encoding === "utf8" ? {} : { encoding });
  const options = { delimiter, from_line: skip + 1, relax_column_count: true, relax_quotes: true, bom: true };
  const [, ...expected] = parse(readFileSync(path, encoding), options).filter((cells) => cells.some(Boolean));
  const cells = await convert(path, "cells.csv", { in: encoding === "utf8" ? {} : { encoding } });
  const [names, ...actual] = parse(cells);
  expect([names[0], rows.length, errors]).toEqual([first, expected.length, []]);
  expect(actual).toEqual(expected.map((row) => row.slice(0, names.length)));
  expect(expected.flatMap((row) => row.slice(names.length)).join("")).toBe("");
  if (encoding === "latin1") await expect(readPath(path)).rejects.toThrow("`encoding`");
});

test("the taxi rides come out as the same text, less their three empty rows", async () => {
  const lines = readFileSync(data("taxi/nyc_taxi_data.csv"), "utf8").split("\r\n");
  const expected = lines.filter((line) => /[^,]/.test(line));
  expect(expected).toHaveLength(1 + 5383);
  expect(await convert(data("taxi/nyc_taxi_data.csv"), "rides.csv")).toBe(`${expected.join("\n")}\n`);
});

test("the bird strikes are as DuckDB reads them", async () => {
  const path = data("tables/birdstrikes.csv");
  const connection = await (await DuckDBInstance.create()).connect();
  const result = await connection.runAndReadAll(`FROM read_csv('${path}', all_varchar = true)`);
  expect((await readPath(path)).rows).toEqual(result.getRowObjects());
});

test.each(readdirSync(data("json/accept")))("JSONTestSuite's %s", async (name) => {
  const unsigned = (text: string) => JSON.parse(text, (_, value) => (value === 0 ? 0 : value));
  const value = unsigned(readFileSync(data("json/accept", name), "utf8"));
  const records = Array.isArray(value) ? value : [value];
  const hasKeys = records.some((record) => record?.constructor === Object && Object.keys(record).length > 0);
  const { rows, errors } = await readPath(data("json/accept", name));
  expect([unsigned(JSON.stringify(rows)), errors]).toEqual([
    hasKeys ? records : records.map((value) => ({ value })),
    [],
  ]);
});

test("the earthquakes are as JSON.parse reads them", async () => {
  const path = data("json/earthquakes.jsonl");
  expect((await readPath(path)).rows).toEqual(parseLines(readFileSync(path, "utf8")));
});

/** Numbers become text without trailing zeros, so that all of 37 digits are compared. */
function exactly(text: string) {
  const quote = (token: string) =>
    token.startsWith('"')
      ? token
      : `"${token.includes(".") && !/e/i.test(token) ? token.replace(/\.?0+$/, "") : token}"`;
  return parseLines(text.replace(/"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g, quote));
}

async function mainframe(folder: string, file: string, expected: string, settings = {}) {
  const copybook = data("mainframe", folder, `${folder}_copybook.cob`);
  const { text, errors } = await readPath(data("mainframe", folder, file), {
    format: "copybook",
    copybook,
    ...settings,
  });
  expect(errors).toEqual([]);
  return [exactly(text), exactly(readFileSync(data("mainframe", folder, expected), "utf8"))];
}

test("Cobrix's nested records, with REDEFINES and OCCURS DEPENDING ON", async () => {
  const [rows, expected] = await mainframe("test1", "example.bin", "test1.txt");
  expect(rows).toEqual(expected);
});

test("Cobrix's numbers of every kind and width", async () => {
  const [rows, expected] = await mainframe("test6", "INTEGR.TYPES.NOV28.DATA.dat", "test6.txt", { floats: "ieee" });
  const comparable = ({ FLOAT_01, DOUBLE_01, ...others }: Record<string, string | null>) => ({
    ...Object.fromEntries(Object.entries(others).map(([name, value]) => [name, value ?? "0"])),
    floats: [Math.fround(Number(FLOAT_01)), Number(DOUBLE_01)],
  });
  expect(rows.sort((a, b) => a.ID - b.ID).map(comparable)).toEqual(expected.map(comparable));
});

test.each([
  ["cp037", "test9_cp037.txt"],
  ["cp037", "test9_cp037_ext.txt"],
  ["cp500", "test9_cp500.txt"],
])("Cobrix's text in %s is that of %s, but for control characters", async (page, file) => {
  const [rows, expected] = await mainframe("test9", "TRAN.APR14.NPT.DATA.dat", file, { "code-page": page });
  const printable = (row: object) => Object.values(row).map((value) => value.replace(/\p{Cc}/gu, " ").trim());
  expect(rows).toHaveLength(1000);
  expect(rows.slice(0, 60).map(printable)).toEqual(expected.map(printable));
});
