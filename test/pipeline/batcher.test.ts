import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { createHost } from "../../host/src/host.ts";
import { Batcher } from "../../host/src/pipeline/session/batcher.ts";
import { writeJson } from "../../host/src/pipeline/session/json-answer.ts";
import { readJson } from "../../host/src/pipeline/session/json-body.ts";
import { project } from "../support/cli.ts";
import { buildFixture } from "../support/plugin.ts";

async function opened(steps, options = {}) {
  const host = await createHost({ workers: 1 });
  onTestFinished(() => host.close());
  const session = await host.openPipeline({ steps }, options);
  const batcher = new Batcher(session);
  return {
    alone: async (body: string) => String(writeJson(await session.process(readJson(body)))),
    together: (bodies: string[]) =>
      Promise.all(bodies.map(async (body) => (await batcher.answer(Buffer.from(body)))?.body)),
  };
}

test("a request that shares a batch gets the very answer that it gets alone", async () => {
  const { alone, together } = await opened({
    parts: { use: "split", with: { column: "fares", to: "rows", into: "fare" } },
    taxed: { use: "add-percent", with: { column: "fare" } },
    large: { use: "filter", with: { column: "fare", op: ">", value: 5 } },
  });
  const fares = fc.array(fc.constantFrom("1", "7.5", "ten", "20"), { minLength: 1, maxLength: 3 }).map(String);
  const body = fc
    .array(fc.record({ id: fc.nat(), fares }), { minLength: 1, maxLength: 3 })
    .map((rows) => JSON.stringify(rows));
  const property = fc.asyncProperty(fc.array(body, { minLength: 2 }), async (bodies) => {
    const expected = await Promise.all(bodies.map(alone));
    expect(await together(bodies)).toEqual(expected);
  });
  await fc.assert(property, { seed: 5, numRuns: 60 });
});

test("a request whose types differ, or whose numbers a float would round, goes alone", async () => {
  const { alone, together } = await opened({ masked: { use: "mask", with: { columns: "card" } } });
  const bodies = ["1", "2", '"3"', "228930314431312345", "[4]", "[5]"].map((id) => `{"id":${id},"card":"123456"}`);
  await Promise.all(bodies.map(alone));
  expect((await together(bodies)).map((answer) => answer !== undefined)).toEqual([
    true,
    true,
    false,
    false,
    false,
    false,
  ]);
});

test("requests never share a step that keeps state", async () => {
  const { alone, together } = await opened({ first: { use: "select", with: { limit: 2 } } });
  await alone('{"n":1}');
  expect(await together(['{"n":2}', '{"n":3}'])).toEqual([undefined, undefined]);
  expect(await alone('{"n":2}')).toContain('{"n":2}');
});

test("when a shared call fails, no request takes the blame", async () => {
  const { folder } = project({ "moody.wasm": readFileSync(await buildFixture("bench/plugins/moody.as.ts")) });
  const grants = { plugins: { "./moody.wasm": { digest: "any", limits: { "call-time": "300ms" } } } };
  const { alone, together } = await opened({ moody: { use: "./moody.wasm" } }, { cwd: folder, grants });
  await alone('{"word":"a"}');
  expect(await together(['{"word":"a"}', '{"word":"hang"}'])).toEqual([undefined, undefined]);
});
