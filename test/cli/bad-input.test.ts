import { expect, test } from "vitest";
import { project } from "../support/cli.ts";

const pipeline = (middle = "{ use: mask, with: { columns: card } }") => `steps:
  rides: { use: read, with: { path: in.csv } }
  middle: ${middle}
  out: { use: write, with: { path: out.csv } }
`;
const rows = "id,card\n1,4111111111111111\n";
// Enough good rows that output has been written by the time the bad one is met.
const many = rows + "2,4111111111111111\n".repeat(40_000);

test.each([
  [
    "a mistyped key",
    2,
    { "p.yaml": pipeline("{ use: mask, wiht: {}, with: { columns: card } }") },
    /p\.yaml:3:24: .*Did you mean "with"\?/,
  ],
  ["a mistyped plugin", 2, { "p.yaml": pipeline("{ use: maks }") }, /p\.yaml:3:18: .*Did you mean "mask"\?/],
  [
    "a mistyped property",
    2,
    { "p.yaml": pipeline("{ use: mask, with: { columns: card, kep: 2 } }") },
    /p\.yaml:3:\d+: .*Did you mean "keep"\?/,
  ],
  [
    "a mistyped column",
    2,
    { "p.yaml": pipeline("{ use: mask, with: { columns: [crd] } }") },
    /p\.yaml:3:42: .*Did you mean "card"\?/,
  ],
  [
    "a mistyped port",
    2,
    { "p.yaml": pipeline("{ use: mask, from: rides.erors, with: { columns: card } }") },
    /p\.yaml:3:30: .*Did you mean "errors"\?/,
  ],
  ["a missing input", 1, { "p.yaml": pipeline().replace("in.csv", "gone.csv") }, /gone\.csv/],
  ["a missing plugin file", 2, { "p.yaml": pipeline("{ use: ./gone.wasm }") }, /gone\.wasm/],
  [
    "a file that is no component",
    2,
    { "p.yaml": pipeline("{ use: ./x.wasm }"), "x.wasm": "text" },
    /x\.wasm.*component/,
  ],
  ["an output that is the input", 2, { "p.yaml": pipeline().replace("out.csv", "in.csv") }, /in\.csv/],
  ["a ragged row", 1, { "in.csv": `${many}3,4111111111111111,extra\n` }, /in\.csv:40003: .*3 fields/],
  ["an unclosed quote", 1, { "in.csv": `${many}3,"4111111111111111\n4,5\n` }, /in\.csv:40003: .*quote/],
  ["invalid UTF-8", 1, { "in.csv": Buffer.from(`${many}3,café\n`, "latin1") }, /in\.csv:40003: .*encoding/],
])("%s gets one clear sentence and leaves no output", async (_, status, changed, sentence) => {
  const files = { "p.yaml": pipeline(), "in.csv": rows, ...changed };
  const job = project(files);
  const result = await job.sluiceway("run", "p.yaml", "--quiet");
  expect(result.stderr).toMatch(sentence);
  expect(result.stderr).toMatch(/^error\[[a-z0-9-]+\] .*\n$/);
  expect(result.stderr).not.toMatch(/internal|4111111111111111/);
  expect(result).toMatchObject({ status, stdout: "" });
  expect(job.files()).toEqual(Object.keys(files).sort());
});

test("a write that the system refuses halfway leaves the earlier output as it was", async () => {
  const job = project({ "p.yaml": pipeline(), "in.csv": many, "out.csv": "earlier" });
  const { status, stderr } = await job.shell("ulimit -f 100; sluiceway run p.yaml --quiet");
  expect(stderr).toMatch(/^error\[[a-z-]+\] .*out\.csv.*too large.*\n$/);
  expect(status).toBe(1);
  expect(job.read("out.csv")).toBe("earlier");
  expect(job.files()).toEqual(["in.csv", "out.csv", "p.yaml"]);
});

test.each([
  [["run", "gone.yaml"], /gone\.yaml: Cannot read the pipeline file/],
  [["rnu"], /Did you mean run\?/],
  [["run"], /missing required argument 'pipeline'/],
  [["run", "p.yaml", "--workers", "0"], /whole number from 1 to 256/],
  [["run", "p.yaml", "--param", "x"], /name=value/],
  [["run", "p.yaml", "--param", "x=1"], /no parameter "x"/],
  [["run", "p.yaml", "--grants", "gone.yaml"], /gone\.yaml/],
  [["preview", "p.yaml", "--step", "midle"], /Did you mean "middle"\?/],
  [["convert", "in.csv", "out.cvs"], /cvs/],
  [["inspect", "maks"], /Did you mean "mask"\?/],
  [[], /Usage: sluiceway/],
])("%j is bad usage", async (args, message) => {
  const result = await project({ "p.yaml": pipeline(), "in.csv": rows }).sluiceway(...args);
  expect(result).toMatchObject({ status: 2, stdout: "", stderr: expect.stringMatching(message) });
});
