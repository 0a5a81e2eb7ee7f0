import { type Dirent, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { PROJECT_FILES } from "./project.ts";

const PAUSE = 150;
const NOT_SOURCES = new Set([PROJECT_FILES.component, "Cargo.lock", "node_modules", "target", "out"]);

/**
 * Yields at once, and then whenever a file of the project has changed, until `signal` aborts. It polls: a
 * recursive `fs.watch` would have to follow all of cargo's `target`, and loses files that editors save by renaming.
 */
export async function* changes(folder: string, signal: AbortSignal): AsyncGenerator<void> {
  let seen: string | undefined;
  while (!signal.aborted) {
    const now = stamps(folder).join("\n");
    if (now === seen) await sleep(PAUSE);
    else yield;
    seen = now;
  }
}

function stamps(folder: string): string[] {
  return entries(folder).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.name.startsWith(".") || NOT_SOURCES.has(entry.name)) return [];
    if (entry.isDirectory()) return stamps(path);
    const stats = statSync(path, { throwIfNoEntry: false });
    return [`${path} ${stats?.mtimeMs} ${stats?.size}`];
  });
}

/** A folder can go away between two looks. */
function entries(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}
