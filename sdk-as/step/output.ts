import {
  BoolBuilder,
  Builder,
  DecimalBuilder,
  Float64Builder,
  Int32Builder,
  Int64Builder,
  TextBuilder,
} from "../columns/builder";
import { builderFor } from "../columns/factory";
import { Field, Type } from "../columns/type";
import { MOST_DIGITS } from "../values/decimal";
import { Encoder } from "../values/msgpack";
import { Value, ValueKind } from "../values/value";
import { Writer } from "../values/writer";
import { Input } from "./input";
import { Port } from "./port";

export enum Style {
  None,
  Info,
  Success,
  Warning,
  Error,
}

/** The styles of one output column's cells. */
@final
export class Styles {
  readonly cells: Writer = new Writer();

  constructor(readonly column: string) {}

  set(row: i32, style: Style): void {
    assert(row >= 0, "A row cannot be negative.");
    this.cells.fill(0, row + 1 - this.cells.length);
    store<u8>(this.cells.start + row, style);
  }
}

/**
 * An output of a step. While configuring, ask it for a builder for each column to make; one with the name of
 * an input column takes its place. A transform's output has the rows and the other columns of the first
 * input, unless `chooseRows` or `newTable` says otherwise.
 */
@final
export class Output extends Port {
  fields: Field[] = [];
  builders: Builder[] = [];
  /** The rows added in this call. */
  rows: i32 = 0;
  private carried: Input | null = null;
  private chosen: bool = false;
  private selection: Writer = new Writer();
  private styled: Styles[] = [];
  private document: Value = Value.map();

  text(name: string): TextBuilder {
    return <TextBuilder>this.make(new Field(name, Type.text));
  }

  json(name: string): TextBuilder {
    return <TextBuilder>this.make(new Field(name, Type.json));
  }

  bytes(name: string): TextBuilder {
    return <TextBuilder>this.make(new Field(name, Type.bytes));
  }

  bool(name: string): BoolBuilder {
    return <BoolBuilder>this.make(new Field(name, Type.bool));
  }

  int32(name: string): Int32Builder {
    return <Int32Builder>this.make(new Field(name, Type.int32));
  }

  int64(name: string): Int64Builder {
    return <Int64Builder>this.make(new Field(name, Type.int64));
  }

  float64(name: string): Float64Builder {
    return <Float64Builder>this.make(new Field(name, Type.float64));
  }

  decimal(name: string, scale: i32, precision: i32 = MOST_DIGITS): DecimalBuilder {
    return <DecimalBuilder>this.make(new Field(name, Type.decimal(precision, scale)));
  }

  date(name: string): Int32Builder {
    return <Int32Builder>this.make(new Field(name, Type.date));
  }

  timestamp(name: string, unit: string = "us", zone: string = ""): Int64Builder {
    return <Int64Builder>this.make(new Field(name, Type.timestamp(unit, zone)));
  }

  /** A column of any type. Cast the result to that type's class. */
  make(field: Field): Builder {
    const builder = builderFor(field.type);
    // An empty name is a property that a form has yet to fill in.
    if (field.name === "") return builder;
    this.fields.push(field);
    this.builders.push(builder);
    return builder;
  }

  /** For styling the cells of a column, made or carried. */
  styles(column: string): Styles {
    this.styled.push(new Styles(column));
    return this.styled[this.styled.length - 1];
  }

  /** Carries the columns of this input in place of the first's. */
  carry(input: Input): Output {
    this.carried = input;
    return this;
  }

  /** Carries only the columns named this way, in this order. `input.fields` lacks those that the grant denies. */
  keep(column: string, name: string = ""): Output {
    this.document.nested("keep", ValueKind.List).push(Value.map().set("column", column).setIfAny("name", name));
    return this;
  }

  drop(column: string): Output {
    this.document.nested("drop", ValueKind.List).push(column);
    return this;
  }

  /** Carries a column under a new name, and the others as they are. */
  rename(column: string, name: string): Output {
    this.document.nested("rename", ValueKind.List).push(Value.map().set("column", column).set("name", name));
    return this;
  }

  /** Carries only this many columns, from the left. */
  first(count: i32): Output {
    this.document.set("first", count);
    return this;
  }

  /** It has only the rows that `add(row)` names: any number for each input row, in any order. */
  chooseRows(): Output {
    this.chosen = true;
    return this;
  }

  /** It carries nothing, and has only the rows that `add()` starts. */
  newTable(): Output {
    this.carried = null;
    return this;
  }

  /** Adds a row that carries the input's row `from`, and returns the row to set in the builders. */
  @inline
  add(from: i32 = -1): i32 {
    if (this.carried) {
      if (!this.chosen || from < 0) throw new Error("Call `chooseRows` and `add(row)`, or `newTable` and `add()`.");
      this.selection.put<i32>(from);
    }
    return this.rows++;
  }

  reset(carried: Input | null): void {
    this.fields = [];
    this.builders = [];
    this.styled = [];
    this.document = Value.map();
    this.carried = carried;
    this.chosen = false;
  }

  shape(): Value {
    const carried = this.carried;
    if (carried) this.document.set("input", carried.name);
    return this.document.setIfAny("columns", this.fields);
  }

  /** Readies it for a call that brings `rows` rows of `input`. */
  begin(input: Input | null, rows: i32): void {
    this.rows = input !== null && input === this.carried && !this.chosen ? rows : 0;
    this.selection.clear();
    for (let index = 0; index < this.builders.length; index++) this.builders[index].clear();
    for (let index = 0; index < this.styled.length; index++) this.styled[index].cells.clear();
  }

  encode(out: Encoder, port: i32): void {
    const selects = this.chosen && this.carried !== null;
    out.map(3 + i32(selects) + i32(this.styled.length > 0));
    out.text("port").integer(port).text("rows").integer(this.rows);
    if (selects) out.text("select").bufferList(this.selection);
    out.text("buffers").beginBuffers();
    for (let index = 0; index < this.builders.length; index++) this.builders[index].encode(out, this.rows);
    out.endBuffers();
    if (this.styled.length) out.text("styles").map(this.styled.length);
    for (let index = 0; index < this.styled.length; index++) {
      const cells = this.styled[index].cells;
      out.text(this.styled[index].column).bytes(cells.fill(0, this.rows - cells.length).toText());
    }
  }
}
