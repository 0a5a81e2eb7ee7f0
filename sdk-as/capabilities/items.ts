import { Bytes, Text } from "../values/text";
import { Writer } from "../values/writer";
import { ANSWER, accepted, textAt } from "./refusal";

/** Many keys or values, to hand to a cache or an index in one call. */
@final
export class Items {
  length: i32 = 0;
  readonly bytes: Writer = new Writer();
  private starts: Writer = new Writer();

  /** Starts an item. It is all that is written to the result before the next one starts. */
  next(): Writer {
    this.starts.put<i32>(this.bytes.length);
    this.length++;
    return this.bytes;
  }

  /** Takes a `Text` or a `string`. */
  add<T>(item: T): Items {
    this.next().write(Text.borrow(item));
    return this;
  }

  clear(): Items {
    this.length = 0;
    this.bytes.clear();
    this.starts.clear();
    return this;
  }

  /** The address of `length + 1` offsets. */
  get offsets(): usize {
    store<i32>(this.starts.reserve(4), this.bytes.length);
    return this.starts.start;
  }
}

/** A value, or none, for each key or row that was asked for. After a refusal it has none. */
@final
export class Found {
  private constructor(
    private present: Bytes,
    private offsets: Bytes,
    private bytes: Bytes,
  ) {}

  /** From the result of the call just made. */
  static answered(): Found {
    const none = Text.from("");
    if (!accepted()) return new Found(none, none, none);
    const offsets = Text.view(load<usize>(ANSWER, 12), 4 * load<i32>(ANSWER, 16));
    return new Found(textAt(ANSWER + 4), offsets, textAt(ANSWER + 20));
  }

  get length(): i32 {
    return this.present.length;
  }

  has(index: i32): bool {
    return <u32>index < <u32>this.length && this.present.byteAt(index) !== 0;
  }

  /** Empty where there is none. */
  get(index: i32): Bytes {
    if (!this.has(index)) return this.bytes.slice(0, 0);
    const at = this.offsets.start + 4 * index;
    return this.bytes.slice(load<i32>(at), load<i32>(at, 4));
  }
}
