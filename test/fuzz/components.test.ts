import { readFileSync, rmSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Batch } from "../../host/src/index.ts";
import { readOutline } from "../../host/src/sandbox/wasm/outline.ts";
import { packagePath } from "../../host/src/support/paths.ts";
import { testHost } from "../support/run.ts";
import { pluginFolder } from "../support/wat.ts";
import { damaged, LONG, survive, TIMEOUT } from "./mutate.ts";

const { save } = pluginFolder();

test("no damage to a component file harms the host", { timeout: TIMEOUT }, async () => {
  const original = readFileSync(packagePath("dist/plugins/mask/plugin.wasm"));
  const file = save("damaged.wasm", original);
  const limits = { memory: "64MiB", "call-time": "500ms" };
  const host = await testHost({ workers: 1, grants: { plugins: { [file]: { digest: "any", limits } } } });
  const mask = async (bytes) => {
    rmSync(process.env.SLUICEWAY_CACHE, { recursive: true, force: true });
    const session = await host.open(save("damaged.wasm", bytes), { with: { columns: ["card"] } });
    try {
      return (await session.process(Batch.fromRows([{ card: "4111111111111111" }, { card: null }]))).out.toRows();
    } finally {
      await session.close();
    }
  };

  // Code and debugging sections are most of the file, so each part gets its own share of the damage.
  const [{ bytes: core, sections }] = readOutline(original).modules;
  const start = core.byteOffset - original.byteOffset;
  const ranges = sections.map(({ offset, body }) => [start + offset, start + offset + body.length]);
  const wrapping = [start + core.length, original.length - 1];
  const place = fc.oneof(
    ...[[0, start], wrapping, wrapping, wrapping, ...ranges].map(([min, max]) => fc.integer({ min, max })),
  );

  const outcomes = await survive(damaged(original, place), LONG ? 1000 : 30, mask);
  expect(outcomes["bad-plugin"]).toBeGreaterThan(0);
  expect(await mask(original)).toEqual([{ card: "xxxxxxxxxxxx1111" }, { card: null }]);
});
