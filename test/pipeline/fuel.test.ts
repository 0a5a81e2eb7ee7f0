import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { Batch, type RunError } from "../../host/src/index.ts";
import { failureOf, folderWith, testHost } from "../support/run.ts";
import { watPlugin } from "../support/wat.ts";
import { awkward, read, write } from "./steps.ts";

const rowsOf = (...values) => Batch.fromRows(values.map((n) => ({ n })));
const fuelOf = (session) => session.summary().steps.at(-1).fuel;
const limited = (use, limits) => ({ plugins: { [use]: { digest: "any" as const, limits } } });
const codeOf = async (call) => (await failureOf(call)).code;
/** Longer than any test may take, so that only what is tested can end a loop. */
const PATIENT = { "call-time": "1h" };

async function openAwkward(host, limits, properties = {}, options = {}) {
  const { use, with: given } = await awkward({ column: "n", ...properties });
  return host.open(use, { with: given, grants: limited(use, limits), ...options });
}

/** Resolves once the tenant's plugin has been looping for a while. */
async function looping(tenant) {
  const before = tenant.fuel;
  await vi.waitFor(() => expect(tenant.fuel).toBeGreaterThan(before + 5e6), { timeout: 10_000, interval: 5 });
}

async function expectStopped(tenant) {
  await vi.waitFor(async () => {
    const before = tenant.fuel;
    await sleep(50);
    expect(tenant.fuel).toBe(before);
  });
}

describe("limits.fuel", () => {
  test("ends a loop at the author's line, bills the limit, and the session goes on", async () => {
    const step = await openAwkward(await testHost(), { fuel: 50_000_000, ...PATIENT });
    await step.process(rowsOf("fine"));
    const before = step.summary().steps.at(-1);
    const { code, message, problems } = await failureOf(step.process(rowsOf("hang")));
    expect([code, message]).toEqual(["plugin-fuel", expect.stringContaining("used over 50000000 fuel in one call")]);
    expect(problems[0].detail.split("\n")[0]).toContain("awkward.as.ts:46");
    expect(fuelOf(step) - before.fuel).toBe(50_000_000);
    expect(step.summary().steps.at(-1).milliseconds).toBeGreaterThan(before.milliseconds + 1);
    expect((await step.process(rowsOf("fine"))).out.length).toBe(1);
  });

  test("holds in a run and from a file, where only plugins that have it are metered", async () => {
    const odd = await awkward({ column: "n" });
    const grants = JSON.stringify(limited(odd.use, { fuel: 20_000_000, ...PATIENT }));
    const { path: cwd, at } = folderWith({ "fine.csv": "n\na\n", "hang.csv": "n\nhang\n", "grants.yaml": grants });
    const host = await testHost({ grants: at("grants.yaml") });
    const run = (file) => host.run({ steps: { rows: read(file), odd, out: write("out.csv") } }, { cwd });
    expect((await run("fine.csv")).steps.map(({ fuel }) => fuel && fuel > 0)).toEqual([undefined, true, undefined]);
    const { code, summary } = (await failureOf(run("hang.csv"))) as RunError;
    expect([code, summary.steps[1].fuel > 20_000_000]).toEqual(["plugin-fuel", true]);
  });

  test.each([0, 1.5, "1e9"])("refuses %s", async (fuel) => {
    const host = await testHost({ grants: limited("mask", { fuel }) });
    expect((await failureOf(host.open("mask"))).message).toContain("a whole number above 0");
  });
});

test("a tenant's calls use the same fuel, however many workers the host has", async () => {
  const batches = Array.from({ length: 60 }, (_, at) => rowsOf(...Array(500).fill(`40240071243529${at}`)));
  const used = [];
  for (const workers of [1, 3]) {
    const host = await testHost({ workers });
    const mask = await host.open("mask", { with: { columns: ["n"] }, tenant: "acme" });
    for (let round = 0; round < 3; round++) await Promise.all(batches.map((batch) => mask.process(batch)));
    await mask.close();
    expect(host.tenant("acme").fuel).toBe(fuelOf(mask));
    used.push(fuelOf(mask));
  }
  expect(used[0]).toBeGreaterThan(300_000);
  expect(used[1]).toBe(used[0]);
});

test("a tenant's budget ends a call under way, refuses the next, and leaves other tenants and state alone", async () => {
  const host = await testHost();
  const [spinner, counter, other] = await Promise.all([
    openAwkward(host, PATIENT, {}, { tenant: "acme" }),
    openAwkward(host, PATIENT, { serial: true }, { tenant: "acme" }),
    openAwkward(host, PATIENT, {}, { tenant: "zenith" }),
  ]);
  await counter.process(rowsOf("one"));
  const acme = host.tenant("acme");
  acme.budget = acme.fuel + 30_000_000;
  expect(await codeOf(spinner.process(rowsOf("hang")))).toBe("tenant-fuel");
  expect(acme.fuel - acme.budget).toBeLessThan(1_000_000);
  expect(await codeOf(counter.process(rowsOf("refused")))).toBe("tenant-fuel");
  expect(await codeOf(host.open("mask", { tenant: "acme" }))).toBe("tenant-fuel");
  expect((await other.process(rowsOf("fine"))).out.length).toBe(1);
  acme.budget = undefined;
  expect((await counter.process(rowsOf("two"))).out.toColumns().number).toEqual([2n]);
  expect(() => Object.assign(acme, { budget: -1 })).toThrow("whole number");
});

describe("a loop ends, and other instances on its thread keep their state,", () => {
  test.each(["cancelled", "plugin-time"])("when it is %s", async (code) => {
    const host = await testHost({ workers: 1 });
    const counter = await openAwkward(host, PATIENT, { serial: true });
    const limits = code === "cancelled" ? PATIENT : { "call-time": "300ms" };
    const spinner = await openAwkward(host, limits, {}, { tenant: "acme" });
    await Promise.all([counter, spinner].map((session) => session.process(rowsOf("one"))));
    const cancel = new AbortController();
    const call = codeOf(spinner.process(rowsOf("hang"), { signal: cancel.signal }));
    await looping(host.tenant("acme"));
    if (code === "cancelled") cancel.abort();
    expect(await call).toBe(code);
    await expectStopped(host.tenant("acme"));
    expect((await spinner.process(rowsOf("fine"))).out.length).toBe(1);
    expect((await counter.process(rowsOf("two"))).out.toColumns().number).toEqual([2n]);
  });
});

test("a step whose call was cut short does not go on with part of its state", async () => {
  const host = await testHost();
  const counter = await openAwkward(host, PATIENT, { serial: true }, { tenant: "acme" });
  await counter.process(rowsOf("one"));
  const cancel = new AbortController();
  const call = codeOf(counter.process(rowsOf("two", "hang"), { signal: cancel.signal }));
  await looping(host.tenant("acme"));
  cancel.abort();
  expect([await call, await codeOf(counter.process(rowsOf("three")))]).toEqual(["cancelled", "state-lost"]);
  expect(await codeOf(counter.finish())).toBe("state-lost");
});

test("a signal on `open` ends a start function that loops, and none ends a session that has opened", async () => {
  const folder = folderWith({ "spin.wasm": await watPlugin({ fields: "(func $spin (loop (br 0))) (start $spin)" }) });
  const [host, use] = [await testHost({ workers: 1 }), folder.at("spin.wasm")];
  const cancel = new AbortController();
  const mask = await host.open("mask", { with: { columns: ["n"] }, signal: cancel.signal });
  const fuelled = host.open(use, { grants: limited(use, { fuel: 7_000_000 }) });
  expect(await codeOf(fuelled)).toBe("plugin-fuel");
  const opening = codeOf(host.open(use, { grants: limited(use, PATIENT), signal: cancel.signal }));
  await sleep(200);
  cancel.abort();
  expect(await opening).toBe("cancelled");
  expect((await mask.process(rowsOf("12345"))).out.toColumns().n).toEqual(["x2345"]);
});
