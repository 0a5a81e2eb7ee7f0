// Runs each sample step in the tables of docs/coming-from.md, as the page has it.
import { readFileSync } from "node:fs";
import { afterAll, expect, test, vi } from "vitest";
import { parse } from "yaml";
import { createHost } from "../../host/src/index.ts";
import { packagePath } from "../../host/src/support/paths.ts";
import { failureOf, folderWith } from "../support/run.ts";

const page = readFileSync(packagePath("docs/coming-from.md"), "utf8");
const samples = new Map([...page.matchAll(/^\| (.*?) \| `(\{ use: .*?)` \|/gm)].map(([, name, step]) => [name, step]));

const FILES = {
  "inbox/rides.csv": `name,kind,card,total,tip,day,zone,stops
Ana Ruiz,CRD,4111111111111111,12.5,2.25,03/04/2024,1,"[""a"",""b""]"
Tom Lee Baker,CSH,,9,0,13/04/2024,1,"[""c""]"
Li Na,CRD,5500000000000004,100,0,01/05/2024,7,[]
`,
  "zones.csv": "zone,area\n1,Harlem\n1,Midtown\n2,Queens\n",
};

vi.stubEnv("HASH_KEY", "sixteen bytes or more");
const host = await createHost();
afterAll(() => host.close());

async function run(name: string) {
  const folder = folderWith(FILES);
  const sample = parse(samples.get(name) as string);
  const steps = {
    zones: { use: "read", with: { path: "zones.csv" } },
    rides: { use: "read", with: { path: "inbox/rides.csv" } },
    sample: sample.use === "check" ? { ...sample, "on-error": "discard" } : sample,
    out: { use: "write", from: /write|fail/.test(sample.use) ? "rides" : "sample", with: { path: "out.jsonl" } },
  };
  const settings = sample.use === "hash" ? { hash: { key: { env: "HASH_KEY" } } } : {};
  const grants = sample.use === "hash" ? { plugins: { hash: { reveal: ["key"] } } } : {};
  await host.run({ settings, steps }, { cwd: folder.path, grants });
  return folder;
}

const token = expect.stringMatching(/^[\da-f]{64}$/);

/** Columns of each sample's result. Undefined is one that it must not have. */
const RESULTS = {
  Directory: { kind: ["CRD", "CSH", "CRD"] },
  "Stream Selector": { name: ["Ana Ruiz", "Li Na"] },
  "Expression Evaluator": { net: [10.25, 9, 100] },
  "Required fields and preconditions": { name: ["Ana Ruiz", "Li Na"] },
  "Field Masker": { card: ["xxxxxxxxxxxx1111", null, "xxxxxxxxxxxx0004"] },
  "Field Hasher": { card: [token, null, token] },
  "Field Type Converter": { day: ["2024-04-03", "2024-04-13", "2024-05-01"] },
  "Field Replacer": { card: ["4111111111111111", "n/a", "5500000000000004"] },
  "Field Remover, Field Renamer": { card: undefined, name: undefined, rider: ["Ana Ruiz", "Tom Lee Baker", "Li Na"] },
  "Field Splitter": { first: ["Ana", "Tom", "Li"], last: ["Ruiz", "Lee Baker", "Na"] },
  "Field Pivoter": { stop: ["a", "b", "c", null] },
  "JSON Parser": { start: ["a", "c", null] },
  "Record Deduplicator": { name: ["Ana Ruiz", "Li Na"] },
  "Static Lookup, JDBC Lookup": { area: ["Harlem", "Harlem", null] },
  tFileInputDelimited: { total: [12.5, 9, 100], tip: ["2.25", "0", "0"] },
  "tMap: variables and expressions": { size: ["big", "small", "big"] },
  "tMap: output filter; tFilterRow": { name: ["Ana Ruiz"] },
  "tMap: left outer join, unique match": { area: ["Midtown", "Midtown", null] },
  "tMap: inner join, all matches": { area: ["Harlem", "Midtown", "Harlem", "Midtown"] },
  tFilterColumns: { total: ["12.5", "9", "100"], tip: undefined },
  tConvertType: { tip: [2.25, 0, 0] },
  tReplace: { name: ["Ana", "Tom", "Li"] },
  tSchemaComplianceCheck: { name: ["Ana Ruiz", "Li Na"] },
  tUniqRow: { name: ["Tom Lee Baker", "Li Na"] },
  tAggregateRow: { kind: ["CRD", "CSH"], paid: [112.5, 9] },
  tNormalize: { name: ["Ana", "Ruiz", "Tom", "Lee", "Baker", "Li", "Na"] },
  tDenormalize: { names: ["Ana Ruiz,Li Na", "Tom Lee Baker"] },
  tUnite: { zone: ["1", "1", "7", "1", "1", "2"], area: [null, null, null, "Harlem", "Midtown", "Queens"] },
  tSortRow: { total: ["100", "12.5", "9"] },
};

test.each(Object.entries(RESULTS))("%s", async (name, expected) => {
  const rows = (await run(name)).rows("out.jsonl");
  const column = (key: string) => [key, key in rows[0] ? rows.map((row) => row[key]) : undefined];
  expect(Object.fromEntries(Object.keys(expected).map(column))).toStrictEqual(expected);
});

test("Local FS", async () => {
  expect((await run("Local FS")).list("out")).toEqual(["kind=CRD", "kind=CSH"]);
});

test("tDie", async () => {
  expect((await failureOf(run("tDie"))).message).toContain("too few rides");
});

test("the page has no other sample", () => {
  expect([...samples.keys()].sort()).toEqual([...Object.keys(RESULTS), "Local FS", "tDie"].sort());
});
