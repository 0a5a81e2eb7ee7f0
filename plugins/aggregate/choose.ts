// Turns an entry of `values` into the measure that suits its function and its column's type.
import {
  Cells,
  Column,
  Decimal,
  DecimalColumn,
  Field,
  Float32Column,
  Float64Column,
  Int32Column,
  Int64Column,
  Properties,
  Property,
  Role,
  Text,
  TextColumn,
  Type,
  Value,
} from "sluiceway/sdk";
import { callable, Signature } from "sluiceway/sdk/calls";
import { Quantities } from "sluiceway/sdk/std/quantities";
import { Called } from "./called";
import { ExactSum } from "./exact-sum";
import { FloatSum } from "./float-sum";
import { Join } from "./join";
import { Count, Measure } from "./measure";
import { Pick, Places } from "./pick";

const BUILT_IN = ["sum", "avg", "min", "max", "count", "first", "last", "join"];
const AVERAGE_SCALE = 10;

const entry = new Properties();
const fn = entry.text("fn", `One of ${BUILT_IN.join(", ")}, or a function of a plugin.`).required();
const column = entry.columns("column", "Its column, or for a plugin's function one for each argument.");
const delimiter = entry.text("delimiter", "For `join`: what goes between the values.").default(",");
const scale = entry.integer("scale", "For an exact `avg`: digits after the point, by default 10.").min(0).max(38);

export const fields = new Properties().record("", "", entry);

/** Null after reporting an issue. */
export function measureFor(step: Role, values: Property<Value>, name: string): Measure | null {
  const record = values.value.get(name);
  const chosen = fn.of(record);
  const columns = column.of(record);
  const signatures = callable(step).filter((signature: Signature) => signature.aggregate);
  const known = BUILT_IN.concat(signatures.map<string>((signature: Signature) => signature.name));
  const index = known.indexOf(chosen);
  if (index < 0) {
    const advice = `Choose from ${known.join(", ")}, or list its plugin under \`functions\`.`;
    values.issue(`"${name}": there is no function "${chosen}". ${advice}`, "unknown-function");
    return null;
  }

  if (chosen === "count" && columns.length === 0) return new Count(null, step.output.int64(name));
  const signature: Signature | null = index < BUILT_IN.length ? null : signatures[index - BUILT_IN.length];
  const wanted = signature ? signature.parameters.length : 1;
  if (columns.length !== wanted) {
    values.issue(`"${name}": ${chosen} needs ${wanted === 1 ? "one column" : `${wanted} columns`} in \`column\`.`);
    return null;
  }
  if (signature) return called(step, signature, columns, name);

  const from = columns[0];
  const type = step.input.field(from).type;
  if (chosen === "count") return new Count(step.input.read(from), step.output.int64(name));
  if (chosen === "join")
    return new Join(step.input.text(from), step.output.text(name), Text.from(delimiter.of(record)));
  if (chosen === "first" || chosen === "last") {
    return pick<Places, i64>(step, new Places(), chosen === "last", from, name);
  }
  if (chosen === "min" || chosen === "max") {
    if (!type.isNested) return extreme(step, chosen === "max", from, name);
  } else if (type.isFloat) {
    return new FloatSum(step.input.float64(from), step.output.float64(name), chosen === "avg");
  } else if (type.isExact || type.kind === "text" || type.kind === "json") {
    const digits = record.get(scale.name).isNil ? max(type.scale, AVERAGE_SCALE) : scale.of(record);
    return exactSum(step, chosen === "avg" ? digits : -1, from, name);
  }
  values.issue(`"${name}": ${chosen} does not work on "${from}", which is a ${type.kind}.`);
  return null;
}

function exactSum(step: Role, averageScale: i32, from: string, name: string): Measure {
  const type = step.input.field(from).type;
  let result = new Field(name, Type.decimal(38, averageScale < 0 ? type.scale : averageScale));
  if (type.kind === "int32" && averageScale < 0) result.type = Type.int64;
  // Numbers in text have no common scale, and taking one would let a row change how other groups' sums are written.
  if (!type.isExact) {
    result = new Field(name, Type.text, true);
    result.numeric = true;
  }
  return new ExactSum(name, step.input.number(from), step.output.make(result), averageScale);
}

function extreme(step: Role, highest: bool, from: string, name: string): Measure {
  const input = step.input;
  const field = input.field(from);
  const kind = field.type.kind;
  if (field.untyped) return pick<Quantities, Decimal>(step, new Quantities(input, from), highest, from, name);
  if (kind === "decimal") return pick<DecimalColumn, Decimal>(step, input.number(from), highest, from, name);
  if (kind === "int32" || kind === "date") return byValue<Int32Column, i32>(step, highest, from, name);
  if (kind === "int64" || field.type.isTemporal) return byValue<Int64Column, i64>(step, highest, from, name);
  if (kind === "float32") return byValue<Float32Column, f32>(step, highest, from, name);
  if (kind === "float64") return byValue<Float64Column, f64>(step, highest, from, name);
  return pick<TextColumn, Text>(step, kind === "bytes" ? input.bytes(from) : input.text(from), highest, from, name);
}

function byValue<C extends Cells<T>, T>(step: Role, highest: bool, from: string, name: string): Measure {
  return pick<C, T>(step, <C>step.input.read(from), highest, from, name);
}

function pick<Ranks extends Cells<T>, T>(step: Role, ranks: Ranks, highest: bool, from: string, name: string): Measure {
  const results = step.output.make(step.input.field(from).renamed(name));
  return new Pick<Ranks, T>(from, ranks, highest ? 1 : -1, step.input.read(from), results);
}

function called(step: Role, signature: Signature, names: string[], name: string): Measure {
  const columns: Column[] = [];
  for (let index = 0; index < names.length; index++)
    columns.push(step.input.read(names[index], signature.parameters[index]));
  return new Called(signature, columns, step.output.make(new Field(name, signature.returns)));
}
