// How records are set apart, and the signs that a file's are not simply of one length.
import { Bytes } from "sluiceway/sdk";
import { CR, LF, SPACE, TAB } from "sluiceway/sdk/formats";

export const DESCRIPTOR = 4;
/** EBCDIC's own line end. */
const NEXT_LINE = 0x85;

/** The length in a descriptor word, which counts the word itself, or -1. A long block's takes all four bytes. */
export function describedLength(bytes: Bytes, isBlock: bool): i32 {
  let word = 0;
  for (let at = 0; at < DESCRIPTOR; at++) word = (word << 8) | bytes.byteAt(at);
  const length = isBlock && word < 0 ? word & i32.MAX_VALUE : (word & 0xffff) === 0 ? word >>> 16 : -1;
  return length < DESCRIPTOR ? -1 : length;
}

/** Whether descriptor words lead from the first byte to the last. A copybook may describe the word itself. */
export function hasDescriptors(rest: Bytes, whole: bool, size: i32, blocked: bool): bool {
  let differs = false;
  while (rest.length >= DESCRIPTOR) {
    const length = describedLength(rest, blocked);
    if (length <= DESCRIPTOR || (!blocked && length > size + DESCRIPTOR)) return false;
    if (blocked && !hasDescriptors(rest.slice(DESCRIPTOR, length), length <= rest.length, size, false)) return false;
    differs = differs || length !== size;
    if (length > rest.length) break;
    rest = rest.slice(length);
  }
  return differs && (rest.isEmpty || !whole);
}

export class Lines {
  constructor(
    private characters: StaticArray<u16>,
    private ebcdic: bool,
    private size: i32,
    /** No field is binary or packed, so a byte that looks like a line end is one. */
    private isText: bool,
  ) {}

  /** The bytes of the line end at `at`, or 0. */
  endAt(bytes: Bytes, at: i32): i32 {
    const isPair = at + 1 < bytes.length && bytes.byteAt(at) === CR;
    if (at >= bytes.length) return 0;
    const byte = bytes.byteAt(at + i32(isPair));
    const character = this.characters[byte];
    return byte === LF || character === LF || (this.ebcdic && character === NEXT_LINE) ? 1 + i32(isPair) : 0;
  }

  /** Where the first line's text ends, which may be where the bytes do. */
  lengthOf(bytes: Bytes): i32 {
    if (!this.isText) return min(this.size, bytes.length);
    let at = 0;
    while (at < bytes.length && this.endAt(bytes, at) === 0) at++;
    return at;
  }

  /** Whether the file has line ends for which the copybook has no room. */
  areIn(head: Bytes, whole: bool): bool {
    return this.followRecords(head, whole) || (this.isText && this.areTrimmed(head));
  }

  private followRecords(head: Bytes, whole: bool): bool {
    let at = this.size;
    while (this.endAt(head, at) > 0) at += this.endAt(head, at) + this.size;
    if (at === this.size) return false;
    return whole ? at === head.length || at === head.length + this.size : at >= head.length - 1;
  }

  /** COBOL's line-sequential files leave out the spaces at the end of each line. */
  private areTrimmed(head: Bytes): bool {
    let ends = 0;
    let described = 0;
    for (let at = 0; at < head.length; at++) {
      const character = this.characters[head.byteAt(at)];
      if (this.endAt(head, at) === 1) {
        ends++;
        described += i32((at + 1) % this.size === 0);
      } else if (character < SPACE && character !== CR && character !== TAB) return false;
    }
    const oneEach = <i64>(ends + 1) * (this.size + 2) >= head.length && (ends > 1 || head.length !== this.size);
    return ends > 0 && oneEach && (described < head.length / this.size || described === 0);
  }
}

/** Whether the bytes are ASCII text, which in EBCDIC would have no letter and no digit. */
export function isAsciiText(head: Bytes): bool {
  let telling = false;
  for (let at = 0; at < head.length; at++) {
    const byte = head.byteAt(at);
    if (byte > 0x7e || (byte < SPACE && byte !== CR && byte !== LF && byte !== TAB)) return false;
    // EBCDIC has control characters here, and letters with accents.
    telling = telling || (byte >= SPACE && byte < 0x4a && byte !== 0x40);
  }
  return telling;
}
