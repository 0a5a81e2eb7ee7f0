import { constants, existsSync, type Stats } from "node:fs";
import { type FileHandle, link, mkdir, open, realpath, rename, rm, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { runError } from "../support/errors.ts";
import { failingAs, shownPath, syncFolder, writeFully } from "../support/files.ts";
import type { SharedEnd } from "./shared-end.ts";
import type { Upload } from "./store.ts";

export function openUpload(target: string, token: string, length?: number): Promise<Upload> {
  return failingAs("write the file", shownPath(target), async () => {
    const existing = await stat(target).catch(() => undefined);
    if (existing?.isDirectory())
      throw runError("not-a-file", "it is a folder. Name a file to write.", { file: shownPath(target) });
    // A pipe or a device cannot be replaced, only written to.
    if (existing && !existing.isFile()) return new FileUpload(target, target, { length: 0 }, existing);
    const real = existing ? await realpath(target) : target;
    const hidden = join(dirname(real), `.${basename(real).slice(-50)}.${token}.tmp`);
    return new FileUpload(real, hidden, { length: length ?? 0 }, existing);
  });
}

/** A file that appears whole or not at all: it grows under a hidden name beside its place. */
class FileUpload implements Upload {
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

  publishNew(path: string): Promise<boolean> {
    return failingAs("write the file", shownPath(path), async () => {
      await this.pause();
      // The last checkpoint still names the files that were published after it, and a crash may have come after the link.
      if (this.inPlace || !existsSync(this.path)) return true;
      if ((await stat(this.path)).nlink === 1 && !(await claimed(this.path, path))) return false;
      await rm(this.path, { force: true });
      await syncFolder(dirname(path));
      return true;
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

/** Unlike a rename, a link fails if the name is taken. Some file systems have no links. */
async function claimed(hidden: string, name: string): Promise<boolean> {
  try {
    await link(hidden, name);
  } catch {
    if (existsSync(name)) return false;
    await rename(hidden, name);
  }
  return true;
}
