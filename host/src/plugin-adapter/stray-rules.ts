// Column rules only take away, so under a misspelt key they would leave their plugin with every column.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Grants } from "../grants/index.ts";
import { realPath } from "../store/listing.ts";
import type { Problem } from "../support/errors.ts";
import { bundledNames, installedNames, isPluginPath, type Resolved } from "./resolve.ts";

/**
 * The entries with column rules that may be meant for a plugin which has no entry: those that name no plugin,
 * or its file in another way. Any other may be for another pipeline that shares the grants.
 */
export async function strayRules(
  grants: Grants,
  { use, path, bundled }: Resolved & { use: string },
  folder: string,
  given: object = {},
): Promise<Problem[]> {
  const problems: Problem[] = [];
  for (const { use: key, columns, place } of grants.entries) {
    if (!columns || Object.hasOwn(given, key)) continue;
    const files = [folder, grants.folder ?? folder].map((start) => resolve(start, key)).filter(existsSync);
    const isStray = isPluginPath(key)
      ? !bundled && (files.length === 0 || files.map(realPath).includes(realPath(path ?? "")))
      : !bundledNames().includes(key) && !(await installedNames()).includes(key);
    if (!isStray) continue;
    const message = `The grant of "${key}" has column rules, but no plugin is used by that name, so they would hide nothing. Spell it exactly as the step's \`use\`${bundled ? "" : `, such as "${use}"`}, or remove it.`;
    problems.push({ code: "grant-unmatched", category: "usage", message, ...place });
  }
  return problems;
}
