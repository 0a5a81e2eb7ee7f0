import { isUtf8 } from "node:buffer";
import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { convert, hostFor, outcome, read, SPLITS, saved } from "./files.ts";

const PLAIN = {
  delimiter: ",",
  header: true,
  skip: 0,
  "skip-spaces": false,
  "trailing-delimiter": false,
  "empty-rows": "keep",
};
const text = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), maxLength: 40, size: "medium" });
const field = fc.oneof(
  fc.constant(""),
  text("a", "1", " ", '"', "é", "😀").map((value) => value.replace(/^"+/, "")),
  text("a", ",", '"', "\n", "\r\n", "\r", "é").map((value) => `"${value.replaceAll('"', '""')}"`),
);
const file = fc.integer({ min: 2, max: 5 }).chain((width) => {
  const record = fc.tuple(fc.array(field, { minLength: width, maxLength: width }), fc.constantFrom("\n", "\r\n", "\r"));
  return fc.tuple(fc.array(record, { minLength: 1, maxLength: 12 }), fc.boolean()).map(([records, ended]) => {
    const lines = records.map(([fields, end], at) => fields.join(",") + (ended || at < records.length - 1 ? end : ""));
    return `${"abcde".slice(0, width).split("").join(",")}\r\n${lines.join("")}`;
  });
});

describe.each(SPLITS)("in chunks of %j", (split) => {
  test("agrees with csv-parse, stray quotes and mixed line ends included", async () => {
    const property = fc.asyncProperty(file, async (content) => {
      const expected = parse(content, {
        columns: true,
        relax_quotes: true,
        record_delimiter: ["\r\n", "\n", "\r"],
        cast: (value, { quoting }) => (value === "" && !quoting ? null : value),
      });
      expect(await read("a.csv", content, PLAIN, split)).toMatchObject({ rows: expected, errors: [] });
    });
    await fc.assert(property, { numRuns: 25, seed: 1 });
  });

  test("a ragged row is rejected with its line and its text", async () => {
    const content = `a,b\n${'"two\nlines",x\n\n'.repeat(20)}secret\n1,2,3\n4,5`;
    const { rows, errors, empty } = await read("a.csv", content, {}, split);
    expect([rows.length, empty]).toEqual([21, 20]);
    expect(errors).toMatchObject([
      { code: "ragged-row", line: 62, record: "secret" },
      { code: "ragged-row", line: 63, record: "1,2,3" },
    ]);
    expect(errors[0].message).not.toContain("secret");
  });

  test("an unclosed quote fails the run at its line, even with the errors port read", async () => {
    for (const rest of ["3,4\n".repeat(30), '3,"four"\n']) {
      const run = read("a.csv", `a,b\n1,2\n1,"two\n${rest}`, {}, split);
      await expect(run).rejects.toMatchObject({ code: "unclosed-quote", problems: [{ line: 3 }] });
    }
  });
});

test("any bytes give the same rows or the same refusal however they are cut", async () => {
  const bytes = fc.array(fc.constantFrom(...Buffer.from('aa,,;""\n\n\r #1é'), 0xff), { maxLength: 200, size: "max" });
  const property = fc.asyncProperty(bytes, async (values) => {
    const attempt = (split: object) => read("a.csv", Uint8Array.from(values), {}, split).catch((error) => error.code);
    const whole = await attempt({});
    expect(await attempt(SPLITS[0])).toEqual(whole);
    if (typeof whole === "string") expect(["unclosed-quote", "bad-encoding", "ambiguous-header"]).toContain(whole);
  });
  await fc.assert(property, { numRuns: 40, seed: 2 });
});

test("exactly the rows that are not UTF-8 are rejected, naming `encoding`", async () => {
  const edges = fc.constantFrom(
    0x41,
    0x80,
    0x8f,
    0x90,
    0x9f,
    0xa0,
    0xbf,
    0xc1,
    0xc2,
    0xdf,
    0xe0,
    0xed,
    0xef,
    0xf0,
    0xf4,
    0xf5,
  );
  const samples = fc.sample(fc.tuple(fc.nat(70), fc.array(edges, { minLength: 2, maxLength: 4 })), {
    numRuns: 8000,
    seed: 3,
  });
  const lines = samples.map(([pad, bytes]) => Buffer.from([...Buffer.alloc(pad, "x"), ...bytes, 10]));
  const { rows, errors } = await read("a.csv", Buffer.concat([Buffer.from("a\n"), ...lines]));
  expect(rows).toEqual(lines.filter((line) => isUtf8(line)).map((line) => ({ a: line.toString().slice(0, -1) })));
  expect(rows.length + errors.length).toBe(lines.length);
  expect(errors[0].message).toContain("`encoding`");
});

test("an unquoted empty field is null, and a quoted one is empty text", async () => {
  expect((await read("a.csv", 'a,b,c\n,"",""""\n')).rows).toEqual([{ a: null, b: "", c: '"' }]);
});

test("empty rows are counted and left out, unless they are kept", async () => {
  const content = "a,b\n1,2\n\n,\n  \n,,,\n";
  expect(await read("a.csv", content)).toMatchObject({ rows: [{ a: "1", b: "2" }], empty: 4 });
  const { rows } = await read("a.csv", content, { "empty-rows": "keep" });
  expect(rows.slice(1)).toEqual(Array(4).fill({ a: null, b: null }));
});

test("in a file of one column a blank line is a null", async () => {
  expect((await read("a.csv", "a\n1\n\n2\n")).rows).toEqual([{ a: "1" }, { a: null }, { a: "2" }]);
});

test("text after a closing quote rejects the row, and `quote: none` reads it", async () => {
  const content = 'a,b\n"Big" Joe,1\n';
  expect((await read("a.csv", content)).errors).toMatchObject([{ code: "stray-quote", line: 2 }]);
  expect((await read("a.csv", content, { quote: "none" })).rows).toEqual([{ a: '"Big" Joe', b: "1" }]);
});

test("a later step that reads one column gets that column", async () => {
  const steps = {
    read: { use: "read", with: { path: saved("a.csv", 'a,b,c\n1,"x,y",3\n4,,6\n') } },
    kept: { use: "select", with: { columns: ["b"] } },
  };
  expect((await (await hostFor()).preview({ steps })).toRows()).toEqual([{ b: "x,y" }, { b: null }]);
});

test("an empty file and a lone header have no rows", async () => {
  expect((await read("a.csv", "")).rows).toEqual([]);
  expect(await convert(saved("a.csv", "a,b"), "b.csv")).toBe("a,b\n");
});

test("a field of several megabytes is read, and the limits on records and columns are named", async () => {
  const long = "line\n".repeat(1_000_000);
  expect((await read("a.csv", `a,b\n1,"${long}"\n2,x\n`)).rows[0].b).toHaveLength(long.length);
  await expect(read("a.csv", `a,b\n1,"${"x".repeat(2 ** 26)}`)).rejects.toThrow("32 MiB");
  expect(await outcome(read("a.csv", `${"a,".repeat(20_000)}a\n`))).toBe("too-many-columns");
});

test("any number of ragged rows in a chunk are rejected, each at its line", async () => {
  const content = `a,b\n${'"x\ny",z\n'.repeat(3)}${"1\n".repeat(110_000)}last,row\n2`;
  const { rows, errors } = await read("a.csv", content, {}, { batchBytes: 2 ** 21 });
  expect([rows.length, rows.at(-1)]).toEqual([4, { a: "last", b: "row" }]);
  expect(errors.length).toBe(110_001);
  expect(errors.filter(({ line }, at) => line !== at + 8)).toMatchObject([{ line: 110_009, record: "2" }]);
});

test("a file in which every short row is ragged reports the first", async () => {
  const run = convert(saved("a.csv", `a,b\n${"1\n".repeat(600_000)}`), "b.csv");
  await expect(run).rejects.toMatchObject({ code: "ragged-row", problems: [{ line: 2 }] });
});
