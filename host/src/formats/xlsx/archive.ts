// The zip around a workbook, and the XML of its parts as a stream of events.
import { Readable } from "node:stream";
import { crc32 } from "node:zlib";
import { SaxesParser } from "saxes";
import { type Entry, fromRandomAccessReaderPromise, RandomAccessReader, type ZipFile } from "yauzl";
import { streamRange } from "../../store/ranges.ts";
import type { StoredObject } from "../../store/store.ts";
import { runError } from "../../support/errors.ts";

/** Sheets shrink to a tenth or a twentieth, and a zip bomb to a thousandth. */
const MOST_EXPANSION = 200;
const ALWAYS_ALLOWED_BYTES = 64 << 20;
/** Parts other than sheets are kept in memory. */
const LARGEST_KEPT_BYTES = 1 << 30;
const LONGEST_ELEMENT_BYTES = 8 << 20;
const DEEPEST_ELEMENT = 64;

export type Attributes = Record<string, string | undefined>;

/** Element names come without their namespace prefix. */
export interface XmlHandler {
  open(name: string, attributes: Attributes): void;
  text?(text: string): void;
  close?(name: string): void;
}

/** A stored object as the zip library reads it. */
class ObjectReader extends RandomAccessReader {
  constructor(private readonly file: StoredObject) {
    super();
  }

  override _readStreamForRange(start: number, end: number): Readable {
    return Readable.from(streamRange(this.file, start, end), { objectMode: false });
  }
}

export class Archive {
  private constructor(
    private readonly zip: ZipFile,
    private readonly entries: Map<string, Entry>,
  ) {}

  static async open(file: StoredObject): Promise<Archive> {
    const zip = await fromRandomAccessReaderPromise(new ObjectReader(file), file.size, { autoClose: false });
    try {
      const entries = new Map<string, Entry>();
      for await (const entry of zip.eachEntry()) entries.set(entry.fileName.toLowerCase(), entry);
      return new Archive(zip, entries);
    } catch (error) {
      zip.close();
      throw error;
    }
  }

  close(): void {
    this.zip.close();
  }

  /** Parses a whole part whose content the handler keeps. */
  async load(part: string, handler: XmlHandler): Promise<void> {
    if (this.entry(part).uncompressedSize > LARGEST_KEPT_BYTES) throw tooLarge(part, "is larger than 1 GiB");
    for await (const _ of this.stream(part, handler));
  }

  /** Pauses after each chunk, so that the caller can pass on what the handler has collected. */
  async *stream(part: string, handler: XmlHandler): AsyncIterable<void> {
    const entry = this.entry(part);
    if (entry.uncompressedSize > Math.max(ALWAYS_ALLOWED_BYTES, entry.compressedSize * MOST_EXPANSION)) {
      throw tooLarge(part, `unpacks to over ${MOST_EXPANSION} times its size`);
    }
    const parser = new SaxesParser({ position: false, xmlns: false } as const);
    let depth = 0;
    let sinceTag = 0;
    parser.on("opentag", ({ name, attributes }) => {
      if (++depth > DEEPEST_ELEMENT) throw tooLarge(part, `nests more than ${DEEPEST_ELEMENT} deep`);
      sinceTag = 0;
      handler.open(localName(name), attributes);
    });
    parser.on("closetag", ({ name }) => {
      depth--;
      handler.close?.(localName(name));
    });
    parser.on("text", (text) => handler.text?.(text));
    parser.on("cdata", (text) => handler.text?.(text));

    const decoder = new TextDecoder("utf-8", { fatal: true });
    let checksum = 0;
    for await (const chunk of await this.zip.openReadStreamPromise(entry)) {
      checksum = crc32(chunk, checksum);
      sinceTag += chunk.length;
      if (sinceTag > LONGEST_ELEMENT_BYTES) throw tooLarge(part, "has an element of over 8 MiB");
      parser.write(decoder.decode(chunk, { stream: true }));
      yield;
    }
    if (checksum !== entry.crc32) throw new RangeError(`${part} fails its checksum`);
    parser.close();
  }

  private entry(part: string): Entry {
    const entry = this.entries.get(part.toLowerCase());
    if (!entry) throw new RangeError(`it has no ${part}`);
    return entry;
  }
}

export function localName(name: string): string {
  return name.slice(name.indexOf(":") + 1);
}

function tooLarge(part: string, problem: string): Error {
  return runError("xlsx-too-large", `The workbook's part ${part} ${problem}. Save the sheet as CSV instead.`);
}
