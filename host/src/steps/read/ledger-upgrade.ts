// Version 1 of the run state knew files by name, size and time. Those that are still there get their digests now.

import { type Listed, stamp } from "../../store/listing.ts";
import type { Resume } from "./chunks.ts";
import { type Entry, entryOf, strictStamp } from "./ledger.ts";
import { Prefix } from "./prefix.ts";
import type { Table } from "./reader.ts";
import { sampleBytes } from "./samples.ts";

export interface StampedFile {
  path: string;
  /** Its size and time when it was read, where they are known. */
  stamp?: string;
  /** Its inode and birth time, if it was followed. */
  identity?: string;
  /** Set if it was read in part. */
  resume?: unknown;
}

export async function adopt(
  stamped: readonly StampedFile[],
  present: readonly Listed[],
  probe: (file: Listed) => Promise<Table>,
): Promise<Entry[]> {
  const byPath = new Map(present.map((file) => [file.path, file]));
  const byIdentity = new Map(present.map((file) => [`${file.stats.ino} ${file.stats.birthtimeMs}`, file]));
  const entries: Entry[] = [];
  for (const known of stamped) {
    const named = byPath.get(known.path);
    // A followed file that was replaced counts as new, as it did then.
    const kept = named && (!known.identity || stamp(named.stats) === known.stamp);
    const file = kept ? named : byIdentity.get(known.identity ?? "");
    if (!file) continue;
    // An entry that matches nothing and has no samples makes the run ask.
    entries.push((await entryFor(known, file, probe)) ?? { path: file.path, length: 0, digest: "", key: 0 });
  }
  return entries;
}

async function entryFor(
  known: StampedFile,
  file: Listed,
  probe: (file: Listed) => Promise<Table>,
): Promise<Entry | undefined> {
  const { input, start } = await probe(file);
  const resume = known.resume ?? undefined;
  const same = stamp(file.stats) === known.stamp;
  const reached = start === undefined ? undefined : (resume as Resume | undefined);
  const grownFrom = start !== undefined && input.direct === file ? Number.parseInt(known.stamp ?? "", 10) : Number.NaN;
  const end = reached?.position ?? (same ? Number.POSITIVE_INFINITY : grownFrom);
  if (!same && !reached && !(end < file.stats.size)) return undefined;
  const prefix = await new Prefix(input).extend(end);
  // All that can be checked of a changed file is that a line ends there, and is the line that it was.
  if (!same && (prefix.tail.at(-1) !== 0x0a || (reached && prefix.lineFeeds !== reached.line - 1))) return undefined;
  const samples = start === undefined ? undefined : sampleBytes(prefix, start);
  return entryOf(input, prefix, { samples, resume, stamp: same && !resume ? strictStamp(file.stats) : undefined });
}
