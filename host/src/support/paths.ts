import { createRequire } from "node:module";
import { homedir } from "node:os";
import { dirname, join } from "node:path";

// The package resolves its own name, so this is right from the sources and from the bundle alike.
const root = dirname(createRequire(import.meta.url).resolve("sluiceway/package.json"));

/** A file that ships in the package, such as `wit` or `dist/worker.js`. */
export function packagePath(...parts: string[]): string {
  return join(root, ...parts);
}

/** The user's own folder for what can be made again: transpiled components and builds. */
export function cacheFolder(): string {
  return process.env.SLUICEWAY_CACHE || join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "sluiceway");
}

/** The user's own folder for installed plugins. */
export function libraryFolder(): string {
  const data = process.env.XDG_DATA_HOME || join(homedir(), ".local", "share");
  return process.env.SLUICEWAY_LIBRARY || join(data, "sluiceway", "plugins");
}
