// MessagePack without extension types. Map keys are text.
import { Reader } from "./reader";
import { Bytes, Text } from "./text";
import { Value, ValueKind } from "./value";
import { Writer } from "./writer";

export const NIL: u8 = 0xc0;
const BIN_32_HEADER = 5;

export function encode(value: Value): Bytes {
  return new Encoder().value(value).toText();
}

export function decode(bytes: Bytes): Value {
  return new Decoder(bytes).value();
}

/** Writes a document piece by piece. */
export class Encoder extends Writer {
  private buffersStart: i32 = 0;
  private bufferItems: i32 = 0;

  map(entries: i32): Encoder {
    return entries < 16 ? this.tag(0x80 | entries) : this.tag(0xdf).big<u32>(entries);
  }

  list(items: i32): Encoder {
    return items < 16 ? this.tag(0x90 | items) : this.tag(0xdd).big<u32>(items);
  }

  integer(value: i64): Encoder {
    if (value >= -32 && value < 128) return this.tag(<u32>value);
    return value === <i64>(<i32>value) ? this.tag(0xd2).big<i32>(<i32>value) : this.tag(0xd3).big<i64>(value);
  }

  text<T>(value: T): Encoder {
    const text = Text.borrow(value);
    if (text.length < 32) this.tag(0xa0 | text.length);
    else this.tag(0xdb).big<u32>(text.length);
    this.write(text);
    return this;
  }

  /** Adds a column buffer to a list of them, and returns the aligned address of its `size` bytes. */
  buffer(size: i32): usize {
    const padding = size ? -(this.length + BIN_32_HEADER) & 7 : 0;
    this.fill(NIL, padding);
    this.bufferItems += padding + 1;
    return this.tag(0xc6).big<u32>(size).extend(size);
  }

  /** Writes the bytes of a writer as a column buffer. */
  bufferOf(bytes: Writer): void {
    memory.copy(this.buffer(bytes.length), bytes.start, bytes.length);
  }

  /** Starts a list of column buffers, whose length is not known until its padding is. */
  beginBuffers(): void {
    this.tag(0xdd).big<u32>(0);
    this.buffersStart = this.length;
    this.bufferItems = 0;
  }

  endBuffers(): void {
    store<u32>(this.start + this.buffersStart - 4, bswap<u32>(this.bufferItems));
  }

  /** Writes a list of just one column buffer. */
  bufferList(bytes: Writer): void {
    this.beginBuffers();
    this.bufferOf(bytes);
    this.endBuffers();
  }

  bytes(value: Bytes): Encoder {
    this.tag(0xc6).big<u32>(value.length).write(value);
    return this;
  }

  value(value: Value): Encoder {
    switch (value.kind) {
      case ValueKind.Nil:
        return this.tag(NIL);
      case ValueKind.Bool:
        return this.tag(value.bool ? 0xc3 : 0xc2);
      case ValueKind.Integer:
        return this.integer(value.integer);
      case ValueKind.Unsigned:
        return this.tag(0xcf).big<i64>(value.integer);
      case ValueKind.Float:
        return this.tag(0xcb).big<u64>(reinterpret<u64>(value.float));
      case ValueKind.Text:
        return this.text(value.text);
      case ValueKind.Bytes:
        return this.bytes(value.text);
    }
    const items = value.items;
    const isMap = value.kind === ValueKind.Map;
    if (isMap) this.map(items.length);
    else this.list(items.length);
    for (let index = 0; index < items.length; index++) {
      if (isMap) this.text(value.keys[index]);
      this.value(items[index]);
    }
    return this;
  }

  private tag(byte: u32): Encoder {
    this.byte(byte);
    return this;
  }

  private big<T>(value: T): Encoder {
    this.put<T>(bswap<T>(value));
    return this;
  }
}

/** Reads a document piece by piece. Text and bytes are views of it. */
export class Decoder extends Reader {
  /** Reads the start of a map and returns how many entries follow. */
  map(): i32 {
    return this.count(this.get<u8>(), 0x80, 0xde);
  }

  list(): i32 {
    return this.count(this.get<u8>(), 0x90, 0xdc);
  }

  /** Reads text or bytes. */
  bytes(): Bytes {
    return this.content(this.get<u8>());
  }

  /** Reads the next item of a list of column buffers; null is padding. */
  buffer(): Bytes | null {
    const tag = this.get<u8>();
    return tag === NIL ? null : this.content(tag);
  }

  value(): Value {
    const tag = this.get<u8>();
    if (tag < 0x80 || tag >= 0xe0) return Value.of(<i8>tag);
    if (tag < 0x90 || tag >= 0xde) return this.entries(this.count(tag, 0x80, 0xde));
    if (tag < 0xa0 || tag >= 0xdc) return this.items(this.count(tag, 0x90, 0xdc));
    if (tag < 0xc0 || tag >= 0xd9) return Value.of(this.content(tag));
    if (tag >= 0xcc && tag <= 0xcf) return Value.of(this.unsigned(1 << (tag - 0xcc)));
    if (tag >= 0xd0 && tag <= 0xd3) {
      const size = 1 << (<i32>tag - 0xd0);
      const unused = <i64>(64 - 8 * size);
      return Value.of(((<i64>this.unsigned(size)) << unused) >> unused);
    }
    if (tag === 0xca) return Value.of(reinterpret<f32>(<u32>this.unsigned(4)));
    if (tag === 0xcb) return Value.of(reinterpret<f64>(this.unsigned(8)));
    if (tag === 0xc2 || tag === 0xc3) return Value.of(tag === 0xc3);
    return tag === NIL ? new Value() : Value.bytes(this.content(tag));
  }

  private entries(count: i32): Value {
    const map = Value.map();
    for (; count > 0; count--) {
      map.keys.push(this.bytes().toString());
      map.items.push(this.value());
    }
    return map;
  }

  private items(count: i32): Value {
    const list = Value.list();
    for (; count > 0; count--) list.items.push(this.value());
    return list;
  }

  private content(tag: i32): Bytes {
    if ((tag & 0xe0) === 0xa0) return this.take(tag & 0x1f);
    const width = <u32>(tag - (tag >= 0xd9 ? 0xd9 : 0xc4));
    if (width > 2) refuse(tag);
    return this.take(<i32>this.unsigned(1 << width));
  }

  private count(tag: i32, shortTag: i32, longTag: i32): i32 {
    if ((tag & 0xf0) === shortTag) return tag & 0x0f;
    if ((tag & 0xfe) !== longTag) refuse(tag);
    return <i32>min<u64>(this.unsigned(2 << (tag & 1)), i32.MAX_VALUE);
  }

  private unsigned(size: i32): u64 {
    return bswap<u64>(load<u64>(this.skip(size))) >> <u64>(64 - 8 * size);
  }
}

function refuse(tag: i32): void {
  throw new Error(`The MessagePack type 0x${tag.toString(16)} is not accepted here.`);
}
