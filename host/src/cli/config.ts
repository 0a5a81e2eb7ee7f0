import { statSync } from "node:fs";
import { pathToFileURL } from "node:url";
import type { HostOptions } from "../host.ts";
import { usageError } from "../support/errors.ts";
import { isMapping } from "../support/plain.ts";

/** The options that only code can give. The others are flags. */
const KEYS = ["steps"];

/** What a module adds to the options of `createHost`. It is trusted code, so it loads only when it is named. */
export async function loadConfig(file: string): Promise<HostOptions> {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile())
    throw usageError("file-not-found", "there is no such config module. Check the path.", { file });
  const url = pathToFileURL(file).href;
  const module = await import(url).catch((error) => {
    throw usageError("bad-config", `the config module failed to load: ${error?.message ?? error}`, { file });
  });
  const keys = isMapping(module.default) ? Object.keys(module.default) : [];
  if (keys.length > 0 && keys.every((key) => KEYS.includes(key))) return module.default;
  throw usageError("bad-config", "a config module must say `export default { steps: { NAME: … } }`.", { file });
}
