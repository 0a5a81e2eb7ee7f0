// Damaged expressions and patterns must end in a mistake with a place, or run. FUZZ=long tries many more.
import { DuckDBInstance } from "@duckdb/node-api";
import { expect, test } from "vitest";
import { Mistake } from "../../host/src/expressions/mistake.ts";
import { parse } from "../../host/src/expressions/syntax/parser.ts";
import { Binder } from "../../host/src/expressions/typing/binder.ts";
import { Batch, SluicewayError } from "../../host/src/index.ts";
import { COLUMNS, pattern, quoted, randomExpression, randomness } from "../expressions/random.ts";
import { valuesOf } from "../expressions/support.ts";
import { failureOf } from "../support/run.ts";

const SCALE = process.env.FUZZ === "long" ? 50 : 1;
const CALL = "concat(regexp_replace(s, PATTERN, '<\\0>', 'g'), s ~ PATTERN, s similar to PATTERN)";
const PIECES = [
  ..."()[]{},.:'\"$-*/<|",
  ...Object.keys(COLUMNS),
  ..."null not case end as :: -> 1e999 0 -1 true '' [] interval json constructor".split(" "),
];

function damaged(r, parts, pieces) {
  for (let edits = 1 + r.below(2); edits > 0; edits--)
    parts.splice(r.below(parts.length), r.below(2), ...(r.below(4) ? [r.pick(r.below(2) ? pieces : parts)] : []));
  return parts;
}

function table(r) {
  const columns = Object.entries(COLUMNS);
  const values = ([, , value]) => Array.from({ length: 12 }, () => (r.below(8) ? value(r) : null));
  return Batch.fromColumns(
    Object.fromEntries(columns.map(([name, column]) => [name, values(column)])),
    Object.fromEntries(columns.map(([name, [type]]) => [name, type])),
  );
}

/** The values of the expressions, less those that planning refuses. Anything but a refusal fails the test. */
async function runSound(expressions, input) {
  try {
    return new Map((await valuesOf(expressions, input)).map((values, at) => [expressions[at], values]));
  } catch (error) {
    if (!(error instanceof SluicewayError) || error.category !== "usage" || error.code.startsWith("plugin")) {
      if (expressions.length === 1) throw new Error(`${expressions[0]}: ${error.message}`);
    } else if (expressions.length === 1) return new Map();
    const half = expressions.length >> 1;
    return new Map([
      ...(await runSound(expressions.slice(0, half), input)),
      ...(await runSound(expressions.slice(half), input)),
    ]);
  }
}

test("a damaged expression is a mistake with a place, or else runs", { timeout: 120_000 * SCALE }, async () => {
  let ran = 0;
  for (let round = 0; round < 4 * SCALE; round++) {
    const r = randomness(round);
    const input = table(r);
    // Every other round has the texts untyped, as a CSV file's are.
    const fields = input.schema.map((field) => ({ ...field, untyped: round % 2 === 1 && field.type.kind === "text" }));
    const sound = [];
    for (let count = 0; count < 1500; count++) {
      const tokens = randomExpression(r).ours.match(/'(?:[^']|'')*'|[\w.]+|[<>=|:/-]+|\S/gu);
      const swapped = tokens.map((token) =>
        Object.hasOwn(COLUMNS, token) && r.below(3) === 0 ? r.pick([...Object.keys(COLUMNS), "null"]) : token,
      );
      const source = `try(${(r.below(4) ? damaged(r, tokens, PIECES) : swapped).join(" ")}) is null`;
      try {
        const node = new Binder(fields, {}, []).bind(parse(source));
        if (round % 2 === 0 && node.op === "is null" && node.args[0].op === "try") sound.push(source);
      } catch (error) {
        if (!(error instanceof Mistake)) throw new Error(`${source}: ${error.stack}`);
        expect(error.at).toBeLessThanOrEqual(source.length);
      }
    }
    if (sound.length > 0) ran += (await runSound(sound, input)).size;
  }
  expect(ran).toBeGreaterThan(300);
});

test("a damaged pattern is refused, or else matches as it does in DuckDB", { timeout: 120_000 * SCALE }, async () => {
  const duck = await (await DuckDBInstance.create()).connect();
  const pieces = [..."()[]{}|*+?\\^$-,", "(?", "(?P<", "[:", ":]", "\\p", "\\x", "\\Q", "{20}", "\\0"];
  for (let round = 0; round < SCALE; round++) {
    const r = randomness(round);
    const texts = Array.from({ length: 12 }, () => COLUMNS.long[2](r));
    const input = Batch.fromColumns({ s: texts });
    const damage = () => quoted(damaged(r, [...pattern(r)], pieces).join(""));
    const calls = [
      ...new Set(Array.from({ length: 300 }, () => CALL.replaceAll("PATTERN", damage().replaceAll("$", "$$$$")))),
    ];
    const sound = new Map();
    for (const call of calls) {
      const answer = await duck
        .runAndReadAll(`select ${call} from unnest([${texts.map(quoted)}]) t(s)`)
        .catch(() => null);
      if (answer) sound.set(call, answer.getColumnsJS()[0]);
    }
    const { problems } = await failureOf(
      valuesOf(
        calls.filter((call) => !sound.has(call)),
        input,
      ),
    );
    for (const { message } of problems) expect(message).toMatch(/^this is not a regular expression: /);
    // A few that RE2 reads are refused here, such as \C and \12.
    const read = await runSound([...sound.keys()], input);
    expect(read.size).toBeGreaterThan(sound.size * 0.95);
    for (const [call, values] of read) expect(values, call).toEqual(sound.get(call));
  }
});

test("patterns that make other matchers take exponential or quadratic time end at once", async () => {
  const input = Batch.fromColumns({ s: ["a".repeat(200_000)] });
  const calls = ["(a+)+b", "(a|aa)*c", "(a*)*(a*)*b", "a*a*a*a*a*b"].map((hard) => `regexp_matches(s, '${hard}')`);
  // The plugin's deadline of ten seconds would end any of these that were not linear.
  expect(await valuesOf([...calls, "length(regexp_replace(s, 'a*b|a', '', 'g'))"], input)).toEqual([
    [false],
    [false],
    [false],
    [false],
    [0n],
  ]);
});

test.each(
  [
    [`${"(".repeat(401)}1${")".repeat(401)}`, /nest 400 deep/],
    [`1${" + 1".repeat(100_000)}`, /nest 400 deep/],
    [`'${"a".repeat(1_000_000)}'`, /1000000 characters/],
    [`concat(${Array.from({ length: 20_000 }, (_, at) => `s || '${at}'`)})`, /20000 parts/],
    [`regexp_matches(s, '${"(".repeat(201)}${")".repeat(201)}')`, /200 deep/],
    ["regexp_matches(s, '((a{1000}){1000}){1000}')", /too large/],
    ["regexp_matches(s, 'a{1001}')", /1000 at most/],
    ["regexp_matches(repeat(s, 3000000), '^(a|b)*c')", /too long for this regular expression/],
    ["repeat(s, 20000000)", /longer than 16 MiB/],
  ].map(([source, message]) => ({ source, message })),
)("past a limit it says $message", async ({ source, message }) => {
  await expect(valuesOf([source], Batch.fromColumns({ s: ["a"] }))).rejects.toThrow(message);
});

test("what is just within the limits runs", async () => {
  const ids = Array.from({ length: 50_000 }, (_, at) => `'id${at}'`);
  const sources = [
    `${"lower(".repeat(398)}s${")".repeat(398)}`,
    `s in (${ids})`,
    ids
      .slice(0, 5000)
      .map((id) => `s = ${id}`)
      .join(" or "),
  ];
  expect(await valuesOf(sources, Batch.fromColumns({ s: ["id4999"] }))).toEqual([["id4999"], [true], [true]]);
});
