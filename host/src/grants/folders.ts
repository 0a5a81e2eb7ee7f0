import { relative, sep } from "node:path";
import { isWithin } from "../support/reach.ts";

/** A folder as a grant file in `base` would name it. */
export function folderText(base: string, folder: string): string {
  if (!isWithin(base, folder)) return folder;
  return `./${relative(base, folder).split(sep).join("/")}`;
}
