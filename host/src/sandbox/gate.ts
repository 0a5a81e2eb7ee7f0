// Every list and string that leaves a guest passes here first; prepare.ts edits jco's bindings so.

export const MOST_CROSSING_MIB = 128;
/** About what the host's heap spends on one item of a list of strings or records. */
const ITEM_BYTES = 128;

/** A reply, or the arguments of a host call, would be too large. */
export class Oversized extends Error {}

type Numbers = ArrayBufferView & { slice(): ArrayBufferView };

/** Room for replies that is used again and again, so that a batch costs no allocation. */
export class ReplyBuffer {
  private bytes = new Uint8Array(0);
  private used = 0;

  reset(): void {
    this.used = 0;
  }

  add(source: Uint8Array): Uint8Array {
    if (this.used + source.length > this.bytes.length) {
      // Lists of this reply that are already in the old buffer keep it alive.
      this.bytes = new Uint8Array(Math.ceil((this.used + source.length) * 1.25) + 1024);
      this.used = 0;
    }
    const start = this.used;
    this.bytes.set(source, start);
    this.used = (start + source.length + 7) & ~7;
    return this.bytes.subarray(start, start + source.length);
  }
}

class Gate {
  private left = 0;
  /** Where byte lists go, if not into buffers of their own. */
  private into: ReplyBuffer | undefined;

  /** What crosses from now on is a reply. */
  expectReply(into: ReplyBuffer | undefined): void {
    this.left = MOST_CROSSING_MIB << 20;
    this.into = into;
  }

  /** What crosses from now on are arguments, which the host may keep. */
  beginHostCall(): void {
    this.expectReply(undefined);
  }

  copy(view: Numbers): ArrayBufferView {
    this.charge(view.byteLength);
    return this.into && view instanceof Uint8Array ? this.into.add(view) : view.slice();
  }

  text(view: ArrayBufferView): ArrayBufferView {
    // Decoded text can take two bytes for one, and it lies on the heap, which is smaller.
    this.charge(4 * view.byteLength);
    return view;
  }

  items(count: number): void {
    this.charge(count * ITEM_BYTES);
  }

  private charge(bytes: number): void {
    this.left -= bytes;
    if (this.left < 0) throw new Oversized();
  }
}

export const gate = new Gate();
