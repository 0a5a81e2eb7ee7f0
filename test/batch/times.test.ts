import fc from "fast-check";
import { expect, test, vi } from "vitest";
import type { ConvertOptions } from "../../host/src/batch/convert/index.ts";
import { asBigInts, valuesOf } from "../../host/src/batch/layout.ts";
import { parseType } from "../../host/src/batch/schema.ts";
import { columnFromValues } from "../../host/src/batch/values.ts";
import { SEEDED } from "./arbitraries.ts";
import { convert } from "./convert.ts";

const fails = (words: string) => ({ reason: expect.stringContaining(words) });
const AT = "2024-03-09T14:05:00";
const DAY = "2024-03-09T00:00:00";

test.each([
  ["2024-03-09 14:05", {}, AT],
  [" 2024/3/9 2:05 pm ", {}, AT],
  ["20240309T140500Z", {}, AT],
  ["2024-03-09T15:05:00+01:00", {}, AT],
  ["2024-03-09 08:35:00 -0530", {}, AT],
  ["2024-03-09 16:05:00+02", {}, AT],
  ["2024-03-09t14:05:00,25z", {}, `${AT}.250`],
  ["Sat, 09 Mar 2024 14:05:00 GMT", {}, AT],
  ["Sat Mar  9 14:05:00 2024", {}, AT],
  ["09/Mar/2024:07:05:00 -0700", {}, AT],
  ["March 9th, 2024 at 2:05\u202fPM", {}, AT],
  ["9-MAR-2024 12:00 AM", {}, DAY],
  ["2024年3月9日", {}, DAY],
  ["٢٠٢٤-٠٣-٠٩", {}, DAY],
  ["13/04/2024", {}, "2024-04-13T00:00:00"],
  ["04/13/2024", {}, "2024-04-13T00:00:00"],
  ["09.03.2024", { locale: "de-DE" }, DAY],
  ["3/9/2024", { locale: "en-US" }, DAY],
  ["9. März 2024", { locale: "de" }, DAY],
  ["09/03/24 14:05", { pattern: "dd/MM/yy HH:mm" }, AT],
  ["03092024 0205PM", { pattern: "%m%d%Y %I%M%p" }, AT],
  ["2024-09-03", { pattern: "yyyy-dd-MM" }, DAY],
  ["2024-03-09", { pattern: "dd/MM/yyyy" }, DAY],
  ["1709993100", { pattern: "%s" }, AT],
  ["", {}, null],
  ["03/04/2024", {}, fails('"locale"')],
  ["03/04/2024", { locale: "ja-JP" }, fails("day or the month first")],
  ["13/04/2024", { locale: "en-US" }, fails("month-first")],
  ["13/04/24", {}, fails('"pattern"')],
  ["9-Mar-24", {}, fails("two-digit year")],
  ["2024-03-09 14:05 CST", {}, fails("not a timestamp")],
  ["2013-01-13 04:36asdf", {}, fails("not a timestamp")],
  ["2023-02-29", {}, fails("does not exist")],
  ["2024-03-09 24:00", {}, fails("does not exist")],
  ["2024-03-09 13:00 PM", {}, fails("does not exist")],
  ["2024-03-09 14:05+25:00", {}, fails("does not exist")],
  ["14:05", {}, fails("no date")],
  ["9 March", { pattern: "dd/MM/yyyy" }, fails('"pattern"')],
] as [string, ConvertOptions, unknown][])("reads %j with %j", (text, options, expected) => {
  expect(convert(text, "text", "timestamp", options)).toEqual(expected);
});

test.each(["en-GB", "de-DE", "fr-FR", "es-ES", "pt-BR", "ru-RU", "pl-PL", "tr-TR", "el-GR", "ja-JP", "ko-KR", "hi-IN"])(
  "reads the dates that %s writes",
  (locale) => {
    for (const month of ["numeric", "short", "long"] as const) {
      const format = new Intl.DateTimeFormat(locale, { year: "numeric", month, day: "numeric", timeZone: "UTC" });
      for (let index = 0; index < 12; index += 2) {
        const date = new Date(Date.UTC(2024, index, 4));
        expect(convert(format.format(date), "text", "date", { locale })).toBe(date.toISOString().slice(0, 10));
      }
    }
  },
);

const BERLIN = "timestamp(us, Europe/Berlin)";

test.each([
  ["2024-07-01 12:00", "text", BERLIN, {}, "2024-07-01T12:00:00+02:00"],
  ["2024-01-01 12:00", "text", "timestamp(UTC)", { timeZone: "America/New_York" }, "2024-01-01T17:00:00Z"],
  ["2024-03-31T00:59:59Z", "text", BERLIN, {}, "2024-03-31T01:59:59+01:00"],
  ["2024-03-31T01:00:00Z", "text", BERLIN, {}, "2024-03-31T03:00:00+02:00"],
  ["2024-03-31 02:30", "text", BERLIN, {}, fails("never happens")],
  ["2024-10-27 02:30", "text", BERLIN, {}, fails("happens twice")],
  ["1800-01-01T00:00:00Z", "text", BERLIN, {}, "1800-01-01T00:00:00Z"],
  ["2024-07-01T23:00:00Z", BERLIN, "date", {}, "2024-07-02"],
  ["2024-07-01T23:00:00Z", BERLIN, "timestamp", {}, "2024-07-02T01:00:00"],
  [AT, "timestamp", "time", {}, "14:05:00"],
  [AT, "timestamp", "date", { exact: true }, fails("time of day")],
  [AT, "text", "date", {}, fails("time of day")],
  ["1969-12-31T23:59:59.9999", "timestamp", "timestamp(ms)", {}, "1969-12-31T23:59:59.999"],
  ["1969-12-31T23:59:59.9999", "timestamp", "timestamp(ms)", { exact: true }, fails("finer")],
  ["2300-01-01", "date", "timestamp(ns)", {}, fails("outside the range")],
  [20240309, "int32", "date", {}, "2024-03-09"],
] as [unknown, string, string, ConvertOptions, unknown][])("%s from %s to %s", (value, from, to, options, expected) => {
  expect(convert(value, from, to, options)).toEqual(expected);
});

test("a timestamp without a zone does not move with the machine's", () => {
  vi.stubEnv("TZ", "Pacific/Auckland");
  expect(new Date(0).getTimezoneOffset()).not.toBe(0);
  expect(convert("March 9, 2024 14:05", "text", "timestamp(UTC)")).toBe(`${AT}Z`);
  vi.unstubAllEnvs();
});

test("the calendar agrees with Date in all its years", () => {
  const type = parseType("timestamp(ms, UTC)");
  fc.assert(
    fc.property(fc.date({ noInvalidDate: true }), (date) => {
      const iso = date.toISOString();
      expect(asBigInts(valuesOf(columnFromValues(type, [iso])))[0]).toBe(BigInt(date.getTime()));
      expect(convert(date, "timestamp(ms, UTC)", "text")).toBe(iso.replace(".000", ""));
    }),
    { ...SEEDED, numRuns: 1000 },
  );
});

test("the quick path for ISO 8601 agrees with the general one, also on damaged text", () => {
  const edit = fc.tuple(fc.nat(34), fc.constantFrom(..."0123456789-:.TZ+ x", ""));
  fc.assert(
    fc.property(fc.array(edit, { maxLength: 2 }), fc.nat(40), (edits, length) => {
      const characters = [..."2024-02-29T14:05:09.123456789+01:30".slice(0, length)];
      for (const [at, character] of edits) characters[at] = character;
      const text = characters.join("");
      expect(convert(text, "text", "timestamp(ns)")).toEqual(convert(` ${text}`, "text", "timestamp(ns)"));
    }),
    { ...SEEDED, numRuns: 3000 },
  );
});

test.each([
  [{ pattern: "yyyy-mm-dd" }, "MM or %m is the month"],
  [{ pattern: "yyyy-MM-dd hh:mm" }, "12-hour clock"],
  [{ pattern: "%Y-%j" }, "stands for nothing"],
  [{ timeZone: "Europe/Atlantis" }, "not a known time zone"],
])("refuses %j", (options, message) => expect(() => convert("", "text", "timestamp", options)).toThrow(message));

test("refuses a pair that cannot work", () => {
  expect(() => convert(null, "time", "date")).toThrow("time cannot be converted to date");
});
