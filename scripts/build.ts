// `npm run build` makes all of dist/. `npm run build -- mask csv` makes the host and only those plugins.
import { execFileSync } from "node:child_process";
import { buildCompilerLocks } from "./build-compilers.ts";
import { buildHost, recordBytecode } from "./build-host.ts";
import { buildJco } from "./build-jco.ts";
import { buildNotices } from "./build-notices.ts";
import { buildPlugins } from "./build-plugins.ts";
import { buildSchemas } from "./build-schemas.ts";
import { buildUi } from "./build-ui.ts";

const plugins = process.argv.slice(2);

const bundledFiles = [...(await buildHost()), ...(await buildJco())];
buildCompilerLocks();
await buildPlugins(plugins);
if (plugins.length === 0) {
  recordBytecode();
  buildNotices([...bundledFiles, ...(await buildUi())]);
  await buildSchemas();
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.types.json"], {
    stdio: "inherit",
  });
}
