import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { loadPlugin } from "../../host/src/toolkit/testing/index.ts";
import { buildCrate } from "../support/rust.ts";

const suite = JSON.parse(readFileSync(join(process.env.SLUICEWAY_DATA, "msgpack/msgpack-test-suite.json"), "utf8"));
const bytesOf = (hex) => Buffer.from(hex.replaceAll("-", ""), "hex");
const listed = (hex) => `[${[...bytesOf(hex)].join(", ")}]`;

const plugin = await loadPlugin(await buildCrate("test/rust/everything"));
afterAll(() => plugin.close());

const decode = (encodings) =>
  plugin.transform(
    encodings.map((encoded) => ({ encoded })),
    { with: { job: "decode" } },
  );

/** As the plugin shows it. The contract has no extensions, so a timestamp stays one of those. */
function shown({ msgpack: _, ...value }) {
  if ("binary" in value) return `bytes ${listed(value.binary)}`;
  if ("ext" in value) return `extension ${value.ext[0]} ${listed(value.ext[1])}`;
  if ("timestamp" in value) return expect.stringMatching(/^extension -1 /);
  if ("nil" in value) return "nil";
  return value.bignum ?? JSON.stringify(Object.values(value)[0]);
}

test.each(Object.entries(suite))("the Rust SDK decodes every encoding in %s", async (_, examples) => {
  const { out } = await decode(examples.flatMap(({ msgpack }) => msgpack.map(bytesOf)));
  expect(out.map((row) => row.shown)).toEqual(examples.flatMap((example) => example.msgpack.map(() => shown(example))));
});

test("the Rust SDK refuses each of them when its last byte is missing", async () => {
  const cut = Object.values(suite).flatMap((examples) =>
    examples.flatMap(({ msgpack }) => msgpack.map((hex) => bytesOf(hex).subarray(0, -1))),
  );
  const { out, errors } = await decode(cut);
  expect([out.length, errors.length]).toEqual([0, cut.length]);
});
