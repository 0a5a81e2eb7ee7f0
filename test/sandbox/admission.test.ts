import { execFile } from "node:child_process";
import { cpSync, existsSync, readdirSync, rmSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { componentEmbed, componentNew, parse, print } from "@bytecodealliance/jco-transpile/wasm-tools";
import { describe, expect, test, vi } from "vitest";
import { contractSource, preparedComponent } from "../../host/src/sandbox/component.ts";
import { DEFAULT_LIMITS, loadFactory } from "../../host/src/sandbox/instance.ts";
import { loadComponent } from "../../host/src/sandbox/load.ts";
import { runJco } from "../../host/src/sandbox/transpiler.ts";
import { packagePath } from "../../host/src/support/paths.ts";
import { hostFunction, pluginFolder, watPlugin } from "../support/wat.ts";

vi.mock("../../host/src/sandbox/transpiler.ts", { spy: true });

const { folder, save } = pluginFolder();
const good = await watPlugin({ imports: hostFunction("clock", "now", "(result i64)") });
const goodText = await print(good);
const owner = { step: "one", plugin: "fixture" };

/** The good component with more definitions at its end. */
const adding = (definitions) => parse(goodText.replace(/\)\s*$/, () => `${definitions})`));
const withModule = (fields) => adding(`(core module ${fields})`);
const ofWorld = async (world, edit = (wit) => wit) =>
  componentNew(
    await componentEmbed({ witSource: `${edit(contractSource())} world w { ${world} }`, world: "w", dummy: true }),
  );
const transform = "export lifecycle; export transform;";
const transpilations = () => vi.mocked(runJco).mock.calls.filter(([job]) => job === "transpile").length;

test("a component of a known world is admitted, with its kinds, imports and digest", async () => {
  const bytes = await ofWorld("import http; export lifecycle; export exporter; export parser;");
  const component = await loadComponent(save("two.wasm", bytes));
  expect(component).toMatchObject({ kinds: ["parser", "exporter"], imports: ["http"] });
  expect(component.digest).toBe(`sha256:${Buffer.from(await crypto.subtle.digest("SHA-256", bytes)).toString("hex")}`);
});

const doubling = Array.from({ length: 40 }, (_, n) => `(type $t${n + 1} (tuple $t${n} $t${n}))`).join("");

test.each([
  ["text", () => "name,age\n", "is not a WebAssembly component"],
  ["an empty file", () => "", "is not a WebAssembly component"],
  ["a core module", () => parse("(module)"), "core Wasm module, not a component"],
  ["half a component", () => good.subarray(0, 900), "cut short"],
  ["an empty component", () => parse("(component)"), "does not export sluiceway:plugin/lifecycle"],
  ["no kind", () => ofWorld("export lifecycle;"), "none of the plugin kinds"],
  ["an unknown import", () => adding('(import "acme:shell/run" (instance))'), "imports acme:shell/run, which"],
  ["a bare function import", () => adding('(import "exec" (func))'), "imports exec, which"],
  ["a later WASI", () => adding('(import "wasi:cli/exit@0.3.0" (instance))'), "imports wasi:cli/exit@0.3.0"],
  [
    "a WASI name that JavaScript also has",
    () => adding('(import "wasi:io/poll@0.2.3" (instance (export "[static]pollable.constructor" (func))))'),
    "imports [static]pollable.constructor from wasi:io/poll@0.2.3",
  ],
  ["an import of a kind", () => ofWorld(`import sink; ${transform}`), "imports sluiceway:plugin/sink@0.1.0"],
  ["an unknown export", () => ofWorld(`export run: func(); ${transform}`), "exports run, which"],
  ["another contract", () => ofWorld(transform, (wit) => wit.replace("@0.1.0", "@0.2.0")), "version 0.2.0 of"],
  [
    "an export's signature",
    () => ofWorld(transform, (wit) => wit.replace("process: func(input: u32", "process: func(input: u64")),
    "exports transform.process with the wrong signature; it must be func(input: u32, batch: list<u8>)",
  ],
  [
    "a type deep in a signature",
    () => ofWorld(transform, (wit) => wit.replace("retryable: bool", "retryable: u8")),
    "with the wrong signature",
  ],
  [
    "an import's signature",
    () => ofWorld(`import clock; ${transform}`, (wit) => wit.replace("now: func()", "now: func(zone: string)")),
    "imports clock.now with the wrong signature",
  ],
  [
    "an unknown function",
    () => ofWorld(`import clock; ${transform}`, (wit) => wit.replace("now: func()", "set: func()")),
    "imports clock.set, which is not in the contract",
  ],
  [
    "a missing function",
    () => ofWorld(transform, (wit) => wit.replace("close: func();", "type unused = u8;")),
    "exports lifecycle without its function close",
  ],
  ["a quote in a core export", () => withModule(`(func (export "a'b"))`), `has the name "a'b"`],
  ["a line break in a core import", () => withModule('(import "a\\nb" "c" (func))'), 'has the name "a\\nb"'],
  ["a backtick in an instance", () => adding('(core instance (export "a`b" (func 0)))'), "has the name"],
  ["GC", () => withModule("(type (array (mut i8)))"), "uses Wasm GC"],
  ["GC references", () => withModule("(table 1 anyref)"), "uses Wasm GC"],
  ["exceptions", () => withModule("(tag)"), "uses Wasm exceptions"],
  ["shared memory", () => withModule("(memory 1 1 shared)"), "uses shared memory"],
  ["imported shared memory", () => withModule('(import "a" "b" (memory 1 1 shared))'), "uses shared memory"],
  ["64-bit memory", () => withModule("(memory i64 1)"), "uses 64-bit memory"],
  ["a huge table", () => withModule("(table 100001 funcref)"), "table of more than 100000"],
  ["many memories", () => withModule("(memory 1)".repeat(4)), "has 5 memories, and the limit is 4"],
  ["many tables", () => withModule("(table 1 funcref)".repeat(17)), "tables, and the limit is 16"],
  ["many modules", () => adding("(core module)".repeat(16)), "modules, and the limit is 16"],
  [
    "one module twice",
    () => adding(`(core module $m (memory 1)) ${"(core instance (instantiate $m))".repeat(2)}`),
    "instantiates one module twice",
  ],
  ["a module in a nested component", () => adding("(component (core module (memory 1)))"), "composed of several"],
  ["deep nesting", () => adding(`${"(component".repeat(9)}${")".repeat(9)}`), "nests more than"],
  ["types that double", () => adding(`(type $t0 (list u8)) ${doubling}`), "far more types"],
  ["its own resources", () => adding("(type (resource (rep i32)))"), "its own resources"],
])("%s is refused before jco sees it", async (_, make, reason) => {
  const before = transpilations();
  const file = save("bad.wasm", await make());
  const error = await loadComponent(file).catch((thrown) => thrown);
  expect(error.message).toContain(reason);
  expect(error.problems).toMatchObject([{ code: "bad-plugin", category: "usage", file }]);
  expect(transpilations()).toBe(before);
});

test("what only full validation finds is refused too, and the next component still loads", async () => {
  const file = save("invalid.wasm", await withModule("(func (result i32))"));
  await expect(loadComponent(file)).rejects.toThrow(/is not a valid component \(type mismatch/);
  expect((await loadComponent(save("good.wasm", good))).kinds).toEqual(["transform"]);
});

test("a missing file, a folder and a huge file are each named", async () => {
  await expect(loadComponent(join(folder, "none.wasm"))).rejects.toMatchObject({ code: "plugin-not-found" });
  await expect(loadComponent(folder)).rejects.toThrow("it is not a file");
  truncateSync(save("huge.wasm", ""), 65 * 2 ** 20);
  await expect(loadComponent(join(folder, "huge.wasm"))).rejects.toThrow("larger than 64 MiB");
});

test("the memory limit holds for the sum of a component's memories", async () => {
  const grow = "(func $grow (loop (br_if 0 (i32.ge_s (memory.grow (i32.const 1)) (i32.const 0))))) (start $grow)";
  const greedy = (name) =>
    `(core module ${name} (memory 1) ${grow} (export "grow" (func $grow))) (core instance (instantiate ${name}))`;
  const component = await loadComponent(save("three.wasm", await adding(greedy("$a") + greedy("$b"))));
  const factory = await loadFactory(component, { ...DEFAULT_LIMITS, memory: 102 * 65_536 });
  const pages = factory
    .create({}, owner)
    .memories()
    .map((memory) => memory.length / 65_536);
  expect(pages).toEqual([40, 21, 21]);
});

test("a list whose items all name the same memory is refused before it is copied", async () => {
  // Returns `count` strings of `length` bytes, which all start at address 64.
  const partitions = (count, length) => `(local $at i32) (drop (memory.grow (i32.const 300)))
    (loop (i64.store offset=2000000 (local.get $at) (i64.const ${(BigInt(length) << 32n) + 64n}))
      (br_if 0 (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 8))) (i32.const ${count * 8}))))
    (i32.store (i32.const 4) (i32.const 2000000)) (i32.store (i32.const 8) (i32.const ${count})) (i32.const 0)`;
  const source = await print(await ofWorld("export lifecycle; export source;"));
  const index = /\(export "[^"]*partitions" \(func (\d+)\)\)/.exec(source)[1];
  const list = async (count, length) => {
    const body = new RegExp(`(\\(func \\(;${index};\\) \\(type \\d+\\) \\(result i32\\))\\s+unreachable`);
    const file = save("list.wasm", await parse(source.replace(body, `$1 ${partitions(count, length)}`)));
    return (await loadFactory(await loadComponent(file), DEFAULT_LIMITS))
      .create({}, owner)
      .call("source", "partitions");
  };
  expect(await list(2, 1)).toEqual(["\0", "\0"]);
  await expect(list(100_000, 1_000_000)).rejects.toThrow("too much at once");
  await expect(list(2_000_000, 0)).rejects.toThrow("too much at once");
});

describe("the cache", () => {
  test("transpiles the same bytes once, under any name", async () => {
    const first = await loadComponent(save("good.wasm", good));
    const before = transpilations();
    expect(await loadComponent(save("copy.wasm", good))).toEqual(first);
    expect(transpilations()).toBe(before);
  });

  test("makes a damaged entry again", async () => {
    const { folder: entry, modules } = await loadComponent(save("good.wasm", good));
    rmSync(join(entry, modules[0]));
    await loadComponent(save("good.wasm", good));
    expect(existsSync(join(entry, modules[0]))).toBe(true);
  });

  test("is private to its user", async () => {
    expect(statSync((await loadComponent(save("good.wasm", good))).folder).mode & 0o077).toBe(0);
  });

  test("serves processes that meet a component at the same time", async () => {
    const script = `import { loadComponent } from "./host/src/sandbox/load.ts";
      import { DEFAULT_LIMITS, loadFactory } from "./host/src/sandbox/instance.ts";
      const component = await loadComponent(process.argv[1]);
      (await loadFactory(component, DEFAULT_LIMITS)).create({}, { step: "", plugin: "" }).call("lifecycle", "describe");
      console.log(component.folder);`;
    const file = save("raced.wasm", await watPlugin({ memory: "3" }));
    const run = () =>
      promisify(execFile)(process.execPath, ["--import=tsx", "--input-type=module", "-e", script, file], {
        cwd: packagePath(),
      });
    const [one, other] = await Promise.all([run(), run()]);
    expect(one.stdout).toBe(other.stdout);
    expect(readdirSync(one.stdout.trim()).filter((name) => name.endsWith(".tmp"))).toEqual([]);
  });

  test("says what to do when it cannot be written", async () => {
    const cache = process.env.SLUICEWAY_CACHE;
    vi.stubEnv("SLUICEWAY_CACHE", join(save("plain", ""), "below"));
    const loading = loadComponent(save("good.wasm", good));
    vi.stubEnv("SLUICEWAY_CACHE", cache);
    await expect(loading).rejects.toThrow("SLUICEWAY_CACHE");
  });

  test("is not needed for a component prepared ahead", async () => {
    const prepared = await loadComponent(save("good.wasm", good));
    const bundled = join(folder, "bundled");
    cpSync(prepared.folder, bundled, { recursive: true });
    expect(preparedComponent(bundled)).toEqual({ ...prepared, folder: bundled });
    expect(() => preparedComponent(folder)).toThrow("No built plugin");
  });
});
