import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { loadPipeline } from "../../host/src/pipeline/load/index.ts";
import { literal } from "../../host/src/pipeline/load/params.ts";
import { formatProblem } from "../../host/src/support/errors.ts";

const load = (text, params?) => loadPipeline({ text, file: "jobs/p.yaml" }, { params, cwd: "/home/ada" });
const problems = (text, params?) => load(text, params).problems.map(formatProblem);
const codes = (text, params?) => load(text, params).problems.map(({ code }) => code);
const withOf = (text, params?) => load(text, params).steps[0].with;

function saved(bytes) {
  const folder = mkdtempSync(join(tmpdir(), "load-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "p.yaml"), bytes);
  return join(folder, "p.yaml");
}

describe("a pipeline's form", () => {
  test("every typo is reported at once, with its place and the nearest name", () => {
    const text = `params:
  input: { typ: path, default: a.csv }
steps:
  rides:
    use: read
    whith: { path: a.csv }
  masked:
    use: mask
    from: ridse
    on-error: skip
  out:
    use: write
    with: { path: "\${inptu}" }
`;
    expect(problems(text)).toEqual([
      'jobs/p.yaml:2:12: Unknown key "typ". Did you mean "type"?',
      'jobs/p.yaml:6:5: step "rides": Unknown key "whith". Did you mean "with"?',
      'jobs/p.yaml:9:11: step "masked": There is no step "ridse". Did you mean "rides"?',
      'jobs/p.yaml:10:15: step "masked": "on-error" must be stop or discard.',
      'jobs/p.yaml:13:19: step "out": The pipeline has no parameter "inptu". Did you mean "input"?',
    ]);
    expect(load(text).steps.map(({ id }) => id)).toEqual(["rides", "masked"]);
  });

  test.each([
    ["", /needs "steps"/],
    ["steps:\n  - use: read", /not a list/],
    ["steps:\n  a: read", /2:3.*needs "use"/],
    ["steps:\n\ta: { use: read }", /2:1.*Indent with spaces/],
    ["steps:\n  a: { use: read }\n  a: { use: write }", /3:3.*Rename or remove/],
    ["steps:\n  a: { use: read, with: { path: ${input} } }", /Put quotes around a value with a parameter/],
    ['steps:\n  a: { use: read, with: { path: "C:\\data" } }', /single quotes/],
    ["steps:\n  a: { use: read, columns: [a] }", /Properties go under "with"/],
    ["steps:\n  a.b: { use: read }", /cannot be a name/],
    ["version: 2\nsteps:\n  a: { use: read }", /needs a later Sluiceway/],
    ["steps: {}\n---\nsteps: {}", /more than one document/],
    ["steps:\n  a: { use: read, with: *none }", /Unresolved alias/],
    ["steps:\n  a: { use: read, with: &w { self: *w, again: *w } }", /nested 32 deep/],
    ["settings: { mask: 1 }\nsteps:\n  a: { use: read }", /must be a mapping/],
  ])("%j names its cause", (text, cause) => {
    expect(problems(text)[0]).toMatch(cause);
  });

  test("aliases that multiply are refused", () => {
    const levels = Array.from({ length: 12 }, (_, n) => `  - &a${n + 1} [${Array(9).fill(`*a${n}`)}]`);
    expect(codes(`steps:\n  - &a0 [x]\n${levels.join("\n")}`)).toEqual(["bad-yaml"]);
  });

  test("numbers and words keep the text that was typed", () => {
    const typed = "{ id: 228930314431312345, zip: 00501, price: 1.10, none: NULL, yes: TRUE, on: true, nil: null }";
    expect(withOf(`steps: { a: { use: x, with: ${typed} } }`)).toEqual({
      ...{ id: "228930314431312345", zip: "00501", price: "1.10", none: "NULL", yes: "TRUE" },
      ...{ on: true, nil: null },
    });
  });

  test("anchors and merge keys share properties", () => {
    const text = "steps:\n  a: { use: x, with: &w { n: 1 } }\n  b: { use: x, with: { <<: *w, m: 2 } }";
    expect(load(text).steps[1].with).toEqual({ n: "1", m: "2" });
  });

  test("a place is found for any path, falling back to the nearest key", () => {
    const { locate } = load("steps:\n  a:\n    use: x\n    with: { columns: [b, c] }");
    expect(locate("steps", "a", "with", "columns", 1)).toEqual({ file: "jobs/p.yaml", line: 4, column: 26, step: "a" });
    expect(locate("steps", "a", "with", "keep")).toMatchObject({ line: 4, column: 5 });
  });

  test.each([
    ["a byte order mark and CRLF", Buffer.from("\ufeffsteps:\r\n  é: { use: read }\r\n")],
    ["UTF-16", Buffer.from("\ufeffsteps:\r\n  é: { use: read }\r\n", "utf16le")],
  ])("a file saved with %s is read", (_, bytes) => {
    expect(loadPipeline(saved(bytes))).toMatchObject({ problems: [], steps: [{ id: "é" }] });
  });

  test("a file that cannot be read says why", () => {
    expect(() => loadPipeline(saved(Buffer.from("é: 1", "latin1")))).toThrow(/Save it as UTF-8/);
    expect(() => loadPipeline(saved(Buffer.alloc(5 * 2 ** 20)))).toThrow(/over 4 MiB/);
    expect(() => loadPipeline(tmpdir())).toThrow(/it is a folder/);
    expect(() => loadPipeline("no-such.yaml")).toThrow(
      "no-such.yaml: Cannot read the pipeline file: it does not exist",
    );
  });

  test("damaged text gives problems with places and never throws", () => {
    const good =
      'params: { n: 1 }\nsteps:\n  a: &a { use: x, with: { p: ["${n}"] } }\n  b: { use: y, if: a.rows > 1 }\n';
    const edit = fc.tuple(
      fc.nat(good.length),
      fc.nat(6),
      fc.constantFrom(..."{}[]:,-&*!|>'\"$.\n\t ?#<", "*a", "<<: "),
    );
    const property = fc.property(fc.array(edit, { maxLength: 4 }), (edits) => {
      const text = edits.reduce((old, [at, cut, put]) => old.slice(0, at) + put + old.slice(at + cut), good);
      for (const problem of load(text).problems) expect(problem.line).toBeGreaterThan(0);
    });
    fc.assert(property, { seed: 1, numRuns: 1500 });
  });
});

describe("parameters", () => {
  const step = (value) => `\nsteps: { a: { use: x, with: { value: ${value} } } }`;

  test("fill keys and values at any depth", () => {
    expect(withOf(`params: { c: fare, n: 2 }${step('{ "${c}": ["n${n}"] }')}`, { n: 3 }).value).toEqual({
      fare: ["n3"],
    });
  });

  test("a given path starts at the working folder, and a default at the file", () => {
    const text = `params: { p: { type: path, default: a.csv } }${step('"${p}"')}`;
    expect(load(text)).toMatchObject({ folder: "/home/ada/jobs", params: { p: "a.csv" } });
    const given = ["b.csv", "out/", "-"].map((p) => withOf(text, { p }).value);
    expect(given).toEqual(["/home/ada/b.csv", "/home/ada/out/", "-"]);
  });

  test.each([
    ["{ type: integer }", { n: "1.5" }, 'Parameter "n" must be a whole number, not "1.5".'],
    ["{ type: boolean }", { n: "maybe" }, "must be true or false"],
    ["{ choices: [full, delta] }", { n: "ful" }, 'Did you mean "full"?'],
    ["{ help: the month }", {}, 'Parameter "n" (the month) has no value. Pass --param n='],
    ["1", { m: "1" }, 'no parameter "m". Did you mean "n"?'],
  ])("%s with %j is one problem", (declared, given, message) => {
    expect(problems(`params: { n: ${declared} }${step('"${n}"')}`, given)).toEqual([expect.stringContaining(message)]);
  });

  test("any value, and any escaped text, arrives as itself", () => {
    const text = fc.string({ unit: fc.constantFrom("$", "{", "}", "p", "${p}", "$&") });
    const property = fc.property(text, (p) => {
      const steps = { a: { use: "x", with: { given: "${p}", escaped: literal(p) } } };
      expect(loadPipeline({ params: { p: null }, steps }, { params: { p } }).steps[0].with).toEqual({
        given: p,
        escaped: p,
      });
    });
    fc.assert(property, { seed: 2, numRuns: 500 });
  });
});

describe("order", () => {
  test("a step follows all it depends on, and is otherwise as written", () => {
    const { steps, problems } = load(`steps:
  out: { use: write, from: { in: joined.out }, after: audit.failed }
  joined: { use: lookup, from: rides, if: audit.rows > 0 }
  rides: { use: read }
  audit: { use: log }`);
    expect(problems).toEqual([]);
    expect(steps.map(({ id, above }) => [id, above])).toEqual([
      ["rides", undefined],
      ["audit", "rides"],
      ["joined", undefined],
      ["out", undefined],
    ]);
    expect(steps[3]).toMatchObject({
      from: { inputs: { in: { step: "joined", port: "out" } } },
      after: [{ step: "audit", port: "failed" }],
    });
  });

  test("a cycle is reported once, with its steps", () => {
    const text = "steps:\n  a: { use: x, from: c }\n  b: { use: x, from: a }\n  c: { use: x, after: b }";
    expect(problems(text)).toEqual(['jobs/p.yaml:2:3: step "a": These steps wait for each other: a → c → b → a.']);
  });

  test("a chain of 1,000 steps loads, and a longer one is refused", () => {
    const chain = (length) => ({
      steps: Object.fromEntries(Array.from({ length }, (_, n) => [`s${n}`, { use: "x" }])),
    });
    expect(loadPipeline(chain(1000)).steps).toHaveLength(1000);
    expect(loadPipeline(chain(1001)).problems).toMatchObject([{ code: "too-many-steps" }]);
  });
});

describe("conditions", () => {
  const facts = { "rides.rows": 10, "rides.rejected": 0, "rides.total": "9.50", "rides.id": 228930314431312345n };
  const loadIf = (condition, mode = "full") =>
    loadPipeline(
      {
        params: { mode: null, send: false, least: { type: "integer", default: 9 } },
        steps: { rides: { use: "x" }, b: { use: "x", if: condition } },
      },
      { params: { mode } },
    );
  const holds = (condition, mode?) =>
    loadIf(condition, mode).steps[1].condition?.holds((step, name) => facts[`${step}.${name}`]);

  test.each([
    ["rides.rows > ${least}", true],
    ["rides.total < rides.rows and rides.total == 9.5", true],
    ["rides.id == 228930314431312345 and rides.id != 228930314431312350", true],
    ["${mode} == 'full' and \"${mode}!\" == 'full!'", true],
    ["'007' == '7'", false],
    ["'2024-02-01' < '2024-10-01'", true],
    ["true or false and false", true],
    ["not (true or false) or ${send}", false],
    ["rides.rejected", false],
    ["rides.unset == null and not rides.unset < 1", true],
    ["${mode} > 1 or ${mode} <= 1", false],
    [false, false],
  ])("%s is %s", (condition, expected) => {
    expect(holds(condition)).toBe(expected);
  });

  test("a parameter's value is never read as part of the condition", () => {
    for (const mode of ["x' or 'a' == 'a", 'x" or "a', "true or true", "${least}", ")"]) {
      expect(holds("${mode} == 'a' or '${mode}' == 'a' or \"${mode}\" == 9", mode)).toBe(false);
    }
  });

  test.each([
    ["rides.rows = 1", 'has "=" where it needs "and", "or" or one of == !='],
    ["${mode} == full", 'has "full" where it needs a number, quoted text'],
    ["(rides.rows > 1", 'ends where it needs ")"'],
    ["ride.rows > 1", 'Did you mean "rides"?'],
    ["${mod} == 1", 'Did you mean "mode"?'],
    ["b.rows > 1", "b → b"],
    ["(".repeat(100_000), "500 words at most"],
  ])("a wrong condition says what it needs (%#)", (condition, message) => {
    expect(loadIf(condition).problems).toMatchObject([{ message: expect.stringContaining(message) }]);
  });
});

test.each(["sql", "postgres-read"])("only a parameter that cannot become SQL goes into the query of %s", (use) => {
  const text = (param) => `params: { p: ${param} }\nsteps: { q: { use: ${use}, with: { query: "select 1-\${p}" } } }`;
  for (const param of ["5", "{ type: path, default: a }"]) expect(codes(text(param))).toEqual(["param-in-query"]);
  expect(withOf(text("{ type: number, default: -2.50 }")).query).toBe("select 1- -2.50");
  expect(withOf(text("{ choices: [fare, tip] }"), { p: "tip" }).query).toBe("select 1-tip");
  expect(withOf(text("true")).query).toBe("select 1-true");
});
