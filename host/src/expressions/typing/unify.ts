// Finds the one type that several values are brought to: the branches of a `case`, or the sides of a comparison.
import { UNITS_PER_SECOND } from "../../batch/convert/calendar.ts";
import type { Type } from "../../batch/types.ts";
import { Mistake } from "../mistake.ts";
import type { ValueType } from "../syntax/tree.ts";
import { coerce } from "./convert.ts";
import {
  decimal,
  FLOAT,
  INT,
  isFloat,
  isInteger,
  isNumeric,
  isOpen,
  isTextConstant,
  JSON_TYPE,
  listOf,
  type Node,
  NUMBER,
  TEXT,
  typeName,
} from "./node.ts";

export interface Unified {
  type: ValueType;
  values: Node[];
  /** Set where the result is still text as a file had it. */
  untyped?: Node["untyped"];
}

export function unify(nodes: Node[]): Unified {
  const type = commonType(nodes);
  const values = nodes.map((node) => coerce(node, type));
  const texts = values.filter(({ op }) => op !== "constant");
  const spelling = JSON.stringify(texts[0]?.untyped);
  const isAlike = texts.every(({ untyped }) => JSON.stringify(untyped) === spelling);
  return { type, values, untyped: isAlike ? texts[0]?.untyped : undefined };
}

export function commonType(nodes: Node[]): ValueType {
  const typed = nodes.filter((node) => !isOpen(node));
  if (typed.length === 0) {
    const known = nodes.filter(({ type }) => type.kind !== "null");
    if (known.length === 0) return { kind: "null" };
    return known.every(({ type }) => type.kind === "json") ? JSON_TYPE : TEXT;
  }
  let common = typed[0].type;
  for (const { type, at } of typed) {
    const both = wider(common, type);
    if (!both) {
      const message = `this is ${typeName(type)}, which does not go with ${typeName(common)}. Use \`cast\` on one.`;
      throw new Mistake(message, at, "wrong-type");
    }
    common = both;
  }
  // Text may spell a finer number than those beside it.
  const hasText = nodes.some((node) => isOpen(node) && node.type.kind !== "null");
  if (hasText && isNumeric(common)) return isFloat(common) ? FLOAT : NUMBER;
  const hasClock = nodes.some((node) => isTextConstant(node) && node.value.includes(":"));
  return common.kind === "date" && hasClock ? { kind: "timestamp", unit: "us" } : common;
}

function wider(a: ValueType, b: ValueType): ValueType | undefined {
  if (b.kind === "null" || typeName(a) === typeName(b)) return a;
  if (a.kind === "null") return b;
  if (isNumeric(a) && isNumeric(b)) {
    if (isFloat(a) || isFloat(b)) return FLOAT;
    if (isInteger(a) && isInteger(b)) return INT;
    return a.kind === "number" || b.kind === "number" ? NUMBER : decimal(Math.max(scaleOf(a), scaleOf(b)));
  }
  if (a.kind === "date" && b.kind === "timestamp") return b;
  if (a.kind === "timestamp" && b.kind === "date") return a;
  if (a.kind === "timestamp" && b.kind === "timestamp") {
    const zone = a.zone ?? b.zone;
    const unit = UNITS_PER_SECOND[a.unit] > UNITS_PER_SECOND[b.unit] ? a.unit : b.unit;
    return { kind: "timestamp", unit, ...(zone && { zone }) } as Type;
  }
  const item = a.kind === "list" && b.kind === "list" && wider(a.item, b.item);
  return item ? listOf(item) : undefined;
}

export function scaleOf(type: ValueType): number {
  return type.kind === "decimal" ? type.scale : 0;
}
