import { expect, onTestFinished, test } from "vitest";
import { loadPlugin } from "../../host/src/toolkit/testing/index.ts";

async function load(name) {
  const plugin = await loadPlugin(name);
  onTestFinished(() => plugin.close());
  return plugin;
}

test("an endless source stops at the limit", async () => {
  const generate = await load("generate");
  expect((await generate.source({ limit: 5 })).out).toHaveLength(5);
});

test("every output port is given", async () => {
  const filter = await load("filter");
  const ports = await filter.transform([{ n: 10 }, { n: 9 }], { with: { column: "n", op: ">", value: 9 } });
  expect(ports).toEqual({ out: [{ n: 10 }], rest: [{ n: 9 }], errors: [] });
});

test("logs belong to the latest run, also when runs are started together", async () => {
  const log = await load("log");
  await Promise.all([log.sink([{ word: "first" }]), log.sink([{ word: "second" }])]);
  expect(log.logs.map(({ message }) => message).join()).toMatch(/^(?!.*first).*second/);
});

test("a wrong kind or function is named", async () => {
  const functions = await load("functions");
  await expect(functions.transform([])).rejects.toThrow("The plugin is no transform; it offers: function.");
  await expect(functions.call("titlecase", [])).rejects.toThrow('Did you mean "title_case"?');
});
