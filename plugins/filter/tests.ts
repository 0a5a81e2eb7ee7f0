// Chooses how to compare from the column's type, and asks the host for the column in the form that suits.
import {
  Cells,
  Column,
  compare,
  Decimal,
  DecimalColumn,
  Float32Column,
  Float64Column,
  Input,
  Int32Column,
  Int64Column,
  Moment,
  Property,
  SECONDS_A_DAY,
  Text,
  TextColumn,
  Type,
} from "sluiceway/sdk";

/** By itself, passes no value. */
export class Test {
  constructor(readonly column: Column) {}

  /** The row is not null. */
  passes(_row: i32): bool {
    return false;
  }
}

export function testFor(input: Input, name: string, op: string, value: Property<string[]>): Test {
  const field = input.field(name);
  const type = field.type;
  if (op === "is-null" || value.value.length === 0) return new Test(input.read(name));
  if (op === "contains") return new Contains(input.text(name), Text.from(value.value[0]));

  const orders = op.startsWith("<") || op.startsWith(">");
  if (type.isFloat) return floatTest(input.read(name), op, value);
  if (type.isExact) return numberTest(input.number(name), op, value);
  if (type.isTemporal) return timeTest(input, name, type, op, value);
  if (field.untyped && orders) {
    if (Decimal.parse(value.value[0]).isValid) return numberTest(input.number(name), op, value);
    const moment = Moment.parse(value.value[0]);
    if (moment) return timeTest(input, name, typeFor(moment), op, value);
    const advice = `To order "${name}" as text, declare it so with \`types\` or \`cast\`.`;
    value.issue(`"${value.value[0]}" is neither a number nor an ISO 8601 time. ${advice}`);
  }
  const texts = value.value.map<Text>((text: string) => Text.from(text));
  return new Comparison<TextColumn, Text>(input.text(name), op, texts);
}

function numberTest(column: DecimalColumn, op: string, value: Property<string[]>): Test {
  const numbers: Decimal[] = [];
  for (let index = 0; index < value.value.length; index++) {
    const number = Decimal.parse(value.value[index]);
    if (number.isValid) numbers.push(number);
    else value.issue(`"${value.value[index]}" is not a number of at most 38 digits.`);
  }
  return new Comparison<DecimalColumn, Decimal>(column, op, numbers);
}

function floatTest(column: Column, op: string, value: Property<string[]>): Test {
  const numbers: f64[] = [];
  for (let index = 0; index < value.value.length; index++) {
    const text = value.value[index].trim();
    const mantissa = text.toLowerCase().split("e")[0];
    if (Decimal.parse(mantissa).isValid || mantissa.endsWith("infinity") || text === "NaN")
      numbers.push(parseFloat(text));
    else value.issue(`"${text}" is not a number.`);
  }
  if (column.type.kind === "float64") return new Comparison<Float64Column, f64>(<Float64Column>column, op, numbers);
  const singles = numbers.map<f32>((number: f64) => <f32>number);
  return new Comparison<Float32Column, f32>(<Float32Column>column, op, singles);
}

function typeFor(moment: Moment): Type {
  if (!moment.hasDate) return Type.time;
  return Type.timestamp(moment.seconds.scale > 6 ? "ns" : "us", moment.hasOffset ? "UTC" : "");
}

function timeTest(input: Input, name: string, type: Type, op: string, value: Property<string[]>): Test {
  const seconds: Decimal[] = [];
  for (let index = 0; index < value.value.length; index++) {
    const text = value.value[index];
    const moment = Moment.parse(text);
    if (!moment || moment.hasDate === (type.kind === "time")) {
      value.issue(`"${text}" is not a ${type.kind} such as ${type.kind === "time" ? "13:05:09" : "2024-02-29"}.`);
    } else if (moment.hasOffset && type.zone === "") {
      value.issue(`"${name}" has no time zone, so "${text}" cannot have an offset.`);
    } else if (!moment.hasOffset && type.zone !== "" && type.zone !== "UTC") {
      value.issue(`"${name}" has a time zone, so "${text}" needs a time with an offset such as Z or +01:00.`);
    } else {
      seconds.push(moment.seconds);
    }
  }
  return new Comparison<Seconds, Decimal>(new Seconds(input.read(name, type)), op, seconds);
}

/** Shows dates, times and timestamps of any unit as exact seconds. */
class Seconds {
  private isDate: bool;
  private scale: i32;

  constructor(readonly column: Column) {
    this.isDate = column.type.kind === "date";
    this.scale = column.type.kind === "time" ? 9 : 3 * ["s", "ms", "us", "ns"].indexOf(column.type.unit);
  }

  get(row: i32): Decimal {
    if (this.isDate) return Decimal.of(<i64>(<Int32Column>this.column).get(row) * SECONDS_A_DAY);
    return Decimal.of((<Int64Column>this.column).get(row), this.scale);
  }
}

class Contains extends Test {
  constructor(
    private texts: TextColumn,
    private part: Text,
  ) {
    super(texts);
  }

  passes(row: i32): bool {
    return this.texts.get(row).includes(this.part);
  }
}

/** Looks for a row's value among sorted ones, so a long `in` list costs little more than one value. */
class Comparison<C extends Cells<T>, T> extends Test {
  private below: bool;
  private equal: bool;
  private above: bool;

  constructor(
    private cells: C,
    op: string,
    private values: T[],
  ) {
    super(columnOf(cells));
    this.values = values.sort((a: T, b: T) => compare(a, b));
    this.below = op.startsWith("<") || op === "not-equals";
    this.above = op.startsWith(">") || op === "not-equals";
    this.equal = op.endsWith("=") || op === "equals" || op === "in";
  }

  passes(row: i32): bool {
    const cell = this.cells.get(row);
    let order = 0;
    for (let low = 0, high = this.values.length; low < high; ) {
      const middle = (low + high) >> 1;
      order = compare<T>(cell, this.values[middle]);
      if (order === 0) return this.equal;
      if (order < 0) high = middle;
      else low = middle + 1;
    }
    return order < 0 ? this.below : this.above;
  }
}

function columnOf<C>(cells: C): Column {
  if (cells instanceof Seconds) return cells.column;
  else return <Column>cells;
}
