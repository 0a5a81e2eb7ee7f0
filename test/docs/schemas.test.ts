import { readFileSync } from "node:fs";
import { Ajv } from "ajv";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { packagePath } from "../../host/src/support/paths.ts";
import { blocksOf, PAGES } from "../support/manual.ts";

const validator = (name: string) =>
  new Ajv({ strict: false }).compile(JSON.parse(readFileSync(packagePath(`dist/schemas/${name}.json`), "utf8")));
const [isPipeline, isGrants] = [validator("pipeline"), validator("grants")];

test("the editor schemas accept every example", () => {
  // The schema cannot know the steps that a config module adds.
  const options = { cwd: packagePath(), absolute: true, ignore: ["examples/connectors/**"] };
  const files = globSync("examples/**/{pipeline,grants}*.yaml", options);
  expect(files.length).toBeGreaterThan(4);
  for (const file of files) {
    const isValid = file.endsWith("grants.yaml") ? isGrants : isPipeline;
    expect(isValid(parse(readFileSync(file, "utf8"))), `${file}: ${JSON.stringify(isValid.errors)}`).toBe(true);
  }
});

test.each([
  [true, "{ use: mask, with: { columns: card, keep: '${keep}' } }"],
  [true, "{ use: read, with: { path: a.csv, delimiter: ';', types: infer } }"],
  [true, "{ use: ./own.wasm, with: { anything: 1 } }"],
  [false, "{ use: mask, with: { columns: card, kep: 4 } }"],
  [false, "{ use: mask, with: { columns: card, keep: -1 } }"],
  [false, "{ use: mask, form: rides }"],
  [false, "{ with: {} }"],
])("the pipeline schema says %s of %s", (expected, step) => {
  expect(isPipeline({ steps: { a: parse(step) } })).toBe(expected);
});

test("the grant schema refuses an unknown key", () => {
  expect(isGrants({ plugins: { mask: { env: ["A"] } } })).toBe(true);
  expect(isGrants({ plugins: { mask: { evn: ["A"] } } })).toBe(false);
});

/** A sample may be a whole pipeline, some of its top-level keys, some steps, or some keys of one step. */
function asPipeline(sample) {
  if (sample.steps || sample.params || sample.settings) return { steps: {}, ...sample };
  return { steps: sample.use || sample.with ? { step: { use: "./any.wasm", ...sample } } : sample };
}

test("the editor schemas accept every pipeline and grant file in the manual, whole or in part", () => {
  const samples = PAGES.flatMap(blocksOf).filter(({ language, body }) => language === "yaml" && !/^cases:/m.test(body));
  expect(samples.length).toBeGreaterThan(10);
  for (const { body } of samples) {
    const sample = parse(body.replace(/(?<=sha256:|ed25519:)…/, "0".repeat(64)));
    const [isValid, whole] = sample.plugins ? [isGrants, sample] : [isPipeline, asPipeline(sample)];
    expect(isValid(whole), `${body}${JSON.stringify(isValid.errors)}`).toBe(true);
  }
});
