import { existsSync, realpathSync, type Stats, statSync } from "node:fs";
import { basename, dirname, relative, resolve, sep } from "node:path";
import { usageError } from "../support/errors.ts";
import { fileProblem, shownPath } from "../support/files.ts";
import { type Reach, resolvePath } from "../support/reach.ts";
import { localObject } from "./local-object.ts";
import { parseFolder, parseFolders } from "./partition-names.ts";
import type { Listing, StoredObject } from "./store.ts";

const MOST_FILES = 1_000_000;
/** Markers such as `_SUCCESS`, spreadsheet locks, and files that are plainly still on their way. */
const NOT_DATA = /^_|^~\$|\.(tmp|part|partial|crdownload)$/i;
const WILDCARD = /[*?[{]/;

/** The local files that a `path` names. */
export async function listFiles(pattern: string, reach: Reach): Promise<Listing> {
  const { folder } = reach;
  if (pattern === "")
    throw usageError("file-not-found", "the path is empty. Name a file or a folder.", { property: "path" });
  const path = resolvePath(reach, pattern, "path");
  // A file may have brackets in its name, so what exists is never taken as a glob.
  const stats = inspect(path, WILDCARD.test(pattern));
  if (stats && !stats.isDirectory())
    return { objects: [localObject(path, shownPath(path, folder), stats)], many: false };
  if (stats && existsSync(resolve(path, "_delta_log"))) {
    const message = `"${pattern}" is a Delta table, whose files may hold rows that were deleted. Export it, or name its files with a glob.`;
    throw usageError("unknown-format", message, { property: "path" });
  }
  const { glob } = await import("tinyglobby");
  const options = { cwd: stats ? path : folder, caseSensitiveMatch: false, expandDirectories: false };
  const names = stats
    ? (await glob("**", options)).filter(isData)
    : matchingData(await glob(pattern, options), pattern);
  const base = stats ? path : resolve(folder, pattern.split(WILDCARD)[0].replace(/[^/]*$/, ""));
  if (names.length > MOST_FILES)
    throw usageError("too-many-files", `"${pattern}" names over ${MOST_FILES} files; read them in parts.`);
  const files = names.sort().flatMap((name) => {
    const file = resolvePath({ ...reach, folder: options.cwd }, name, "path");
    const found = inspect(file, true);
    const partition = name.includes("=") ? parseFolders(relative(base, dirname(file)).split(sep)) : undefined;
    return found?.isFile() ? [{ ...localObject(file, shownPath(file, folder), found), partition }] : [];
  });
  return { objects: distinct(files), many: true };
}

/** A partition's folder holds data whatever its key and value look like. */
export function isData(name: string): boolean {
  return name.split("/").every((part, at, all) => !NOT_DATA.test(part) || (at < all.length - 1 && parseFolder(part)));
}

/** A glob takes names that are not data only where it spells that out, as `*.part` does. */
function matchingData(names: string[], pattern: string): string[] {
  const asked = pattern.slice(pattern.lastIndexOf("/") + 1);
  return NOT_DATA.test(asked) ? names : names.filter((name) => isData(basename(name)));
}

/** A link such as `latest` must not make a file's rows come twice. */
function distinct(files: StoredObject[]): StoredObject[] {
  const seen = new Set<string>();
  return files.filter(({ path }) => {
    const real = realPath(path);
    return !seen.has(real) && seen.add(real);
  });
}

export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    // What does not exist is no other file.
    return path;
  }
}

function inspect(path: string, mayBeMissing: boolean): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: !mayBeMissing });
  } catch (error) {
    throw usageError(...fileProblem(error, `read ${shownPath(path)}`), { property: "path" });
  }
}
