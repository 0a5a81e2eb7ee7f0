import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { packagePath } from "../../host/src/support/paths.ts";
import { runStep } from "./support.ts";

const RIDES = `${readFileSync(packagePath("examples/rides/rides.csv"), "utf8").split("\n").slice(0, 60).join("\n")}\n`;
const fare = (fn: string) => [fn, { fn, column: "fare_amount" }];

const CASES: Record<string, [given: object, input?: Record<string, string>][]> = {
  "add-percent": [[{ column: "total_amount" }], [{ column: "vendor_id" }]],
  aggregate: [
    [
      {
        by: ["passenger_count", "payment_type"],
        values: Object.fromEntries(["count", "sum", "avg", "min", "max", "first", "last", "join"].map(fare)),
      },
    ],
  ],
  "card-type": [[{ column: "credit_card" }]],
  concat: [[{ columns: ["vendor_id", "credit_card"] }]],
  filter: [[{ column: "fare_amount", op: ">", value: 20 }]],
  generate: [[{ rows: 40, partitions: 3 }, {}]],
  lookup: [
    [
      { column: "passenger_count", prefix: "first." },
      { in: RIDES, table: RIDES },
    ],
  ],
  mask: [[{ columns: ["credit_card"] }]],
  reverse: [[{}]],
  select: [[{ first: 3, limit: 17 }]],
  split: [[{ column: "pickup_datetime", delimiter: ":", to: "rows" }]],
};

/** Every case reads and writes with `csv`. The others wait on the world, or are no step, and have tests of their own. */
const ELSEWHERE = [
  "copybook",
  "csv",
  "exif",
  "fixed-width",
  "functions",
  "http-lookup",
  "json",
  "log",
  "notify",
  "post-csv",
];

test("every bundled plugin is accounted for", () => {
  expect(readdirSync(packagePath("plugins")).filter((name) => !ELSEWHERE.includes(name))).toEqual(Object.keys(CASES));
});

test.each(Object.entries(CASES))(
  "%s gives the same rows at any batch size, on one worker or two",
  async (use, cases) => {
    for (const [given, input = { in: RIDES }] of cases) {
      const { lines, errors } = await runStep(use, given, input, { workers: 1 });
      expect(lines.length + errors.length).toBeGreaterThan(5);
      for (const options of [
        { workers: 2 },
        ...[1, 7].flatMap((batchRows) => [1, 2].map((workers) => ({ batchRows, workers }))),
      ]) {
        // Small chunks give the second worker something to do.
        const again = await runStep(
          use,
          given,
          input,
          "batchRows" in options ? { ...options, batchBytes: 2048 } : options,
        );
        expect({ lines: again.lines, errors: again.errors.length }).toEqual({ lines, errors: errors.length });
      }
    }
  },
);
