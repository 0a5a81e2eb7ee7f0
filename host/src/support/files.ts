import { type FileHandle, open } from "node:fs/promises";
import { relative } from "node:path";
import { getSystemErrorMap } from "node:util";
import { runError } from "./errors.ts";

const EXPLAINED: Record<string, [code: string, reason: string]> = {
  ENOENT: ["file-not-found", "it does not exist. Check the path."],
  EISDIR: ["not-a-file", "it is a folder. Name a file."],
  EACCES: ["permission-denied", "permission denied."],
  ENOSPC: ["disk-full", "the disk is full. Free some space and try again."],
};

/** The code and message for a system call that failed while trying to do `action`. Rethrows any other error. */
export function fileProblem(error: unknown, action: string): [code: string, message: string] {
  const known = getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0);
  if (!known) throw error;
  const [name, description] = known;
  const [code, reason] = EXPLAINED[name] ?? ["io-error", `${description} (${name}).`];
  return [code, `Cannot ${action}: ${reason}`];
}

/** Runs file work, and turns a failed system call into a failure of the run. */
export async function failingAs<Result>(action: string, file: string, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    throw runError(...fileProblem(error, action), { file });
  }
}

/** One write may take only a part, as when the disk fills up. Returns the length. */
export async function writeFully(file: FileHandle, bytes: Uint8Array, position: number | null): Promise<number> {
  for (let done = 0; done < bytes.length; ) {
    done += (await file.write(bytes, done, bytes.length - done, position === null ? null : position + done))
      .bytesWritten;
  }
  return bytes.length;
}

/** A new or renamed file survives a power cut only once its folder is synced. Windows cannot, and need not. */
export async function syncFolder(folder: string): Promise<void> {
  if (process.platform === "win32") return;
  const handle = await open(folder, "r");
  await handle.sync().finally(() => handle.close());
}

/** A path as short as it can be shown: from `folder` when it is inside it. */
export function shownPath(path: string, folder = process.cwd()): string {
  const inside = relative(folder, path);
  return inside.startsWith("..") || inside === "" ? path : inside;
}
