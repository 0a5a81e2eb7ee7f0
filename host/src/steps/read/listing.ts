import { realpathSync, type Stats, statSync } from "node:fs";
import { usageError } from "../../support/errors.ts";
import { fileProblem, shownPath } from "../../support/files.ts";
import { type Reach, resolvePath } from "../../support/reach.ts";

const MOST_FILES = 1_000_000;
/** Markers such as `_SUCCESS`, spreadsheet locks, and files that are plainly still on their way. */
const NOT_DATA = ["**/_*", "**/~$*", "**/*.{tmp,part,partial,crdownload}"];

export interface Listed {
  path: string;
  /** As rows and messages name it: from the pipeline's folder, so that no result depends on the working one. */
  name: string;
  stats: Stats;
}

/** The files that a `path` names, in the order of their names. `many` says that it is a folder or a glob. */
export async function listFiles(pattern: string, reach: Reach): Promise<{ files: Listed[]; many: boolean }> {
  const { folder } = reach;
  if (pattern === "")
    throw usageError("file-not-found", "the path is empty. Name a file or a folder.", { property: "path" });
  const path = resolvePath(reach, pattern, "path");
  // A file may have brackets in its name, so what exists is never taken as a glob.
  const stats = inspect(path, /[*?[{]/.test(pattern));
  if (stats && !stats.isDirectory()) return { files: [{ path, name: shownPath(path, folder), stats }], many: false };
  const { glob } = await import("tinyglobby");
  const options = { cwd: stats ? path : folder, caseSensitiveMatch: false, expandDirectories: false };
  const names = await glob(stats ? "**" : pattern, { ...options, ignore: stats ? NOT_DATA : [] });
  if (names.length > MOST_FILES)
    throw usageError("too-many-files", `"${pattern}" names over ${MOST_FILES} files; read them in parts.`);
  const files = names.sort().flatMap((name) => {
    const file = resolvePath({ ...reach, folder: options.cwd }, name, "path");
    const found = inspect(file, true);
    return found?.isFile() ? [{ path: file, name: shownPath(file, folder), stats: found }] : [];
  });
  return { files: distinct(files), many: true };
}

/** A link such as `latest` must not make a file's rows come twice. */
function distinct(files: Listed[]): Listed[] {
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

/** Changes when the file does. */
export function stamp({ size, mtimeMs }: Stats): string {
  return `${size} ${mtimeMs}`;
}

function inspect(path: string, mayBeMissing: boolean): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: !mayBeMissing });
  } catch (error) {
    throw usageError(...fileProblem(error, `read ${shownPath(path)}`), { property: "path" });
  }
}
