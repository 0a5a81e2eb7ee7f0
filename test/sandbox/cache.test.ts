import { cpSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { EDITS, editBindings, JCO_OPTIONS } from "../../host/src/sandbox/bindings.ts";
import { DEFAULT_LIMITS, loadFactory } from "../../host/src/sandbox/instance.ts";
import { loadComponent } from "../../host/src/sandbox/load.ts";
import { runJco } from "../../host/src/sandbox/transpiler.ts";
import { packagePath } from "../../host/src/support/paths.ts";
import { editLibrary } from "../../host/src/toolkit/build-recipe.ts";
import { CLI, project } from "../support/cli.ts";
import { pluginFolder, watPlugin } from "../support/wat.ts";

const { save } = pluginFolder();
const bundled = (name) => readFileSync(packagePath("dist/plugins", name, "plugin.wasm"));

function damage(file, at = statSync(file).size >> 1, length = 1) {
  const bytes = readFileSync(file);
  for (let index = at; index < at + length; index++) bytes[index] ^= 1;
  writeFileSync(file, bytes);
}

const recordsIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => name.endsWith(".bytecode"))
    .map((name) => join(folder, name));

describe("a prepared component", () => {
  test("with one changed byte in any file is made again", async () => {
    const file = save("good.wasm", await watPlugin({}));
    const component = await loadComponent(file);
    for (const name of ["bindings.js", component.modules[0], "component.json"]) {
      const path = join(component.folder, name);
      const good = readFileSync(path);
      damage(path, name === "component.json" ? good.indexOf("transform") : undefined);
      expect(await loadComponent(file)).toEqual(component);
      expect(readFileSync(path).equals(good)).toBe(true);
    }
  });

  test("is not taken for another whose folder it was copied to", async () => {
    const files = [save("one.wasm", await watPlugin({})), save("other.wasm", await watPlugin({ memory: "2" }))];
    const [one, other] = [await loadComponent(files[0]), await loadComponent(files[1])];
    cpSync(one.folder, other.folder, { recursive: true });
    expect(await loadComponent(files[1])).toEqual(other);
  });

  test("that is damaged after it was found does not run", async () => {
    const component = await loadComponent(save("late.wasm", await watPlugin({ memory: "3" })));
    damage(join(component.folder, component.modules[0]));
    await expect(loadFactory(component, DEFAULT_LIMITS)).rejects.toMatchObject({ code: "cache-damaged" });
  });
});

test("bytecode is recorded on first use under other flags, then reused, and replaced when it is damaged", async () => {
  const job = project({
    "mask.wasm": bundled("mask"),
    "in.csv": "card\n12345678\n",
    "p.yaml": `steps:
  rows: { use: read, with: { path: in.csv } }
  masked: { use: ./mask.wasm, with: { columns: card } }
  out: { use: write, with: { path: "-", format: csv } }`,
  });
  const cache = join(job.folder, "cache");
  const env = { SLUICEWAY_CACHE: cache, NODE_OPTIONS: "--max-old-space-size=777" };
  const run = async () =>
    expect(await job.start(process.execPath, [CLI, "run", "p.yaml"], env).ended).toMatchObject({
      status: 0,
      stdout: "card\nxxxx5678\n",
    });
  await run();
  const programs = recordsIn(cache).filter((path) => /\/(cli|worker)-\w+\.js\./.test(path));
  expect(programs).toHaveLength(2);
  const inodes = () => programs.map((path) => statSync(path).ino);
  const first = inodes();
  await run();
  expect(inodes()).toEqual(first);

  for (const path of recordsIn(cache)) damage(path, 200, 20_000);
  const damaged = programs.map((path) => readFileSync(path).subarray(0, 4000));
  await run();
  expect(programs.filter((path, at) => !existsSync(path) || readFileSync(path).includes(damaged[at]))).toEqual([]);
});

describe("jco's bindings", async () => {
  const { files } = await runJco("transpile", { bytes: bundled("http-lookup"), options: JCO_OPTIONS });
  const source = Buffer.from(files["plugin.js"]).toString();

  test.each([
    ["lift byte lists", ").slice()", ").slice(0)"],
    ["lower byte lists", ".set(valData", ".set( valData"],
    ["defer post-return", "(ret);", "(ret, 0);"],
    ["lift strings", "Array(buffer", "Array( buffer"],
    ["mark host calls", "_checkMayLeave(", "_mayLeave("],
    ["return instantiate", "export function instantiate", "export function create"],
  ])("are refused when the edit to %s does not apply", (name, old, changed) => {
    expect(EDITS.map((edit) => edit.name)).toContain(name);
    expect(() => editBindings(source)).not.toThrow();
    expect(() => editBindings(source.replaceAll(old, changed))).toThrow(`"${name}" does not apply`);
  });

  test.each([
    "new Uint8Array(memory0.buffer.slice(ptr1, ptr1 + len1))",
    "new Uint32Array(memory0.buffer, ptr1, len1 * 2)",
    "decodeLatin1(memory0.buffer, ptr1, len1)",
    "for (let j = 0; j < len1; j++) {}",
  ])("are refused when one lift would not pass the gate: %s", (lift) => {
    expect(() => editBindings(`${source}\n${lift}`)).toThrow("unchecked");
  });
});

test("an edit to the compiler's library that does not apply fails the build", () => {
  expect(() => editLibrary({ "rt/tlsf": "other code" })).toThrow("not the one that Sluiceway pins");
});
