// Changes of type: those that a use implies, and those that `cast` asks for.
import { UNITS_PER_SECOND } from "../../batch/convert/calendar.ts";
import { type ConvertOptions, converter } from "../../batch/convert/index.ts";
import { childTypes } from "../../batch/layout.ts";
import type { Type } from "../../batch/types.ts";
import { SluicewayError } from "../../support/errors.ts";
import { Mistake } from "../mistake.ts";
import type { ValueType } from "../syntax/tree.ts";
import { convertLiteral, intervalLiteral } from "./literals.ts";
import {
  apply,
  BOOL,
  constant,
  describe,
  FLOAT,
  integer,
  isExact,
  isFloat,
  isInteger,
  isNumeric,
  isOpen,
  isTextConstant,
  type Node,
  TEXT,
  TIMESTAMP,
  textOf,
  typeName,
} from "./node.ts";
import { spellingOf } from "./spelling.ts";

export const NO_INTERVALS = "no column holds an interval. For its seconds, write `epoch(…)`; or use `date_diff`.";

/** Whether a value may stand where this type is needed, with no `cast`. */
export function fits(node: Node, to: ValueType): boolean {
  if (to.kind === "interval" && node.type.kind !== "null") return isTextConstant(node) || node.type.kind === to.kind;
  return isOpen(node) || widens(node.type, to) || (node.type.kind === "text" && to.kind === "json");
}

function widens(from: ValueType, to: ValueType): boolean {
  if (from.kind === "null" || typeName(from) === typeName(to)) return true;
  if (isFloat(to)) return isNumeric(from);
  if (isExact(to)) return isInteger(from) || isExact(from);
  if (isInteger(to)) return isInteger(from) || from.kind === "number" || (from.kind === "decimal" && from.scale === 0);
  if (to.kind === "timestamp") return from.kind === "date" || from.kind === "timestamp";
  return from.kind === "list" && to.kind === "list" && widens(from.item, to.item);
}

/** The value as the type that its use needs. A row whose value would change is rejected. */
export function coerce(node: Node, to: ValueType): Node {
  if (fits(node, to)) return change(node, to, { exact: !isFloat(to) });
  const advice = to.kind === "interval" ? "Write `interval 3 day`." : `Write \`cast(… as ${castName(to)})\`.`;
  throw new Mistake(`this is ${describe(node)}, and ${typeName(to)} is needed. ${advice}`, node.at, "wrong-type");
}

function castName(type: ValueType): string {
  return type.kind === "number" ? "decimal(18,2)" : typeName(type);
}

/** What `cast` and `try_cast` do. Unlike `coerce`, it rounds. */
export function cast(node: Node, to: ValueType, lenient = false, options: ConvertOptions = {}): Node {
  const { type } = node;
  if (to.kind === "bool" && isNumeric(type)) return apply("<>:float", BOOL, coerce(node, FLOAT), constant(FLOAT, 0));
  let value = node;
  if (isInteger(to) && isExact(type)) value = apply("round:exact", { kind: "number" }, node, integer(0));
  if (isInteger(to) && isFloat(type) && lenient) value = apply("nearest", FLOAT, node);
  if (to.kind === "text" && node.untyped) return apply("same", TEXT, node);
  return change(value, to, options, lenient);
}

/** Any value as the text that a CSV file would hold. */
export function asText(node: Node): Node {
  return node.type.kind === "text" ? node : cast(node, TEXT);
}

function change(node: Node, to: ValueType, given: ConvertOptions, lenient = false): Node {
  const from = node.type;
  if (typeName(from) === typeName(to)) return node;
  if (from.kind === "null" || to.kind === "null") return retyped(node, to);
  if (to.kind === "interval") return intervalLiteral(textOf(node, "an interval"));
  if (from.kind === "interval")
    throw new Mistake("an interval has no other form. For its seconds, write `epoch(…)`.", node.at, "wrong-type");
  const options = { ...spellingOf(node), parse: from.kind === "text" || from.kind === "json", ...given };
  try {
    if (isTextConstant(node) && childTypes(to).length === 0) {
      const converted = convertLiteral(node.value, to, options);
      if (typeof converted !== "string") return converted;
      if (lenient) return constant(to, null);
      throw new Mistake(`"${node.value.slice(0, 60)}" ${converted}.`, node.at, "not-convertible");
    }
    const inSandbox = inPlace(node, to, options.exact === true, lenient);
    if (inSandbox) return inSandbox;
    // The evaluator sends no `number`, since no column holds one. Its text says the same.
    const sent = from.kind === "number" ? apply("text:exact", TEXT, node) : node;
    const conversion = { from: storable(sent.type), to, options, lenient };
    converter(conversion.from, to, options);
    return { op: "convert", type: to, args: [sent], conversion };
  } catch (error) {
    if (error instanceof SluicewayError) throw new Mistake(error.problems[0].message, node.at, error.code);
    throw error;
  }
}

/** The changes that involve no spelling, and so need not go to the host. */
function inPlace(node: Node, to: Type, exact: boolean, lenient: boolean): Node | undefined {
  const from = node.type;
  if (from.kind === "list" && to.kind === "list" && (from.item as ValueType).kind === "null") return retyped(node, to);
  if (from.kind === "int32" && to.kind === "int64") return retyped(node, to);
  if (isExact(from) && to.kind === "number") return retyped(node, to);
  if (isInteger(from) && (to.kind === "number" || to.kind === "float64")) {
    if (node.op !== "constant" || node.value === null) return apply(`${classOf(to)}:int`, to, node);
    return constant(to, to.kind === "number" ? String(node.value) : Number(node.value));
  }
  if (isExact(from) && to.kind === "float64") return apply("float:exact", to, node);
  if ((isInteger(from) || isExact(from)) && to.kind === "text") return apply(`text:${classOf(from)}`, to, node);
  if (lenient) return undefined;
  if (isNumeric(from) && isInteger(to)) {
    const whole = isInteger(from) ? node : apply(`int:${classOf(from)}`, to, node);
    return to.kind === "int32" ? apply("int32:int", to, whole) : whole;
  }
  if (from.kind === "timestamp" && !from.zone && from.unit === "us" && to.kind === "date" && !exact)
    return apply("date:timestamp", to, node);
  if ((isInteger(from) || isExact(from)) && to.kind === "decimal") {
    const value = change(node, { kind: "number" }, {});
    const isSafe = !exact || isInteger(from) || (from.kind === "decimal" && from.scale <= to.scale);
    if (isSafe) return apply("decimal:exact", to, value, integer(to.precision), integer(to.scale));
  }
  if (to.kind !== "timestamp") return undefined;
  const perSecond = UNITS_PER_SECOND[to.unit];
  if (from.kind === "date" && !to.zone) return apply("*:int", to, node, integer(86_400 * perSecond));
  if (from.kind !== "timestamp" || !from.zone !== !to.zone) return undefined;
  const factor = perSecond / UNITS_PER_SECOND[from.unit];
  return factor >= 1 ? apply("*:int", to, node, integer(factor)) : undefined;
}

function retyped(node: Node, type: ValueType): Node {
  return node.op === "constant" ? constant(type, node.value ?? null) : apply("same", type, node);
}

/** The nearest type that a column can have. */
export function storable(type: ValueType): Type {
  if (type.kind === "interval") throw new Mistake(NO_INTERVALS);
  if (type.kind === "null" || type.kind === "number") return TEXT;
  if (type.kind === "list") return { ...type, item: storable(type.item) };
  if (type.kind !== "struct") return type;
  return { ...type, fields: type.fields.map((field) => ({ ...field, type: storable(field.type) })) };
}

/** How the evaluator holds values of a type. Kernels that work on several have this after their name. */
export function classOf(type: ValueType): "int" | "float" | "exact" | "text" | "interval" {
  const { kind } = type;
  if (kind === "text" || kind === "bytes" || kind === "json") return "text";
  if (kind === "list" || kind === "struct" || kind === "map" || kind === "file")
    throw new Mistake(`values of type ${typeName(type)} cannot be compared.`, undefined, "wrong-type");
  return isExact(type) ? "exact" : isFloat(type) ? "float" : kind === "interval" ? kind : "int";
}

/** A date or timestamp in microseconds, in the zone that it has. Unless `exact`, nanoseconds are cut off. */
export function asTimestamp(node: Node, exact = false): Node {
  const { type } = node;
  if (type.kind === "timestamp") return change(node, { ...type, unit: "us" }, { exact });
  const zone = spellingOf(node)?.timeZone;
  const to: Type = zone ? { kind: "timestamp", unit: "us", zone } : TIMESTAMP;
  return fits(node, to) ? change(node, to, { exact }) : coerce(node, to);
}
