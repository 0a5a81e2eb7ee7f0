import { createHash, type Hash } from "node:crypto";
import { crc32 } from "node:zlib";
import type { Input } from "./input.ts";

const HEAD_BYTES = 64 * 1024;
const EXACT_KEY_BYTES = 1024;
const TAIL_BYTES = 1024;
const LF = 0x0a;

/** The digest of an input's first bytes, which grows as more of it is read. */
export class Prefix {
  length = 0;
  lineFeeds = 0;
  /** Its own first and last bytes. */
  head: Buffer = Buffer.of();
  tail: Buffer = Buffer.of();
  private hash: Hash = createHash("sha256");
  private reading?: { parts: AsyncIterator<Uint8Array>; rest: Uint8Array };

  constructor(private readonly input: Input) {}

  get digest(): string {
    return this.hash.copy().digest("base64url");
  }

  /** A quick key for finding prefixes that may be equal. */
  get key(): number {
    return crc32(this.head.subarray(0, keyLength(this.length)));
  }

  /** Reads on to `end`, or to the input's own end. With `more`, the input stays open until `close`. */
  async extend(end: number, more = false): Promise<this> {
    try {
      while (this.length < end) {
        this.reading ??= { parts: this.input.bytesFrom(this.length)[Symbol.asyncIterator](), rest: Buffer.of() };
        if (this.reading.rest.length === 0) {
          const { done, value } = await this.reading.parts.next();
          if (done) break;
          this.reading.rest = value;
        }
        const { buffer, byteOffset, length } = this.reading.rest;
        const part = Buffer.from(buffer, byteOffset, Math.min(length, end - this.length));
        this.reading.rest = this.reading.rest.subarray(part.length);
        this.add(part);
      }
      return this;
    } finally {
      if (!more) await this.close();
    }
  }

  copy(): Prefix {
    return Object.assign(new Prefix(this.input), this, { hash: this.hash.copy(), reading: undefined });
  }

  async close(): Promise<void> {
    const { reading } = this;
    this.reading = undefined;
    await reading?.parts.return?.();
  }

  private add(part: Buffer): void {
    this.hash.update(part);
    this.length += part.length;
    for (let at = part.indexOf(LF); at >= 0; at = part.indexOf(LF, at + 1)) this.lineFeeds++;
    if (this.head.length < HEAD_BYTES) this.head = Buffer.concat([this.head, part], Math.min(this.length, HEAD_BYTES));
    this.tail = Buffer.concat([this.tail, part.subarray(-TAIL_BYTES)]).subarray(-TAIL_BYTES);
  }
}

/** The keys that an input's prefixes of these lengths would have, by length. */
export async function keysOf(input: Input, lengths: readonly number[]): Promise<[length: number, key: number][]> {
  const { head } = await new Prefix(input).extend(HEAD_BYTES);
  let [from, key] = [0, 0];
  return lengths
    .filter((length) => length <= head.length)
    .map((length) => {
      [from, key] = [length, crc32(head.subarray(from, length), key)];
      return [length, key];
    });
}

/** How many bytes the key of a prefix of this length covers: at least half, in few different lengths. */
export function keyLength(length: number): number {
  return length < EXACT_KEY_BYTES ? length : 2 ** Math.floor(Math.log2(Math.min(length, HEAD_BYTES)));
}
