import { type FileHandle, mkdtemp, open, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { runError } from "../../support/errors.ts";
import { failingAs, fileProblem, shownPath, syncFolder, writeFully } from "../../support/files.ts";
import { Refused } from "../refusal.ts";
import { charge, type DiskLimit } from "./disk-limit.ts";

const VERSION = 1;

/** What a checkpoint keeps of a spill file. Bytes past `length` belong to no snapshot. */
export interface SpillMark {
  version: number;
  length: number;
}

/**
 * The state that one of `instances` should hold, of the `memory` that each may have. Arrays that double and the
 * sorting before a spill need several times as much, and more workers must not mean much more in all.
 */
export function spillBudget(memory: number, instances: number): number {
  return Math.floor(memory / Math.min(32, Math.max(5.5, 5 * instances - 5)));
}

/** The bytes that the instances of one step have spilled. They are only added to, so a length names a state. */
export class SpillFile {
  private file?: Promise<FileHandle>;
  private length = 0;
  private synced = 0;
  private closed = false;

  /** Without a `path` in the run's state, the file has no name, so nothing is left however the process ends. */
  constructor(
    readonly budget: number,
    private readonly limit: DiskLimit,
    private readonly path?: string,
  ) {}

  /** Goes back to a checkpoint. */
  async restore({ version, length }: SpillMark): Promise<void> {
    const file = shownPath(this.path ?? "");
    if (version !== VERSION) {
      throw runError("state-format", "a later release wrote this file. Use that release.", { file });
    }
    const { size } = await failingAs("read the run's state", file, async () => (await this.opened("r+")).stat());
    if (size < length) throw runError("state-damaged", "this file is damaged. Start over with --reset.", { file });
    await failingAs("keep the run's state", file, async () => (await this.opened()).truncate(length));
    Atomics.add(this.limit.used, 0, BigInt(length));
    this.length = this.synced = length;
  }

  /** Returns the position of the bytes. */
  async append(bytes: Uint8Array): Promise<number> {
    return this.refusing("spill to disk", async () => {
      charge(this.limit, bytes.length);
      const position = this.length;
      this.length += bytes.length;
      await writeFully(await this.opened(), bytes, position);
      return position;
    });
  }

  read(position: number, length: number): Promise<Uint8Array> {
    return this.refusing("read what was spilled", async () => {
      if (position + length > this.length) throw new Refused("invalid", "These bytes have not been written.");
      const bytes = new Uint8Array(length);
      const { bytesRead } = await (await this.opened()).read(bytes, 0, length, position);
      if (bytesRead < length) throw new Refused("failed", "The file of spilled data is cut short.");
      return bytes;
    });
  }

  /** Makes all that was appended durable. No call may be under way. */
  async mark(): Promise<SpillMark | undefined> {
    const { path, length } = this;
    if (path && this.synced < length) {
      await failingAs("keep the run's state", shownPath(path), async () => {
        await (await this.opened()).datasync();
        if (this.synced === 0) await syncFolder(dirname(path));
      });
      this.synced = length;
    }
    return length > 0 ? { version: VERSION, length } : undefined;
  }

  async close(): Promise<void> {
    if (this.closed) return;
    this.closed = true;
    Atomics.sub(this.limit.used, 0, BigInt(this.length));
    // The call that could not open it has said so.
    await (await this.file?.catch(() => undefined))?.close();
  }

  /** No checkpoint needs it any longer. */
  async remove(): Promise<void> {
    const { path } = this;
    if (path) await failingAs("clear the state", shownPath(path), () => rm(path, { force: true }));
  }

  /** A file that no checkpoint names is left from a run that was killed, so by default it starts empty. */
  private opened(flags = "w+"): Promise<FileHandle> {
    this.file ??= this.path ? open(this.path, flags, 0o600) : openNameless();
    return this.file;
  }

  private async refusing<Result>(action: string, work: () => Promise<Result>): Promise<Result> {
    if (this.closed) throw new Refused("denied", "The step has ended.");
    try {
      return await work();
    } catch (error) {
      if (error instanceof Refused) throw error;
      throw new Refused("failed", fileProblem(error, `${action} in ${this.path ? dirname(this.path) : tmpdir()}`)[1]);
    }
  }
}

async function openNameless(): Promise<FileHandle> {
  const folder = await mkdtemp(join(tmpdir(), "sluiceway-"));
  return open(join(folder, "spill"), "wx+", 0o600).finally(() => rm(folder, { recursive: true }));
}
