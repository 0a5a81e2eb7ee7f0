import { getSystemErrorMap } from "node:util";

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
