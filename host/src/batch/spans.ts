import { asDataView } from "./layout.ts";

/** Below this many bytes a loop beats `set`, which needs a view made for it. */
export const SHORT_COPY = 96;

/** Bytes between which many short spans are copied. */
export class Spans {
  private readonly view: DataView;

  constructor(readonly bytes: Uint8Array) {
    this.view = asDataView(bytes);
  }

  /** Copies must come in rising order: whole words may run up to three bytes over, which the next overwrites. */
  copy(to: number, source: Spans, from: number, size: number): void {
    if (size > SHORT_COPY || from + size + 3 > source.bytes.length || to + size + 3 > this.bytes.length) {
      this.bytes.set(source.bytes.subarray(from, from + size), to);
    } else {
      for (let at = 0; at < size; at += 4) this.view.setInt32(to + at, source.view.getInt32(from + at, true), true);
    }
  }
}
