import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { buildSync } from "esbuild";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import type { Component } from "../../host/src/sandbox/component.ts";
import { DEFAULT_LIMITS } from "../../host/src/sandbox/instance.ts";
import { loadComponent } from "../../host/src/sandbox/load.ts";
import { ThreadPool } from "../../host/src/sandbox/thread.ts";
import { runError, SluicewayError } from "../../host/src/support/errors.ts";
import { packagePath } from "../../host/src/support/paths.ts";
import { byInput, ECHO, hostFunction, pluginFolder, watPlugin } from "../support/wat.ts";

const { folder, save } = pluginFolder();

function bundle(source, name) {
  const outfile = join(folder, name);
  const define = { "import.meta.url": JSON.stringify(pathToFileURL(packagePath("package.json"))) };
  buildSync({ entryPoints: [packagePath(source)], outfile, define, bundle: true, format: "esm", platform: "node" });
  return outfile;
}

const entry = bundle("test/sandbox/worker.ts", "worker.mjs");
const pool = new ThreadPool(entry);
afterAll(() => pool.close());

function thread(onHostCall = (_) => undefined) {
  return Object.assign(pool.take(), { onHostCall });
}

describe("a thread", () => {
  test("answers in order, also when an earlier request is slower", async () => {
    const [worker, order] = [thread(), []];
    await Promise.all([30, 0].map(async (ms) => order.push(await worker.request({ job: "wait", ms }))));
    expect(order).toEqual([30, 0]);
    expect(worker.pending).toBe(0);
  });

  test("answers a tight loop of quick calls rightly, and lets timers run meanwhile", async () => {
    const worker = thread();
    let ticks = 0;
    const timer = setInterval(() => ticks++, 1);
    for (let value = 0; value < 2000 || ticks < 20; value++) {
      expect(await worker.request({ job: "echo", value })).toBe(value);
    }
    clearInterval(timer);
  });

  test("passes a SluicewayError on whole, and lives", async () => {
    const worker = thread();
    const error = await worker.request({ job: "fail" }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(SluicewayError);
    expect(error.problems).toEqual([
      { code: "bad-thing", category: "usage", message: "It is bad.", step: "one", line: 3 },
    ]);
    expect(worker.alive).toBe(true);
  });

  test("gets the host's answer or its error, and tells without waiting", async () => {
    const heard = [];
    const worker = thread(async (message) => {
      heard.push(message);
      if (message === "no") throw runError("denied", "No.");
      return `${message}!`;
    });
    await worker.request({ job: "tell", news: "news" });
    expect(await worker.request({ job: "ask", question: "yes" })).toBe("yes!");
    await expect(worker.request({ job: "ask", question: "no" })).rejects.toMatchObject({ code: "denied" });
    expect(heard).toEqual(["news", "yes", "no"]);
  });

  test("rejects what is pending when it is ended, even while it waits on the host", async () => {
    const worker = thread(() => new Promise(() => worker.terminate()));
    await expect(worker.request({ job: "ask", question: "never" })).rejects.toMatchObject({ code: "cancelled" });
    await expect(worker.request({ job: "wait", ms: 0 })).rejects.toMatchObject({ code: "cancelled" });
  });

  test("is reused by the pool only while it lives", async () => {
    const worker = thread();
    pool.give(worker);
    expect(pool.take()).toBe(worker);
    await expect(worker.request({ job: "exit" })).rejects.toMatchObject({ code: "worker-stopped" });
    pool.give(worker);
    expect(pool.take()).not.toBe(worker);
  });

  test("keeps Node alive only while a request is pending", () => {
    const script = `import { ThreadPool } from ${JSON.stringify(bundle("host/src/sandbox/thread.ts", "thread.mjs"))};
      const pool = new ThreadPool(${JSON.stringify(entry)});
      pool.warm(2);
      pool.take().request({ job: "wait", ms: 120 }).then(console.log);`;
    const output = execFileSync(process.execPath, [save("idle.mjs", script)], { timeout: 20_000, encoding: "utf8" });
    expect(output).toContain("120");
  });
});

describe("the deadline", () => {
  const [RETURNS, LOOPS, WAITS, POLLS] = [0, 1, 2, 3];
  const limits = { ...DEFAULT_LIMITS, callTime: 200 };
  let component: Component;
  beforeAll(async () => {
    const process = byInput([
      ECHO,
      "(loop (result i32) (br 0))",
      `(drop (call $now)) ${ECHO}`,
      "(loop (result i32) (drop (call $now)) (br 0))",
    ]);
    const imports = hostFunction("clock", "now", "(result i64)");
    component = await loadComponent(save("timed.wasm", await watPlugin({ process, imports })));
  });
  const run = (worker, input, more) => worker.request({ job: "process", component, limits, input, ...more });

  test("ends an endless loop, naming step, plugin and limit, while other threads work on", async () => {
    const [looping, other] = [thread(), thread()];
    const failure = run(looping, LOOPS).catch((error) => error);
    expect(await run(other, RETURNS)).toEqual(Uint8Array.of(1, 2));
    expect((await failure).code).toBe("plugin-time");
    expect((await failure).message).toMatch(/step "outer": Plugin "fixture" ran for over 0.2 s.*limits\.call-time/);
    expect([looping.alive, other.alive]).toEqual([false, true]);
  });

  test("holds for start-up code", async () => {
    const bytes = await watPlugin({ fields: "(func $begin (loop (br 0))) (start $begin)" });
    const starting = run(thread(), RETURNS, { component: await loadComponent(save("start.wasm", bytes)) });
    await expect(starting).rejects.toMatchObject({ code: "plugin-time" });
  });

  test("does not count time spent waiting on the host", async () => {
    const worker = thread(() => sleep(600, 1n));
    expect(await run(worker, WAITS)).toEqual(Uint8Array.of(1, 2));
  });

  test("ends a loop of quick host calls", async () => {
    await expect(
      run(
        thread(() => 1n),
        POLLS,
      ),
    ).rejects.toMatchObject({ code: "plugin-time" });
  });

  test("names the inner plugin when one plugin calls another that loops", async () => {
    await expect(run(thread(), WAITS, { inner: LOOPS })).rejects.toThrow('step "inner"');
  });

  test("ends a loop of calls to another plugin", async () => {
    await expect(
      run(
        thread(() => 1n),
        POLLS,
        { inner: RETURNS },
      ),
    ).rejects.toThrow('step "outer"');
  });
});
