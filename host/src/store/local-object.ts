import { closeSync, createReadStream, openSync, read, readSync, type Stats, statSync } from "node:fs";
import { promisify } from "node:util";
import type { RangeReader, StoredObject } from "./store.ts";
import { streamObject } from "./streams.ts";

/** Handing a smaller read to the thread pool would take longer than the read. */
const LARGEST_BLOCKING_READ = 64 * 1024;
const PIPE_BLOCK = 256 * 1024;

const readInPool = promisify(read);

/** A file, or else a pipe or a device. */
export function localObject(path: string, name: string, stats: Stats = statSync(path)): StoredObject {
  if (!stats.isFile()) return streamObject(path, name, () => createReadStream(path, { highWaterMark: PIPE_BLOCK }));
  const { size, ctimeMs: changed } = stats;
  return { path, name, size, changed, version: strictStamp(stats), local: stats, open: () => new FileReader(path) };
}

/** Changes when the file does. */
export function stamp({ size, mtimeMs }: Stats): string {
  return `${size} ${mtimeMs}`;
}

/** Changes also when a file is replaced by one of the same size and time. */
export function strictStamp({ ino, size, mtimeMs, ctimeMs }: Stats): string {
  return `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
}

class FileReader implements RangeReader {
  private readonly descriptor: number;

  constructor(path: string) {
    this.descriptor = openSync(path, "r");
  }

  async read(position: number, length: number): Promise<Uint8Array> {
    const bytes = new Uint8Array(length);
    let filled = 0;
    for (let got = 1; got > 0 && filled < length; filled += got) {
      const rest = [this.descriptor, bytes, filled, length - filled, position + filled] as const;
      got = length <= LARGEST_BLOCKING_READ ? readSync(...rest) : (await readInPool(...rest)).bytesRead;
    }
    return filled < length ? bytes.slice(0, filled) : bytes;
  }

  close(): void {
    closeSync(this.descriptor);
  }
}
