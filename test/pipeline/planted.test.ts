// Plants a marked value in a column that a random pipeline hides, and looks for it in all that the run leaves.
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { folderWith, testHost } from "../support/run.ts";

const MARK = "zq7731qz";
/** A mask leaves the last four characters. The mark is also looked for backwards and in capitals. */
const VALUE = `${MARK}-0000`;
const FOUND = new RegExp(`${MARK}|${[...MARK].reverse().join("")}`, "i");
const RUNS = process.env.FUZZ === "long" ? 3000 : 40;

const ROWS = `${VALUE},a,1\n${VALUE},b,2\n${VALUE},a,x\n`;
const json = (key) => `{"${key}":"${VALUE}","kind":"a","n":"1"}\n`;
const INPUTS = {
  "clean.csv": `card,kind,n\n${ROWS}`,
  "ragged.csv": `card,kind,n\n${ROWS}${VALUE},a,1,more\nx,a,1,${VALUE}\n`,
  "broken.jsonl": `${json("card")}{"card":"${VALUE}" oops}\n{"card":${VALUE}}\n"${VALUE}"\n${json("card")}`,
  "cased.jsonl": json("card") + json("CARD"),
  "renamed/1.csv": `card,kind,n\n${ROWS}`,
  "renamed/2.csv": `pan,kind,n\n${ROWS}`,
  "repeated.csv": `card,card,kind,n\n${VALUE},${VALUE},a,1\n${VALUE},${VALUE},a,x\n`,
  [`parted/card=${VALUE}/1.csv`]: "kind,n\na,1\nb,2\na,x\n",
  "headless/1.csv": `card,kind,n\n${ROWS}`,
  "headless/2.csv": `${VALUE},a,b\nc,d,e\n`,
};

const using = (use, properties, ...ports) => ({ use, with: properties, ports: ["out", "out", "errors", ...ports] });
const HIDERS = [
  using("mask", { columns: "card" }),
  using("select", { drop: "card" }),
  using("aggregate", { by: "kind", values: { n: { fn: "count", column: "card" } } }),
  using("sql", { query: "select sha256(card) as card, kind, n from input" }),
  using("hash", { columns: "card" }),
  using("compute", { set: { card: "sha256(card)" } }),
];
const OTHERS = [
  ...HIDERS.slice(0, 2),
  using("filter", { column: "kind", value: "a" }, "rest"),
  using("filter", { column: "card", op: ">", value: 1 }, "rest"),
  using("cast", { types: { n: "int32" } }),
  using("cast", { types: { card: "date" } }),
  using("add-percent", { column: "card", into: "more" }),
  using("card-type", { column: "card" }),
  using("concat", { columns: ["card", "kind"], into: "kind" }),
  using("split", { column: "card", delimiter: "-", into: ["left", "right"] }),
  using("reverse", { columns: "card" }),
  using("select", { rename: { card: "pan" } }),
  using("select", { columns: ["kind", "_error.message"] }),
  using("select", { columns: ["kind", "_error.record"] }),
  using("aggregate", { by: "kind", values: { top: { fn: "first", column: "card" } } }),
  using("sql", { query: "select upper(card) as loud, kind, n from input" }),
  using("compute", { set: { loud: "upper(card) || kind" } }),
  using("compute", { set: { kind: "case when n = '1' then trim(card) else kind end" } }),
  using("compute", { set: { day: "card::date" } }),
  using("hash", { columns: "card" }),
  using("hash", { columns: "kind" }),
  using("lookup", { column: "kind", columns: "card", prefix: "their_" }),
];

const picks = fc.array(fc.nat(), { minLength: 1, maxLength: 2 });
const plans = fc.record({
  path: fc.constantFrom(...new Set(Object.keys(INPUTS).map((name) => name.split("/")[0]))),
  types: fc.constantFrom({}, {}, { n: "int32" }, { card: "int32" }),
  hider: fc.constantFrom(...HIDERS, HIDERS[0], HIDERS[1]),
  others: fc.array(fc.tuple(fc.constantFrom(...OTHERS), picks), { maxLength: 4 }),
  sinks: fc.array(fc.tuple(fc.constantFrom("csv", "jsonl", "log"), picks), { minLength: 2, maxLength: 4 }),
  onError: fc.constantFrom("discard", "discard", "stop"),
  state: fc.boolean(),
});

function stepsOf({ path, types, hider, others, sinks, onError }) {
  const steps = {
    rows: {
      use: "read",
      with: { path, types, ...(path.includes("json") ? {} : { header: true }), tags: { card: "secret" } },
      "on-error": onError,
    },
  };
  const ports = ["rows.out", "rows.errors"];
  const chosen = (numbers) => [...new Set(numbers.map((number) => ports[number % ports.length]))];
  for (const [at, [{ ports: own, ...step }, numbers]] of [[hider, [0]], ...others].entries()) {
    const from = step.use === "lookup" ? { in: chosen(numbers), table: "rows" } : chosen(numbers);
    steps[`s${at}`] = { ...step, from, "on-error": onError };
    ports.push(...own.map((port) => `s${at}.${port}`));
  }
  for (const [at, [kind, numbers]] of sinks.entries()) {
    const sink = kind === "log" ? { use: "log" } : { use: "write", with: { path: `run/out${at}.${kind}` } };
    steps[`out${at}`] = { ...sink, from: chosen(numbers) };
  }
  return steps;
}

function pipelineOf(steps) {
  const hashes = Object.values(steps).some(({ use }) => use === "hash");
  return { steps, settings: hashes ? { hash: { key: { file: "key" } } } : {} };
}

test("a hidden value is in no output, message, log or state file but of a sink that lists it", async () => {
  const folder = folderWith({ ...INPUTS, key: "sixteen bytes or more" });
  const host = await testHost({ workers: 1, logLevels: { "*": "debug" } });
  const seen = { listed: 0, clean: 0 };
  const ran = new Set();
  const property = fc.asyncProperty(plans, async (plan) => {
    const steps = stepsOf(plan);
    const logged = [];
    const options = {
      cwd: folder.path,
      grants: { plugins: { hash: { reveal: ["key"] } } },
      onLog: (entry) => logged.push(entry),
    };
    const listed = new Set();
    // A step that lacks its column goes, with all that reads it, and a sink that is refused lists the column.
    for (let problems = await host.validate(pipelineOf(steps), options); problems.length > 0; ) {
      expect(JSON.stringify(problems)).not.toMatch(FOUND);
      for (const { code, step } of problems) {
        if (code !== "unprotected-column" || listed.has(step)) delete steps[step.split(":")[0]];
        else steps[step].unmasked = "card";
        listed.add(step);
      }
      if (!steps.s0) return;
      problems = await host.validate(pipelineOf(steps), options);
    }

    rmSync(folder.at("run"), { recursive: true, force: true });
    folder.write("run/.keep", "");
    for (const { use } of Object.values(steps)) ran.add(use);
    const state = plan.state ? folder.at("run/state") : undefined;
    const outcome = await host.run(pipelineOf(steps), { ...options, state }).catch((error) => error);
    const failed = outcome instanceof Error;
    if (failed) expect(outcome.category).toBe("run");
    expect(JSON.stringify([outcome, outcome.message])).not.toMatch(FOUND);
    expect(JSON.stringify(logged.filter(({ step }) => !listed.has(step)))).not.toMatch(FOUND);
    // A run that failed keeps the rows that it needs to resume.
    if (failed && state) return;
    for (const file of readdirSync(folder.at("run"), { recursive: true, withFileTypes: true })) {
      if (!file.isFile()) continue;
      const found = FOUND.test(readFileSync(join(file.parentPath, file.name), "latin1"));
      if (listed.has(file.name.split(".")[0])) seen.listed += Number(found);
      else expect([file.name, found]).toEqual([file.name, false]);
      if (!found && file.name.startsWith("out")) seen.clean++;
    }
  });
  await fc.assert(property, { seed: 14, numRuns: RUNS, endOnFailure: true });
  // The search can find the mark, and the check does not refuse everything.
  expect(Math.min(seen.listed, seen.clean)).toBeGreaterThan(5);
  expect([...ran]).toEqual(expect.arrayContaining(["compute", "hash", "mask"]));
}, 1_800_000);
