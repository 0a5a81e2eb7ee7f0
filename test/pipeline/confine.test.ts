import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { failureOf, folderWith, testHost } from "../support/run.ts";

const rows = { use: "read", with: { path: "rows.csv" } };
const reading = (properties) => ({ steps: { rows: { use: "read", with: properties } } });
const after = (step, rest = {}) => ({ ...rest, steps: { rows, next: step } });

async function confined() {
  const outer = folderWith({ "inner/rows.csv": "city\nOslo\n", "private/rows.csv": "city\nLima\n", "key.txt": "k" });
  symlinkSync(outer.at("private"), outer.at("inner/link"));
  symlinkSync(outer.at("absent.csv"), outer.at("inner/dangling.csv"));
  const cwd = outer.at("inner");
  return { outer, cwd, host: await testHost({ confine: cwd, workers: 1 }) };
}

test.each([
  ["a file above the folder", reading({ path: "../private/rows.csv" })],
  ["a file that does not exist", reading({ path: "../absent.csv" })],
  ["a file behind a link", reading({ path: "link/rows.csv" })],
  ["a glob that climbs", reading({ path: "../*/rows.csv" })],
  ["a glob that meets a link", reading({ path: "*/rows.csv" })],
  ["standard input", reading({ path: "-" })],
  ["a format plugin", reading({ path: "rows.csv", format: "../parser.wasm" })],
  ["a format's file property", reading({ path: "rows.csv", format: "copybook", copybook: "../key.txt" })],
  ["a plugin", after({ use: "../plugin.wasm" })],
  ["a WASI program", after({ use: "wasi-command", with: { program: "../program.wasm" } })],
  ["an output", after({ use: "write", with: { path: "link/out.csv" } })],
  ["an output that is a link to nowhere", after({ use: "write", with: { path: "dangling.csv" } })],
  ["standard output", after({ use: "write", with: { path: "-" } })],
  [
    "a certificate",
    after({ use: "postgres-write", with: { url: "postgres://127.0.0.1:1/a?sslkey=/absent.key", table: "t" } }),
  ],
  [
    "a secret's file",
    after(
      { use: "post-csv", with: { url: "http://127.0.0.1:1" } },
      { settings: { "post-csv": { token: { file: "../key.txt" } } } },
    ),
  ],
])("a confined host refuses %s", async (_, pipeline) => {
  const { host, cwd } = await confined();
  expect((await host.validate(pipeline, { cwd })).map(({ code }) => code)).toContain("outside-folder");
});

test("a confined host works inside its folder, but writes no partition through a link", async () => {
  const { host, cwd, outer } = await confined();
  await host.run(after({ use: "write", with: { path: "new/out.csv" } }), { cwd });
  expect(outer.read("inner/new/out.csv")).toBe("city\nOslo\n");

  symlinkSync(outer.at("private"), outer.at("inner/city=Oslo"));
  const partitioned = after({ use: "write", with: { path: "out.csv", "partition-by": "city" } });
  expect((await failureOf(host.run(partitioned, { cwd }))).code).toBe("outside-folder");
  expect(outer.list("private")).toEqual(["rows.csv"]);
});
