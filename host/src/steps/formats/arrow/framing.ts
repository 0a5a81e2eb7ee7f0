// Where the messages of Arrow IPC lie. flechette reads and writes whole files only, so streaming needs this much.
import { asDataView } from "../../../batch/layout.ts";

export const MAGIC = Buffer.from("ARROW1\0\0");
/** A file ends with its footer's length and `ARROW1`. */
export const TRAILER_BYTES = 10;
/** The continuation marker and a length. With a length of zero, they end a stream. */
export const PREFIX_BYTES = 8;

const BLOCK_BYTES = 24;
const MESSAGE_KINDS = [undefined, "schema", "dictionary", "record"] as const;
const FOOTER_LISTS = { dictionary: 2, record: 3 };

/** A message's place in a file. */
export interface Block {
  offset: number;
  headBytes: number;
  bodyBytes: number;
}

export interface MessageHead {
  kind: (typeof MESSAGE_KINDS)[number];
  bodyBytes: number;
  /** Of a dictionary: which one it is, and whether it adds to the entries so far. */
  id: bigint;
  isDelta: boolean;
}

/** The position of a FlatBuffers table's field, or 0 if it has its default. */
function fieldAt(view: DataView, table: number, index: number): number {
  const slots = table - view.getInt32(table, true);
  const slot = 4 + index * 2;
  const offset = slot < view.getUint16(slots, true) ? view.getUint16(slots + slot, true) : 0;
  return offset && table + offset;
}

function follow(view: DataView, at: number): number {
  return at + view.getInt32(at, true);
}

/** `head` is a message's FlatBuffer, after its prefix. */
export function readMessageHead(head: Uint8Array): MessageHead {
  const view = asDataView(head);
  const long = (at: number): bigint => (at ? view.getBigInt64(at, true) : 0n);
  const byte = (at: number): number => (at ? view.getUint8(at) : 0);
  const message = follow(view, 0);
  const kind = MESSAGE_KINDS[byte(fieldAt(view, message, 1))];
  const bodyBytes = Number(long(fieldAt(view, message, 3)));
  if (kind !== "dictionary") return { kind, bodyBytes, id: 0n, isDelta: false };
  const dictionary = follow(view, fieldAt(view, message, 2));
  return { kind, bodyBytes, id: long(fieldAt(view, dictionary, 0)), isDelta: byte(fieldAt(view, dictionary, 2)) > 0 };
}

/** A file's footer, whose lists of blocks can be read and changed in place. */
export class Footer {
  private readonly view: DataView;

  constructor(bytes: Uint8Array) {
    this.view = asDataView(bytes);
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
