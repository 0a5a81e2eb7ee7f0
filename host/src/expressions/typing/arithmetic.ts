// The operators + - * / // % and the sign, on numbers and on times.
import { Mistake } from "../mistake.ts";
import { asTimestamp, classOf, coerce } from "./convert.ts";
import {
  apply,
  constant,
  DATE,
  decimal,
  describe,
  FLOAT,
  INT,
  INTERVAL,
  integer,
  isFloat,
  isInteger,
  isNumeric,
  isOpen,
  isTextConstant,
  type Node,
  NULL,
  NUMBER,
  TEXT,
  TIME,
  TIMESTAMP,
} from "./node.ts";
import { scaleOf, unify } from "./unify.ts";

const TIME_KINDS = ["date", "time", "timestamp", "interval"];

/** A value as an int64, a float64, a decimal or, from text, whatever number it spells. */
export function asNumeric(node: Node): Node {
  const { type } = node;
  if (isInteger(type) || type.kind === "null") return coerce(node, INT);
  if (isFloat(type)) return coerce(node, FLOAT);
  return isNumeric(type) ? node : coerce(node, NUMBER);
}

export function arithmetic(op: string, left: Node, right: Node): Node {
  if ([left, right].some(({ type }) => TIME_KINDS.includes(type.kind))) return timeArithmetic(op, left, right);
  if (op === "//") return apply("//:int", INT, coerce(left, INT), coerce(right, INT));
  const [a, b] = [asNumeric(left), asNumeric(right)];
  if (op === "/" || isFloat(a.type) || isFloat(b.type))
    return apply(`${op}:float`, FLOAT, coerce(a, FLOAT), coerce(b, FLOAT));
  if (isInteger(a.type) && isInteger(b.type)) return apply(`${op}:int`, INT, a, b);
  const scales = [scaleOf(a.type), scaleOf(b.type)];
  const isOfText = a.type.kind === "number" || b.type.kind === "number";
  const type = isOfText ? NUMBER : decimal(op === "*" ? scales[0] + scales[1] : Math.max(...scales));
  const exact = apply(`${op}:exact`, type, coerce(a, NUMBER), coerce(b, NUMBER));
  if (op !== "-" || !left.untyped || !right.untyped) return exact;
  return { ...exact, asInterval: timeArithmetic(op, asTimestamp(left, true), asTimestamp(right, true)) };
}

export function negate(node: Node): Node {
  if (node.type.kind === "interval") return apply("*:interval", INTERVAL, node, integer(-1));
  const value = asNumeric(node);
  return apply(`negate:${classOf(value.type)}`, value.type, value);
}

/** The name of the zone whose clocks a timestamp is shown on. Empty for a reading of a wall clock. */
export function zoneOf({ type }: Node): Node {
  return apply("zone", TEXT, constant(TEXT, (type.kind === "timestamp" && type.zone) || ""));
}

function timeArithmetic(op: string, left: Node, right: Node): Node {
  const [a, b] = [left.type.kind, right.type.kind];
  const isCount = (node: Node): boolean => isInteger(node.type) || node.type.kind === "number" || isOpen(node);
  const isMoment = (node: Node): boolean => ["date", "timestamp"].includes(node.type.kind) || isOpen(node);
  if (a === "null" || b === "null") return NULL;
  if (op === "*" && a === "interval" && isCount(right)) return apply("*:interval", INTERVAL, left, coerce(right, INT));
  if (op === "*" && b === "interval" && isCount(left)) return timeArithmetic(op, right, left);
  if ((op === "+" || op === "-") && b === "interval") {
    const step = op === "-" ? negate(right) : right;
    if (a === "interval") return apply("+:interval", INTERVAL, left, step);
    if (a === "time") return apply("time+interval", TIME, left, step);
    const start = asTimestamp(left, true);
    return apply("timestamp+interval", start.type, start, step, zoneOf(start));
  }
  if (op === "+") {
    if (a === "interval" || (b === "date" && a !== "date")) return timeArithmetic(op, right, left);
    if (a === "date" && b === "time") return apply("date+time", TIMESTAMP, left, right);
    if (a === "date" && isCount(right)) return apply("date+days", DATE, left, coerce(right, INT));
    if (a === "timestamp" && isTextConstant(right)) return timeArithmetic(op, left, coerce(right, INTERVAL));
  }
  if (op === "-") {
    if (a === "date" && isCount(right) && !isOpen(right))
      return apply("date+days", DATE, left, negate(coerce(right, INT)));
    if (isMoment(left) && isMoment(right)) {
      const { type, values } = unify([left, right]);
      if (type.kind === "date") return apply("-:int", INT, ...values);
      const [end, start] = values.map((value) => asTimestamp(value, true));
      return apply("timestamp-timestamp", INTERVAL, end, start);
    }
  }
  const advice = "To move a time, add an interval such as `interval 3 day`.";
  throw new Mistake(
    `there is no \`${op}\` for ${describe(left)} and ${describe(right)}. ${advice}`,
    undefined,
    "wrong-type",
  );
}
