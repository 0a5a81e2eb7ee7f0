import { beforeAll, expect, test } from "vitest";
import type { Component } from "../../host/src/sandbox/component.ts";
import { DEFAULT_LIMITS, loadFactory } from "../../host/src/sandbox/instance.ts";
import { loadComponent } from "../../host/src/sandbox/load.ts";
import { byInput, ECHO, pluginFolder, watData, watPlugin } from "../support/wat.ts";

const { save } = pluginFolder();

// As much of WASI as the fixture uses.
const WIT = `
package wasi:io@0.2.3 {
  interface poll { resource pollable { block: func(); } }
  interface streams {
    variant stream-error { last-operation-failed(u32), closed }
    resource output-stream { blocking-write-and-flush: func(contents: list<u8>) -> result<_, stream-error>; }
  }
}
package wasi:cli@0.2.3 {
  interface environment { get-environment: func() -> list<tuple<string, string>>; }
  interface exit { exit: func(status: result); }
  interface stderr { use wasi:io/streams@0.2.3.{output-stream}; get-stderr: func() -> output-stream; }
}
package wasi:clocks@0.2.3 {
  interface wall-clock { record datetime { seconds: u64, nanoseconds: u32 } now: func() -> datetime; }
  interface monotonic-clock { use wasi:io/poll@0.2.3.{pollable}; subscribe-duration: func(when: u64) -> pollable; }
}
package wasi:random@0.2.3 { interface random { get-random-u64: func() -> u64; } }
package wasi:filesystem@0.2.3 { interface preopens { get-directories: func() -> list<tuple<u32, string>>; } }
package wasi:sockets@0.2.3 {
  interface tcp-create-socket { enum code { unknown, access-denied } create-tcp-socket: func(family: u8) -> result<u32, code>; }
}
package wasi:http@0.2.3 { interface types { resource fields { constructor(); } } }`;

const IMPORTS = [
  ["io/poll", "[method]pollable.block", "block", "(param i32)"],
  ["io/streams", "[method]output-stream.blocking-write-and-flush", "write", "(param i32 i32 i32 i32)"],
  ["io/streams", "[resource-drop]output-stream", "drop", "(param i32)"],
  ["cli/environment", "get-environment", "environment", "(param i32)"],
  ["cli/exit", "exit", "exit", "(param i32)"],
  ["cli/stderr", "get-stderr", "stderr", "(result i32)"],
  ["clocks/wall-clock", "now", "now", "(param i32)"],
  ["clocks/monotonic-clock", "subscribe-duration", "after", "(param i64) (result i32)"],
  ["random/random", "get-random-u64", "random", "(result i64)"],
  ["filesystem/preopens", "get-directories", "folders", "(param i32)"],
  ["sockets/tcp-create-socket", "create-tcp-socket", "socket", "(param i32 i32)"],
  ["http/types", "[constructor]fields", "fields", "(result i32)"],
];

const OUT = "(i32.const 40000)";
const returnOut = (length) => `(call $ok ${OUT} (i32.const ${length}))`;
const print = `(call $write (call $stderr) (i32.const 32768) (i32.const 8) ${OUT})`;
const repeat = (times, body) =>
  `(local.set $length (i32.const ${times})) (loop ${body} (br_if 0 (local.tee $length (i32.sub (local.get $length) (i32.const 1))))) ${returnOut(0)}`;
const BEHAVIOURS = {
  environment: `(call $environment ${OUT}) ${returnOut(8)}`,
  folders: `(call $folders ${OUT}) ${returnOut(8)}`,
  socket: `(call $socket (i32.const 0) ${OUT}) ${returnOut(8)}`,
  now: `(call $now ${OUT}) ${returnOut(12)}`,
  random: `(i64.store ${OUT} (call $random)) ${returnOut(8)}`,
  sleep: `(call $block (call $after (i64.const 30_000_000))) ${ECHO}`,
  print: `${print} ${ECHO}`,
  panic: `${print} (unreachable)`,
  exit: `(call $exit (i32.const 0)) ${ECHO}`,
  http: `(drop (call $fields)) ${ECHO}`,
  hoard: repeat(20_000, "(drop (call $stderr))"),
  tidy: repeat(20_000, "(call $drop (call $stderr))"),
};

let component: Component;
beforeAll(async () => {
  const bytes = await watPlugin({
    process: byInput(Object.values(BEHAVIOURS)),
    describe: `(drop (call $random)) ${print} (call $now ${OUT}) (i32.add (i32.const 4) ${returnOut(12)})`,
    imports: IMPORTS.map(
      ([from, name, id, type]) => `(import "wasi:${from}@0.2.3" "${name}" (func $${id} ${type}))`,
    ).join(""),
    fields: watData(32_768, "one\ntwo\n"),
    world: [...new Set(IMPORTS.map(([from]) => `import wasi:${from}@0.2.3;`))].join(""),
    packages: WIT,
  });
  component = await loadComponent(save("wasi.wasm", bytes));
});

async function start() {
  const logged = [];
  const imports = {
    log: { write: (level, line) => logged.push([level, line]) },
    clock: { now: () => 5_250n },
    random: { bytes: (count) => new Uint8Array(count).fill(7) },
  };
  const instance = (await loadFactory(component, DEFAULT_LIMITS)).create(imports, { step: "one", plugin: "ported" });
  const run = (behaviour) =>
    instance.call("transform", "process", Object.keys(BEHAVIOURS).indexOf(behaviour), new Uint8Array(0));
  return { instance, logged, run, words: (behaviour) => [...new Uint32Array(run(behaviour).buffer)] };
}

test("there is no environment and no folder", async () => {
  const { words } = await start();
  expect([words("environment")[1], words("folders")[1]]).toEqual([0, 0]);
});

test("a socket is denied", async () => {
  const [failed, code] = (await start()).words("socket");
  expect([failed, code]).toEqual([1, 1]);
});

test("time, randomness and output go through the plugin's capabilities", async () => {
  const { words, run, logged } = await start();
  expect(words("now")).toEqual([5, 0, 250_000_000]);
  expect(run("random")).toEqual(new Uint8Array(8).fill(7));
  run("print");
  expect(logged).toEqual([
    ["warn", "one"],
    ["warn", "two"],
  ]);
});

test("describe gets no time and logs nothing", async () => {
  const { instance, logged } = await start();
  expect(instance.call("lifecycle", "describe")).toEqual(new Uint8Array(12));
  expect(logged).toEqual([]);
});

test("a sleep lasts as long as asked", async () => {
  const { run } = await start();
  const before = performance.now();
  run("sleep");
  expect(performance.now() - before).toBeGreaterThanOrEqual(30);
});

test("handles that are dropped do not count against the limit", async () => {
  expect((await start()).run("tidy")).toHaveLength(0);
});

test.each([
  ["panic", "stopped: one\\ntwo"],
  ["exit", 'Plugin "ported" called exit'],
  ["http", "used wasi:http/types, which reaches nothing here"],
  ["hoard", "holds more than 10000 WASI handles"],
])("%s ends the plugin and not the host", async (behaviour, message) => {
  const { instance, run } = await start();
  expect(() => run(behaviour)).toThrow(message);
  expect(instance.dead).toBe(true);
});
