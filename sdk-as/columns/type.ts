import { Value } from "../values/value";

/** A column's type, as docs/batch-format.md lists them. */
@final
export class Type {
  static readonly bool: Type = new Type("bool");
  static readonly int32: Type = new Type("int32");
  static readonly int64: Type = new Type("int64");
  static readonly float32: Type = new Type("float32");
  static readonly float64: Type = new Type("float64");
  static readonly text: Type = new Type("text");
  static readonly json: Type = new Type("json");
  static readonly bytes: Type = new Type("bytes");
  static readonly date: Type = new Type("date");
  static readonly time: Type = new Type("time");
  /** Whatever number a column holds, exactly. It can be read and not made. */
  static readonly number: Type = new Type("number");
  /** A whole file. It can be read and not made. */
  static readonly file: Type = new Type("file");

  precision: i32 = 0;
  scale: i32 = 0;
  unit: string = "";
  /** Empty for a reading of a wall clock. */
  zone: string = "";
  /** A struct's fields, a list's `item`, or a map's `key` and `value`. */
  fields: Field[] = [];

  private constructor(readonly kind: string) {}

  static decimal(precision: i32, scale: i32): Type {
    const type = new Type("decimal");
    type.precision = precision;
    type.scale = scale;
    return type;
  }

  static timestamp(unit: string = "us", zone: string = ""): Type {
    const type = new Type("timestamp");
    type.unit = unit;
    type.zone = zone;
    return type;
  }

  static list(item: Type): Type {
    return Type.nested("list", [new Field("item", item)]);
  }

  static map(key: Type, value: Type): Type {
    return Type.nested("map", [new Field("key", key), new Field("value", value)]);
  }

  static struct(fields: Field[]): Type {
    return Type.nested("struct", fields);
  }

  static fromValue(value: Value): Type {
    const kind = value.get("kind").string;
    if (kind === "decimal") return Type.decimal(<i32>value.get("precision").integer, <i32>value.get("scale").integer);
    if (kind === "timestamp") return Type.timestamp(value.get("unit").string, value.get("zone").string);
    if (kind === "list") return Type.list(Type.fromValue(value.get("item")));
    if (kind === "map") return Type.map(Type.fromValue(value.get("key")), Type.fromValue(value.get("value")));
    return Type.nested(kind, Field.listFrom(value.get("fields")));
  }

  private static nested(kind: string, fields: Field[]): Type {
    const type = new Type(kind);
    type.fields = fields;
    return type;
  }

  get isFloat(): bool {
    return this.kind === "float32" || this.kind === "float64";
  }

  /** An integer or a decimal. */
  get isExact(): bool {
    return this.kind === "int32" || this.kind === "int64" || this.kind === "decimal" || this.kind === "number";
  }

  get isTemporal(): bool {
    return this.kind === "date" || this.kind === "time" || this.kind === "timestamp";
  }

  get isNested(): bool {
    return this.kind === "list" || this.kind === "map" || this.kind === "struct";
  }

  toValue(): Value {
    const value = Value.map().set("kind", this.kind);
    if (this.kind === "decimal") return value.set("precision", this.precision).set("scale", this.scale);
    if (this.kind === "struct") return value.set("fields", this.fields);
    for (let index = 0; index < this.fields.length; index++)
      value.set(this.fields[index].name, this.fields[index].type);
    return value.setIfAny("unit", this.unit).setIfAny("zone", this.zone);
  }
}

/** A column's name and type. */
@final
export class Field {
  tags: string[] = [];
  /** Untyped text that holds only numbers, each at a scale of its own. JSON has them as numbers. */
  numeric: bool = false;

  constructor(
    public name: string,
    public type: Type,
    /** Text as a file had it, which nobody has declared to be text: order it as numbers or times. */
    public untyped: bool = false,
  ) {}

  static listFrom(list: Value): Field[] {
    return list.items.map<Field>((value: Value) => {
      const field = new Field(value.get("name").string, Type.fromValue(value.get("type")), value.get("untyped").bool);
      field.tags = value.get("tags").strings;
      field.numeric = value.get("numeric").bool;
      return field;
    });
  }

  renamed(name: string): Field {
    const field = new Field(name, this.type, this.untyped);
    field.tags = this.tags.slice();
    field.numeric = this.numeric;
    return field;
  }

  toValue(): Value {
    const value = Value.map().set("name", this.name).set("type", this.type);
    return value.setIfAny("tags", this.tags).setIfAny("untyped", this.untyped).setIfAny("numeric", this.numeric);
  }
}
