// What a `read` has delivered, by content: a file keeps its entry when it is renamed, moved or added to.
import type { StoredObject } from "../../store/store.ts";
import type { Input } from "./input.ts";
import { keyLength, keysOf, Prefix } from "./prefix.ts";
import type { Samples } from "./samples.ts";

/** Of files that are no longer there, the ledger knows this many, the latest. */
const MOST_GONE = 100_000;
const SHORTEST_COPY = 1024;

export interface Entry {
  /** Where it was last seen. */
  path: string;
  /** Its `key=value` folders, which are part of its rows. */
  partition?: string;
  /** The bytes that are delivered. */
  length: number;
  digest: string;
  key: number;
  /** Set once all of it is delivered. While the file has this stamp, it is not looked into. */
  stamp?: string;
  /** Set while it is not: the format's own position. */
  resume?: unknown;
  samples?: Samples;
  /** The actor that last sent its rows. */
  sentBy?: string;
}

/** An entry, and the same bytes at the start of a file. */
export interface Match {
  entry: Entry;
  prefix: Prefix;
  /** The path of the other file that has those bytes. */
  copyOf?: string;
}

export class Ledger {
  /** The latest last. */
  private readonly entries = new Set<Entry>();
  private readonly byPath = new Map<string, Entry>();

  constructor(saved: readonly Entry[] = []) {
    for (const entry of saved) this.put({ ...entry });
  }

  /** The entry last seen at this path, whatever is there now. */
  at(path: string): Entry | undefined {
    return this.byPath.get(path);
  }

  /** The file's entry, if all of it is delivered and it has not been touched since. */
  unchanged({ path, version }: StoredObject): Entry | undefined {
    const entry = this.byPath.get(path);
    return entry?.stamp === version ? entry : undefined;
  }

  put(entry: Entry, replaced?: Entry): void {
    if (replaced) this.remove(replaced);
    this.entries.add(entry);
    this.byPath.set(entry.path, entry);
  }

  /**
   * Finds the entry that each input starts with. That of a file which is gone moves to the input's path. That of a
   * file which is still there is copied, unless it is so short that another file may hold the same by chance.
   */
  async match(inputs: readonly Input[], present: readonly StoredObject[]): Promise<Map<Input, Match>> {
    const held = new Set(present.map((file) => this.unchanged(file)));
    const gone = [...this.entries].filter((entry) => !held.has(entry));
    for (const entry of gone.splice(0, gone.length - MOST_GONE - inputs.length)) this.remove(entry);
    const index = new Map<string, Entry[]>();
    const sought = [...this.entries].filter((entry) => entry.length >= (held.has(entry) ? SHORTEST_COPY : 1));
    for (const entry of sought) {
      const key = `${keyLength(entry.length)} ${entry.key}`;
      if (!index.get(key)?.push(entry)) index.set(key, [entry]);
    }
    const lengths = [...new Set(sought.map(({ length }) => keyLength(length)))].sort((a, b) => a - b);
    const claimed = new Set<Entry | undefined>(held);
    const matches = new Map<Input, Match>();
    // A file that has kept its name has the first claim.
    const named = (input: Input): number => Number(this.byPath.has(input.file.path));
    for (const input of index.size > 0 ? inputs.toSorted((a, b) => named(b) - named(a)) : []) {
      const candidates = (await keysOf(input, lengths))
        .flatMap((key) => index.get(key.join(" ")) ?? [])
        .filter(
          (entry) =>
            (!claimed.has(entry) || entry.length >= SHORTEST_COPY) &&
            (entry.partition ?? undefined) === partitionOf(input),
        );
      const match = await longestMatch(input, candidates);
      if (!match) continue;
      const copyOf = claimed.has(match.entry) ? match.entry.path : undefined;
      const entry = { ...match.entry, path: input.file.path, stamp: undefined, ...(copyOf && { sentBy: undefined }) };
      this.put(entry, copyOf ? undefined : match.entry);
      claimed.add(match.entry);
      matches.set(input, { entry, prefix: match.prefix, copyOf });
    }
    return matches;
  }

  snapshot(): Entry[] {
    return [...this.entries];
  }

  private remove(entry: Entry): void {
    this.entries.delete(entry);
    if (this.byPath.get(entry.path) === entry) this.byPath.delete(entry.path);
  }
}

/** The entry for a prefix of this input. */
export function entryOf(input: Input, { length, digest, key }: Prefix, rest: Partial<Entry>): Entry {
  return { path: input.file.path, partition: partitionOf(input), length, digest, key, ...rest };
}

function partitionOf({ file }: Input): string | undefined {
  return file.partition?.length ? JSON.stringify(file.partition) : undefined;
}

async function longestMatch(input: Input, candidates: Entry[]): Promise<Match | undefined> {
  const own = (entry: Entry): number => Number(entry.path === input.file.path);
  const prefix = new Prefix(input);
  let match: Match | undefined;
  try {
    for (const entry of candidates.sort((a, b) => a.length - b.length || own(a) - own(b))) {
      if ((await prefix.extend(entry.length, true)).digest === entry.digest) match = { entry, prefix: prefix.copy() };
    }
  } finally {
    await prefix.close();
  }
  return match;
}
