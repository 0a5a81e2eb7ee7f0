import { afterAll, describe, expect, test } from "vitest";
import { CHECKS } from "../../host/src/toolkit/testing/conformance.ts";
import { loadPlugin } from "../../host/src/toolkit/testing/index.ts";
import { buildFixture } from "../support/plugin.ts";

const PEOPLE = [
  { name: "Ada", count: 36n },
  { name: "Grace", count: 85n },
  { name: "Alan", count: 41n },
];

const wrong = await loadPlugin(await buildFixture("test/toolkit/fixtures/wrong.as.ts"));
const tally = await loadPlugin(await buildFixture("test/toolkit/fixtures/tally.as.ts"));
afterAll(() => Promise.all([wrong.close(), tally.close()]));

const only = (check) => ({ skip: CHECKS.filter((other) => other !== check) });

const KINDS = {
  transform: {
    run: (fault) => wrong.transform(PEOPLE, { with: { fault } }),
    checks: ["nulls", "empty", "extremes", "non-ascii", "batch-size", "memory"],
    faults: {
      nulls: /out\[3\].size is 0n with one value under the nulls, but 18n with another/,
      empty: /outside the text.*\n {2}at .*The row: { name: '',/s,
      extremes: /-9223372036854775808n/,
      "non-ascii": /UTF-8/,
      "batch-size": /out\[1\].size is 1n in one piece, but 0n in 1-row batches/,
      memory: /Memory is .* after 100 calls on the same data, and .* after 400/,
    },
  },
  source: {
    run: (fault) => wrong.source({ with: { fault } }),
    checks: ["batch-size", "memory", "resume"],
    faults: {
      "batch-size": /is 1n in one page, but 0n in pages of 1/,
      memory: /Memory is/,
      resume: /rows\[1\].row.number is 1n from one instance, but 0n after a restart/,
    },
  },
  parser: {
    run: (fault) => wrong.parse("first line\nsecond line\n", { with: { fault } }),
    checks: ["empty", "extremes", "non-ascii", "batch-size", "memory"],
    faults: { empty: /position is outside the text/, "batch-size": /A chunk can end anywhere/, memory: /Memory is/ },
  },
  exporter: {
    run: (fault) => wrong.export(PEOPLE, { with: { fault } }),
    checks: ["nulls", "empty", "extremes", "non-ascii", "batch-size", "memory"],
    faults: { "non-ascii": /UTF-8/ },
  },
};

describe.each(Object.entries(KINDS))("a %s", (_, { run, checks, faults }) => {
  test("without a mistake passes every check of its kind", async () => {
    await run("none");
    expect(await wrong.conforms()).toEqual(checks);
  });

  test.each(Object.entries(faults))("that works on its own rows still fails %s", async (check, message) => {
    expect((await run(check)).errors).toEqual([]);
    await expect(wrong.conforms(only(check))).rejects.toThrow(message);
  });
});

test("an aggregate function whose states do not merge fails merge alone", async () => {
  expect(await wrong.call("mean_of_means", [[1], [2], [6]])).toEqual([3]);
  const { problems } = await wrong.conforms().catch((error) => error);
  expect(problems.map(({ message }) => message)).toEqual([expect.stringMatching(/^merge: .* in 7-row batches/)]);
});

test("a transform whose states do not merge fails merge, and passes once they do", async () => {
  await tally.transform(PEOPLE, { with: { forgetful: true } });
  await expect(tally.conforms(only("merge"))).rejects.toThrow(/out\[0\].rows is 64n in one piece/);
  await tally.transform(PEOPLE);
  expect(await tally.conforms()).toContain("merge");
});
