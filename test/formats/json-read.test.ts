import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { formatType } from "../../host/src/batch/schema.ts";
import { convert, hostFor, jsonLines, outcome, read, SPLITS, saved } from "./files.ts";

async function typesOf(content: string) {
  const { steps } = await (await hostFor()).explain({
    steps: { read: { use: "read", with: { path: saved("a.jsonl", content) } } },
  });
  return Object.fromEntries(steps[0].outputs[0].columns?.map(({ name, type }) => [name, formatType(type)]) ?? []);
}

/** A missing key reads as null, so neither counts. */
function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (typeof value !== "object" || value === null) return value === 0 ? 0 : value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) => (item === null ? [] : [[key, withoutNulls(item)]])),
  );
}

const key = fc.constantFrom("a", "b", 'q"', "é", "a key of more than sixteen bytes");
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(fc.constant(null), fc.boolean(), fc.integer(), fc.double({ noNaN: true, noDefaultInfinity: true })),
    fc.string({ unit: fc.constantFrom(...'a},{"\\\n\0é😀') }),
    fc.array(tie("value"), { maxLength: 3 }),
    fc.dictionary(key, tie("value"), { maxKeys: 3 }),
  ),
}));
const records = fc.array(fc.dictionary(key, value, { minKeys: 1 }), { minLength: 1, maxLength: 5 });
const SPELLINGS = [
  jsonLines,
  (rows: unknown[]) => jsonLines(rows).replaceAll("\n", "\r\n").trimEnd(),
  (rows: unknown[]) => JSON.stringify(rows),
  (rows: unknown[]) => `\ufeff${JSON.stringify(rows, null, 2)}\n`,
  (rows: unknown[]) => rows.map((row) => JSON.stringify(row, null, "\t")).join("\n"),
];

describe.each(SPLITS)("in chunks of %j", (split) => {
  test("any records read as JSON.parse reads them, however they are set apart", async () => {
    const property = fc.asyncProperty(records, fc.constantFrom(...SPELLINGS), async (rows, spell) => {
      expect(withoutNulls((await read("a.json", spell(rows), {}, split)).rows)).toEqual(withoutNulls(rows));
    });
    await fc.assert(property, { numRuns: 20, seed: 1 });
  });

  test("a broken line costs only that line", async () => {
    const { rows, errors } = await read(
      "a.jsonl",
      '{"a":1,\n{"a":2}\n\n{"a":x}\n7\n{"a":"\\ud800"}\n{"a":3}',
      {},
      split,
    );
    expect(rows).toEqual([{ a: 2 }, { a: 3 }]);
    expect(errors.map(({ line, code }) => `${line} ${code}`)).toEqual([
      "1 bad-json",
      "4 bad-json",
      "5 not-an-object",
      "6 bad-escape",
    ]);
  });

  test("an array that is cut short, broken or followed by more fails at its line", async () => {
    for (const end of ["", '{"a":', '{"a":1}', '{"a":1} {"a":2}]', '{"a":1}] x']) {
      const run = read("a.json", `[\n{"a":0},\n${end}`, { layout: "array" }, split);
      await expect(run).rejects.toMatchObject({ code: "bad-json", problems: [{ line: 3 }] });
    }
  });

  test("`table` reads an array within the file's object", async () => {
    const content = '{"tags": [1], "data": [{"a": 1}, {"a": 2}], "more": [{"b": 1}, {"b": 2}]}';
    expect((await read("a.json", content, { table: "data" }, split)).rows).toEqual([{ a: 1 }, { a: 2 }]);
    await expect(read("a.json", content, { table: "rows" }, split)).rejects.toThrow("tags, data, more");
  });
});

test("exactly the lines that JSON.parse refuses are rejected", async () => {
  const piece = fc.constantFrom(...'{}[],:"\\ -+.e01', '"a"', '"a":', "true", "false", "null", "\\u00e9", "\\n", "\t");
  const scraps = fc.sample(fc.string({ unit: piece, minLength: 1, maxLength: 6 }), { numRuns: 20_000, seed: 2 });
  const lines = scraps.map((scrap, at) => (at % 2 ? `[${scrap}]` : `{"a":${scrap}}`)).map((inner) => `{"v":${inner}}`);
  const refused = lines.flatMap((line, at) => {
    try {
      JSON.parse(line);
      return [];
    } catch {
      return [at + 1];
    }
  });
  const { errors } = await read("a.jsonl", lines.join("\n"), { layout: "lines" });
  expect(errors.map(({ line }) => line)).toEqual(refused);
});

test("a damaged file gives rows or a clear refusal", async () => {
  const damage = fc.tuple(fc.nat(), fc.nat(3), fc.constantFrom(...'{}[],:"\\\n', ""));
  const property = fc.asyncProperty(
    records,
    fc.constantFrom(...SPELLINGS),
    damage,
    async (rows, spell, [at, cut, put]) => {
      const text = spell(rows);
      const damaged = text.slice(0, at % text.length) + put + text.slice((at % text.length) + cut);
      expect(["done", "bad-json", "which-table"]).toContain(await outcome(read("a.json", damaged, {}, SPLITS[1])));
    },
  );
  await fc.assert(property, { numRuns: 50, seed: 3 });
});

test("each column gets a type that holds its values exactly", async () => {
  const content =
    '{"i":-9223372036854775808,"u":9223372036854775808,"d":1.5,"e":1e-3,"f":1e300,"m":1,"l":[],"n":null}\n{"d":2.25,"m":"x","l":[true]}';
  expect(await typesOf(content)).toEqual({
    i: "int64",
    u: "decimal(38,0)",
    d: "decimal(18,2)",
    e: "decimal(18,3)",
    f: "json",
    m: "json",
    l: "list<bool>",
    n: "text",
  });
});

test("long integers and decimals keep every digit", async () => {
  const line =
    '{"id":228930314431312345,"big":123456789012345678901234567890,"sum":0.1234567890123456789012,"far":1e400}\n';
  expect((await read("a.jsonl", line)).text).toBe(line);
  expect(await convert(saved("a.jsonl", line), "a.csv")).toContain("\n228930314431312345,");
});

test("a field that appears late, or changes type late, is kept", async () => {
  const { rows } = await read(
    "a.jsonl",
    `${'{"a":1,"s":{"x":1}}\n'.repeat(40_000)}{"a":"one","s":{"y":2.5},"late":true}\n`,
  );
  expect([rows[0], rows.at(-1)]).toEqual([
    { a: 1, s: { x: 1, y: null }, late: null },
    { a: "one", s: { x: null, y: 2.5 }, late: true },
  ]);
});

test("a value of a new kind or with more digits counts, however many records before it were alike", async () => {
  const alike = '{"a":1,"b":1.5,"c":"x"}\n'.repeat(20_000);
  const late = ['{"a":1,"b":1.125,"c":"x"}', '{"a":1,"b":12345678901234567890.5,"c":"x"}', '{"a":1,"b":1.5,"c":2}'];
  const { text } = await read("a.jsonl", late.map((line) => `${alike}${line}\n`).join(""));
  expect([...new Set(text.trimEnd().split("\n"))].map((line) => line.slice(11))).toEqual([
    '1.500,"c":"x"}',
    '1.125,"c":"x"}',
    '12345678901234567890.500,"c":"x"}',
    '1.500,"c":2}',
  ]);
});

test("a key that only the second item of a nested list has is kept", async () => {
  expect((await read("a.jsonl", '{"l":[{"a":1},{"a":2,"b":3}]}')).rows).toEqual([
    {
      l: [
        { a: 1, b: null },
        { a: 2, b: 3 },
      ],
    },
  ]);
});

test("the last of a repeated key counts, also when it is spelt with an escape", async () => {
  expect((await read("a.jsonl", '{"a":1,"b":2,"\\u0061":3}')).rows).toEqual([{ a: 3, b: 2 }]);
});

test("records that are no objects make one column", async () => {
  expect((await read("a.jsonl", "[1,2]\n[3]\n")).rows).toEqual([{ value: [1, 2] }, { value: [3] }]);
});

test("an object whose keys are data, and deep values, stay JSON", async () => {
  const rows = Array.from({ length: 1100 }, (_, id) => ({ byId: { [id]: 1 } }));
  expect(await typesOf(jsonLines(rows))).toEqual({ byId: "json" });
  const nested = (depth: number) => `{"a":${"[".repeat(depth)}1${"]".repeat(depth)}}\n`;
  const { text, errors } = await read("a.jsonl", nested(199) + nested(100_000));
  expect(text).toBe(nested(199));
  expect(errors[0].message).toContain("200 levels");
});

test("`raw` keeps a key's values as they were written", async () => {
  const content = '{"m":{},"n":1}\n{"m":{"a":1.0},"n":2.50}\n';
  expect((await read("a.jsonl", content, { raw: ["m", "n"] })).text).toBe(content);
});

test("the usual slips are named", async () => {
  const { errors } = await read("a.jsonl", `{"a":1}\n{"a":-Infinity}\n// note\n{'a':1}\n{"a":1, }\n`);
  const causes = ["NaN or Infinity", "comments", "double quotes", "No comma"];
  expect(errors.map(({ message }) => message)).toEqual(causes.map((cause) => expect.stringContaining(cause)));
});

test("records with the same keys are each read for their own values", async () => {
  const scalar = fc.constantFrom(null, true, -1.5, 7, "", 'a"b', [], [1], { x: 1 });
  const record = fc.record({ a: scalar, inner: fc.record({ b: fc.option(fc.nat()), c: fc.tuple(scalar) }) });
  const rows = fc.sample(record, { numRuns: 3000, seed: 4 });
  for (const spell of SPELLINGS) expect((await read("a.json", spell(rows))).rows).toEqual(rows);
});

test("a large file that is no JSON is refused at its first line", async () => {
  await expect(read("a.json", "a,b\n".repeat(500_000))).rejects.toThrow("Line 1: The JSON is not valid");
});

test("without a survey, a late key or a longer fraction rejects its record, and is never dropped or rounded", async () => {
  const content = `${'{"a":1.5}\n'.repeat(40_000)}{"a":1,"b":2}\n{"a":1.25}\n{"a":1.25}\n{"a":2}\n`;
  const { rows, errors } = await read("a.jsonl", content, { survey: false });
  expect([rows.length, rows.at(-1)]).toEqual([40_001, { a: 2 }]);
  expect(errors.map(({ code }) => code)).toEqual(Array(3).fill("new-shape"));
});

test("a long id is compared exactly", async () => {
  const path = saved("a.jsonl", '{"id":228930314431312345}\n{"id":228930314431312350}\n');
  const steps = {
    read: { use: "read", with: { path } },
    kept: { use: "filter", with: { column: "id", value: "228930314431312345" } },
  };
  expect((await (await hostFor()).preview({ steps })).toRows()).toEqual([{ id: 228930314431312345n }]);
});
