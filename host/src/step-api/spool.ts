import { constants } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { packBatch, unpackBatch } from "../batch/codec.ts";
import type { BatchData } from "../batch/types.ts";
import { runError } from "../support/errors.ts";
import { failingAs, writeFully } from "../support/files.ts";

const PREFIX = 4;

/** Batches kept in a file, to be read again in order. Each is its length and then its packed bytes. */
export class Spool {
  private syncedLength?: number;

  private constructor(
    readonly path: string,
    private file: Promise<FileHandle> | undefined,
    public length: number,
  ) {}

  /** Opens the file and cuts it to `length`, which a checkpoint may have recorded. */
  static open(path: string, length = 0): Promise<Spool> {
    return failingAs("keep rows for later", path, async () => {
      const file = await open(path, constants.O_RDWR | constants.O_CREAT, 0o600);
      const spool = new Spool(path, Promise.resolve(file), length);
      if ((await file.stat()).size < length) await spool.lost();
      await file.truncate(length);
      return spool;
    });
  }

  async append(batch: BatchData): Promise<void> {
    const bytes = packBatch(batch);
    const prefix = Buffer.alloc(PREFIX);
    prefix.writeUInt32LE(bytes.length);
    await failingAs("keep rows for later", this.path, async () => {
      const file = await this.opened();
      for (const part of [prefix, bytes]) this.length += await writeFully(file, part, this.length);
    });
  }

  /** Each reader has a descriptor of its own, since it may come after the writer has closed. */
  async *batches(): AsyncGenerator<BatchData> {
    if (this.length === 0) return;
    const file = await failingAs("read the rows kept for later", this.path, () => open(this.path));
    try {
      for (let position = 0; position < this.length; ) {
        const size = Buffer.from(await this.read(file, position, PREFIX)).readUInt32LE();
        yield unpackBatch(await this.read(file, position + PREFIX, size));
        position += PREFIX + size;
      }
    } finally {
      await file.close();
    }
  }

  /** Makes the batches durable, and returns the length to open with after a crash. */
  async sync(): Promise<number> {
    const { length } = this;
    if (this.syncedLength !== length)
      await failingAs("keep rows for later", this.path, async () => (await this.opened()).datasync());
    this.syncedLength = length;
    return length;
  }

  /** Lets go of the file descriptor. A later call opens the file again. */
  async close(): Promise<void> {
    const { file } = this;
    this.file = undefined;
    await (await file?.catch(() => undefined))?.close();
  }

  private opened(): Promise<FileHandle> {
    this.file ??= failingAs("keep rows for later", this.path, () => open(this.path, constants.O_RDWR));
    return this.file;
  }

  private async read(file: FileHandle, position: number, length: number): Promise<Uint8Array> {
    const { bytesRead, buffer } = await file.read(new Uint8Array(length), 0, length, position);
    if (bytesRead < length) await this.lost();
    return buffer;
  }

  private async lost(): Promise<never> {
    await this.close();
    throw runError("state-damaged", "rows kept for this run are missing. Start over with --reset.", {
      file: this.path,
    });
  }
}
