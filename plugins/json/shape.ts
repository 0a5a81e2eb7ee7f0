// What the values at one place in the records have been, and the type that holds them all exactly.
import { Field, Text, Type, Value } from "sluiceway/sdk";
import { JsonKind, JsonToken, MOST_COLUMNS } from "sluiceway/sdk/formats";
import { Keys } from "./keys";

/** Values below this depth stay JSON. */
const DEEPEST_TYPE = 16;
/** An inner object with more keys than this uses them as data, and stays JSON. */
const MOST_FIELDS = 1000;
const NUMBERS = JsonKind.Integer | JsonKind.Decimal;
const ANYTHING = 0x7f;

export class Shape {
  private kinds: i32 = 0;
  private whole: i32 = 0;
  private scale: i32 = 0;
  private items: Shape | null = null;
  private keys: Keys | null = null;
  private fields: Shape[] = [];

  constructor(private depth: i32 = 0) {}

  /** Records that are objects with keys give a column for each. Any other file gives one column, `value`. */
  get hasKeys(): bool {
    return this.fields.length > 0;
  }

  /** The columns named in `raw` stay JSON. */
  columns(raw: string[]): Field[] {
    if (!this.hasKeys && this.kinds === 0) return [];
    const columns = this.hasKeys ? this.fieldTypes() : [new Field("value", this.type())];
    for (let index = 0; index < columns.length; index++) {
      const column = columns[index];
      const isScalar = (this.hasKeys ? this.fields[index] : this).kinds < JsonKind.Array;
      if (raw.includes(column.name)) column.type = Type.json;
      else column.untyped = isScalar && (column.type.kind === "text" || column.type.kind === "json");
    }
    return columns;
  }

  /** With `noted`, each key's `note` already has its field. */
  @inline
  add(token: JsonToken, noted: bool): void {
    this.kinds |= token.kind;
    this.whole = max(this.whole, <i32>token.whole);
    this.scale = max(this.scale, <i32>token.scale);
    if (token.kind >= JsonKind.Array) this.addContent(token, noted);
  }

  /** Takes in what `toValue` wrote. */
  merge(note: Value): void {
    const parts = note.items;
    this.kinds |= <i32>parts[0].integer;
    this.whole = max(this.whole, <i32>parts[1].integer);
    this.scale = max(this.scale, <i32>parts[2].integer);
    if (!parts[3].isNil) this.item().merge(parts[3]);
    for (let at = 4; at < parts.length; at += 2) {
      const field = this.addField(parts[at].text);
      if (field >= 0) this.fields[field].merge(parts[at + 1]);
    }
  }

  toValue(): Value {
    const items = this.items;
    const note = Value.list().push(this.kinds).push(this.whole).push(this.scale);
    note.push(items ? items.toValue() : new Value());
    for (let index = 0; index < this.fields.length; index++)
      note.push(this.known().names[index]).push(this.fields[index]);
    return note;
  }

  private addContent(token: JsonToken, noted: bool): void {
    if (this.depth === DEEPEST_TYPE) this.kinds = ANYTHING;
    if (this.kinds === ANYTHING && this.depth > 0) return;
    const end = token.after;
    if (token.kind === JsonKind.Array) {
      const items = this.item();
      for (let item = token.following; item !== end; item = item.after) items.add(item, noted);
      return;
    }
    const keys = this.known();
    let field = -1;
    for (let key = token.following; key !== end; key = key.following.after) {
      if (!noted) {
        field = keys.find(key, field + 1);
        key.note = field < 0 ? this.addField(key.string) : field;
      }
      field = key.note;
      if (field < 0) return;
      unchecked(this.fields[field]).add(key.following, noted);
    }
  }

  /** The field's number, or -1 when there are too many. One more than the most columns is kept, to be reported. */
  private addField(name: Text): i32 {
    if (this.fields.length > (this.depth > 0 ? MOST_FIELDS : MOST_COLUMNS)) return -1;
    const field = this.known().add(name);
    if (field === this.fields.length) this.fields.push(new Shape(this.depth + 1));
    return field;
  }

  private item(): Shape {
    if (!this.items) this.items = new Shape(this.depth + 1);
    return <Shape>this.items;
  }

  private known(): Keys {
    if (!this.keys) this.keys = new Keys();
    return <Keys>this.keys;
  }

  private type(): Type {
    const kinds = this.kinds & ~JsonKind.Null;
    const digits = this.whole + this.scale;
    if (kinds === 0 || kinds === JsonKind.String) return Type.text;
    if (kinds === JsonKind.Bool) return Type.bool;
    if (kinds === JsonKind.Integer) return Type.int64;
    if ((kinds & ~NUMBERS) === 0 && digits <= 38) return Type.decimal(digits <= 18 ? 18 : 38, this.scale);
    if (kinds === JsonKind.Array) return Type.list(this.item().type());
    const isStruct = kinds === JsonKind.Object && this.hasKeys && this.fields.length <= MOST_FIELDS;
    return isStruct ? Type.struct(this.fieldTypes()) : Type.json;
  }

  private fieldTypes(): Field[] {
    const fields: Field[] = [];
    for (let index = 0; index < this.fields.length; index++) {
      fields.push(new Field(this.known().names[index].toString(), this.fields[index].type()));
    }
    return fields;
  }
}
