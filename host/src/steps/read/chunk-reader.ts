import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { stamp } from "../../store/local-object.ts";
import { runError } from "../../support/errors.ts";
import { fileProblem } from "../../support/files.ts";
import type { DirectFile } from "./chunks.ts";
import { inputChanged } from "./input.ts";

/** Reads parts of files on a worker, into one buffer that stays in the processor's cache. */
export class ChunkReader {
  private buffer = new Uint8Array();
  private current?: { path: string; descriptor: number; inode: number };

  /** The bytes are good until the next read. */
  read(name: string, direct: DirectFile, position: number, length: number): Uint8Array {
    if (this.buffer.length < length) this.buffer = new Uint8Array(length);
    const { inode } = direct;
    let done = 0;
    let changed: boolean;
    try {
      const file = this.open(direct);
      for (let got = 1; file.inode === inode && got > 0 && done < length; done += got) {
        got = readSync(file.descriptor, this.buffer, done, length - done, position + done);
      }
      // Asked after the read, so that no byte of another version passes.
      changed = direct.stamp !== undefined && direct.stamp !== stamp(fstatSync(file.descriptor));
    } catch (error) {
      throw runError(...fileProblem(error, "read the file"), { file: name });
    }
    if (done < length || changed) throw inputChanged(name);
    return this.buffer.subarray(0, length);
  }

  close(): void {
    if (this.current) closeSync(this.current.descriptor);
    this.current = undefined;
  }

  private open({ path, inode }: DirectFile): { descriptor: number; inode: number } {
    if (this.current?.path !== path || this.current.inode !== inode) {
      this.close();
      const descriptor = openSync(path, "r");
      this.current = { path, descriptor, inode: fstatSync(descriptor).ino };
    }
    return this.current;
  }
}
