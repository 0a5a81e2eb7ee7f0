// A source is named by its path from the entry's folder, or as the compiler names a file of the SDK.
import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { packagePath } from "../support/paths.ts";

export const SDK = "~lib/sluiceway/sdk/";

export function sourcePath(folder: string, source: string): string {
  return source.startsWith(SDK) ? packagePath("sdk-as", source.slice(SDK.length)) : resolve(folder, source);
}

export function readSource(folder: string, source: string): string | null {
  const path = sourcePath(folder, source);
  return statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path, "utf8") : null;
}
