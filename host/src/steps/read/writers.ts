// Whether more may still come of a file's last line.
import { constants, lstatSync, readdirSync, type Stats, statSync } from "node:fs";

/** Looking through every process takes milliseconds, so one look serves for this many. */
const LOOK_LASTS = 1000;

let latest: { at: number; files: Set<string> } | undefined;

/** No process here has it open, and it was renamed since it was written or has been still for `stall` ms. */
export function isFinished(stats: Stats, stall: number): boolean {
  return (stats.ctimeMs > stats.mtimeMs || Math.abs(Date.now() - stats.mtimeMs) >= stall) && !hasWriter(stats);
}

/** Only Linux tells, and only of processes that this one may look into. */
export function hasWriter({ dev, ino, ctimeMs }: Stats): boolean {
  const now = Date.now();
  if (!latest || now - latest.at > LOOK_LASTS || (ctimeMs >= latest.at && ctimeMs <= now))
    latest = { at: now, files: openForWriting() };
  return latest.files.has(`${dev} ${ino}`);
}

function openForWriting(): Set<string> {
  const files = new Set<string>();
  for (const pid of unlessGone(() => readdirSync("/proc"))?.filter((name) => /^\d+$/.test(name)) ?? []) {
    for (const descriptor of unlessGone(() => readdirSync(`/proc/${pid}/fd`)) ?? []) {
      const link = `/proc/${pid}/fd/${descriptor}`;
      // The link's own mode is that of the descriptor.
      const stats = unlessGone(() => (lstatSync(link).mode & constants.S_IWUSR ? statSync(link) : undefined));
      if (stats?.isFile()) files.add(`${stats.dev} ${stats.ino}`);
    }
  }
  return files;
}

function unlessGone<Result>(look: () => Result): Result | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}
