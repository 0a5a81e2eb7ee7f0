import { Bytes, Text } from "../values/text";
import { Writer } from "../values/writer";
import {
  filesClose,
  filesCreate,
  filesEntries,
  filesFacts,
  filesOpen,
  filesOpenLent,
  filesRead,
  filesSeek,
  filesWrite,
} from "./imports.abi";
import { landAt } from "./landing";
import { ANSWER, accepted, answeredNumber, textAt } from "./refusal";

const ENTRY_SIZE = 32;
const PIECE = 1 << 20;

@final
export class Entry {
  /** The last part of the path. */
  name: string = "";
  isFolder: bool = false;
  size: i64 = 0;
  /** Milliseconds since 1970-01-01 UTC. */
  modified: i64 = 0;
}

/** An open file. Relative paths start at the pipeline's folder. */
@final
export class File {
  private constructor(private handle: u32) {}

  /** Needs a `read` grant. */
  static open(path: string): File {
    const text = Text.from(path);
    filesOpen(text.start, text.length, ANSWER);
    return new File(answeredNumber());
  }

  /** Opens the file that a `file` column or a parser's call lends. It needs no grant. */
  static lent(handle: u32): File {
    filesOpenLent(handle, ANSWER);
    return new File(answeredNumber());
  }

  /** Needs a `write` grant. It makes the file and its folders, and empties the file unless `append`. */
  static create(path: string, append: bool = false): File {
    const text = Text.from(path);
    filesCreate(text.start, text.length, append, ANSWER);
    return new File(answeredNumber());
  }

  /** The files and folders in a folder, by name. Needs a `read` grant. */
  static list(folder: string): Entry[] {
    const text = Text.from(folder);
    filesEntries(text.start, text.length, ANSWER);
    const entries: Entry[] = [];
    const count = accepted() ? load<i32>(ANSWER, 8) : 0;
    for (let index = 0; index < count; index++) entries.push(entryAt(load<usize>(ANSWER, 4) + ENTRY_SIZE * index));
    return entries;
  }

  /** False after a refusal. */
  get isOpen(): bool {
    return this.handle !== 0;
  }

  get facts(): Entry {
    filesFacts(this.handle, ANSWER);
    return accepted(8) ? entryAt(ANSWER + 8) : new Entry();
  }

  /** Up to `most` bytes; none at the end. They take up memory until the plugin's call ends: see `readInto`. */
  read(most: i32 = PIECE): Bytes {
    filesRead(this.handle, most, ANSWER);
    return accepted() ? textAt(ANSWER + 4) : Text.from("");
  }

  /** Adds up to `most` bytes to `out` and returns how many. Clearing `out` between reads streams a file of any size. */
  readInto(out: Writer, most: i32 = PIECE): i32 {
    landAt(out.reserve(most), most);
    const piece = this.read(most);
    landAt(0, 0);
    out.length += piece.length;
    return piece.length;
  }

  /** All that is left. */
  readAll(): Bytes {
    const out = new Writer();
    out.reserve(<i32>min<i64>(this.facts.size, i32.MAX_VALUE - PIECE) + PIECE);
    while (this.readInto(out) > 0);
    return Text.view(out.start, out.length);
  }

  /** Takes a `Text` or a `string`. */
  write<T>(value: T): File {
    const bytes = Text.from(value);
    filesWrite(this.handle, bytes.start, bytes.length, ANSWER);
    accepted();
    return this;
  }

  seek(offset: i64): File {
    filesSeek(this.handle, offset, ANSWER);
    accepted();
    return this;
  }

  /** What was written is then on disk. */
  close(): void {
    if (!this.isOpen) return;
    filesClose(this.handle, ANSWER);
    this.handle = 0;
    accepted();
  }
}

function entryAt(address: usize): Entry {
  return {
    name: textAt(address).toString(),
    isFolder: load<bool>(address, 8),
    size: load<i64>(address, 16),
    modified: load<i64>(address, 24),
  };
}
