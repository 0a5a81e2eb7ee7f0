// Apart from paths.ts, because the launchers need it and are no ES modules.
import { homedir } from "node:os";
import { join } from "node:path";

/** The user's own folder for what can be made again: transpiled components, builds and bytecode. */
export function cacheFolder(): string {
  return process.env.SLUICEWAY_CACHE || join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "sluiceway");
}
