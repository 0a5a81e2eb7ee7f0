import type { Type } from "../../batch/types.ts";
import { Mistake } from "../mistake.ts";
import type { ValueType } from "../syntax/tree.ts";
import { asTimestamp, cast, classOf, coerce } from "./convert.ts";
import { convertLiteral } from "./literals.ts";
import {
  apply,
  BOOL,
  constant,
  isExact,
  isOpen,
  isTextConstant,
  listOf,
  type Node,
  NUMBER,
  TIME,
  TIMESTAMP,
} from "./node.ts";
import { commonType } from "./unify.ts";

/** From this many constants on, `in` searches a sorted list. */
const LONG_LIST = 4;

/** `op` is one of `=`, `<>`, `<`, `<=`, `>` and `>=`. */
export function compare(op: string, left: Node, right: Node): Node {
  if (left.asInterval && right.type.kind === "interval") return compare(op, left.asInterval, right);
  if (right.asInterval && left.type.kind === "interval") return compare(op, left, right.asInterval);
  const orders = op !== "=" && op !== "<>";
  if (orders && hasUnknownOrder([left, right])) return orderByValue(op, left, right);
  const values = comparable([left, right], orders);
  if (op.startsWith(">")) values.reverse();
  return apply(`${op.replace(">", op === "<>" ? ">" : "<")}:${classOf(values[0].type)}`, BOOL, ...values);
}

/** The values in one type that loses nothing of any. */
export function comparable(nodes: Node[], orders: boolean): Node[] {
  let type = orders && nodes.every(isOpen) ? orderOfText(nodes) : commonType(nodes);
  if (isExact(type)) type = NUMBER;
  const text = nodes.find((node) => node.untyped || node.type.kind === "json");
  // The text may have a time of day, or a zone that its step gave it.
  const isWallClock = type.kind === "date" || (type.kind === "timestamp" && !type.zone && type.unit !== "ns");
  if (text && isWallClock) type = asTimestamp(text).type;
  else if (type.kind === "timestamp" && type.unit !== "ns" && nodes.some(isOpen)) type = { ...type, unit: "us" };
  return nodes.map((node) => coerce(node, type));
}

/** Nothing but untyped text says whether these are numbers or times. */
export function hasUnknownOrder(nodes: Node[]): boolean {
  return nodes.every((node) => node.op !== "constant" && isOpen(node) && node.type.kind !== "null");
}

/** Untyped text is ordered as what the constant beside it spells, since as text 10 would come before 9. */
function orderOfText(nodes: Node[]): ValueType {
  const literal = nodes.find(isTextConstant);
  if (!literal || nodes.every(({ op }) => op === "constant")) return commonType(nodes);
  const spells = (type: Type): boolean => typeof convertLiteral(literal.value, type, { exact: true }) !== "string";
  const type = [NUMBER, TIMESTAMP, TIME].find(spells);
  if (type) return type;
  const advice = "To order text by its letters, write `::text` after the column.";
  throw new Mistake(
    `"${literal.value.slice(0, 60)}" is neither a number nor a time. ${advice}`,
    literal.at,
    "wrong-type",
  );
}

/** Each row by itself: as numbers if both are, else as timestamps, else as times of day. */
function orderByValue(op: string, left: Node, right: Node): Node {
  const tryAs = (type: ValueType): Node =>
    compare(op, cast(left, type, true, { exact: true }), cast(right, type, true, { exact: true }));
  const attempts = [NUMBER, asTimestamp(left).type, TIME].map(tryAs);
  return apply("coalesce", BOOL, ...attempts, apply("unordered", BOOL, left, right));
}

export function isIn(value: Node, items: Node[]): Node {
  if (items.length === 0) throw new Mistake("`in` needs at least one value.");
  const [subject, ...others] = comparable([value, ...items], false);
  const kind = classOf(subject.type);
  const known = others.filter((item) => item.op === "constant" && item.value !== null && kind !== "interval");
  const equals = (item: Node): Node => apply(`=:${kind}`, BOOL, subject, item);
  if (known.length < LONG_LIST) return { op: "or", type: BOOL, args: others.map(equals) };
  const listed = new Set(known);
  const list = constant(
    listOf(subject.type),
    known.map((item) => item.value ?? null),
  );
  const rest = others.filter((item) => !listed.has(item)).map(equals);
  return {
    op: "or",
    type: BOOL,
    args: [apply(`in:${kind}`, BOOL, subject, apply(`sort in place:${kind}`, list.type, list)), ...rest],
  };
}
