import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { Batch, createHost } from "../../host/src/index.ts";
import { loadPlugin } from "../../host/src/toolkit/testing/index.ts";
import { buildFixture } from "../support/plugin.ts";
import { failureOf, folderWith, testHost } from "../support/run.ts";

const quote = readFileSync(await buildFixture("examples/tenants/quote/plugin.as.ts"));
const PRICES = { tea: "2.50", jam: "4.00" };
const ORDERS = Batch.fromRows([{ sku: "tea" }, { sku: "jam" }, { sku: null }]);
const priced = (call, more = {}) => ({ price: { arguments: ["text"], returns: "decimal(10,2)", call, ...more } });
const lookUp = ([skus]) => skus.map((sku) => PRICES[sku]);
const quoting = { with: { column: "sku" }, grant: { functions: ["price"] } };
const doubling = { with: { set: { two: "price(sku) * 2" } }, grant: { functions: ["price"] } };

test.each([
  ["returns", lookUp],
  ["promises", (columns) => sleep(5).then(() => lookUp(columns))],
])("a plugin calls a function that %s its results once for a batch, which is told who calls", async (_, work) => {
  const call = vi.fn(work);
  const folder = folderWith();
  const host = await testHost({ workers: 1, functions: priced(call), audit: folder.at("audit.jsonl") });
  const plugin = await host.load(quote);
  expect(plugin.asks).toEqual(['call the host function price (it says: "to price each order")']);
  const { out, errors } = await (await host.open(plugin, { ...quoting, tenant: "acme" })).process(ORDERS);
  expect([out.toColumns().price, errors.length]).toEqual([["2.50", "4.00"], 1]);
  const caller = { tenant: "acme", plugin: "quote@1", digest: plugin.digest, step: "quote" };
  expect(call.mock.calls).toEqual([[[["tea", "jam", null]], expect.objectContaining(caller)]]);
  expect(folder.rows("audit.jsonl")).toMatchObject([{ ...caller, capability: "functions", target: "price" }]);
});

test("an expression calls one, in a session and in a run", async () => {
  const host = await testHost({ workers: 1, functions: priced(lookUp) });
  const { out } = await (await host.open("compute", doubling)).process(ORDERS);
  expect(out.toColumns().two).toEqual(["5.00", "8.00", null]);
  const folder = folderWith({ "in.csv": "sku\ntea\njam\n" });
  const steps = {
    rows: { use: "read", with: { path: "in.csv" } },
    dear: { use: "filter", with: { where: "PRICE(sku) > 3 and title_case(sku) = 'Jam'", functions: ["functions"] } },
    out: { use: "write", with: { path: "out.jsonl" } },
  };
  const options = { cwd: folder.path, grants: { plugins: { filter: { functions: ["price"] } } } };
  expect((await host.explain({ steps }, options)).unusedGrants).toEqual([]);
  await host.run({ steps }, options);
  expect(folder.rows("out.jsonl")).toEqual([{ sku: "jam" }]);
});

test("an author tests a plugin with a stand-in for the function", async () => {
  const grants = { plugins: { "./plugin.wasm": { digest: "any", functions: ["price"] } } };
  const plugin = await loadPlugin(folderWith({ "plugin.wasm": quote }).at("plugin.wasm"), {
    grants,
    functions: priced(lookUp),
  });
  const { out } = await plugin.transform([{ sku: "jam" }], { with: quoting.with }).finally(() => plugin.close());
  expect(out).toEqual([{ sku: "jam", price: "4.00" }]);
});

test("without a grant it is never called", async () => {
  const call = vi.fn(lookUp);
  const host = await testHost({ workers: 1, functions: priced(call) });
  const lacking = await failureOf(host.open(await host.load(quote), { with: quoting.with }));
  expect([lacking.code, lacking.message]).toEqual(["grant-missing", expect.stringContaining("functions: [price]")]);
  const session = await host.open("compute", { with: doubling.with });
  expect((await failureOf(session.process(ORDERS))).code).toBe("grant-missing");
  const guessing = await host.load(readFileSync(await buildFixture("test/tenants/guess.as.ts")));
  const denied = await failureOf((await host.open(guessing)).process(ORDERS));
  expect(denied.problems.map(({ code }) => code)).toContain("grant-denied");
  expect(call).not.toHaveBeenCalled();

  const mistyped = await failureOf((await host.open(guessing, { grant: quoting.grant })).process(ORDERS));
  expect(mistyped.code).toMatch(/^bad-/);
  expect(call).not.toHaveBeenCalled();
});

test("a plugin that needs a function which the host lacks is refused by name", async () => {
  const host = await testHost({ workers: 1 });
  const error = await failureOf(host.open(await host.load(quote), quoting));
  expect([error.code, error.message]).toEqual(["unknown-host-function", expect.stringContaining('"price"')]);
});

test.each([
  ["too few results", () => ["1.00"], "a list of 3 results"],
  ["a text in place of a list", () => "1.5", "a list of 3 results"],
  ["a value of another type", () => ["1.00", "free", null], "row 2"],
  ["an error", () => Promise.reject(new Error("table prices is locked")), "table prices is locked"],
])("%s fails that call alone, and only the host learns why", async (_, wrong, reason) => {
  const logs = [];
  const call = vi.fn(lookUp).mockImplementationOnce(wrong);
  const host = await testHost({ workers: 1, functions: priced(call), onLog: ({ message }) => logs.push(message) });
  const session = await host.open(await host.load(quote), { ...quoting, tenant: "acme" });
  const error = await failureOf(session.process(ORDERS));
  expect([error.code, error.message.includes(reason)]).toEqual(["host-function-failed", false]);
  expect(logs).toEqual([expect.stringContaining(reason)]);
  expect((await session.process(ORDERS)).out.length).toBe(2);
});

test("a function that never answers is aborted at its timeout", async () => {
  const call = vi.fn(() => new Promise(() => {}));
  const host = await testHost({ workers: 1, functions: priced(call, { timeout: 20 }) });
  const error = await failureOf((await host.open("compute", doubling)).process(ORDERS));
  expect(error.message).toContain("took more than 20 ms");
  expect(call.mock.calls[0][1].signal.aborted).toBe(true);
});

test.each([
  [{ "my price": priced(lookUp).price }, "needs a name"],
  [priced(undefined), "needs `arguments`"],
  [priced(lookUp, { returns: "money" }), "bad type"],
  [priced(lookUp, { arguments: [{ kind: "file" }] }), "files"],
])("a function that is not well formed is refused by createHost (%#)", async (functions, text) => {
  expect((await failureOf(createHost({ functions }))).message).toContain(text);
});
