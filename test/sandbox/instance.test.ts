import { beforeAll, describe, expect, test } from "vitest";
import type { Component } from "../../host/src/sandbox/component.ts";
import { DEFAULT_LIMITS, loadFactory } from "../../host/src/sandbox/instance.ts";
import { loadComponent } from "../../host/src/sandbox/load.ts";
import { runError } from "../../host/src/support/errors.ts";
import { byInput, ECHO, hostFunction, pluginFolder, watData, watPlugin } from "../support/wat.ts";

const { save } = pluginFolder();
const MIB = 2 ** 20;
const i32 = (...values) => values.map((value) => `(i32.const ${value})`).join(" ");
const words = (...values) => new Uint8Array(Uint32Array.from(values).buffer);
const growUntilRefused = [64, 1]
  .map((pages) => `(loop (br_if 0 (i32.ge_s (memory.grow ${i32(pages)}) ${i32(0)})))`)
  .join("");

const BEHAVIOURS = {
  echo: ECHO,
  fail: i32(33_000),
  trap: "(unreachable)",
  abort: `(call $abort ${i32(32_768, 7)}) (unreachable)`,
  abortForMemory: `(call $abort ${i32(32_800, 13)}) (unreachable)`,
  fill: `${growUntilRefused} ${ECHO}`,
  memoryBomb: `${growUntilRefused} (unreachable)`,
  tableBomb: `(loop (br_if 0 (i32.ge_s (table.grow $table (ref.null func) ${i32(1000)}) ${i32(0)}))) (unreachable)`,
  recurse: "(call $recurse)",
  outOfBounds: `(call $ok ${i32(0x7000_0000, 8)})`,
  badCase: i32(33_100),
  badText: i32(33_200),
  hugeReply: `(drop (memory.grow ${i32(2200)})) (call $ok ${i32(0, 129 * MIB)})`,
  hugeLog: `(drop (memory.grow ${i32(2200)})) (call $write ${i32(1, 0, 33 * MIB)}) ${ECHO}`,
  manyLogs: `(drop (memory.grow ${i32(2200)})) ${`(call $write ${i32(1, MIB, 12 * MIB)})`.repeat(4)} ${ECHO}`,
  setting: `(call $get ${i32(32_768, 7, 34_000)}) (call $ok ${i32(34_000, 1)})`,
  remember: `(i32.store8 ${i32(35_000)} (i32.add (i32.load8_u ${i32(35_000)}) ${i32(1)})) (call $ok ${i32(35_000, 1)})`,
};

let component: Component;
beforeAll(async () => {
  const bytes = await watPlugin({
    process: byInput(Object.values(BEHAVIOURS)),
    imports: [
      hostFunction("log", "abort", "(param i32 i32)"),
      hostFunction("log", "write", "(param i32 i32 i32)"),
      hostFunction("settings", "get", "(param i32 i32 i32)"),
    ].join(""),
    fields: `(table $table 1 funcref) (func $recurse (result i32) (call $recurse))
      ${watData(32_768, "bad-url")} ${watData(32_800, "out of memory")} ${watData(32_900, Uint8Array.of(0xff))}
      ${watData(33_000, words(1, 32_768, 7, 32_800, 3, 1))} ${watData(33_100, words(7))}
      ${watData(33_200, words(1, 32_900, 1, 32_900, 1, 0))}`,
  });
  component = await loadComponent(save("moods.wasm", bytes));
});

async function start({ memory = DEFAULT_LIMITS.memory, imports = {}, from = component } = {}) {
  const factory = await loadFactory(from, { ...DEFAULT_LIMITS, memory });
  const instance = factory.create(imports, { step: "one", plugin: "moods" });
  const run = (behaviour, batch = Uint8Array.of(1, 2, 3), how = "call") =>
    instance[how]("transform", "process", Object.keys(BEHAVIOURS).indexOf(behaviour), batch);
  const failure = (behaviour) => {
    try {
      run(behaviour);
    } catch (error) {
      return error;
    }
  };
  return { instance, run, failure };
}

describe("a call", () => {
  test("returns bytes in a buffer of their own", async () => {
    const { run } = await start();
    const [first, second] = [run("echo"), run("echo", Uint8Array.of(9))];
    expect([first, second]).toEqual([Uint8Array.of(1, 2, 3), Uint8Array.of(9)]);
    expect(first.buffer.byteLength).toBe(3);
  });

  test("that borrows reads the reply in the guest's own memory", async () => {
    const { instance, run } = await start();
    const large = new Uint8Array(MIB).fill(7);
    const reply = run("echo", large, "borrow");
    expect(Buffer.compare(reply, large)).toBe(0);
    expect(reply.buffer).toBe(instance.memories()[0].buffer);
  });

  test("lets the guest free a borrowed reply only before its next call, and any other at once", async () => {
    const count = `(i32.load8_u ${i32(35_000)})`;
    const fields = `(func (export "cabi_post_sluiceway:plugin/transform@0.1.0#process") (param i32)
      (i32.store8 ${i32(35_000)} (i32.add ${count} ${i32(1)})))`;
    const bytes = await watPlugin({ process: `(call $ok ${i32(35_000, 1)})`, fields });
    const { instance, run } = await start({ from: await loadComponent(save("freeing.wasm", bytes)) });
    const freed = () => instance.memories()[0][35_000];
    expect([...run("echo", undefined, "borrow"), freed()]).toEqual([0, 0]);
    expect([...run("echo", undefined, "borrow"), freed()]).toEqual([1, 1]);
    expect([...run("echo"), freed()]).toEqual([2, 3]);
  });

  test("pours an argument straight into the guest", async () => {
    const { instance, run } = await start();
    let into: Uint8Array;
    const writeInto = (room) => {
      into = room;
      return room.fill(5);
    };
    expect(run("echo", { byteLength: 2, writeInto })).toEqual(Uint8Array.of(5, 5));
    expect(into.buffer).toBe(instance.memories()[0].buffer);
  });

  test("throws a returned failure, and the instance lives", async () => {
    const { instance, run, failure } = await start();
    expect(failure("fail").problems).toEqual([
      { code: "bad-url", message: "out", retryable: true, step: "one", category: "run" },
    ]);
    expect(instance.dead).toBe(false);
    expect(run("echo")).toHaveLength(3);
  });

  test("passes a host's refusal to the guest, and the instance lives", async () => {
    const get = () => {
      throw Object.assign(new Error("No."), { payload: { reason: "denied", message: "No." } });
    };
    const { run } = await start({ imports: { settings: { get } } });
    expect(run("setting")).toEqual(Uint8Array.of(1));
    expect(run("echo")).toHaveLength(3);
  });

  test("ends with the host's own error when an import throws one", async () => {
    const get = () => {
      throw runError("too-much", "Too much.");
    };
    const { instance, failure } = await start({ imports: { settings: { get } } });
    expect(failure("setting").problems[0]).toMatchObject({ code: "too-much", step: "one" });
    expect(instance.dead).toBe(true);
  });

  test("may pass more to the host in all than it may at once", async () => {
    let logged = 0;
    const { run } = await start({ imports: { log: { write: (_, text) => (logged += text.length) } } });
    run("manyLogs");
    expect(logged).toBe(48 * MIB);
  });
});

test.each([
  ["trap", "plugin-trap", /Plugin "moods" trapped: .*unreachable.*\n {2}at transform-process/],
  ["abort", "plugin-trap", /Plugin "moods" stopped: bad-url/],
  ["abortForMemory", "plugin-memory", /limits\.memory/],
  ["memoryBomb", "plugin-memory", /Plugin "moods" ran out of memory. Its limit is 256 MiB; raise `limits\.memory`/],
  ["tableBomb", "plugin-memory", /limit of 100000 entries in a table/],
  ["recurse", "plugin-trap", /recursed too deeply/],
  ["outOfBounds", "bad-reply", /out of bounds/],
  ["badCase", "bad-reply", /discriminant/],
  ["badText", "bad-reply", /utf-?8/i],
  ["hugeReply", "bad-reply", /too much at once/],
  ["hugeLog", "bad-reply", /too much at once/],
  ["setting", "plugin-trap", /settings\.get, which is not available/],
])("%s fails the step with %s and kills the instance", async (behaviour, code, message) => {
  const { instance, failure } = await start();
  const error = failure(behaviour);
  expect(error.message).toMatch(message);
  expect(error.problems[0]).toMatchObject({ code, step: "one" });
  expect(instance.dead).toBe(true);
  expect(instance.memories()).toEqual([]);
  expect(failure("echo").code).toBe("plugin-dead");
});

describe("memory", () => {
  test.each([4 * MIB, 9 * MIB])("grows to the limit of %i bytes and no further", async (memory) => {
    const { instance, run } = await start({ memory });
    run("fill");
    expect(instance.memories().map((bytes) => bytes.length)).toEqual([memory]);
  });

  test("that starts above the limit is never allocated", async () => {
    await expect(start({ memory: MIB })).rejects.toThrow(/needs more memory to start. Its limit is 1 MiB/);
  });

  test("is not shared between instances", async () => {
    const [one, other] = [await start(), await start()];
    expect([one.run("remember"), one.run("remember"), other.run("remember")].map(([count]) => count)).toEqual([
      1, 2, 1,
    ]);
  });
});
