import { constants, type Stats } from "node:fs";
import { type FileHandle, mkdir, open, realpath, rename, rm, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { runError } from "../../support/errors.ts";
import { failingAs, fileProblem, shownPath, syncFolder, writeFully } from "../../support/files.ts";
import type { SharedEnd } from "./shared-end.ts";

export interface Output {
  readonly length: number;
  /** The file that it grows in, unless it is written in place. */
  readonly hidden?: string;
  append(bytes: Uint8Array): Promise<void>;
  /** Lets workers append too, if it is a file that they can open. */
  share?(end: SharedEnd): Promise<void>;
  /** Makes what was appended durable. */
  sync(): Promise<void>;
  /** Lets go of the file descriptor until it is next needed. */
  pause(): Promise<void>;
  publish(): Promise<void>;
  discard(): Promise<void>;
}

const ignore = (): void => {};

/** Opens the output for a path; with `length`, as a checkpoint left it. `token` names the run. */
export function openOutput(target: string, token: string, length?: number): Promise<Output> {
  return failingAs("write the file", shownPath(target), async () => {
    const existing = await stat(target).catch(() => undefined);
    if (existing?.isDirectory())
      throw runError("not-a-file", "it is a folder. Name a file to write.", { file: shownPath(target) });
    // A pipe or a device cannot be replaced, only written to.
    if (existing && !existing.isFile()) return new OutputFile(target, target, { length: 0 }, existing);
    const real = existing ? await realpath(target) : target;
    const hidden = join(dirname(real), `.${basename(real).slice(-50)}.${token}.tmp`);
    return new OutputFile(real, hidden, { length: length ?? 0 }, existing);
  });
}

/** A file that appears whole or not at all: it grows under a hidden name beside its place. */
class OutputFile implements Output {
  private handle?: FileHandle;
  private cut = false;
  private readonly shown: string;
  private syncedLength?: number;

  constructor(
    private readonly target: string,
    private readonly path: string,
    private end: { length: number },
    private readonly replaces?: Stats,
  ) {
    this.shown = shownPath(target);
  }

  get length(): number {
    return this.end.length;
  }

  get hidden(): string | undefined {
    return this.inPlace ? undefined : this.path;
  }

  private get inPlace(): boolean {
    return this.path === this.target;
  }

  append(bytes: Uint8Array): Promise<void> {
    return this.working(async () => {
      const written = await writeFully(await this.opened(), bytes, this.inPlace ? null : this.length);
      this.end.length += written;
    });
  }

  share(end: SharedEnd): Promise<void> {
    return this.working(async () => {
      const { ino, mode } = await (await this.opened()).stat();
      if (this.inPlace || !(mode & constants.S_IWUSR)) return;
      end.offer(this.path, ino, this.length);
      this.end = end;
    });
  }

  sync(): Promise<void> {
    return this.working(async () => {
      const { length } = this;
      if (this.inPlace || this.syncedLength === length) return;
      await (await this.opened()).datasync();
      await syncFolder(dirname(this.path));
      this.syncedLength = length;
    });
  }

  async pause(): Promise<void> {
    const { handle } = this;
    this.handle = undefined;
    await handle?.close();
  }

  publish(): Promise<void> {
    return this.working(async () => {
      await this.pause();
      if (this.inPlace) return;
      // After a crash between the rename and the record of it, there is nothing left to do.
      if (!this.cut && this.replaces && !(await stat(this.path).catch(() => undefined))) return;
      await rename(this.path, this.target);
      await syncFolder(dirname(this.target));
    });
  }

  async discard(): Promise<void> {
    await this.pause();
    if (this.cut && !this.inPlace) await rm(this.path, { force: true });
  }

  private async opened(): Promise<FileHandle> {
    if (this.handle) return this.handle;
    await mkdir(dirname(this.path), { recursive: true });
    const flags = constants.O_WRONLY | (this.inPlace ? 0 : constants.O_CREAT | constants.O_NOFOLLOW);
    // A file that was private stays so when it is replaced.
    this.handle = await open(this.path, flags, (this.replaces?.mode ?? 0o666) & 0o777);
    if (!this.cut && !this.inPlace) {
      this.cut = true;
      if ((await this.handle.stat()).size < this.length) {
        throw runError(
          "state-damaged",
          "the part written before the last checkpoint is gone. Start over with --reset.",
          { file: this.shown },
        );
      }
      await this.handle.truncate(this.length);
    }
    return this.handle;
  }

  private working(work: () => Promise<void>): Promise<void> {
    return failingAs("write the file", this.shown, work);
  }
}

export class StandardOutput implements Output {
  length = 0;

  constructor(private readonly collect?: Uint8Array[]) {}

  async append(bytes: Uint8Array): Promise<void> {
    this.length += bytes.length;
    if (this.collect?.push(bytes.slice())) return;
    // The callback gets the error too; without a listener the event would end the process.
    process.stdout.off("error", ignore).on("error", ignore);
    return new Promise<void>((resolve, reject) => {
      process.stdout.write(bytes, (error) => (error ? reject(error) : resolve()));
    }).catch((error: NodeJS.ErrnoException) => {
      if (error.code === "EPIPE") throw runError("closed-pipe", "the program reading standard output has closed it.");
      throw runError(...fileProblem(error, "write to standard output"));
    });
  }

  async sync(): Promise<void> {}
  async pause(): Promise<void> {}
  async publish(): Promise<void> {}
  async discard(): Promise<void> {}
}
