import fc from "fast-check";
import { expect } from "vitest";
import { SluicewayError } from "../../host/src/index.ts";

/** `npm run fuzz` makes the long run. FUZZ_SEED tries other mutations. */
export const LONG = process.env.FUZZ === "long";
export const TIMEOUT = LONG ? 3_600_000 : 120_000;
const SEED = Number(process.env.FUZZ_SEED ?? 1);
const MOST_GROWTH_MIB = 512;

// Edges of MessagePack's and LEB128's encodings, and of signed numbers.
const EDGES = [0, 1, 0x7f, 0x80, 0x90, 0xc0, 0xc1, 0xc6, 0xc7, 0xcb, 0xcf, 0xd3, 0xd4, 0xdb, 0xdd, 0xdf, 0xff];
const byte = fc.oneof(fc.nat(255), fc.constantFrom(...EDGES));

/** Damages bytes in a few places. Most edits keep the length, so that they get past the outer checks. */
export function damaged(original: Uint8Array, place = fc.nat(original.length - 1)) {
  const overwrite = fc.array(byte, { minLength: 1, maxLength: 4 }).map((put) => ({ put, cut: put.length }));
  const change = fc.oneof(
    { weight: 6, arbitrary: byte.map((one) => ({ put: [one], cut: 1 })) },
    { weight: 2, arbitrary: overwrite },
    { weight: 1, arbitrary: fc.record({ put: fc.array(byte, { maxLength: 4 }), cut: fc.nat(8) }) },
  );
  return fc
    .array(fc.tuple(fc.noBias(place), change), { minLength: 1, maxLength: 3 })
    .map((edits) =>
      edits.reduce<Uint8Array>(
        (bytes, [at, { put, cut }]) =>
          Buffer.concat([bytes.subarray(0, at), Buffer.from(put), bytes.subarray(at + cut)]),
        original,
      ),
    );
}

/** Replaces one value somewhere in a document, which leaves it well-formed but wrong. */
export function misstated(document: object) {
  const odd = fc.oneof(
    fc.constantFrom(null, -1, 0, 1, 2, 3, 5, 2 ** 24, 2 ** 31, 2n ** 63n, 0.5, Number.NaN, "", "constructor", [], {}),
    fc.uint8Array({ maxLength: 40 }),
    fc.jsonValue({ maxDepth: 1 }),
  );
  return fc.tuple(fc.array(fc.nat(), { maxLength: 8 }), odd).map(([path, value]) => replace(document, path, value));
}

function replace(value, [step, ...path], replacement) {
  const keys = value && typeof value === "object" && !(value instanceof Uint8Array) ? Object.keys(value) : [];
  if (step === undefined || keys.length === 0) return replacement;
  const key = keys[step % keys.length];
  return Object.assign(Array.isArray(value) ? [] : {}, value, { [key]: replace(value[key], path, replacement) });
}

/** Each input must work or fail with an error that the host expects. Gives how often each happened, by code. */
export async function survive(
  inputs: fc.Arbitrary<Uint8Array>,
  numRuns: number,
  use: (input: Uint8Array) => Promise<unknown>,
) {
  const outcomes: Record<string, number> = {};
  const before = process.memoryUsage.rss();
  const property = fc.asyncProperty(inputs, async (input) => {
    const outcome = await use(input).then(
      () => "ok",
      (error) =>
        error instanceof SluicewayError && !error.code.startsWith("worker-") ? error.code : Promise.reject(error),
    );
    outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
    expect((process.memoryUsage.rss() - before) / 2 ** 20).toBeLessThan(MOST_GROWTH_MIB);
  });
  await fc.assert(property, { seed: SEED, numRuns, timeout: 30_000, endOnFailure: true });
  if (LONG) console.log(outcomes, `peak ${Math.round(process.resourceUsage().maxRSS / 1024)} MiB`);
  return outcomes;
}
