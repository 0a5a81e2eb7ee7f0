import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export { cacheFolder } from "./cache-folder.ts";

// The sources and the bundles lie at different depths.
let root = dirname(fileURLToPath(import.meta.url));
while (!existsSync(join(root, "package.json")) && root !== dirname(root)) root = dirname(root);

/** A file that ships in the package, such as `wit` or `dist/worker.cjs`. */
export function packagePath(...parts: string[]): string {
  return join(root, ...parts);
}

/** The user's own folder for installed plugins. */
export function libraryFolder(): string {
  const data = process.env.XDG_DATA_HOME || join(homedir(), ".local", "share");
  return process.env.SLUICEWAY_LIBRARY || join(data, "sluiceway", "plugins");
}
