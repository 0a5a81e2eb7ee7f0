// Temporary folders hold rows as they were read, so none may outlast its process, however that ends.
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isRunning, machineName } from "./processes.ts";

export interface ScratchFolder {
  path: string;
  remove(): void;
}

const NAME = /^sluiceway-(\d+)@(.*)-\w{6}$/;
let swept = false;

export function makeScratchFolder(): ScratchFolder {
  if (!swept) sweep();
  swept = true;
  const path = mkdtempSync(join(tmpdir(), `sluiceway-${process.pid}@${machineName()}-`));
  // The pipe closes when this process ends, by SIGKILL too. The module is slow to load, and most runs need no folder.
  const janitor = process
    .getBuiltinModule("node:child_process")
    .spawn("/bin/sh", ["-c", 'read -r line || rm -rf "$0"', path], {
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
    });
  // Where there is no shell, the next run's sweep does its work.
  for (const emitter of [janitor, janitor.stdin]) emitter?.on("error", () => {});
  janitor.unref();
  (janitor.stdin as unknown as NodeJS.RefCounted | undefined)?.unref();
  return {
    path,
    remove() {
      rmSync(path, { recursive: true, force: true });
      janitor.stdin?.end("\n");
    },
  };
}

/** Removes the folders of processes that died with their janitors, as in a power cut. */
function sweep(): void {
  for (const name of readdirSync(tmpdir())) {
    const [, pid, machine] = NAME.exec(name) ?? [];
    if (machine !== machineName() || isRunning(Number(pid))) continue;
    try {
      rmSync(join(tmpdir(), name), { recursive: true, force: true });
    } catch {
      // It is another user's.
    }
  }
}
