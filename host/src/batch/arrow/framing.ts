// Where the messages of Arrow IPC lie. flechette reads and writes whole files only, so streaming needs this much.
import { asDataView } from "../layout.ts";
import { checkTable, fieldAt, follow, type Outline } from "./flatbuffer.ts";

export const MAGIC = Buffer.from("ARROW1\0\0");
/** A file ends with its footer's length and `ARROW1`. */
export const TRAILER_BYTES = 10;
/** The continuation marker and a length. With a length of zero, they end a stream. */
export const PREFIX_BYTES = 8;

const BLOCK_BYTES = 24;
const MESSAGE_KINDS = [undefined, "schema", "dictionary", "record"] as const;
const FOOTER_LISTS = { dictionary: 2, record: 3 };

// Where Arrow's tables have lists and strings, by the field numbers of its Message.fbs, Schema.fbs and File.fbs.
const METADATA: Outline = { list: () => ({ 0: 1, 1: 1 }) };
const TYPES: Record<number, Outline> = { 10: { 1: 1 }, 14: { 1: 4 } };
const FIELD: Outline = { 0: 1, 3: { union: TYPES }, 5: { list: () => FIELD }, 6: METADATA };
const SCHEMA: Outline = { 1: { list: () => FIELD }, 2: METADATA };
const RECORD: Outline = { 1: 16, 2: 16, 4: 8 };
const MESSAGE: Outline = { 2: { union: { 1: SCHEMA, 2: { 1: RECORD }, 3: RECORD } }, 4: METADATA };
const FOOTER: Outline = { 1: SCHEMA, 2: BLOCK_BYTES, 3: BLOCK_BYTES, 4: METADATA };

/** A message's place in a file. */
export interface Block {
  offset: number;
  headBytes: number;
  bodyBytes: number;
}

export interface MessageHead {
  kind: NonNullable<(typeof MESSAGE_KINDS)[number]>;
  bodyBytes: number;
  /** Of a dictionary: which one it is, and whether it adds to the entries so far. */
  id: bigint;
  isDelta: boolean;
}

/** `head` is a message's FlatBuffer, after its prefix. */
export function readMessageHead(head: Uint8Array): MessageHead {
  const view = asDataView(head);
  const long = (at: number): bigint => (at ? view.getBigInt64(at, true) : 0n);
  const byte = (at: number): number => (at ? view.getUint8(at) : 0);
  const message = follow(view, 0);
  checkTable(view, MESSAGE);
  const kind = MESSAGE_KINDS[byte(fieldAt(view, message, 1))];
  const bodyBytes = Number(long(fieldAt(view, message, 3)));
  if (!kind || bodyBytes < 0) throw new RangeError("it has a message that is not part of a table");
  if (kind !== "dictionary") return { kind, bodyBytes, id: 0n, isDelta: false };
  const dictionary = follow(view, fieldAt(view, message, 2));
  return { kind, bodyBytes, id: long(fieldAt(view, dictionary, 0)), isDelta: byte(fieldAt(view, dictionary, 2)) > 0 };
}

/** A file's footer, whose lists of blocks can be read and changed in place. */
export class Footer {
  private readonly view: DataView;

  constructor(bytes: Uint8Array) {
    this.view = asDataView(bytes);
    checkTable(this.view, FOOTER);
  }

  /** Empties the list, and returns the offsets of its messages. */
  takeOffsets(list: keyof typeof FOOTER_LISTS): number[] {
    const at = this.listAt(list);
    const offsets: number[] = [];
    if (at === 0) return offsets;
    for (let index = 0; index < this.view.getUint32(at, true); index++) {
      offsets.push(Number(this.view.getBigInt64(at + 4 + index * BLOCK_BYTES, true)));
    }
    this.view.setUint32(at, 0, true);
    return offsets;
  }

  /** The footer must already list as many record batches. */
  setRecords(blocks: readonly Block[]): void {
    const first = this.listAt("record") + 4;
    for (const [index, { offset, headBytes, bodyBytes }] of blocks.entries()) {
      this.view.setBigInt64(first + index * BLOCK_BYTES, BigInt(offset), true);
      this.view.setInt32(first + index * BLOCK_BYTES + 8, headBytes, true);
      this.view.setBigInt64(first + index * BLOCK_BYTES + 16, BigInt(bodyBytes), true);
    }
  }

  private listAt(list: keyof typeof FOOTER_LISTS): number {
    const field = fieldAt(this.view, follow(this.view, 0), FOOTER_LISTS[list]);
    return field && follow(this.view, field);
  }
}

/** The length of the footer that comes before these last bytes of a file. */
export function footerBytes(end: Uint8Array): number {
  return asDataView(end).getInt32(end.length - TRAILER_BYTES, true);
}

/** The bytes of a message's prefix, and of the head after it. Before Arrow 0.15 there was no continuation marker. */
export function readPrefix(start: Uint8Array): [prefixBytes: number, headBytes: number] {
  const view = asDataView(start);
  const prefixBytes = view.getInt32(0, true) === -1 ? PREFIX_BYTES : 4;
  return [prefixBytes, view.getUint32(prefixBytes - 4, true)];
}

/** Throws unless flechette can safely be given this file, stream or part of a stream. */
export function checkFraming(ipc: Uint8Array): void {
  const after = (at: number): number => {
    const [prefixBytes, headBytes] = readPrefix(ipc.subarray(at));
    const end = at + prefixBytes + headBytes;
    return headBytes === 0 ? ipc.length : end + readMessageHead(ipc.subarray(at + prefixBytes, end)).bodyBytes;
  };
  if (MAGIC.compare(ipc.subarray(0, 6), 0, undefined, 0, 6) === 0) {
    const footer = new Footer(new Uint8Array(ipc.subarray(-(footerBytes(ipc) + TRAILER_BYTES))));
    for (const offset of [...footer.takeOffsets("dictionary"), ...footer.takeOffsets("record")]) after(offset);
  } else for (let at = 0; at < ipc.length; ) at = after(at);
}
