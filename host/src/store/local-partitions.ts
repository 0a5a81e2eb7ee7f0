import { type Dirent, existsSync } from "node:fs";
import { readdir, realpath, rm, rmdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { failingAs, shownPath, syncFolder } from "../support/files.ts";
import { parseFolder } from "./partition-names.ts";

/** Links to folders are not followed. */
export async function listPartitions(
  path: string,
  keys: readonly string[],
  except: readonly string[],
): Promise<string[]> {
  let folders = [dirname(path)].filter((folder) => existsSync(folder));
  for (const key of keys)
    folders = await inside(folders, (entry) => entry.isDirectory() && parseFolder(entry.name)?.[0] === key);
  const files = await inside(folders, (entry) => !entry.isDirectory() && entry.name === basename(path));
  // Where the file system ignores letter case, a folder may not be spelled as this run spells it.
  const kept = new Set(await Promise.all(except.map(inRealFolder)));
  const real = await Promise.all(files.map(inRealFolder));
  return files.filter((_, at) => !kept.has(real[at])).sort();
}

export function removeFile(file: string, root: string): Promise<void> {
  return failingAs("remove the file", shownPath(file), async () => {
    await rm(file, { force: true });
    let folder = dirname(file);
    for (; folder !== root && (await readdir(folder)).length === 0; folder = dirname(folder)) await rmdir(folder);
    await syncFolder(folder);
  });
}

async function inside(folders: string[], wanted: (entry: Dirent) => boolean): Promise<string[]> {
  const found: string[] = [];
  for (const folder of folders) {
    const entries = await failingAs("list the folder", shownPath(folder), () =>
      readdir(folder, { withFileTypes: true }),
    );
    for (const entry of entries) if (wanted(entry)) found.push(join(folder, entry.name));
  }
  return found;
}

function inRealFolder(file: string): Promise<string> {
  return failingAs("find the file", shownPath(file), async () => join(await realpath(dirname(file)), basename(file)));
}
