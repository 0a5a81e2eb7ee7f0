// A worker appends what it has exported straight from the plugin's memory. Handing it to the main thread
// would cost a copy, and wake three threads for each chunk.
import { closeSync, constants, fstatSync, openSync, writeSync } from "node:fs";
import { runError } from "../support/errors.ts";
import { fileProblem } from "../support/files.ts";

const [LENGTH, INODE, PATH_BYTES] = [0, 1, 2];
const PATH_AT = 24;
/** The longest path of any system, in UTF-8. */
const LONGEST_PATH = 3 * 2 ** 15;

/** The end of a growing file, in shared memory. Only one thread at a time may move it. */
export class SharedEnd {
  private readonly facts: Float64Array;
  private readonly path: Buffer;
  private descriptor?: number;

  constructor(readonly buffer = new SharedArrayBuffer(PATH_AT + LONGEST_PATH)) {
    this.facts = new Float64Array(buffer, 0, 3);
    this.path = Buffer.from(buffer, PATH_AT);
  }

  get length(): number {
    return this.facts[LENGTH];
  }

  set length(length: number) {
    this.facts[LENGTH] = length;
  }

  get offered(): boolean {
    return this.facts[PATH_BYTES] > 0;
  }

  offer(path: string, inode: number, length: number): void {
    this.facts.set([length, inode, this.path.write(path)]);
  }

  /** `file` names it in errors. */
  append(bytes: Uint8Array, file: string): void {
    try {
      const descriptor = this.descriptor ?? this.open(file);
      for (let done = 0; done < bytes.length; )
        done += writeSync(descriptor, bytes, done, bytes.length - done, this.length + done);
    } catch (error) {
      throw runError(...fileProblem(error, "write the file"), { file });
    }
    this.length += bytes.length;
  }

  close(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
  }

  /** Each thread has a descriptor of its own: a shared one could be closed, and given to another file, under it. */
  private open(file: string): number {
    const path = this.path.toString("utf8", 0, this.facts[PATH_BYTES]);
    const descriptor = openSync(path, constants.O_WRONLY | constants.O_NOFOLLOW);
    if (fstatSync(descriptor).ino !== this.facts[INODE]) {
      closeSync(descriptor);
      throw runError("io-error", "another program replaced the file while it was being written. Run again.", { file });
    }
    this.descriptor = descriptor;
    return descriptor;
  }
}
