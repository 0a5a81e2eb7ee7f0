import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { runError } from "../../support/errors.ts";
import { fileProblem } from "../../support/files.ts";

/** Reads parts of files on a worker, into one buffer that stays in the processor's cache. */
export class ChunkReader {
  private buffer = new Uint8Array();
  private current?: { path: string; descriptor: number; inode: number };

  /** The bytes are good until the next read. */
  read(name: string, { path, inode }: { path: string; inode: number }, position: number, length: number): Uint8Array {
    if (this.buffer.length < length) this.buffer = new Uint8Array(length);
    let done = 0;
    try {
      const file = this.open(path);
      for (let got = 1; file.inode === inode && got > 0 && done < length; done += got) {
        got = readSync(file.descriptor, this.buffer, done, length - done, position + done);
      }
    } catch (error) {
      throw runError(...fileProblem(error, "read the file"), { file: name });
    }
    if (done < length)
      throw runError("input-changed", "the file changed while it was being read. Run again.", { file: name });
    return this.buffer.subarray(0, length);
  }

  close(): void {
    if (this.current) closeSync(this.current.descriptor);
    this.current = undefined;
  }

  private open(path: string): { descriptor: number; inode: number } {
    if (this.current?.path !== path) {
      this.close();
      const descriptor = openSync(path, "r");
      this.current = { path, descriptor, inode: fstatSync(descriptor).ino };
    }
    return this.current;
  }
}
