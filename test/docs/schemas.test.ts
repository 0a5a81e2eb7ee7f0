import { readFileSync } from "node:fs";
import { Ajv } from "ajv";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { packagePath } from "../../host/src/support/paths.ts";

const validator = (name: string) =>
  new Ajv({ strict: false }).compile(JSON.parse(readFileSync(packagePath(`dist/schemas/${name}.json`), "utf8")));
const [isPipeline, isGrants] = [validator("pipeline"), validator("grants")];

test("the editor schemas accept every example", () => {
  const files = globSync("examples/**/{pipeline,grants}*.yaml", { cwd: packagePath(), absolute: true });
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
