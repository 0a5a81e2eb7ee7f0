import { Bytes, Text } from "./text";

export enum ValueKind {
  Nil,
  Bool,
  Integer,
  /** An integer above the range of `i64`. Read it as `<u64>value.integer`. */
  Unsigned,
  Float,
  Text,
  Bytes,
  List,
  Map,
}

/** Any MessagePack value, for documents and saved state. Reading it as another kind gives an empty value. */
@final
export class Value {
  integer: i64 = 0;
  /** Also set for integers. */
  float: f64 = 0;
  private content: Text | null = null;
  private children: Value[] | null = null;
  private names: string[] | null = null;

  constructor(readonly kind: ValueKind = ValueKind.Nil) {}

  static map(): Value {
    return new Value(ValueKind.Map);
  }

  static list(): Value {
    return new Value(ValueKind.List);
  }

  static bytes(bytes: Bytes): Value {
    const value = new Value(ValueKind.Bytes);
    value.content = bytes;
    return value;
  }

  /** Takes a bool, a number, a `string`, a `Text`, an object with `toValue()`, or an array of these. */
  static of<T>(from: T): Value {
    if (isFloat<T>()) {
      const value = new Value(ValueKind.Float);
      value.float = <f64>from;
      return value;
    } else if (isInteger<T>() || isBoolean<T>()) {
      const unsigned = !isSigned<T>() && <i64>from < 0;
      const value = new Value(isBoolean<T>() ? ValueKind.Bool : unsigned ? ValueKind.Unsigned : ValueKind.Integer);
      value.integer = <i64>from;
      value.float = <f64>from;
      return value;
    } else if (isString<T>() || from instanceof Text) {
      const value = new Value(ValueKind.Text);
      value.content = Text.from(from);
      return value;
    } else if (isArray<T>()) {
      const value = Value.list();
      for (let index = 0; index < from.length; index++) value.push(from[index]);
      return value;
    } else {
      return from.toValue();
    }
  }

  get isNil(): bool {
    return this.kind === ValueKind.Nil;
  }

  get bool(): bool {
    return this.integer !== 0;
  }

  /** The content of text or bytes. */
  get text(): Text {
    const content = this.content;
    return content ? content : Text.from("");
  }

  get string(): string {
    return this.text.toString();
  }

  get strings(): string[] {
    return this.items.map<string>((item: Value) => item.string);
  }

  /** The items of a list, or the values of a map. */
  get items(): Value[] {
    if (!this.children) this.children = [];
    return changetype<Value[]>(this.children);
  }

  get keys(): string[] {
    if (!this.names) this.names = [];
    return changetype<string[]>(this.names);
  }

  /** Nil where the map has no such key. */
  get(key: string): Value {
    const index = this.keys.indexOf(key);
    return index < 0 ? new Value() : this.items[index];
  }

  set<T>(key: string, item: T): Value {
    const index = this.keys.indexOf(key);
    if (index < 0) this.keys.push(key);
    this.items[index < 0 ? this.items.length : index] = Value.of(item);
    return this;
  }

  /** Like `set`, but leaves out `false` and what is empty, as documents do for their optional keys. */
  setIfAny<T>(key: string, item: T): Value {
    const value = Value.of(item);
    return value.bool || value.text.length > 0 || value.items.length > 0 ? this.set(key, value) : this;
  }

  /** The list or map under `key`, added if it is missing. */
  nested(key: string, kind: ValueKind): Value {
    if (this.get(key).isNil) this.set(key, new Value(kind));
    return this.get(key);
  }

  push<T>(item: T): Value {
    this.items.push(Value.of(item));
    return this;
  }

  toValue(): Value {
    return this;
  }
}
