import { parse } from "@bytecodealliance/jco-transpile/wasm-tools";
import { expect, test } from "vitest";
import { failureOf, folderWith, testHost } from "../support/run.ts";
import { watData } from "../support/wat.ts";

const i32 = (...values) => values.map((value) => `(i32.const ${value})`).join(" ");
const syscall = (name, params, result = "(result i32)") =>
  `(import "wasi_snapshot_preview1" "${name}" (func $${name} (param ${params}) ${result}))`;

/** A program whose `$io` sets up one buffer of a length at address 1024, where `text` is. */
const program = (body, text = "", fields = "") =>
  parse(`(module ${fields}
    ${syscall("fd_read", "i32 i32 i32 i32")} ${syscall("fd_write", "i32 i32 i32 i32")} ${syscall("proc_exit", "i32", "")}
    ${syscall("path_open", "i32 i32 i32 i32 i32 i64 i64 i32 i32")}
    (memory (export "memory") 20) ${watData(1024, text)}
    (func $io (param $length i32) (result i32) (i32.store ${i32(0, 1024)}) (i32.store ${i32(4)} (local.get $length)) ${i32(0)})
    (func $put (param $to i32) (param $length i32) (drop (call $fd_write (local.get $to) (call $io (local.get $length)) ${i32(1, 8)})))
    (func $copy (param $from i32)
      (loop (drop (call $fd_read (local.get $from) (call $io ${i32(5000)}) ${i32(1, 12)}))
        (call $put ${i32(1)} (i32.load ${i32(12)})) (br_if 0 (i32.load ${i32(12)}))))
    (func $open (param $length i32) (param $flags i32) (result i32)
      (if (call $path_open ${i32(3, 0, 1024)} (local.get $length) (local.get $flags) (i64.const -1) (i64.const -1) ${i32(0, 16)})
        (then (call $proc_exit ${i32(44)})))
      (i32.load ${i32(16)}))
    (func (export "_start") ${body}))`);
const CAT = `(call $copy ${i32(0)})`;
const printing = (text) => program(`(call $put ${i32(1, text.length)})`, text);
const PEOPLE = 'name,note\nAda,"one, two"\nBo,\n';

async function run(bytes, properties = {}, { grant, input = PEOPLE } = {}) {
  const folder = folderWith({ "in.csv": input, "filter.wasm": await bytes, "extra.csv": "name,note\nCy,3\n" });
  const steps = {
    people: { use: "read", with: { path: "in.csv" } },
    filter: { use: "wasi-command", with: { program: "./filter.wasm", ...properties } },
    out: { use: "write", with: { path: "out.csv" } },
  };
  const grants = { plugins: grant ? { "./filter.wasm": { digest: "any", ...grant } } : {} };
  await (await testHost({ workers: 1 })).run({ steps }, { cwd: folder.path, grants });
  return folder.read("out.csv");
}

test.each([{}, { header: false }, { format: "jsonl" }])("rows pass through a program with %o", async (properties) => {
  expect(await run(program(CAT), properties)).toBe(PEOPLE);
});

test("input larger than the memory limit streams through", async () => {
  const input = `name,note\n${`Ada,${"x".repeat(200)}\n`.repeat(50_000)}`;
  expect((await run(program(CAT), {}, { input, grant: { limits: { memory: "8MiB" } } })) === input).toBe(true);
});

test("a program may write other columns, or nothing", async () => {
  expect(await run(printing("b,a\n1,2\n"), { columns: ["a", "b"] })).toBe("a,b\n2,1\n");
  expect(await run(printing('{"b":[1]}\n'), { columns: ["a", "b"], format: "jsonl" })).toBe("a,b\n,[1]\n");
  expect(await run(program(""))).toBe("name,note\n");
});

test("a program finds the files that it is given, and no others", async () => {
  const reading = (name) => program(`(call $copy (call $open ${i32(name.length, 0)}))`, name);
  expect(await run(reading("extra.csv"), { files: ["extra.csv"] })).toBe("name,note\nCy,3\n");
  await expect(run(reading("extra.csv"))).rejects.toThrow("status 44");
});

const limits = { memory: "32MiB", "call-time": "500ms" };
const MIB = 2 ** 20;

test.each([
  ["loops", program("(loop (br 0))"), "plugin-time", "limits.call-time"],
  [
    "allocates",
    program(`(loop (br_if 0 (i32.ge_s (memory.grow ${i32(16)}) ${i32(0)}))) unreachable`),
    "plugin-memory",
    "32 MiB",
  ],
  [
    "fills a file",
    program(`(drop (call $open ${i32(1, 1)})) (loop (call $put (i32.load ${i32(16)}) ${i32(MIB)}) (br 0))`, "f"),
    "plugin-memory",
    "32 MiB",
  ],
  ["traps", program("unreachable"), "plugin-trap", "unreachable"],
  [
    "fails",
    program(`(call $put ${i32(2, 7)}) (call $proc_exit ${i32(3)})`, "no good"),
    "command-failed",
    "status 3.\nno good",
  ],
  ["writes unexpected columns", printing("a,b\n1,2\n"), "columns-differ", "wrote the columns a, b, where name, note"],
  ["writes a ragged line", printing("name,note\n1,2\n1,2,3\n"), "ragged-row", "output of ./filter.wasm:3"],
  ["imports more than WASI", program("", "", '(import "env" "system" (func))'), "bad-plugin", "imports env.system"],
  ["uses shared memory", parse("(module (memory 1 1 shared))"), "bad-plugin", "shared memory"],
  ["is a library", parse("(module)"), "bad-plugin", "does not export _start"],
])("a program that %s fails its step", async (_, bytes, code, message) => {
  const error = await failureOf(run(bytes, {}, { grant: { limits } }));
  expect(error.message).toContain(message);
  expect(error.problems).toMatchObject([{ code, step: "filter" }]);
});

test("a program that writes without end is stopped", async () => {
  const error = await failureOf(
    run(program(`(loop (call $put ${i32(1, MIB)}) (br 0))`), {}, { grant: { limits: { "call-time": "60s" } } }),
  );
  expect(error.message).toContain("wrote more than the limit of 128 MiB");
});

test("a column that its grant denies is a missing grant", async () => {
  const error = await failureOf(run(program(CAT), {}, { grant: { columns: { deny: ["note"] } } }));
  expect(error.category).toBe("grant");
  expect(error.message).toContain("note");
});
