import {
  BoolColumn,
  Column,
  DecimalColumn,
  Float64Column,
  Int32Column,
  Int64Column,
  TextColumn,
} from "../columns/column";
import { columnFor } from "../columns/factory";
import { Field, Type } from "../columns/type";
import { Value } from "../values/value";
import { Port } from "./port";
import { shape } from "./shape";

/**
 * An input of a step. While configuring, ask it for the columns to read: the plugin gets no others. The
 * host converts each to the type asked for, and rejects the rows that do not convert exactly.
 */
@final
export class Input extends Port {
  /** The columns that it offers. */
  fields: Field[] = [];
  connected: bool = false;
  /** The columns asked for, in order. */
  columns: Column[] = [];
  needs: Value = Value.list();
  /** `only` or `first` when the input is gathered. */
  gathering: string = "";
  private positions: Map<string, i32> = new Map<string, i32>();

  /** Any column, as the text that a CSV file would hold. */
  text(name: string): TextColumn {
    return <TextColumn>this.read(name, Type.text);
  }

  /** Any column, as JSON text. */
  json(name: string): TextColumn {
    return <TextColumn>this.read(name, Type.json);
  }

  bytes(name: string): TextColumn {
    return <TextColumn>this.read(name, Type.bytes);
  }

  /** Any numeric or text column, exactly. */
  number(name: string): DecimalColumn {
    const type = this.field(name).type;
    return <DecimalColumn>this.read(name, type.kind === "decimal" ? type : Type.number);
  }

  bool(name: string): BoolColumn {
    return <BoolColumn>this.read(name, Type.bool);
  }

  int32(name: string): Int32Column {
    return <Int32Column>this.read(name, Type.int32);
  }

  int64(name: string): Int64Column {
    return <Int64Column>this.read(name, Type.int64);
  }

  float64(name: string): Float64Column {
    return <Float64Column>this.read(name, Type.float64);
  }

  /** Days since 1970. */
  date(name: string): Int32Column {
    return <Int32Column>this.read(name, Type.date);
  }

  timestamp(name: string, unit: string = "us", zone: string = ""): Int64Column {
    return <Int64Column>this.read(name, Type.timestamp(unit, zone));
  }

  /** Handles of whole files, each good during its call. */
  file(name: string): Int32Column {
    return <Int32Column>this.read(name, Type.file);
  }

  /** A column as `type`, or else as it is. Cast the result to that type's class. */
  read(name: string, type: Type | null = null): Column {
    const field = this.find(name);
    const column = columnFor(type ? type : this.field(name).type);
    if (field) {
      const need = Value.map().set("column", name);
      this.needs.push(type ? need.set("as", <Type>type) : need);
      this.columns.push(column);
    } else if (name !== "" && this.connected) {
      // An empty name is a property that a form has yet to fill in.
      shape.issue(`Input "${this.name}" has no column "${name}".`, "unknown-column", "");
    }
    return column;
  }

  /** The column just asked for, as another type: it has the rows that did not convert so far, and else nulls. */
  otherwise(name: string, type: Type): Column {
    const column = this.read(name, type);
    if (this.find(name)) this.needs.items[this.needs.items.length - 1].set("otherwise", true);
    return column;
  }

  /** The column with this exact name, or the field of a struct that a path such as `a.b` names. */
  find(name: string): Field | null {
    return this.positions.has(name) ? this.fields[this.positions.get(name)] : findPath(this.fields, name);
  }

  /** Like `find`, for a name that a column property gave. In an unfinished form it gives a text field. */
  field(name: string): Field {
    const field = this.find(name);
    return field ? field : new Field(name, Type.text);
  }

  /** The column that holds the struct field with this path. For any other name, that name. */
  parentOf(path: string): string {
    for (let index = 0; !this.positions.has(path) && index < this.fields.length; index++) {
      if (findPath([this.fields[index]], path)) return this.fields[index].name;
    }
    return path;
  }

  /** Has the whole input come to `gather`, before any other input is streamed. */
  gatherOnly(): void {
    this.gathering = "only";
  }

  /** Has the whole input come to `gather` as a first pass, and then be streamed as usual. */
  gatherFirst(): void {
    this.gathering = "first";
  }

  reset(fields: Value): void {
    this.connected = !fields.isNil;
    this.fields = Field.listFrom(fields);
    this.columns = [];
    this.needs = Value.list();
    this.gathering = "";
    this.positions.clear();
    for (let index = 0; index < this.fields.length; index++) this.positions.set(this.fields[index].name, index);
  }
}

function findPath(fields: Field[], path: string): Field | null {
  for (let index = 0; index < fields.length; index++) {
    const field = fields[index];
    if (field.name === path) return field;
    if (field.type.kind !== "struct" || !path.startsWith(`${field.name}.`)) continue;
    const inner = findPath(field.type.fields, path.slice(field.name.length + 1));
    if (inner) return inner;
  }
  return null;
}
