import { type Stats, statSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { splitName } from "../../formats/file-names.ts";
import { localObject, stamp } from "../../store/local-object.ts";
import { readRange, streamRange } from "../../store/ranges.ts";
import type { StoredObject } from "../../store/store.ts";
import { runError } from "../../support/errors.ts";
import { failingAs, fileProblem } from "../../support/files.ts";

type Bytes = AsyncIterable<Uint8Array>;

type LocalFile = StoredObject & { local: Stats };

let copies = 0;

/** The bytes of one input as a parser should see them: unzipped, and in UTF-8 if they are text. */
export class Input {
  readonly name: string;
  /** An object that holds exactly those bytes, so that any range of them can be read. */
  private exact?: StoredObject;
  /** How much of the stored file a stream has read. */
  consumed = 0;
  readonly zipped: boolean;
  /** They are the stored bytes. */
  readonly plain: boolean;
  /** Of an input that can be read only once: what has been read to find its columns, and the rest. */
  private once?: { kept: Uint8Array[]; rest: AsyncIterator<Uint8Array>; ended: boolean };

  constructor(
    readonly file: StoredObject,
    private readonly encoding?: string,
  ) {
    this.name = file.name;
    this.zipped = splitName(file.path).zipped;
    this.plain = !this.zipped && !encoding;
    if (this.plain && !file.stream) this.exact = file;
  }

  /** A local file that holds exactly those bytes, so that workers can read it themselves. */
  get direct(): LocalFile | undefined {
    return this.exact?.local && (this.exact as LocalFile);
  }

  get isStream(): boolean {
    return this.file.stream !== undefined;
  }

  get repeatable(): boolean {
    return this.exact !== undefined || !this.isStream;
  }

  /** The stored bytes, where that is known. */
  get size(): number {
    return this.file.size;
  }

  /** Whether a local file has been written to, replaced or taken away since it was listed. */
  hasChanged(): boolean {
    const { path, local } = this.file;
    if (!local) return false;
    const now = statSync(path, { throwIfNoEntry: false });
    return now?.ino !== local.ino || stamp(now) !== stamp(local);
  }

  assertUnchanged(): void {
    if (this.hasChanged()) throw inputChanged(this.name);
  }

  /** At least `size` bytes, or all there are. */
  async head(size: number): Promise<{ bytes: Uint8Array; whole: boolean }> {
    const { exact } = this;
    if (exact) {
      const bytes = await failingAs("read the file", this.name, () => readRange(exact, 0, Math.min(size, exact.size)));
      return { bytes, whole: size >= exact.size };
    }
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

  /** The bytes from `start` on, of an input that is `repeatable`. A plain one ends where it did when listed. */
  async *bytesFrom(start: number): Bytes {
    if (this.exact) return yield* this.reading(streamRange(this.exact, start, this.exact.size));
    let unwanted = start;
    for await (const part of this.decoded()) {
      if (part.length > unwanted) yield part.subarray(unwanted);
      unwanted = Math.max(0, unwanted - part.length);
    }
  }

  /** An object with exactly these bytes, by a copy if need be, for a format that must seek or read twice. */
  async seekable(scratch: () => string): Promise<StoredObject> {
    return this.exact ?? this.localFile(scratch);
  }

  /** Makes it `direct`, by a copy if need be, for a plugin that reads the file itself. */
  async localFile(scratch: () => string): Promise<StoredObject> {
    if (this.direct) return this.direct;
    const path = join(scratch(), `input-${++copies}`);
    await failingAs(`keep a copy of ${this.name}`, path, () => writeFile(path, this.bytes(), { mode: 0o600 }));
    this.exact = localObject(path, this.name);
    return this.exact;
  }

  private async *decoded(): Bytes {
    if (this.plain) return yield* this.stored();
    const { gunzipped, inUtf8 } = await import("./decode.ts");
    let bytes = this.stored();
    if (this.zipped) bytes = gunzipped(bytes, this.name);
    yield* this.encoding ? inUtf8(bytes, this.encoding, this.name) : bytes;
  }

  private async *stored(): Bytes {
    this.consumed = 0;
    for await (const part of this.reading(this.file.stream?.() ?? streamRange(this.file))) {
      this.consumed += part.length;
      yield part;
    }
  }

  private async *reading(bytes: Bytes): Bytes {
    try {
      yield* bytes;
    } catch (error) {
      throw runError(...fileProblem(error, "read the file"), { file: this.name });
    }
  }
}

export function inputChanged(file: string): Error {
  const advice = "Run again when it is whole. For a file that keeps growing, read its folder with --catch-up.";
  return runError("input-changed", `the file changed while it was being read. ${advice}`, { file });
}
