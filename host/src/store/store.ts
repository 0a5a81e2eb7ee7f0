// Where `read` and `write` keep bytes. Neither they nor any format know which kind of store they are on,
// but for the shortcuts that a local file allows.
import type { Stats } from "node:fs";
import type { Partition } from "./partition-names.ts";
import type { SharedEnd } from "./shared-end.ts";

/** The path of standard input or output, or of what a caller gives in their place. */
export const STANDARD = "-";

export interface ByteStore {
  /** The full form of a path that a pipeline names, as `stat` and `put` take it. It refuses one that is out of bounds. */
  resolve(path: string): string;
  /** The objects that a name, a folder or a glob stands for, in the order of their names. */
  list(pattern: string): Promise<Listing>;
  stat(path: string): Promise<StoredObject | undefined>;
  /** Begins an object. With the `token` of an earlier upload, it goes on from the `length` at which that was synced. */
  put(path: string, token: string, length?: number): Promise<Upload>;
  /** The paths of the objects that are named like `path` and lie beside it, under folders for these keys in their order. */
  listPartitions(path: string, keys: readonly string[], except: readonly string[]): Promise<string[]>;
  /** Where folders are real, those below `root` that it leaves empty go too. */
  remove(path: string, root: string): Promise<void>;
}

export interface Listing {
  objects: StoredObject[];
  /** The pattern is a folder or a glob. */
  many: boolean;
}

/** An object as it was when it was listed. It holds nothing open. */
export interface StoredObject {
  path: string;
  /** As rows and messages name it. */
  name: string;
  size: number;
  /** When it last changed, in milliseconds since 1970. */
  changed: number;
  /** Differs whenever the bytes may. Run state keeps it. */
  version: string;
  /** From the `key=value` folders below the folder that was named, or from a glob's first wildcard on. */
  partition?: Partition;
  /**
   * Set where `path` is a regular local file, which other threads may open themselves. Such a file can change under
   * its readers, who must check. Any other object gives the bytes of its `version`, or fails with `input-changed`.
   */
  local?: Stats;
  open(): RangeReader;
  /** Set where the bytes come only once and in order, as from a pipe. It then has no size, and cannot be opened. */
  stream?(): AsyncIterable<Uint8Array>;
}

export interface RangeReader {
  /** Gives fewer bytes only at the object's end. They are in a buffer of their own, which the caller may keep. */
  read(position: number, length: number): Promise<Uint8Array>;
  /** No read may be under way. */
  close(): void;
}

/** An object on its way into a store, where it appears whole or not at all. Await each call before the next. */
export interface Upload {
  readonly length: number;
  /** The local file that it grows in, which a run that is given up must remove. */
  readonly hidden?: string;
  /** The bytes are only borrowed. */
  append(bytes: Uint8Array): Promise<void>;
  /** Lets workers append too, if it is a local file. */
  share?(end: SharedEnd): Promise<void>;
  /** Makes what was appended durable. */
  sync(): Promise<void>;
  /** Lets go of any file descriptor until it is next needed. */
  pause(): Promise<void>;
  /** Replaces what is at its path. After a crash it may be called again, as may `publishNew`. */
  publish(): Promise<void>;
  /** Publishes it at a path in the same folder, unless that is taken. Resolves to whether it is published. */
  publishNew(path: string): Promise<boolean>;
  discard(): Promise<void>;
}
