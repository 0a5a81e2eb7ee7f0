// Version 1 of the run state knew files by name, size and time. Those that are still there get their digests now.

import { stamp } from "../../store/local-object.ts";
import type { StoredObject } from "../../store/store.ts";
import type { Resume } from "./chunks.ts";
import { type Entry, entryOf } from "./ledger.ts";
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
  present: readonly StoredObject[],
  probe: (file: StoredObject) => Promise<Table>,
): Promise<Entry[]> {
  const byPath = new Map(present.map((file) => [file.path, file]));
  const byIdentity = new Map(present.map((file) => [`${file.local?.ino} ${file.local?.birthtimeMs}`, file]));
  const entries: Entry[] = [];
  for (const known of stamped) {
    const named = byPath.get(known.path);
    // A followed file that was replaced counts as new, as it did then.
    const kept = named && (!known.identity || isSame(named, known));
    const file = kept ? named : byIdentity.get(known.identity ?? "");
    if (!file) continue;
    // An entry that matches nothing and has no samples makes the run ask.
    entries.push((await entryFor(known, file, probe)) ?? { path: file.path, length: 0, digest: "", key: 0 });
  }
  return entries;
}

function isSame({ local }: StoredObject, known: StampedFile): boolean {
  return local !== undefined && stamp(local) === known.stamp;
}

async function entryFor(
  known: StampedFile,
  file: StoredObject,
  probe: (file: StoredObject) => Promise<Table>,
): Promise<Entry | undefined> {
  const { input, start } = await probe(file);
  const resume = known.resume ?? undefined;
  const same = isSame(file, known);
  const reached = start === undefined ? undefined : (resume as Resume | undefined);
  const grownFrom = start !== undefined && input.direct === file ? Number.parseInt(known.stamp ?? "", 10) : Number.NaN;
  const end = reached?.position ?? (same ? Number.POSITIVE_INFINITY : grownFrom);
  if (!same && !reached && !(end < file.size)) return undefined;
  const prefix = await new Prefix(input).extend(end);
  // All that can be checked of a changed file is that a line ends there, and is the line that it was.
  if (!same && (prefix.tail.at(-1) !== 0x0a || (reached && prefix.lineFeeds !== reached.line - 1))) return undefined;
  const samples = start === undefined ? undefined : sampleBytes(prefix, start);
  return entryOf(input, prefix, { samples, resume, stamp: same && !resume ? file.version : undefined });
}
