// `npm run test:corpus -- DIR` runs the tests on public data sets, which are not part of this repository.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { resolve } from "node:path";

const [folder = process.env.SLUICEWAY_DATA, ...filters] = process.argv.slice(2);
if (!folder || !existsSync(folder)) {
  console.error("Name the folder with the public test data: npm run test:corpus -- DIR");
  process.exit(2);
}
const env = { ...process.env, SLUICEWAY_DATA: resolve(folder) };
const { status } = spawnSync("vitest", ["run", "--project", "corpus", ...filters], { env, stdio: "inherit" });
process.exitCode = status ?? 1;
