// A source is named by its path from the entry's folder, or as the compiler names a file of the SDK.
import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { packagePath } from "../support/paths.ts";

export const SDK = "~lib/sluiceway/sdk/";

export function sourcePath(folder: string, source: string): string {
  // The compiler adds the extension even to an import that has it.
  const name = source.replace(/\.ts\.ts$/, ".ts");
  return name.startsWith(SDK) ? packagePath("sdk-as", name.slice(SDK.length)) : resolve(folder, name);
}

export function readSource(folder: string, source: string): string | null {
  const path = sourcePath(folder, source);
  return statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path, "utf8") : null;
}
