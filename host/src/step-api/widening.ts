// The type of a column that has different types in different files.
import { sameType } from "../batch/schema.ts";
import type { Field, Type } from "../batch/types.ts";

const MOST_DIGITS = 38;
const NUMBERS = ["int32", "int64", "decimal", "float32", "float64"];
const NESTED = ["list", "struct", "map", "json"];

export function isNumber({ kind }: Type): boolean {
  return NUMBERS.includes(kind);
}

/** Whether the other's values can go into the field's column with nothing lost. */
export function holds(field: Field, other: Field): boolean {
  if (field.type.kind === "text") return !NESTED.includes(other.type.kind);
  return sameType(widen(field, other).type, field.type);
}

/** The field, with a type that holds the values of both. */
export function widen(field: Field, other: Field): Field {
  if (sameType(field.type, other.type)) return field;
  const kinds = [field.type.kind, other.type.kind];
  const both = (...allowed: string[]): boolean => kinds.every((kind) => allowed.includes(kind));
  const as = (type: Type): Field => ({ ...field, type, untyped: undefined });
  if (both("int32", "int64")) return as({ kind: "int64" });
  if (both("float32", "float64", "int32")) return as({ kind: "float64" });
  if (both("int32", "int64", "decimal")) {
    const [own, others] = [digitsOf(field.type), digitsOf(other.type)];
    const scale = Math.max(own.scale, others.scale);
    const precision = Math.max(own.whole, others.whole) + scale;
    if (precision <= MOST_DIGITS) return as({ kind: "decimal", precision, scale });
  }
  // As within one JSON file, numbers stay numbers beside text.
  const mixed = both(...NUMBERS, "bool", "text");
  if (mixed || kinds.some((kind) => NESTED.includes(kind))) {
    const isScalar = [field, other].every(({ type, untyped }) => untyped || !NESTED.includes(type.kind));
    return { ...as({ kind: "json" }), untyped: isScalar || undefined };
  }
  return { ...field, type: { kind: "text" }, untyped: true };
}

function digitsOf(type: Type): { whole: number; scale: number } {
  if (type.kind === "decimal") return { whole: type.precision - type.scale, scale: type.scale };
  return { whole: type.kind === "int32" ? 10 : 19, scale: 0 };
}
