import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { packagePath } from "../../host/src/support/paths.ts";
import { read, table, write } from "../pipeline/steps.ts";
import { folderWith } from "../support/run.ts";
import { server } from "../support/server.ts";
import { hostWith, runStep } from "./support.ts";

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
  check: [[{ rules: { "sane-fare": "fare_amount between 5 and 30" } }]],
  compute: [[{ set: { net: "total_amount - tip_amount", long: "credit_card ~ '^4\\d{15}$'" } }]],
  concat: [[{ columns: ["vendor_id", "credit_card"] }]],
  dedupe: [[{ by: ["passenger_count", "payment_type"], keep: "highest", column: "fare_amount" }]],
  filter: [[{ column: "fare_amount", op: ">", value: 20 }], [{ where: "fare_amount > 20" }]],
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
  unnest: [
    [{ column: "list", position: "at" }, { in: table("id,list", 30, (at) => `${at},"[${Array(at % 4).fill(at)}]"`) }],
  ],
};

/** Small chunks give the second worker something to do. */
const PACES = [1, 2].flatMap((workers) => [
  { workers },
  ...[1, 7].map((batchRows) => ({ workers, batchRows, batchBytes: 512 })),
]);

/** Runs at each pace, and gives what they all gave. */
async function sameAtEveryPace(run) {
  const first = await run(PACES[0]);
  for (const pace of PACES.slice(1)) expect(await run(pace), JSON.stringify(pace)).toEqual(first);
  return first;
}

const NUMBERS = table("n,key", 200, (at) => `${at},k${at % 9}`);
const lines = (line) => Array.from({ length: 200 }, (_, at) => line(at)).join("");
const rows = read("in.csv");
const out = write("out.csv");
const log: string[] = [];
const onLog = ({ message }) => void log.push(message);

/** Plugins that are no plain step, each in a pipeline. What counts is out.csv, the log, and the rows that were posted. */
const PIPELINES: Record<string, (url: string) => [steps: object, files?: object]> = {
  copybook: () => [
    { rows: read("in.dat", { format: "copybook", copybook: "r.cpy" }), out },
    {
      "r.cpy": "01 R.\n 05 N PIC 9(6).\n",
      "in.dat": Buffer.from(lines((at) => `${at}`.padStart(6, "0"))).map((digit) => digit | 0xf0),
    },
  ],
  csv: () => [{ rows, out }, { "in.csv": table("n,note", 200, (at) => `${at},"two\n""lines"""`) }],
  "fixed-width": () => [
    { rows: read("in.fwf", { widths: [4, 5] }), out },
    { "in.fwf": lines((at) => `${`${at}`.padEnd(4)}é${at}\n`) },
  ],
  functions: () => [
    {
      rows,
      means: {
        use: "aggregate",
        with: { by: ["key"], functions: ["functions"], values: { mean: { fn: "geometric_mean", column: "n" } } },
      },
      // Floats that are summed in another order differ in their last bits.
      rounded: { use: "cast", with: { types: { mean: "decimal(12,6)" } } },
      out,
    },
  ],
  hash: () => [{ rows, token: { use: "hash", with: { columns: ["key"] } }, out }, { key: "sixteen bytes or more" }],
  "http-lookup": (url) => [{ rows, found: { use: "http-lookup", with: { url: `${url}/{key}` } }, out }],
  json: () => [
    { rows: read("in.jsonl"), out: write("out.csv", undefined, { format: "json" }) },
    { "in.jsonl": lines((at) => `${JSON.stringify({ n: at, [`k${at >> 6}`]: [{ at }] })}\n`) },
  ],
  log: () => [{ rows, log: { use: "log", with: { rows: 30 } } }],
  notify: () => [{ rows, out, told: { use: "notify", after: ["out"], with: { message: "{rows.rows} rows" } } }],
  "post-csv": (url) => [{ rows, post: { use: "post-csv", with: { url } } }],
};

test("every bundled plugin is accounted for", () => {
  // `exif` takes Rust to build, so its case is among the integration tests.
  // `evaluator` is no plugin, but what three of them share.
  const tested = [...Object.keys(CASES), ...Object.keys(PIPELINES), "exif", "evaluator"];
  expect(readdirSync(packagePath("plugins"))).toEqual(tested.sort());
});

test.each(Object.entries(CASES))(
  "%s gives the same rows at any batch size, on one worker or two",
  async (use, cases) => {
    for (const [given, input = { in: RIDES }] of cases) {
      const { lines, errors } = await sameAtEveryPace(async (pace) => {
        const { lines, errors } = await runStep(use, given, input, pace);
        return { lines, errors: errors.length };
      });
      expect(lines.length + errors).toBeGreaterThan(5);
    }
  },
);

test.each(Object.entries(PIPELINES))("%s does the same at any batch size, on one worker or two", async (use, make) => {
  const api = await server(({ url }) => JSON.stringify({ url }));
  const [steps, files] = make(api.origin);
  const http = [{ origin: api.origin, methods: ["GET", "POST"] }];
  const grants = { plugins: { "http-lookup": { http }, "post-csv": { http }, hash: { reveal: ["key"] } } };
  const settings = use === "hash" ? { hash: { key: { file: "key" } } } : {};
  const { written, logged, posted } = await sameAtEveryPace(async (pace) => {
    const folder = folderWith({ "in.csv": NUMBERS, "out.csv": "", ...files });
    await (await hostWith({ ...pace, onLog })).run(
      { steps, settings },
      { cwd: folder.path, grants, everyWorker: true },
    );
    const posted = api.requests.splice(0).flatMap(({ body }) => body.split(/\r?\n/).slice(1, -1));
    return { written: folder.read("out.csv"), logged: log.splice(0), posted };
  });
  const evidence = { log: logged, notify: logged, "post-csv": posted }[use] ?? written.trimEnd().split("\n");
  const counts = { copybook: 201, csv: 401, functions: 10, hash: 201, "http-lookup": 201, log: 31, notify: 1 };
  expect(evidence).toHaveLength(counts[use] ?? 200);
});
