import { Field, Type } from "sluiceway/sdk";
import { distinctNames } from "sluiceway/sdk/formats";
import { Picture } from "./picture";

export enum Usage {
  Display,
  Binary,
  /** COMP-5: any value that its bytes hold, whatever the picture. */
  Native,
  Packed,
  Float,
  Double,
}

/** A group or a field of a record. */
export class Item {
  /** Empty for FILLER. */
  name: string = "";
  picture: Picture = new Picture();
  usage: Usage = Usage.Display;
  signLeads: bool = false;
  signIsSeparate: bool = false;
  /** The most items of an OCCURS; 0 without one. */
  occurs: i32 = 0;
  /** The field that says how many there are. */
  counter: Item | null = null;
  redefines: bool = false;
  /** Another item reads the same bytes, so they may well be no number. */
  shared: bool = false;
  readonly children: Item[] = [];
  /** The bytes of one occurrence. */
  size: i32 = 0;
  /** Its place among its group's columns, or -1 when it makes none. */
  column: i32 = -1;
  /** Of one occurrence. */
  type: Type = Type.text;
  /** Its value in the record in hand, for an OCCURS that depends on it; -1 if that is no count. */
  count: i64 = -1;

  constructor(
    readonly level: i32,
    readonly line: i32,
  ) {}

  get isFloat(): bool {
    return this.usage === Usage.Float || this.usage === Usage.Double;
  }

  get isBinary(): bool {
    return this.usage === Usage.Binary || this.usage === Usage.Native;
  }

  /** All of it is characters. */
  get isText(): bool {
    return this.children.length > 0 ? this.children.every((child: Item) => child.isText) : this.usage === Usage.Display;
  }

  /** The bytes of all occurrences. */
  get fullSize(): i64 {
    return <i64>this.size * max(this.occurs, 1);
  }

  /** Works out `size`, `type` and the children's columns. Sizes stop rising at the largest `i32`. */
  settle(ieee: bool): void {
    if (this.children.length === 0) {
      this.size = this.fieldSize();
      this.type = this.fieldType(ieee);
      return;
    }
    const names: string[] = [];
    const types: Type[] = [];
    let start: i64 = 0;
    let end: i64 = 0;
    for (let index = 0; index < this.children.length; index++) {
      const child = this.children[index];
      child.shared = child.shared || this.shared;
      child.settle(ieee);
      if (!child.redefines) start = end;
      end = min<i64>(max(end, start + child.fullSize), i32.MAX_VALUE);
      if (child.children.length > 0 ? child.type.fields.length === 0 : child.name === "") continue;
      child.column = names.length;
      names.push(child.name === "" ? "FILLER" : child.name.replaceAll("-", "_"));
      types.push(child.occurs > 0 ? Type.list(child.type) : child.type);
    }
    const distinct = distinctNames(names);
    const fields: Field[] = [];
    for (let index = 0; index < distinct.length; index++) fields.push(new Field(distinct[index], types[index]));
    this.size = <i32>end;
    this.type = Type.struct(fields);
  }

  private fieldSize(): i32 {
    const digits = this.picture.digits;
    if (this.isFloat) return this.usage === Usage.Float ? 4 : 8;
    if (this.usage === Usage.Packed) return digits / 2 + 1;
    if (!this.isBinary)
      return this.picture.size + i32(this.signIsSeparate && !this.picture.isText && !this.picture.edited);
    // Past 18 digits, the fewest bytes that hold them and a sign.
    return digits <= 4 ? 2 : digits <= 9 ? 4 : digits <= 18 ? 8 : <i32>Math.ceil((digits * Math.log2(10) + 1) / 8);
  }

  private fieldType(ieee: bool): Type {
    const picture = this.picture;
    // IBM's short float has a wider range than a float32.
    if (this.isFloat) return ieee && this.usage === Usage.Float ? Type.float32 : Type.float64;
    if (picture.isText) return Type.text;
    if (picture.scale === 0 && this.isBinary && this.size <= 8) {
      if (this.size < 4 || (this.size === 4 && picture.signed)) return Type.int32;
      return this.size === 8 && !picture.signed && this.usage === Usage.Native ? Type.decimal(20, 0) : Type.int64;
    }
    const stored =
      this.usage === Usage.Native ? <i32>Math.ceil(this.size * 8 * Math.log10(2)) - min(picture.scale, 0) : 0;
    const precision = min(max(picture.precision, stored), 38);
    if (picture.scale > 0 || precision > 18) return Type.decimal(precision, max(picture.scale, 0));
    return precision <= 9 ? Type.int32 : Type.int64;
  }
}
