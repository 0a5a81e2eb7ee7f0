// `npm run build` makes all of dist/. `npm run build -- mask csv` makes the host and only those plugins.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { buildHost } from "./build-host.ts";
import { buildNotices } from "./build-notices.ts";

const plugins = process.argv.slice(2);

const bundledFiles = await buildHost();
const pluginBuilder = "./build-plugins.ts";
if (existsSync("scripts/build-plugins.ts")) await (await import(pluginBuilder)).buildPlugins(plugins);
if (plugins.length === 0) {
  buildNotices(bundledFiles);
  if (existsSync("host/src/index.ts")) execFileSync("tsc", ["-p", "tsconfig.types.json"], { stdio: "inherit" });
}
