// Needs .ci/setup/sandbox.sh.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { afterAll, expect, test } from "vitest";
import { Batch, createHost } from "../../host/src/index.ts";
import { packagePath } from "../../host/src/support/paths.ts";
import { folderWith } from "../support/run.ts";
import { pluginFolder } from "../support/wat.ts";

const { folder } = pluginFolder();
const source = (name) => join(import.meta.dirname, "toolchains", name);
const logged = [];
const host = await createHost({ workers: 1, onLog: ({ message }) => logged.push(message) });
afterAll(() => host.close());

function tool(variable) {
  if (!process.env[variable]) throw new Error(`${variable} is not set; .ci/setup/sandbox.sh sets it.`);
  return process.env[variable];
}

async function transform(use, properties, cards) {
  const step = await host.open(use, { with: properties });
  const { out } = await step.process(Batch.fromRows(cards.map((card, id) => ({ id, card }))));
  await step.close();
  return out.toRows().map(({ card }) => card);
}

test("a transform in JavaScript, built by jco componentize, runs on the host", async () => {
  const [outfile, plugin] = [join(folder, "bundle.js"), join(folder, "plugin.wasm")];
  buildSync({ entryPoints: [source("shout.js")], bundle: true, format: "esm", outfile });
  const wit = ["--wit", packagePath("wit"), "--world-name", "transform-plugin"];
  execFileSync(tool("SLUICEWAY_JCO"), ["componentize", outfile, ...wit, "--out", plugin]);

  expect(await transform(plugin, { column: "card" }, ["visa", null, "Amex é"])).toEqual(["VISA", null, "AMEX é"]);
  expect(logged).toContain("shouting 3 rows true true 36");
});

test("a shipped plugin gives the same result under Wasmtime", async () => {
  const cards = ["4111111111111111", "äöü€12345", "ab", ""];
  const script = [source("run_wasmtime.py"), packagePath("dist/plugins/mask/plugin.wasm")];
  const printed = execFileSync(tool("SLUICEWAY_WASMTIME_PYTHON"), script, {
    input: JSON.stringify(cards),
    encoding: "utf8",
  });
  const here = await transform("mask", { columns: ["card"] }, cards);
  expect(here[0]).toBe("xxxxxxxxxxxx1111");
  expect(JSON.parse(printed)).toEqual(here);
});

test("a Go program runs as a WASI command, with arguments and a file", async () => {
  const filler = "0,of\n".repeat(50_000);
  const work = folderWith({ "in.csv": `id,word\n1,to\n${filler}2,"long, longer"\n3,four\n`, "unwanted.txt": "of" });
  const env = { ...process.env, GOOS: "wasip1", GOARCH: "wasm" };
  execFileSync("go", ["build", "-o", work.at("longest.wasm"), source("longest.go")], { env });
  const steps = {
    words: { use: "read", with: { path: "in.csv" } },
    sorted: { use: "wasi-command", with: { program: "./longest.wasm", args: ["word"], files: ["unwanted.txt"] } },
    out: { use: "write", with: { path: "out.csv" } },
  };
  await host.run({ steps }, { cwd: work.path });
  expect(work.read("out.csv")).toBe('id,word\n2,"long, longer"\n3,four\n1,to\n');
});
