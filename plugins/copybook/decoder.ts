// Walks a record's bytes along its items.
import {
  Builder,
  Bytes,
  Decimal,
  DecimalBuilder,
  Float32Builder,
  Float64Builder,
  Int32Builder,
  Int64Builder,
  ListBuilder,
  StructBuilder,
  Text,
  TextBuilder,
  Type,
  Writer,
} from "sluiceway/sdk";
import { SPACE } from "sluiceway/sdk/formats";
import { ASCII, charactersOf } from "./code-pages";
import { Item } from "./item";
import { floatOf, Numbers } from "./numbers";

const NO_BUILDERS: Array<Builder | null> = [];

/** A record is walked twice: with no builders to find any fault, and then to fill them. */
export class Decoder {
  /** What was wrong with the record that `check` refused. */
  code: string = "";
  message: string = "";
  private characters: StaticArray<u16>;
  private numbers: Numbers;
  private bytes: Bytes = Text.from("");
  /** An OCCURS DEPENDING ON takes room only for the items that it has. */
  private compact: bool = false;

  constructor(
    private record: Item,
    codePage: string,
    private ieee: bool,
    private trim: string,
  ) {
    const characters = charactersOf(codePage);
    this.characters = characters;
    this.numbers = new Numbers(characters, codePage !== ASCII);
  }

  /** `stored` is how many of the bytes the file had; the rest are padding. */
  check(bytes: Bytes, stored: i32): bool {
    this.bytes = bytes;
    this.compact = stored < this.record.size;
    this.code = "";
    const end = this.group(this.record, 0, null, NO_BUILDERS, 0);
    if (end < stored) this.fault("bad-record", `The record has ${stored} bytes, and the copybook describes ${end}.`);
    return this.code === "";
  }

  /** Fills a row from the record that was last checked. */
  fill(builders: Array<Builder | null>, row: i32): void {
    this.group(this.record, 0, null, builders, row);
  }

  /** Each of these returns where the item ends. */
  private group(group: Item, start: i32, struct: Builder | null, builders: Array<Builder | null>, row: i32): i32 {
    let end = start;
    for (let index = 0; index < group.children.length; index++) {
      const item = group.children[index];
      const column = item.column;
      let builder: Builder | null = null;
      if (column >= 0) builder = struct ? struct.children[column] : column < builders.length ? builders[column] : null;
      if (!item.redefines) start = end;
      end = max(end, item.occurs > 0 ? this.list(item, start, builder, row) : this.one(item, start, builder, row));
    }
    return end;
  }

  private list(item: Item, start: i32, builder: Builder | null, row: i32): i32 {
    const counter = item.counter;
    const count = counter ? counter.count : <i64>item.occurs;
    const fullEnd = start + <i32>item.fullSize;
    if (count < 0 || count > item.occurs) {
      if (!item.shared) this.fault("bad-count", `The count of ${item.name} is not from 0 to ${item.occurs}.`);
      return this.compact ? start : fullEnd;
    }
    if (builder) (<ListBuilder>builder).begin(row);
    for (let index = 0; index < count; index++) {
      start = builder
        ? this.one(item, start, builder.children[0], (<ListBuilder>builder).add())
        : this.one(item, start, null, 0);
    }
    return this.compact ? start : fullEnd;
  }

  private one(item: Item, start: i32, builder: Builder | null, row: i32): i32 {
    if (item.children.length > 0) {
      if (builder) (<StructBuilder>builder).begin(row);
      return this.group(item, start, builder, NO_BUILDERS, row);
    }
    const end = start + item.size;
    item.count = -1;
    if (item.name === "") return end;
    if (end > this.bytes.length) {
      if (!item.shared)
        this.fault("bad-record", `The record ends before ${item.name}, after ${this.bytes.length} bytes.`);
    } else if (!item.isFloat && !item.picture.isText) this.number(item, this.bytes.slice(start, end), builder, row);
    else if (builder && item.isFloat) this.float(item, this.bytes.slice(start, end), builder, row);
    else if (builder) this.text(this.bytes.slice(start, end), (<TextBuilder>builder).at(row));
    return end;
  }

  private number(item: Item, bytes: Bytes, builder: Builder | null, row: i32): void {
    const value = this.numbers.read(item, bytes);
    const type = item.type;
    if (!value.isValid || !holds(type, value)) {
      if (item.shared || this.numbers.isUnset(bytes)) return;
      this.fault("bad-number", `${item.name} holds no number of its picture. Check the copybook and \`code-page\`.`);
      return;
    }
    if (value.isSmall) item.count = value.unscaled;
    if (!builder) return;
    if (type === Type.int32) (<Int32Builder>builder).set(row, <i32>value.unscaled);
    else if (type === Type.int64) (<Int64Builder>builder).set(row, <i64>value.low);
    else (<DecimalBuilder>builder).set(row, value);
  }

  private float(item: Item, bytes: Bytes, builder: Builder, row: i32): void {
    const value = floatOf(bytes, this.ieee);
    if (item.type === Type.float32) (<Float32Builder>builder).set(row, <f32>value);
    else (<Float64Builder>builder).set(row, value);
  }

  private text(bytes: Bytes, out: Writer): void {
    const characters = this.characters;
    const controls = this.trim === "padding";
    let end = bytes.length;
    for (; end > 0 && this.trim !== "none"; end--) {
      const character = characters[bytes.byteAt(end - 1)];
      if (character !== SPACE && !(controls && isControl(character))) break;
    }
    for (let at = 0; at < end; at++) out.codePoint(characters[bytes.byteAt(at)]);
  }

  private fault(code: string, message: string): void {
    if (this.code !== "") return;
    this.code = code;
    this.message = message;
  }
}

function holds(type: Type, value: Decimal): bool {
  if (type === Type.int32) return value.isSmall && value.unscaled === <i64>(<i32>value.unscaled);
  return type === Type.int64 ? value.high === <i64>value.low >> 63 : value.round(type.scale).fits(type.precision);
}

function isControl(character: u16): bool {
  return character < SPACE || (character >= 0x7f && character < 0xa0);
}
