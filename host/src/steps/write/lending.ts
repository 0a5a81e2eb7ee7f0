// Exported bytes cross from a worker to the main thread in shared buffers that are used again and again.
// A new buffer for each batch would make both threads spend a fifth of their time collecting garbage.

/** A word that says whether the buffer is out, and room to align what follows. */
const HEADER = 8;
const MOST_BUFFERS = 8;

/** One exporter's buffers. No other plugin's bytes are ever in them. */
export class Lender {
  private readonly buffers: Int32Array[] = [];

  /** A copy of the bytes that another thread can read, and should then `giveBack`. */
  lend(bytes: Uint8Array): Uint8Array {
    const free = this.buffers.findIndex((flag) => Atomics.load(flag, 0) === 0);
    const index = free >= 0 ? free : this.buffers.length;
    if (index === MOST_BUFFERS) return bytes.slice();
    if (free < 0 || this.buffers[index].buffer.byteLength < HEADER + bytes.length) {
      this.buffers[index] = new Int32Array(new SharedArrayBuffer(HEADER + Math.ceil(bytes.length * 1.25)), 0, 1);
    }
    const flag = this.buffers[index];
    const lent = new Uint8Array(flag.buffer, HEADER, bytes.length);
    lent.set(bytes);
    Atomics.store(flag, 0, 1);
    return lent;
  }
}

export function giveBack({ buffer }: Uint8Array): void {
  if (buffer instanceof SharedArrayBuffer) Atomics.store(new Int32Array(buffer, 0, 1), 0, 0);
}
