import { createHash, createHmac } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Batch } from "../../host/src/index.ts";
import { SEEDED } from "../batch/arbitraries.ts";
import { columnAfter } from "../plugins/support.ts";
import { buildFixture } from "../support/plugin.ts";

const DIGESTS = await buildFixture("test/sdk/fixtures/digests.as.ts");

test("digests and encodings agree with Node's, at every length around a block and on damaged encodings", async () => {
  const bytes = (length: number) => Buffer.from(Array.from({ length }, (_, at) => at * 131 + length));
  const nearly = fc.string({ unit: fc.constantFrom(..."09afAFgGzZ+/==@`:[ é"), maxLength: 8 });
  const sizes = [...Array(200).keys(), 70_001];
  const message = [
    ...sizes.map(bytes),
    ...sizes.flatMap((size) => [bytes(size).toString("hex"), bytes(size).toString("base64")]),
    ...fc.sample(nearly, { ...SEEDED, numRuns: 3000 }),
  ].map((one) => Buffer.from(one));
  const key = message.map((_, row) => bytes(row % 140));
  const expected = message.map((one, row) => {
    const text = one.toString("latin1");
    return [
      ...["md5", "sha1", "sha256"].map((name) => createHash(name).update(one).digest("hex")),
      createHmac("sha256", key[row]).update(one).digest("hex"),
      one.toString("hex").toUpperCase(),
      one.toString("base64"),
      /^([\da-f]{2})*$/i.test(text) ? text.toLowerCase() : "-",
      text.length % 4 === 0 && /^[\da-z+/]*={0,2}$/i.test(text) ? Buffer.from(text, "base64").toString("hex") : "-",
    ].join(" ");
  });
  const input = Batch.fromColumns({ message, key }, { message: "bytes", key: "bytes" });
  expect(await columnAfter(DIGESTS, {}, input, "answer")).toEqual(expected);
});
