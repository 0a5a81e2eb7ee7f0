import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { preparedComponent } from "../../host/src/sandbox/component.ts";
import { loadComponent } from "../../host/src/sandbox/load.ts";
import { packagePath } from "../../host/src/support/paths.ts";
import { buildAssemblyScript } from "../../host/src/toolkit/build.ts";
import { runStep } from "../plugins/support.ts";
import { folderWith } from "../support/run.ts";

const START = `import { plugin, Text, Transform, transform } from "sluiceway/sdk";
plugin({ name: "p", version: "1.0.0", description: "d" });
class Step extends Transform {}
`;

afterEach(() => vi.unstubAllEnvs());

function sources(entry: string, others = {}) {
  const { path: folder } = folderWith({ "plugin.ts": entry, ...others });
  vi.stubEnv("SLUICEWAY_CACHE", join(folder, "cache"));
  return { folder, build: () => buildAssemblyScript(join(folder, "plugin.ts"), { debug: true }) };
}

test("a component exports the kinds it declares and imports the capabilities it calls", () => {
  const facts = (name: string) => preparedComponent(packagePath("dist/plugins", name));
  expect(facts("mask")).toMatchObject({ kinds: ["transform"], imports: ["log"] });
  expect(facts("csv").kinds.toSorted()).toEqual(["exporter", "parser"]);
  expect(facts("generate").imports.toSorted()).toEqual(["clock", "log"]);
});

test("a build is cached until a file that it imports changes", async () => {
  const entry = `import { NAME } from "./name";\n${START}transform<Step>().text(NAME);`;
  const { folder, build } = sources(entry, { "name.ts": 'export const NAME = "a";' });
  const first = await build();
  const made = statSync(first.path).mtimeMs;
  expect(first.sources).toContain(join(folder, "name.ts"));
  expect(statSync((await build()).path).mtimeMs).toBe(made);
  writeFileSync(join(folder, "name.ts"), 'export const NAME = "b";');
  const second = await build();
  expect(readFileSync(second.path).equals(readFileSync(first.path))).toBe(false);
  expect((await loadComponent(second.path)).kinds).toEqual(["transform"]);
});

test("a compile error has its file, line and column, and shows the line", async () => {
  const error = await sources(`${START}transform<Step>();\nconst n: i32 = nothing;\n`)
    .build()
    .catch((thrown) => thrown);
  expect(error.problems).toMatchObject([{ code: "compile-error", category: "usage", line: 5, column: 16 }]);
  expect(error.message).toMatch(/plugin\.ts:5:16: Cannot find name 'nothing'\.\n {2}const n: i32 = nothing;\n {17}\^$/);
});

test.each([
  ["declares no kind", "", /declares no kind/],
  ["keys a Map by Text", "transform<Step>(); new Map<Text, i32>();", /Use a KeyIndex/],
  ["needs an import that the host lacks", "transform<Step>(); Math.random();", /imports "seed".*capabilities/],
  ["crashes the compiler", "const a = first(); function first(): i32 { return a.length; }", /compiler crashed/],
  ["imports a missing file", 'import { a } from "./gone";', /plugin\.ts:4:\d+: File 'gone\.ts' not found/],
])("a plugin that %s is told so", async (_, rest, message) => {
  await expect(sources(START + rest).build()).rejects.toThrow(message);
});

test("the sample in the reference builds and runs", async () => {
  const [, sample] = readFileSync(packagePath("docs/sdk-as.md"), "utf8").split(/^```(?:ts)?$/m);
  const { path } = await sources(sample).build();
  expect((await runStep(path, { column: "name" }, "name\némile\n")).lines).toEqual(["name,initials", "émile,É"]);
});
