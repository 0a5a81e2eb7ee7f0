import { readdirSync, readFileSync } from "node:fs";
import { parse } from "@bytecodealliance/jco-transpile/wasm-tools";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Meter, OutOfFuel } from "../../host/src/sandbox/fuel.ts";
import { meterModule } from "../../host/src/sandbox/wasm/meter.ts";
import { Relocation } from "../../host/src/sandbox/wasm/metered.ts";
import { readModule, SECTION } from "../../host/src/sandbox/wasm/module.ts";
import { Inadmissible } from "../../host/src/sandbox/wasm/reader.ts";
import { packagePath } from "../../host/src/support/paths.ts";
import { generatedModule } from "./generated-module.ts";

const RUNS = process.env.FUZZ === "long" ? 20_000 : 150;
const IMPORTS = { host: { twice: (value) => (2 * value) | 0 } };

type Exports = { run(input: number): number; memory: WebAssembly.Memory; work: WebAssembly.Global };
const instantiate = (module) => new WebAssembly.Instance(module, IMPORTS).exports as Exports;

/** Instantiates the metered module and calls `run`, within one limit. */
async function runMetered(bytes, limit = Infinity, ...args) {
  const module = new WebAssembly.Module(await meterModule(readModule(bytes)));
  const outcome = { fuel: 0, result: undefined, exports: undefined, error: undefined };
  const meter = new Meter(limit, { pay: (fuel) => (outcome.fuel += fuel), approve() {} });
  try {
    outcome.result = meter.count(() => {
      outcome.exports = instantiate(module);
      meter.attach(outcome.exports);
      return outcome.exports.run?.(...args);
    });
  } catch (error) {
    outcome.error = error;
  }
  return outcome;
}

test("a generated module gives the same results when metered, and pays for all that it does", async () => {
  await fc.assert(
    fc.asyncProperty(generatedModule, fc.integer(), async (source, input) => {
      const bytes = await parse(source);
      const plain = instantiate(new WebAssembly.Module(bytes));
      const result = plain.run(input);
      const metered = await runMetered(bytes, Infinity, input);
      expect(metered.error).toBeUndefined();
      expect(metered.result).toEqual(result);
      expect(Buffer.from(metered.exports.memory.buffer).equals(Buffer.from(plain.memory.buffer))).toBe(true);
      // The module counts its own instructions, from below.
      expect(metered.fuel).toBeGreaterThanOrEqual(plain.work.value);
      // Other limits make other slices, so the count must survive a refill at any point.
      expect(await runMetered(bytes, metered.fuel, input)).toMatchObject({ fuel: metered.fuel, result });
      const short = metered.fuel - 1 - ((input >>> 0) % metered.fuel);
      expect(await runMetered(bytes, short, input)).toMatchObject({ fuel: short, error: expect.any(OutOfFuel) });
    }),
    { seed: 1, numRuns: RUNS },
  );
}, 600_000);

const forever = (body = "") => `(loop $again ${body} (br $again))`;
const TABLE = "(table $t 1000 funcref) (type $nothing (func)) (elem (i32.const 0) $run)";
const run = (body) => `(func $run (export "run") ${body})`;

test.each([
  ["a loop", run(forever())],
  ["a loop by br_table", run("(loop (br_table 0 0 (i32.const 7)))")],
  ["a loop with parameters", run("(i32.const 1) (loop (param i32) (br 0))")],
  ["a tail call", run("(return_call $run)")],
  ["an indirect tail call", TABLE + run("(return_call_indirect (type $nothing) (i32.const 0))")],
  ["a start function", `(func $start ${forever()}) (start $start)`],
  [
    "recursion that branches",
    `(func $f (param i32) (if (local.get 0) (then ${"(call $f (i32.sub (local.get 0) (i32.const 1)))".repeat(2)})))
     ${run("(call $f (i32.const 60))")}`,
  ],
  [
    "small functions that call each other twice",
    `(func $f0) ${Array.from({ length: 60 }, (_, n) => `(func $f${n + 1} (call $f${n}) (call $f${n}))`).join("")}
     ${run("(call $f60)")}`,
  ],
  ["one memory.fill", `(memory 200) ${run("(memory.fill (i32.const 0) (i32.const 1) (i32.const 13000000))")}`],
  ["one memory.copy", `(memory 200) ${run("(memory.copy (i32.const 0) (i32.const 1) (i32.const 13000000))")}`],
  ["one memory.init", `(memory 1) (data "") ${run("(memory.init 0 (i32.const 0) (i32.const 0) (i32.const -1))")}`],
  ["table.fill", TABLE + run("(table.fill $t (i32.const 0) (ref.null func) (i32.const 1000))".repeat(20))],
  ["table.copy", TABLE + run("(table.copy (i32.const 0) (i32.const 0) (i32.const 1000))".repeat(20))],
  ["table.grow", TABLE + run("(drop (table.grow $t (ref.null func) (i32.const 90000)))")],
])("%s runs out of fuel", async (_, fields) => {
  const { error, fuel } = await runMetered(await parse(`(module ${fields})`), 1_000_000);
  expect(error).toBeInstanceOf(OutOfFuel);
  expect(fuel).toBe(1_000_000);
});

test("a turn of a loop costs its longest path, not all of its branches", async () => {
  const branch = "(drop (i32.const 0))".repeat(50);
  const turn = `(if (local.get 0) (then ${branch}) (else ${branch}))`;
  const again = "(br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1))))";
  const bytes = await parse(`(module ${run(`(param i32) (loop ${turn} ${again})`)})`);
  const [few, many] = [await runMetered(bytes, Infinity, 1), await runMetered(bytes, Infinity, 100_001)];
  expect((many.fuel - few.fuel) / 100_000).toBe(109);
});

test("code that could catch the end of its fuel is refused", async () => {
  const bytes = await parse(`(module ${run(`try ${forever()} catch_all end`)})`);
  await expect(meterModule(readModule(bytes))).rejects.toThrow(Inadmissible);
});

test("every bundled plugin keeps all of its instructions, in a module that is still valid", () => {
  for (const plugin of readdirSync(packagePath("dist/plugins"))) {
    const [original, metered] = ["wasm", "metered.wasm"].map((ending) =>
      readModule(readFileSync(packagePath("dist/plugins", plugin, `plugin.core.${ending}`))),
    );
    new WebAssembly.Module(metered.bytes);
    const [before, after] = [original, metered].map(
      ({ sections }) => sections.find(({ id }) => id === SECTION.code).body,
    );
    const relocation = Relocation.of(metered);
    const copied = [...before.keys()].filter((offset) => {
      const moved = relocation.toMetered(offset);
      return relocation.toOriginal(moved) === offset && after[moved] === before[offset];
    });
    // The rest are the functions' sizes and counts of locals.
    expect(copied.length / before.length, plugin).toBeGreaterThan(0.95);
  }
});
