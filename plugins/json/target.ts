// Puts the values at one place in the records into a column.
import {
  BoolBuilder,
  Builder,
  DecimalBuilder,
  Int64Builder,
  ListBuilder,
  StructBuilder,
  Text,
  TextBuilder,
  Type,
} from "sluiceway/sdk";
import { JsonKind, JsonToken } from "sluiceway/sdk/formats";
import { Keys } from "./keys";

/** In a key's `note`: a later key of the same name takes its place. */
const REPEATED = -1;
const ANYTHING = 0x7f;

/** Only what `accepts` has passed may be `put`, so a record goes in whole or not at all. */
export class Target {
  readonly children: Target[] = [];
  /** The kinds of value that the type holds. */
  private kinds: i32;
  private mostWhole: i32 = 255;
  private mostScale: i32 = 255;
  private keys: Keys | null = null;
  /** The object in which this field was last met. */
  private metIn: i64 = 0;
  private objects: i64 = 0;
  // The builder, under its own class. All are null where nothing reads the column.
  private text: TextBuilder | null = null;
  private integers: Int64Builder | null = null;
  private decimals: DecimalBuilder | null = null;
  private bools: BoolBuilder | null = null;
  private list: ListBuilder | null = null;
  private struct: StructBuilder | null = null;

  /** `builders` are those of the type's children, where there is no `builder` to have them. */
  constructor(type: Type, builder: Builder | null, builders: Array<Builder | null> = []) {
    this.kinds = kindsOf(type.kind) | JsonKind.Null;
    if (type.kind === "decimal") {
      this.mostWhole = type.precision - type.scale;
      this.mostScale = type.scale;
    }
    const keys = type.kind === "struct" ? new Keys() : null;
    this.keys = keys;
    for (let index = 0; index < type.fields.length; index++) {
      const own = builder ? builder.children[index] : index < builders.length ? builders[index] : null;
      this.children.push(new Target(type.fields[index].type, own));
      if (keys) keys.add(Text.from(type.fields[index].name));
    }
    if (builder instanceof TextBuilder) this.text = <TextBuilder>builder;
    else if (builder instanceof DecimalBuilder) this.decimals = <DecimalBuilder>builder;
    else if (builder instanceof BoolBuilder) this.bools = <BoolBuilder>builder;
    else if (builder instanceof ListBuilder) this.list = <ListBuilder>builder;
    else if (builder instanceof StructBuilder) this.struct = <StructBuilder>builder;
    else if (builder) this.integers = <Int64Builder>builder;
  }

  /** Whether the type holds the value with nothing lost. It notes each key's field, unless that is `noted`. */
  @inline
  accepts(token: JsonToken, noted: bool): bool {
    if (!(token.kind & this.kinds) || <i32>token.whole > this.mostWhole || <i32>token.scale > this.mostScale)
      return false;
    return token.kind < JsonKind.Array || this.kinds === ANYTHING || this.acceptsContent(token, noted);
  }

  @inline
  put(token: JsonToken, row: i32): void {
    if (token.kind === JsonKind.Null) return;
    const text = this.text;
    if (!text) this.putOther(token, row);
    else if (this.kinds === ANYTHING) text.at(row).write(token.source);
    else token.writeString(text.at(row));
  }

  putFields(object: JsonToken, row: i32): void {
    const end = object.after;
    for (let key = object.following; key !== end; key = key.following.after) {
      if (key.note !== REPEATED) unchecked(this.children[key.note]).put(key.following, row);
    }
  }

  private acceptsContent(token: JsonToken, noted: bool): bool {
    const end = token.after;
    const keys = this.keys;
    if (!keys) {
      for (let item = token.following; item !== end; item = item.after)
        if (!this.children[0].accepts(item, noted)) return false;
      return true;
    }
    if (!noted && !this.noteFields(token, keys)) return false;
    for (let key = token.following; key !== end; key = key.following.after) {
      if (key.note !== REPEATED && !unchecked(this.children[key.note]).accepts(key.following, noted)) return false;
    }
    return true;
  }

  /** Returns false when a key has no field. */
  private noteFields(token: JsonToken, keys: Keys): bool {
    const end = token.after;
    const object = ++this.objects;
    let repeats = false;
    let field = -1;
    for (let key = token.following; key !== end; key = key.following.after) {
      field = keys.find(key, field + 1);
      if (field < 0) return false;
      const child = unchecked(this.children[field]);
      repeats = repeats || child.metIn === object;
      child.metIn = object;
      key.note = field;
    }
    if (repeats) this.keepLast(token);
    return true;
  }

  private keepLast(object: JsonToken): void {
    const counts = new StaticArray<i32>(this.children.length);
    const end = object.after;
    for (let key = object.following; key !== end; key = key.following.after) counts[key.note]++;
    for (let key = object.following; key !== end; key = key.following.after)
      if (--counts[key.note] > 0) key.note = REPEATED;
  }

  private putOther(token: JsonToken, row: i32): void {
    const decimals = this.decimals;
    const integers = this.integers;
    const bools = this.bools;
    const struct = this.struct;
    const list = this.list;
    if (decimals) decimals.set(row, token.decimal);
    else if (integers) integers.set(row, token.integer);
    else if (bools) bools.set(row, token.bool);
    else if (struct) {
      struct.begin(row);
      this.putFields(token, row);
    } else if (list) {
      list.begin(row);
      const end = token.after;
      for (let item = token.following; item !== end; item = item.after) this.children[0].put(item, list.add());
    }
  }
}

function kindsOf(kind: string): i32 {
  if (kind === "text") return JsonKind.String;
  if (kind === "bool") return JsonKind.Bool;
  if (kind === "int64") return JsonKind.Integer;
  if (kind === "decimal") return JsonKind.Integer | JsonKind.Decimal;
  if (kind === "list") return JsonKind.Array;
  return kind === "struct" ? JsonKind.Object : ANYTHING;
}
