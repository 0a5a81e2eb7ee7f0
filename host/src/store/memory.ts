import { posix } from "node:path";
import { isData } from "./listing.ts";
import { parseFolder, parseFolders } from "./partition-names.ts";
import { type ByteStore, type Listing, STANDARD, type StoredObject, type Upload } from "./store.ts";

let versions = 0;

export function memoryObject(path: string, bytes: Uint8Array): StoredObject {
  const changed = Date.now();
  return {
    path,
    name: path === STANDARD ? "input" : path,
    size: bytes.length,
    changed,
    version: `${changed} ${++versions}`,
    open: () => ({
      read: async (position, length) => new Uint8Array(bytes.subarray(position, position + length)),
      close() {},
    }),
  };
}

/** The caller's own bytes, by path. It lists names and folders, and takes no globs. */
export class MemoryStore implements ByteStore {
  private readonly entries = new Map<string, { bytes: Uint8Array; object: StoredObject }>();
  /** The pieces of each upload, by token. */
  private readonly uploads = new Map<string, Uint8Array[]>();

  constructor(objects: Record<string, Uint8Array> = {}) {
    for (const [path, bytes] of Object.entries(objects)) this.set(this.resolve(path), bytes);
  }

  get(path: string): Uint8Array | undefined {
    return this.entries.get(path)?.bytes;
  }

  resolve(path: string): string {
    return posix.normalize(path);
  }

  async list(pattern: string): Promise<Listing> {
    const named = await this.stat(this.resolve(pattern));
    if (named) return { objects: [named], many: false };
    const folder = posix.join(pattern, "/");
    const objects = [...this.entries.values()].flatMap(({ object }) => {
      const name = object.path.slice(folder.length);
      if (!object.path.startsWith(folder) || !isData(name)) return [];
      return { ...object, partition: parseFolders(name.split("/").slice(0, -1)) };
    });
    return { objects: objects.sort((a, b) => (a.path < b.path ? -1 : 1)), many: true };
  }

  async stat(path: string): Promise<StoredObject | undefined> {
    return this.entries.get(path)?.object;
  }

  async put(path: string, token: string, synced?: number): Promise<Upload> {
    const pieces: Uint8Array[] = [Buffer.concat(this.uploads.get(token) ?? [], synced ?? 0)];
    // One that is resumed and gone has been published.
    if (synced === undefined || this.uploads.has(token)) this.uploads.set(token, pieces);
    const publishNew = async (at: string, replace = false): Promise<boolean> => {
      if (!this.uploads.has(token)) return true;
      if (!replace && this.entries.has(at)) return false;
      this.set(at, Buffer.concat(pieces));
      return this.uploads.delete(token);
    };
    const upload = {
      length: synced ?? 0,
      async append(bytes: Uint8Array) {
        pieces.push(new Uint8Array(bytes));
        upload.length += bytes.length;
      },
      async sync() {},
      async pause() {},
      publish: async () => void (await publishNew(path, true)),
      publishNew,
      discard: async () => void this.uploads.delete(token),
    };
    return upload;
  }

  async listPartitions(path: string, keys: readonly string[], except: readonly string[]): Promise<string[]> {
    const isPartition = (other: string): boolean => {
      const folders = other.split("/").slice(-keys.length - 1, -1);
      const named = keys.every((key, at) => parseFolder(folders[at] ?? "")?.[0] === key);
      return named && other === posix.join(path, "..", ...folders, posix.basename(path));
    };
    return [...this.entries.keys()].filter((other) => isPartition(other) && !except.includes(other)).sort();
  }

  async remove(path: string): Promise<void> {
    this.entries.delete(path);
  }

  private set(path: string, bytes: Uint8Array): void {
    this.entries.set(path, { bytes, object: memoryObject(path, bytes) });
  }
}
