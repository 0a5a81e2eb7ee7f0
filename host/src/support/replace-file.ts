// Writes a file under another name and renames it, so that neither a reader nor a crash meets half of it.
import { promises as fs, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { syncFolder } from "./files.ts";

interface Options {
  mode?: number;
  /** The content is on the disk before it has the name. */
  flush?: boolean;
  /** No other process writes this file, so the draft has a fixed name, and one that a crash left is used again. */
  soleWriter?: boolean;
}

/** It is durable once this resolves. */
export async function replaceFile(
  path: string,
  content: string | Uint8Array,
  options: Omit<Options, "flush"> = {},
): Promise<void> {
  const { draft, flag } = draftOf(path, options);
  try {
    const file = await fs.open(draft, flag, options.mode);
    try {
      await file.writeFile(content);
      await file.datasync();
    } finally {
      await file.close();
    }
    await fs.rename(draft, path);
  } catch (error) {
    await fs.rm(draft, { force: true });
    throw error;
  }
  await syncFolder(dirname(path));
}

export function replaceFileSync(path: string, content: string | Uint8Array, options: Options = {}): void {
  const { draft, flag } = draftOf(path, options);
  try {
    writeFileSync(draft, content, { mode: options.mode, flush: options.flush, flag });
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

function draftOf(path: string, { soleWriter }: Options): { draft: string; flag: string } {
  if (soleWriter) return { draft: `${path}.new`, flag: "w" };
  const name = `.${basename(path).slice(-50)}.${Math.random().toString(36).slice(2)}.tmp`;
  return { draft: join(dirname(path), name), flag: "wx" };
}
