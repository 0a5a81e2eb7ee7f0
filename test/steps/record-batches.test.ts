// The fixtures are record batches as Java's kafka-clients 3.7.1 builds them.
import { readFileSync } from "node:fs";
import * as driver from "@platformatic/kafka";
import fc from "fast-check";
import { expect, test } from "vitest";
import { committedRecords } from "../../host/src/connectors/kafka/record-batches.ts";
import { SluicewayError } from "../../host/src/support/errors.ts";
import { packagePath } from "../../host/src/support/paths.ts";

const fixture = (name) => readFileSync(packagePath(`test/steps/record-batches/${name}.bin`));
const abort = (producer, firstOffset) => ({ producer: BigInt(producer), firstOffset });
const offsets = (bytes, aborted = [], from = 0) =>
  committedRecords(driver, bytes, aborted, from).records.map(({ offset }) => offset);

test("an abort with no records takes no committed record with it", () => {
  expect(offsets(fixture("empty-abort"), [abort(7, 0)])).toEqual([2, 5]);
  expect(offsets(fixture("empty-abort"), [abort(7, 4), abort(7, 0)])).toEqual([2, 5]);
  expect(offsets(fixture("other-producer-abort"), [abort(7, 0)])).toEqual([3]);
});

test.each(["snappy", "zstd"])("%s is read, from any offset", (codec) => {
  expect(offsets(fixture(codec))).toEqual([0, 1, 2]);
  expect(offsets(fixture(codec), [], 2)).toEqual([2]);
});

test("the broker's time stands in for the producer's", () => {
  expect(committedRecords(driver, fixture("log-append-time"), [], 0).records[0].timestamp).toBe(1_700_000_000_000);
});

test("a batch that is cut short is left for the next fetch", () => {
  const bytes = fixture("snappy");
  for (let length = 0; length < bytes.length; length++)
    expect(committedRecords(driver, bytes.subarray(0, length), [], 0)).toEqual({ records: [], next: 0 });
});

test("damage is noticed by the checksum, and with a matching checksum never crashes the reader", () => {
  const names = fc.constantFrom("snappy", "zstd", "log-append-time");
  fc.assert(
    fc.property(names, fc.nat(), fc.integer({ min: 1, max: 255 }), (name, place, bits) => {
      const bytes = fixture(name);
      bytes[21 + (place % (bytes.length - 21))] ^= bits;
      expect(() => offsets(bytes)).toThrow("checksum");
      bytes.writeUInt32BE(driver.crc32c(bytes.subarray(21)), 17);
      try {
        offsets(bytes);
      } catch (error) {
        expect(error).toBeInstanceOf(SluicewayError);
      }
    }),
    { seed: 1, numRuns: 200 },
  );
});
