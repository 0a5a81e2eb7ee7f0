// Bytes cross between threads in shared buffers that are used again and again. A new buffer for each
// batch would make both threads spend a fifth of their time collecting garbage.

/** A word that says whether the buffer is out, and room to align what follows. */
const HEADER = 8;
const MOST_BUFFERS = 32;

export class BufferPool {
  private readonly buffers: Int32Array[] = [];

  /** Room, not cleared, that another thread can read. Whoever is last to need it should `releaseBuffer`. */
  acquire(size: number): Uint8Array {
    const free = this.buffers.findIndex((flag) => Atomics.load(flag, 0) === 0);
    const index = free >= 0 ? free : this.buffers.length;
    if (index === MOST_BUFFERS) return new Uint8Array(size);
    if (free < 0 || this.buffers[index].buffer.byteLength < HEADER + size) {
      this.buffers[index] = new Int32Array(new SharedArrayBuffer(HEADER + Math.ceil(size * 1.25)), 0, 1);
    }
    Atomics.store(this.buffers[index], 0, 1);
    return new Uint8Array(this.buffers[index].buffer, HEADER, size);
  }

  copy(bytes: Uint8Array): Uint8Array {
    const pooled = this.acquire(bytes.length);
    pooled.set(bytes);
    return pooled;
  }
}

export function isPooled({ buffer }: Uint8Array): boolean {
  return buffer instanceof SharedArrayBuffer;
}

export function releaseBuffer(bytes: Uint8Array): void {
  if (isPooled(bytes)) Atomics.store(new Int32Array(bytes.buffer, 0, 1), 0, 0);
}
