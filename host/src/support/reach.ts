// Where a path leads, and whether it may be followed.
import { lstatSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { usageError } from "./errors.ts";

/** As `confine`, it leaves no path at all. */
export const NO_FOLDER = "\0";

export interface Reach {
  /** Relative paths start here. */
  folder: string;
  /** The host's `confine` folder. */
  confine?: string;
}

/** The absolute form of a path that a pipeline names. Every such path is resolved here. */
export function resolvePath({ folder, confine }: Reach, path: string, property?: string): string {
  const absolute = resolve(folder, localPath(path, property));
  if (staysIn(confine, absolute)) return absolute;
  if (confine === NO_FOLDER)
    throw usageError("outside-folder", `"${path}" is a file, and no files are allowed here.`, { property });
  throw usageError("outside-folder", `"${path}" leads out of the working folder. Use a path inside it.`, { property });
}

/** Refuses what only looks like a relative path, and would make a folder named `s3:` or `~`. */
export function localPath(path: string, property?: string): string {
  // The rest of a URL may hold a password.
  const scheme = /^[a-z][a-z\d+.-]+:\/\//i.exec(path)?.[0];
  if (scheme) {
    const message = `the path starts with ${scheme}, and only local paths are supported. Copy or mount the files, or use a pipe and \`-\`.`;
    throw usageError("not-a-path", message, { property });
  }
  if (!/^~[/\\]/.test(path)) return path;
  throw usageError("not-a-path", `only a shell expands the ~ in "${path}". Write the home folder out.`, { property });
}

/** Whether `path`, with its links followed, is in the folder `confine`. Without one, every path is. */
export function staysIn(confine: string | undefined, path: string): boolean {
  if (confine === undefined) return true;
  if (confine === NO_FOLDER) return false;
  const [bounds, real] = [realPath(resolve(confine)), realPath(path)];
  return bounds !== undefined && real !== undefined && isWithin(bounds, real);
}

/** Whether `path` is `folder` or lies below it, by whole names. Both are absolute; links are not followed. */
export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** Resolves the links in as much of `path` as exists. Undefined when a link on the way leads nowhere. */
export function realPath(path: string): string | undefined {
  const missing: string[] = [];
  for (let known = path; ; known = dirname(known)) {
    if (exists(known)) return attempt(() => join(realpathSync.native(known), ...missing));
    if (known === dirname(known)) return undefined;
    missing.unshift(basename(known));
  }
}

function exists(path: string): boolean {
  return attempt(() => lstatSync(path, { throwIfNoEntry: false })) !== undefined;
}

/** Why a look at the disk failed must not show, since it may be about a place outside the grant. */
function attempt<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}
