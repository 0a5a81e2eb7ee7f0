// Cuts a file into the chunks that workers parse. It knows nothing of records: see shared-cursor.ts.
import type { Layout } from "../../contract/documents.ts";
import type { Block } from "../../step-api/payload.ts";
import type { Input } from "./input.ts";
import type { Reached } from "./shared-cursor.ts";

/** How far past a cut a parser may look for the start of a record. */
const WINDOW = 32 * 1024;
const NO_BYTES = new Uint8Array();

/** What a worker must know of the file that a chunk is from. */
export interface ChunkFile {
  id: number;
  name: string;
  state: Uint8Array;
  /** An `Alignment` as JSON. It goes with every chunk, and one text crosses threads far quicker than its objects. */
  alignment: string;
  /** Where to read the chunk, when its block has no bytes. */
  direct?: DirectFile;
}

export interface DirectFile {
  path: string;
  inode: number;
  /** The file must keep it while it is read. One that may grow has none. */
  stamp?: string;
}

export interface Cut {
  /** The chunk's own bytes. */
  offset: number;
  length: number;
  /** The size of the window at its start, and of that after its end; 0 where nothing is guessed. */
  before: number;
  after: number;
  last: boolean;
}

export interface Chunk extends Cut {
  file: ChunkFile;
  /** Set on a chunk that is known to start with a record. */
  line?: number;
  /** Its place in the queue for the cursor; none for a whole file in one chunk. */
  ticket?: number;
}

/** Asks a parser that reads for itself for its next rows. Those given before a crash are asked for and dropped. */
export interface Pull {
  file: ChunkFile;
  pull: "keep" | "drop";
}

/** Where to go on from: the next record, and the cut that the next chunk would have begun at. */
export interface Resume extends Reached {
  offset: number;
}

export function startOf(layout: Layout): Resume {
  const position = layout.start ?? 0;
  return { position, offset: position, line: (layout.lines ?? 0) + 1 };
}

/** With `live`, bytes go out as they come, and no chunk waits to be full. */
export function cuts(
  input: Input,
  from: Resume,
  size: number,
  split: boolean,
  live: boolean,
  end?: number,
): Iterable<Block<Cut>> | AsyncIterable<Block<Cut>> {
  const window = split && !live ? Math.min(WINDOW, size) : 0;
  return input.direct
    ? directCuts(end ?? input.direct.size, from, size, window)
    : streamCuts(end === undefined ? input.bytes() : upTo(input.bytes(), end), from, size, window, live);
}

async function* upTo(stream: AsyncIterable<Uint8Array>, end: number): AsyncIterable<Uint8Array> {
  let left = end;
  for await (const part of stream) {
    yield part.subarray(0, left);
    left -= part.length;
    if (left <= 0) return;
  }
}

function* directCuts(fileSize: number, from: Resume, size: number, window: number): Iterable<Block<Cut>> {
  let before = 0;
  for (let offset = from.position, end = firstEnd(from, size); ; offset = end, end += size) {
    const last = end >= fileSize;
    const after = last ? 0 : Math.min(window, fileSize - end);
    yield {
      bytes: NO_BYTES,
      note: { offset, length: Math.max(0, Math.min(end, fileSize) - offset), before, after, last },
    };
    if (last) return;
    before = after;
  }
}

async function* streamCuts(
  stream: AsyncIterable<Uint8Array>,
  from: Resume,
  size: number,
  window: number,
  live: boolean,
): AsyncIterable<Block<Cut>> {
  const queue = new ByteQueue();
  let offset = from.position;
  let length = firstEnd(from, size) - offset;
  let before = 0;
  let unwanted = offset;
  const cut = (own: number, last: boolean): Block<Cut> => {
    const after = last ? 0 : Math.min(window, queue.length - own);
    const block = { bytes: queue.take(own, after), note: { offset, length: own, before, after, last } };
    [offset, length, before] = [offset + own, size, after];
    return block;
  };
  for await (const part of stream) {
    queue.add(part.subarray(unwanted));
    unwanted = Math.max(0, unwanted - part.length);
    while (queue.length > length + window) yield cut(length, false);
    if (live && queue.length > 0) yield cut(queue.length, false);
  }
  while (queue.length > length) yield cut(length, false);
  yield cut(queue.length, true);
}

/** A resumed run keeps the cuts of an unbroken one, so that its batches and their keys are the same. */
function firstEnd({ offset, position }: Resume, size: number): number {
  return Math.max(offset + size, position);
}

class ByteQueue {
  length = 0;
  private readonly parts: Uint8Array[] = [];

  add(part: Uint8Array): void {
    this.parts.push(part);
    this.length += part.length;
  }

  /** Removes `count` bytes, and returns them with a look at `more`, in a buffer of their own. */
  take(count: number, more: number): Uint8Array {
    const bytes = new Uint8Array(count + more);
    for (let at = 0, index = 0; at < bytes.length; at += this.parts[index++].length) {
      bytes.set(this.parts[index].subarray(0, bytes.length - at), at);
    }
    this.length -= count;
    for (let left = count; left > 0; ) {
      const [part] = this.parts;
      if (part.length > left) this.parts[0] = part.subarray(left);
      else this.parts.shift();
      left -= part.length;
    }
    return bytes;
  }
}
