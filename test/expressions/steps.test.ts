import { expect, test } from "vitest";
import { Batch } from "../../host/src/index.ts";
import { hostWith, runStep } from "../plugins/support.ts";
import { failureOf, folderWith, testHost } from "../support/run.ts";
import { valuesOf } from "./support.ts";

const reasons = (errors) => errors.map(({ _error }) => `${_error.code}: ${_error.message}`);

/** Runs a pipeline file whose `steps` come after a `read` of in.csv. */
async function runFile(steps, { csv = "a,b\n1,2\n", head = "", files = {}, options = {} } = {}) {
  const text = `${head}steps:\n  rows: { use: read, with: { path: in.csv } }\n${steps}\n  out: { use: write, with: { path: out.jsonl } }\n`;
  const folder = folderWith({ "in.csv": csv, "pipeline.yaml": text, ...files });
  await (await hostWith()).run(folder.at("pipeline.yaml"), options);
  return folder.rows("out.jsonl");
}

test("untyped text takes the type that its use needs", async () => {
  const set = {
    phone: "trim(phone)",
    sum: "a + b",
    twice: "sum * 2",
    more: "a > b",
    same: "a = b",
    later: "stop > start",
    late: "start >= '2024-03-10'",
    minutes: "if(stop - start < interval 1 hour, epoch(stop - start) / 60, date_diff('minute', start, stop))",
  };
  const csv = "phone,a,b,start,stop\n 0044 ,10,9.50,2024-03-09 23:50,2024-03-10 00:05\n007,1.0,1,2024-03-10 09:00,\n";
  const { lines } = await runStep("compute", { set }, csv);
  expect(lines.slice(1)).toEqual([
    "0044,10,9.50,2024-03-09 23:50,2024-03-10 00:05,19.50,39.00,true,false,true,false,15",
    "007,1.0,1,2024-03-10 09:00,,2.0,4.0,false,false,,true,",
  ]);
});

test("a sum of untyped text is a number in JSON and in the next step, and follows the locale of its file", async () => {
  const steps = `  sum: { use: compute, with: { set: { c: a + b } } }\n  half: { use: compute, with: { set: { d: c * 0.5 } } }`;
  expect(await runFile(steps, { csv: "a;b\n1.000,5;2,25\n3,5;1\n" })).toMatchObject([
    { c: 1002.75, d: 501.375 },
    { c: 4.5 },
  ]);
});

test("a failure rejects only its row, and names the expression", async () => {
  const set = { share: "total / n", next: "cast(n as bigint) + 9223372036854775800" };
  const { lines, errors } = await runStep("compute", { set }, "total,n\n6,3\nabc,1\n1,0\n1,8\n,2\n");
  expect(lines.slice(1)).toEqual(["6,3,2,9223372036854775803", ",2,,9223372036854775802"]);
  expect(reasons(errors)).toEqual([
    expect.stringMatching(/^not-convertible: "abc" is not a number.*, in share: total \/ n$/),
    "division-by-zero: division by zero, in share: total / n",
    "overflow: the result is out of range, in next: cast(n as bigint) + 9223372036854775800",
  ]);
  expect(errors[0]._error.column).toBe("total");
});

test("a branch that is not taken rejects nothing, and `try` forgives only its own part", async () => {
  const csv = "kind,v\nnumber,4\nword,abc\nzero,0\n";
  const set = {
    a: "case when kind <> 'word' then v + 1 end",
    b: "kind = 'number' and 8 / v > 1",
    c: "coalesce(if(kind = 'word', 0, null), v)",
    d: "try(v + 1)",
  };
  expect((await runStep("compute", { set }, csv)).lines.slice(1)).toEqual([
    "number,4,5,true,4,5",
    "word,abc,,false,0,",
    "zero,0,1,false,0,1",
  ]);
  expect((await runStep("compute", { set: { ...set, e: "v + 1" } }, csv)).errors).toMatchObject([{ v: "abc" }]);
});

test("check rejects a row under the name of the first rule that is false or null", async () => {
  const rules = { "has-card": "card is not null", "sane-fare": "fare between 0 and 500" };
  const { lines, errors } = await runStep("check", { rules }, "card,fare\nx,5\n,900\ny,900\nz,\n");
  expect(lines).toEqual(["card,fare", "x,5"]);
  expect(reasons(errors)).toEqual([
    "has-card: the condition is false, in has-card: card is not null",
    "sane-fare: the condition is false, in sane-fare: fare between 0 and 500",
    "sane-fare: the condition is null, in sane-fare: fare between 0 and 500",
  ]);
});

test("filter keeps the rows for which `where` is true, in batches of any size", async () => {
  const n = Array.from({ length: 30_000 }, (_, row) => (row % 7 === 0 ? null : BigInt(row)));
  const step = await (await hostWith()).open("filter", { with: { where: "n % 3 = 0 and 1 // (n - 20001) < 1" } });
  const { out, rest, errors } = await step.process(Batch.fromColumns({ n }));
  await step.close();
  expect(out.toColumns().n).toEqual(n.filter((value) => value !== null && value % 3n === 0n && value !== 20001n));
  expect([errors.length, out.length + rest.length]).toEqual([1, 29_999]);
});

test("a parameter is one value, whatever it holds", async () => {
  const head = "params:\n  least: { type: number, default: 2.50 }\n  the-name: x\n";
  const steps = `  some: { use: filter, with: { where: 'b >= $least and a = $"the-name"' } }`;
  const csv = "a,b\n' or true --,10\n' or true --,1\nx,10\n";
  const options = { params: { "the-name": "' or true --" } };
  expect(await runFile(steps, { head, csv, options })).toEqual([{ a: "' or true --", b: "10" }]);
});

test("expressions call the functions of plugins, for the rows that reach them", async () => {
  const set = { ok: "case when card <> '' then luhn_valid(trim(card)) end", name: "title_case(name) || '!'" };
  const { lines } = await runStep(
    "compute",
    { set, functions: ["functions"] },
    "card,name\n4111111111111111 ,ann lee\n,bo\n",
  );
  expect(lines.slice(1)).toEqual(["4111111111111111 ,Ann Lee!,true", ",Bo!,"]);
});

test("a column that is only named comes through with its type, nested or not", async () => {
  const types = {
    f: "float32",
    t: "timestamp(ns, UTC)",
    m: "map<text, list<decimal(30,2)>>",
    s: "struct<a: date, b: bytes>",
  };
  const row = {
    f: 1.5,
    t: "2024-03-09T14:05:00.123456789Z",
    m: new Map([["k", ["1234567890123456789012.50", null]]]),
    s: { a: "2024-03-09", b: Uint8Array.of(255) },
  };
  const input = Batch.fromRows([row, {}], types);
  const values = await valuesOf([...Object.keys(types), "s.a", "m['k'][1]"], input);
  expect(values).toEqual([
    ...Object.values(input.toColumns()),
    ["2024-03-09", null],
    ["1234567890123456789012.50", null],
  ]);
});

test.each([
  ["c: lower(trim(vendr))", 6, 23, /no column "vendr"\. Did you mean "vendor"/],
  ["c: 1 + lowr(vendor)", 6, 16, /no function "lowr"\. Did you mean "lower"/],
  [`c: "vendor || 'x"`, 6, 23, /never closed/],
  ["c: 'left(vendor, ''a'')'", 6, 26, /"a" is not a number/],
  [
    "c: |\n          case when true\n            then 1 + upper(vendor) end",
    8,
    22,
    /this is text, and number is needed/,
  ],
  ["c: regexp_matches(vendor, 'a(?=b)')", 6, 35, /no looking ahead/],
  ["c: strftime(vendor, '%q')", 6, 29, /"%q" stands for nothing/],
  ["c: left(vendor)", 6, 12, /Write it as left\(text, count\)/],
  ["c: vendor > 'm'", 6, 21, /::text/],
  ["c: '2024-10-12'", 6, 12, /looks like a date.*two pairs/],
  ["c: 'n/a'", 6, 12, /no column "n".*two pairs/],
  ["c: $nope", 6, 12, /no parameter "nope"/],
  ["c: date '2024-01-01' + interval 1 day - date '2024-01-01'", 6, 47, /no column holds an interval/],
  ["b: 1\n        2024: b + 1", 7, 15, /order/],
])("the mistake in `%s` is shown where it is", async (entry, line, column, message) => {
  const steps = `  made:\n    use: compute\n    with:\n      set:\n        ${entry}`;
  const [problem] = (await failureOf(runFile(steps, { csv: "vendor,b\nx,1\n" }))).problems;
  expect(problem).toMatchObject({ line: line + 1, column, step: "made", message: expect.stringMatching(message) });
});

test("only named columns enter the sandbox, and each result has the lineage of its own expression", async () => {
  const folder = folderWith({ "in.csv": "name,card,note\nann,4111,x\n" });
  const steps = (set) => ({
    rows: { use: "read", with: { path: folder.at("in.csv") } },
    made: { use: "compute", with: { set } },
    out: { use: "write", with: { path: folder.at("out.csv") } },
  });
  const explained = await (await hostWith()).explain({
    steps: steps({ big: "upper(name)", size: "length(card)", both: "big || size" }),
  });
  const made = explained.steps.find(({ id }) => id === "made");
  expect(made.plugins[0].sees).toEqual(["name", "card"]);
  expect(made.outputs[0].columns.slice(3).map(({ madeFrom }) => madeFrom)).toEqual([
    ["name"],
    ["card"],
    ["name", "card"],
  ]);
});

test("a message quotes no part of a column that the pipeline hides", async () => {
  const steps = `  made: { use: compute, with: { set: { c: "card + 1", d: "left(card, 12)::int" } } }
  hidden: { use: mask, with: { columns: [card, c, d] } }`;
  for (const card of ["4111-1111-1111-1111", "4111111111111111"]) {
    const { message } = await failureOf(runFile(steps, { csv: `card\n${card}\n` }));
    expect(message).toMatch(/, in [cd]: /);
    expect(message).not.toContain("4111");
  }
});

test("a JSON key that is a number here and a string there is untyped text", async () => {
  const run = async (step) => {
    const folder = folderWith({ "in.jsonl": '{"qty":4}\n{"qty":"n/a"}\n{"qty":"5"}\n' });
    const steps = {
      rows: { use: "read", with: { path: "in.jsonl" } },
      step,
      out: { use: "write", with: { path: "out.jsonl" } },
      bad: { use: "write", from: "step.errors", with: { path: "bad.jsonl" } },
    };
    await (await hostWith()).run({ steps }, { cwd: folder.path });
    return [folder.rows("out.jsonl"), folder.rows("bad.jsonl").map(({ qty, _error }) => `${qty}: ${_error.code}`)];
  };
  const bad = ["n/a: not-convertible"];
  expect(await run({ use: "compute", with: { set: { n: "qty * 2" } } })).toEqual([
    [
      { qty: 4, n: 8 },
      { qty: "5", n: 10 },
    ],
    bad,
  ]);
  expect(await run({ use: "filter", with: { where: "qty > 4" } })).toEqual([[{ qty: "5" }], bad]);
  const [rows] = await run({ use: "compute", with: { set: { n: "try(qty * 2)", s: "upper(qty)", same: "qty" } } });
  expect(rows[1]).toEqual({ qty: "n/a", n: null, s: "N/A", same: "n/a" });
});

test("no message quotes what is computed from a hidden column", async () => {
  const rules = {
    a: "if(id = 1, error('bad card ' || replace(card, '-', '')), true)",
    b: "if(id = 2 and card <> '', error('too short'), true)",
    c: "if(id = 3, error('bad id ' || id), true)",
    d: "if(id = 4, error(repeat(reverse(card), 5000)), true)",
  };
  const steps = `  valid: { use: check, with: { rules: ${JSON.stringify(rules)} } }
  masked: { use: mask, from: valid.errors, with: { columns: [card] } }`;
  const rows = await runFile(steps, { csv: `id,card\n${[1, 2, 3, 4].map((id) => `${id},4024-0071-2435\n`).join("")}` });
  expect(rows.map(({ _error }) => _error.message)).toEqual([
    `[hidden], in a: ${rules.a}`,
    `too short, in b: ${rules.b}`,
    `bad id 3, in c: ${rules.c}`,
    expect.stringMatching(/^\[hidden\](, in d: .*)?$/),
  ]);
});

test("a function that fails on a value computed from a hidden column is not quoted", async () => {
  const call = ([texts]) => Promise.reject(new Error(`bad ${texts[0]}`));
  const host = await testHost({
    functions: { verify: { arguments: ["text"], returns: "bool", call } },
    grants: { plugins: { filter: { functions: ["verify"] } } },
  });
  const folder = folderWith({ "in.csv": "id,card\n1,4024-0071\n" });
  const failure = (where) => {
    const steps = {
      rows: { use: "read", with: { path: "in.csv" } },
      valid: { use: "filter", with: { where } },
      masked: { use: "mask", with: { columns: ["card"] } },
      out: { use: "write", with: { path: "out.csv" } },
    };
    return failureOf(host.run({ steps }, { cwd: folder.path }));
  };
  expect((await failure("verify(id || '!')")).message).toContain("bad 1!");
  const withheld = await failure("verify(replace(card, '-', ''))");
  expect(withheld.message).toContain("[hidden]");
  expect(JSON.stringify(withheld)).not.toContain("4024");
});

test("a sign, and a branch that only raises an error, are no copies of a hidden column", async () => {
  const steps = (set) => `  made: { use: compute, with: { set: ${JSON.stringify(set)} } }
  masked: { use: mask, with: { columns: [card] } }`;
  const csv = "card\n4024007124352922\n";
  const set = { positive: "sign(card::bigint)", ok: "if(length(card) = 16, 1, error(card))" };
  expect(await runFile(steps(set), { csv })).toMatchObject([{ positive: 1, ok: 1 }]);
  const copy = steps({ copy: "if(length(card) = 16, card, error(card))" });
  expect(await failureOf(runFile(copy, { csv }))).toMatchObject({ code: "unprotected-column" });
});
