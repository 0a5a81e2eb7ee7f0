import { execFileSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { bytecodePath } from "../../host/src/support/launch.ts";
import { packagePath } from "../../host/src/support/paths.ts";

const scripts = [
  ...readdirSync(packagePath("dist/chunks"))
    .filter((name) => /^(cli|worker)-\w+\.js$/.test(name))
    .map((name) => packagePath("dist/chunks", name)),
  packagePath("dist/plugins/mask/bindings.js"),
];
// A record begins with a checksum of four bytes.
const REJECTED = `const [source, record] = process.argv.slice(1).map((file) => fs.readFileSync(file));
  new vm.Script(String(source), { cachedData: record.subarray(4) }).cachedDataRejected`;

// Only the Node that built the package has records beside the scripts.
test.runIf(existsSync(bytecodePath(scripts[0]))).each(scripts)("a fresh process takes the bytecode of %s", (script) => {
  expect(execFileSync(process.execPath, ["-p", REJECTED, script, bytecodePath(script)], { encoding: "utf8" })).toMatch(
    /false/,
  );
});
