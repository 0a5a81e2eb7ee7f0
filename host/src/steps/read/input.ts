import { closeSync, createReadStream, openSync, readSync, type Stats, statSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { splitName } from "../../formats/file-names.ts";
import { type Listed, stamp } from "../../store/listing.ts";
import { runError } from "../../support/errors.ts";
import { failingAs, fileProblem } from "../../support/files.ts";

type Bytes = AsyncIterable<Uint8Array>;

/** A file, the caller's own bytes, or else standard input. */
export type Source = Listed | Uint8Array | undefined;

const STREAM_BLOCK = 256 * 1024;
let copies = 0;

/** The bytes of one input as a parser should see them: unzipped, and in UTF-8 if they are text. */
export class Input {
  readonly name: string;
  readonly file?: Listed;
  /** A regular file that holds exactly those bytes, so that workers can read it themselves. */
  direct?: Listed;
  /** How much of the stored file a stream has read. */
  consumed = 0;
  readonly zipped: boolean;
  /** Of an input that can be read only once: what has been read to find its columns, and the rest. */
  private once?: { kept: Uint8Array[]; rest: AsyncIterator<Uint8Array>; ended: boolean };

  constructor(
    private readonly source: Source,
    private readonly encoding?: string,
  ) {
    const file = source instanceof Uint8Array ? undefined : source;
    this.file = file;
    this.name = file?.name ?? (source ? "input" : "standard input");
    this.zipped = file !== undefined && splitName(file.path).zipped;
    if (file?.stats.isFile() && !this.zipped && !encoding) this.direct = file;
  }

  /** Standard input, a pipe or a device. */
  get isStream(): boolean {
    return !(this.source instanceof Uint8Array) && this.file?.stats.isFile() !== true;
  }

  get repeatable(): boolean {
    return this.direct !== undefined || !this.isStream;
  }

  /** The stored bytes, where that is known. */
  get size(): number {
    return this.file?.stats.isFile() ? this.file.stats.size : 0;
  }

  /** Whether the file has been written to, replaced or taken away since it was listed. */
  hasChanged(): boolean {
    if (!this.file?.stats.isFile()) return false;
    const now = statSync(this.file.path, { throwIfNoEntry: false });
    return now?.ino !== this.file.stats.ino || stamp(now) !== stamp(this.file.stats);
  }

  assertUnchanged(): void {
    if (this.hasChanged()) throw inputChanged(this.name);
  }

  /** At least `size` bytes, or all there are. */
  async head(size: number): Promise<{ bytes: Uint8Array; whole: boolean }> {
    if (this.direct) return this.directHead(this.direct.path, this.direct.stats, size);
    const reading = this.once ?? { kept: [], rest: this.decoded()[Symbol.asyncIterator](), ended: false };
    for (let length = reading.kept.reduce((sum, part) => sum + part.length, 0); !reading.ended && length < size; ) {
      const next = await reading.rest.next();
      if (next.done) reading.ended = true;
      else length += reading.kept[reading.kept.push(next.value) - 1].length;
    }
    if (this.repeatable) await reading.rest.return?.();
    else this.once = reading;
    return { bytes: Buffer.concat(reading.kept), whole: reading.ended };
  }

  /** Everything, from the first byte. */
  async *bytes(): Bytes {
    if (!this.once) return yield* this.decoded();
    const { kept, rest } = this.once;
    yield* kept.splice(0);
    yield* { [Symbol.asyncIterator]: () => rest };
  }

  /** The bytes from `start` on, of an input that is `repeatable`. A `direct` one ends where it did when listed. */
  async *bytesFrom(start: number): Bytes {
    if (this.direct) {
      const { path, stats } = this.direct;
      if (start < stats.size) yield* this.reading(() => readStream(path, { start, end: stats.size - 1 }));
      return;
    }
    let unwanted = start;
    for await (const part of this.decoded()) {
      if (part.length > unwanted) yield part.subarray(unwanted);
      unwanted = Math.max(0, unwanted - part.length);
    }
  }

  /** Makes it `direct`, by a copy if need be, for a format that must seek or read twice. */
  async seekable(scratch: () => string): Promise<string> {
    if (!this.direct) {
      const path = join(scratch(), `input-${++copies}`);
      await failingAs(`keep a copy of ${this.name}`, path, () => writeFile(path, this.bytes(), { mode: 0o600 }));
      this.direct = { path, name: this.name, stats: statSync(path) };
    }
    return this.direct.path;
  }

  private directHead(path: string, stats: Stats, size: number): { bytes: Uint8Array; whole: boolean } {
    const bytes = new Uint8Array(Math.min(size, stats.size));
    try {
      const descriptor = openSync(path, "r");
      const length = readSync(descriptor, bytes, 0, bytes.length, 0);
      closeSync(descriptor);
      return { bytes: bytes.subarray(0, length), whole: size >= stats.size };
    } catch (error) {
      throw runError(...fileProblem(error, "read the file"), { file: this.name });
    }
  }

  private async *decoded(): Bytes {
    const { gunzipped, inUtf8 } = await import("./decode.ts");
    let bytes = this.stored();
    if (this.zipped) bytes = gunzipped(bytes, this.name);
    yield* this.encoding ? inUtf8(bytes, this.encoding, this.name) : bytes;
  }

  private async *stored(): Bytes {
    this.consumed = 0;
    if (this.source instanceof Uint8Array) return yield this.source;
    const { file } = this;
    for await (const part of this.reading(() => (file ? readStream(file.path) : process.stdin))) {
      this.consumed += part.length;
      yield part;
    }
  }

  private async *reading(open: () => Bytes): Bytes {
    try {
      yield* open();
    } catch (error) {
      throw runError(...fileProblem(error, "read the file"), { file: this.name });
    }
  }
}

export function inputChanged(file: string): Error {
  const advice = "Run again when it is whole. For a file that keeps growing, read its folder with --catch-up.";
  return runError("input-changed", `the file changed while it was being read. ${advice}`, { file });
}

function readStream(path: string, range?: { start: number; end: number }): Bytes {
  return createReadStream(path, { ...range, highWaterMark: STREAM_BLOCK });
}
