import {
  closeSync,
  constants,
  fstatSync,
  fsyncSync,
  lstatSync,
  mkdirSync,
  opendirSync,
  openSync,
  readSync,
  type Stats,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { offTheClock } from "../../sandbox/port.ts";
import type { Purpose } from "../broker/paths.ts";
import type { Channel } from "../channel.ts";
import { Handles } from "../handles.ts";
import { cut, onDisk, Refused } from "../refusal.ts";
import { writeAll } from "../storage/append-log.ts";
import type { DiskQuota } from "../storage/quota.ts";

const MOST_OPEN = 64;
const MOST_ENTRIES = 100_000;
const LARGEST_READ = 16 * 2 ** 20;
const LONGEST_PATH = 4096;
/** What making a file counts against the quota, so that empty ones are bounded too. */
const FILE_BYTES = 4096;
const { O_RDONLY, O_RDWR, O_CREAT, O_TRUNC, O_NOFOLLOW, O_NONBLOCK } = constants;

interface OpenFile {
  descriptor: number;
  name: string;
  position: number;
  mode: "read" | "lent" | "write";
}

interface Entry {
  name: string;
  folder: boolean;
  size: bigint;
  modified: bigint;
}

/** The open files of one instance, and the loans it has. */
export class FileTable extends Handles<OpenFile> {
  readonly loans = new Map<number, string>();
  private lastLoan = 0;

  constructor() {
    super("files", MOST_OPEN);
  }

  lend(paths: readonly string[]): Int32Array {
    return Int32Array.from(paths, (path) => {
      this.lastLoan = (this.lastLoan % 0x7fffffff) + 1;
      this.loans.set(this.lastLoan, path);
      return this.lastLoan;
    });
  }

  unlend(): void {
    if (this.loans.size === 0) return;
    this.loans.clear();
    for (const [handle, { mode }] of this.open) if (mode === "lent") closeSync(this.take(handle).descriptor);
  }

  closeAll(): void {
    this.loans.clear();
    for (const handle of this.open.keys()) closeSync(this.take(handle).descriptor);
  }
}

/** The broker decides which paths may be used, and gives each back with every link resolved. */
export function filesImport(channel: Channel, files: FileTable, quota: DiskQuota): object {
  function resolve(path: string, purpose: Purpose): string {
    if (path.length > LONGEST_PATH || path.includes("\0")) throw new Refused("invalid", "That is not a path.");
    return channel.ask("resolvePath", path, purpose);
  }

  return {
    entries(folder: string): Entry[] {
      const real = resolve(folder, "list");
      return waitFor(`list ${cut(folder)}`, () => listFolder(real));
    },
    open(path: string): number {
      const real = resolve(path, "read");
      return files.add(() => openRegular(real, cut(path), O_RDONLY | O_NOFOLLOW, "read"));
    },
    openLent(lent: number): number {
      channel.allowed();
      const path = files.loans.get(lent);
      if (!path) throw new Refused("denied", "No file is on loan under that handle.");
      return files.add(() => openRegular(path, basename(path), O_RDONLY, "lent"));
    },
    create(path: string, append: boolean): number {
      const real = resolve(path, "write");
      return files.add(() => {
        quota.charge(FILE_BYTES * path.split(/[/\\]/).length);
        waitFor(`make the folder of ${cut(path)}`, () => mkdirSync(dirname(real), { recursive: true }));
        return openRegular(real, cut(path), O_RDWR | O_CREAT | O_NOFOLLOW | (append ? 0 : O_TRUNC), "write");
      });
    },
    facts(handle: number): Entry {
      const { name, descriptor } = files.get(handle);
      return entryOf(name, fstatSync(descriptor));
    },
    read(handle: number, most: number): Uint8Array {
      const file = files.get(handle);
      const bytes = Buffer.allocUnsafe(Math.min(most, LARGEST_READ));
      const count = onDisk(`read ${file.name}`, () => readSync(file.descriptor, bytes, 0, bytes.length, file.position));
      file.position += count;
      return bytes.subarray(0, count);
    },
    write(handle: number, bytes: Uint8Array): void {
      const file = files.get(handle);
      if (file.mode !== "write") throw new Refused("denied", `${file.name} is open for reading only.`);
      quota.charge(bytes.length);
      onDisk(`write ${file.name}`, () => writeAll(file.descriptor, bytes, file.position));
      file.position += bytes.length;
    },
    seek(handle: number, offset: bigint): void {
      const file = files.get(handle);
      // Seeking past the end would make a file larger than what was charged for it.
      if (offset > fstatSync(file.descriptor).size) throw new Refused("invalid", `${file.name} ends before ${offset}.`);
      file.position = Number(offset);
    },
    close(handle: number): void {
      const { name, mode, descriptor } = files.take(handle);
      try {
        if (mode === "write") waitFor(`write ${name}`, () => fsyncSync(descriptor));
      } finally {
        closeSync(descriptor);
      }
    },
  };
}

function waitFor<T>(action: string, work: () => T): T {
  return offTheClock(() => onDisk(action, work));
}

/** Without O_NONBLOCK, opening a named pipe would wait for ever. */
function openRegular(path: string, shown: string, flags: number, mode: OpenFile["mode"]): OpenFile {
  const descriptor = onDisk(`open ${shown}`, () => openSync(path, flags | O_NONBLOCK));
  const stats = fstatSync(descriptor);
  if (!stats.isFile()) {
    closeSync(descriptor);
    throw new Refused("invalid", `${shown} is not a regular file.`);
  }
  return { descriptor, name: basename(path), mode, position: mode === "write" ? stats.size : 0 };
}

/** Links are left out: to describe one would be to describe its target, which may lie outside the grant. */
function listFolder(folder: string): Entry[] {
  const entries: Entry[] = [];
  const listing = opendirSync(folder);
  try {
    for (let next = listing.readSync(); next; next = listing.readSync()) {
      const stats = lstatSync(join(folder, next.name), { throwIfNoEntry: false });
      if (stats?.isFile() || stats?.isDirectory()) entries.push(entryOf(next.name, stats));
      if (entries.length > MOST_ENTRIES)
        throw new Refused("limit", `A folder may list ${MOST_ENTRIES} entries at most.`);
    }
  } finally {
    listing.closeSync();
  }
  return entries.sort((a, b) => (a.name < b.name ? -1 : 1));
}

function entryOf(name: string, stats: Stats): Entry {
  const folder = stats.isDirectory();
  return { name, folder, size: BigInt(folder ? 0 : stats.size), modified: BigInt(Math.floor(stats.mtimeMs)) };
}
