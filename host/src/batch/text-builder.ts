import { POWERS_OF_TEN } from "./integers.ts";
import { BACKSLASH, QUOTE } from "./json.ts";
import { allocate, allocateInts, asBuffer, asDataView, asInts, LARGEST_BUFFER, tooLarge } from "./layout.ts";
import type { Column, Type } from "./types.ts";

const ZERO = 0x30;
const SHORT_TEXT = 48;
const LONGEST_SCALED = 42;
const encoder = new TextEncoder();

/** Text that is written over and over, such as a key, in whole words for copying. */
export interface Label {
  words: Int32Array;
  length: number;
}

export function labelOf(text: string): Label {
  const bytes = encoder.encode(`${text}   `);
  return { words: asInts(bytes), length: bytes.length - 3 };
}

/** Makes a column of text, JSON or bytes: append the parts of a value, then `endRow`. */
export class TextBuilder {
  private bytes: Uint8Array;
  private view: DataView | undefined = undefined;
  private at = 0;
  private readonly offsets: Int32Array;

  constructor(
    private readonly length: number,
    expectedBytes: number,
  ) {
    this.bytes = allocate(Math.min(expectedBytes + LONGEST_SCALED, LARGEST_BUFFER));
    this.offsets = allocateInts(length + 1);
  }

  endRow(row: number): void {
    this.offsets[row + 1] = this.at;
  }

  finish(type: Type, validity: Uint8Array | undefined): Column {
    return { type, length: this.length, validity, offsets: this.offsets, values: this.bytes.subarray(0, this.at) };
  }

  byte(byte: number): void {
    this.reserve(1);
    this.bytes[this.at++] = byte;
  }

  copy(source: Uint8Array, start: number, end: number): void {
    this.reserve(end - start);
    const { bytes } = this;
    if (end - start > SHORT_TEXT) bytes.set(source.subarray(start, end), this.at);
    else for (let from = start, to = this.at; from < end; ) bytes[to++] = source[from++];
    this.at += end - start;
  }

  /** Returns false if the text has half a surrogate pair, which UTF-8 cannot hold. */
  string(text: string): boolean {
    const { length } = text;
    if (length <= SHORT_TEXT) {
      this.reserve(length);
      const { bytes, at } = this;
      let seen = 0;
      for (let index = 0; index < length; index++) {
        const code = text.charCodeAt(index);
        seen |= code;
        bytes[at + index] = code;
      }
      if (seen < 0x80) {
        this.at += length;
        return true;
      }
    }
    this.reserve(length * 3);
    const { written } = encoder.encodeInto(text, this.bytes.subarray(this.at));
    this.at += written;
    return written === length || text.isWellFormed();
  }

  /** UTF-8 as a JSON string. */
  quoted(source: Uint8Array, start: number, end: number): void {
    this.reserve(end - start + 2);
    const { bytes } = this;
    let to = this.at;
    bytes[to++] = QUOTE;
    for (let from = start; from < end; from++) {
      const byte = source[from];
      if (byte < 32 || byte === QUOTE || byte === BACKSLASH) {
        this.string(JSON.stringify(asBuffer(source).toString("utf8", start, end)));
        return;
      }
      bytes[to++] = byte;
    }
    bytes[to] = QUOTE;
    this.at = to + 1;
  }

  label({ words, length }: Label): void {
    this.reserve(length + 3);
    this.view ??= asDataView(this.bytes);
    const { view, at } = this;
    for (let word = 0; word < words.length; word++) view.setInt32(at + 4 * word, words[word], true);
    this.at = at + length;
  }

  /** A whole number from 0 to 2³¹, in exactly `width` digits. */
  digits(value: number, width: number): void {
    this.reserve(width);
    const { bytes, at } = this;
    for (let to = at + width - 1, rest = value | 0; to >= at; to--) {
      const tens = (rest / 10) | 0;
      bytes[to] = ZERO + rest - tens * 10;
      rest = tens;
    }
    this.at += width;
  }

  /** A whole number from 0 to 2³¹. */
  whole(value: number): void {
    let width = 1;
    for (let limit = 10; limit <= value; limit *= 10) width++;
    this.digits(value, width);
  }

  /** A mark and two digits, as in `:05`. */
  pair(mark: number, value: number): void {
    this.reserve(3);
    const { bytes, at } = this;
    const tens = (value / 10) | 0;
    bytes[at] = mark;
    bytes[at + 1] = ZERO + tens;
    bytes[at + 2] = ZERO + value - tens * 10;
    this.at = at + 3;
  }

  /** A safe integer with a point before its last `scale` digits. */
  scaled(value: number, scale: number): void {
    this.reserve(LONGEST_SCALED);
    const { bytes } = this;
    if (value < 0) bytes[this.at++] = 0x2d;
    const size = Math.abs(value);
    let count = scale + 1;
    while (count < 16 && size >= POWERS_OF_TEN[count]) count++;
    // Two halves, so that the division by ten is on small integers.
    const high = size < 1e9 ? 0 : Math.floor(size / 1e9) | 0;
    let rest = (size - high * 1e9) | 0;
    let to = this.at + count + (scale > 0 ? 1 : 0);
    this.at = to;
    for (let place = 1; place <= count; place++) {
      const tens = (rest / 10) | 0;
      bytes[--to] = ZERO + rest - tens * 10;
      rest = place === 9 ? high : tens;
      if (place === scale) bytes[--to] = 0x2e;
    }
  }

  private reserve(size: number): void {
    if (this.at + size > this.bytes.length) this.grow(this.at + size);
  }

  private grow(needed: number): void {
    if (needed > LARGEST_BUFFER) throw tooLarge(LARGEST_BUFFER);
    const bytes = allocate(Math.min(Math.max(needed, this.bytes.length * 2), LARGEST_BUFFER));
    bytes.set(this.bytes.subarray(0, this.at));
    this.bytes = bytes;
    this.view = undefined;
  }
}
