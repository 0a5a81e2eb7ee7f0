// Runs the manual's commands, programs and pipelines as written, with only the packed package and an empty cache.
// authoring.test.ts does so for the tutorials, and test/docs checks the samples that are only fragments.
import { once } from "node:events";
import { cpSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { blocksOf, PAGES } from "../support/manual.ts";
import { exec, installPackage } from "../support/package.ts";
import "../support/rust.ts";

/** Commands that cannot run here, and why. */
const LEFT_OUT = {
  "CI itself runs them": /^npm (ci|start|test|run)\b/,
  "the package is made up": /@acme\//,
  "toolchains.test.ts has jco": /^npx (esbuild|jco) /,
  "they wait for a person": /sluiceway (ui|dev)\b|--inspect/,
  "the tests of these connectors start what they need": /^(?!npm install).*(kafka|spark)/,
};

/** The files that each page supposes its reader to have. */
const PROPS = {
  "docs/binary-formats.md": "sluiceway convert rides.csv report.xlsx --out table=March",
  "docs/formats.md": String.raw`printf 'Sales\nMarch\nitem;price\ncaf\xe9;3 \x80\n' > sales.csv`,
  "docs/grants.md": "sluiceway new geocode && sluiceway build geocode",
  "docs/plugin-library.md":
    "sluiceway new geocode && sed -i 's/0\\.1\\.0/1.2.0/' geocode/plugin.as.ts && sluiceway build geocode",
  "docs/production.md": String.raw`mkdir inbox; cp rides.csv inbox; printf 'vendor_id,vendor\nCMT,Creative\nVTS,VeriFone\n' > vendors.csv`,
  "docs/sdk-rust.md": "cp -r examples/photos/photos DIR",
  "docs/tenants.md": "sluiceway build examples/tenants/quote",
};

const home = await installPackage("tarball");
afterAll(() => rmSync(home, { recursive: true, force: true }));

// A run that follows its input gets the signal that its reader would send, and a server ends with its script.
const PRELUDE = `export PATH="${home}/node_modules/.bin:$PATH" SLUICEWAY_CACHE="${home}/cache" SLUICEWAY_LIBRARY="$PWD/library"
trap 'kill $(jobs -p) 2>/dev/null || true' EXIT`;
const shell = (folder: string, script: string) => {
  const stopped = script.replace(/^sluiceway .*--follow/gm, "timeout --preserve-status --signal INT 10 $&");
  return exec(folder, "timeout", "180", "bash", "-ec", `${PRELUDE}\n${stopped}`);
};

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

function commandsOf(body: string) {
  return body
    .split("\n")
    .filter((line) => line.trim() && !Object.values(LEFT_OUT).some((pattern) => pattern.test(line)));
}

async function runCommands(folder: string, body: string, shown?: string) {
  const { stdout } = await shell(
    folder,
    commandsOf(body)
      .join("\n")
      .replaceAll("8080", await freePort()),
  );
  if (shown) expect(stdout).toContain(shown.trim());
}

/** A comment after `console.log` is what it prints, and a literal after any other statement is its value. */
async function runProgram(folder: string, body: string) {
  const checked = body.replace(/^(?!console)(\S.*); \/\/ ([[{].*)$/gm, "assert.deepEqual($1, $2);");
  writeFileSync(join(folder, "sample.mjs"), `import assert from "node:assert/strict";\n${checked}`);
  const printed = [...body.matchAll(/^console\.log.*\/\/ (.*\n)/gm)].map(([, text]) => text);
  expect((await shell(folder, "node sample.mjs")).stdout).toBe(printed.join(""));
}

async function runPipeline(folder: string, body: string) {
  writeFileSync(join(folder, "pipeline.yaml"), body);
  expect((await shell(folder, "sluiceway run pipeline.yaml")).stderr).toContain("Done in");
}

function runnerOf({ language, body }) {
  if (language === "sh") return commandsOf(body).length > 0 ? runCommands : undefined;
  if (/^[jt]s$/.test(language) && body.includes('from "sluiceway";')) return runProgram;
  const needsMore = /example\.com|\.wasm|kafka|postgres/.test(body);
  return language === "yaml" && /^steps:/m.test(body) && !needsMore ? runPipeline : undefined;
}

const pages = PAGES.filter((page) => !page.includes("tutorial") && blocksOf(page).some(runnerOf));

test.each(pages)("%s works as written", async (page) => {
  const folder = join(home, page.replace("/", "-"));
  const installed = (path: string) => join(home, "node_modules/sluiceway", path);
  mkdirSync(folder);
  for (const name of ["examples", "plugins", "sdk-rust", "templates", "wit"])
    cpSync(installed(name), join(folder, name), { recursive: true });
  cpSync(installed("examples/rides"), folder, { recursive: true });
  await shell(folder, PROPS[page] ?? "");

  const blocks = blocksOf(page);
  for (const [index, block] of blocks.entries()) {
    const next = blocks[index + 1];
    await runnerOf(block)?.(folder, block.body, next?.language === "json" ? next.body : undefined);
  }
});
