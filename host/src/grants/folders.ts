import { isAbsolute, relative, sep } from "node:path";

/** Whether `path` is `folder` or lies below it, by whole names. Both are absolute; links are not followed. */
export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** A folder as a grant file in `base` would name it. */
export function folderText(base: string, folder: string): string {
  if (!isWithin(base, folder)) return folder;
  return `./${relative(base, folder).split(sep).join("/")}`;
}
