import { Bytes, Text } from "./text";

/** Reads bytes from front to back: the other side of `Writer.put` and `Writer.write`. */
export class Reader {
  position: i32 = 0;

  constructor(private source: Bytes) {}

  /** Starts again on other bytes, which saves making a reader for each row. */
  @inline
  reset(bytes: Bytes): Reader {
    this.source = bytes;
    this.position = 0;
    return this;
  }

  @inline
  get remaining(): i32 {
    return this.source.length - this.position;
  }

  /** Reads a little-endian number. */
  @inline
  get<T>(): T {
    return load<T>(this.skip(<i32>sizeof<T>()));
  }

  @inline
  take(size: i32): Bytes {
    return Text.view(this.skip(size), size);
  }

  /** Reads what `Writer.sized` wrote. */
  sized(): Bytes {
    return this.take(this.get<i32>());
  }

  /** Moves past `size` bytes and returns their address. */
  @inline
  skip(size: i32): usize {
    if (<u32>size > <u32>this.remaining) throw new RangeError("The bytes end too soon.");
    this.position += size;
    return this.source.start + this.position - size;
  }
}
