// An expression once it has types: a graph of operations that the evaluator knows by name.
import { formatType } from "../../batch/schema.ts";
import type { Type } from "../../batch/types.ts";
import type { Value } from "../../contract/documents.ts";
import type { Spelling } from "../../step-api/columns.ts";
import { Mistake } from "../mistake.ts";
import type { PlannedConversion } from "../services.ts";
import type { ValueType } from "../syntax/tree.ts";

export interface Node {
  /** A kernel of plugins/evaluator/kernels, or one of the forms in plugins/evaluator/program.ts. `same` changes
   * only the type, and `made` is a column that an earlier expression set. */
  op: string;
  type: ValueType;
  args: Node[];
  /** A constant's value, a column's name, or the index of a plugin's function. */
  value?: Value;
  /** For `convert`. A row that does not convert is null if `lenient`, and otherwise rejected. */
  conversion?: PlannedConversion & { lenient: boolean };
  /** Text as a file had it, which takes the type that its use needs. So does a constant text. */
  untyped?: Spelling;
  /** For a column of text that is not untyped. `spellingOf` gives that of any node. */
  spelling?: Spelling;
  /** What the difference of two untyped texts means where an interval is needed. */
  asInterval?: Node;
  /** Where it was written. */
  at?: number;
}

export const BOOL: Type = { kind: "bool" };
export const INT: Type = { kind: "int64" };
export const FLOAT: Type = { kind: "float64" };
export const NUMBER: Type = { kind: "number" };
export const TEXT: Type = { kind: "text" };
export const BYTES: Type = { kind: "bytes" };
export const JSON_TYPE: Type = { kind: "json" };
export const DATE: Type = { kind: "date" };
export const TIME: Type = { kind: "time" };
export const TIMESTAMP: Type = { kind: "timestamp", unit: "us" };
export const INTERVAL: ValueType = { kind: "interval" };
export const NULL: Node = { op: "constant", type: { kind: "null" }, args: [], value: null };

export function apply(op: string, type: ValueType, ...args: Node[]): Node {
  return { op, type, args };
}

/** Whole numbers, decimals and times are given in digits, so that none is lost on the way. */
export function constant(type: ValueType, value: Value): Node {
  return { op: "constant", type, args: [], value };
}

export function integer(value: number | bigint): Node {
  return constant(INT, String(value));
}

export function decimal(scale: number): Type {
  if (scale > 38) throw new Mistake("the result would have over 38 digits after the point. Round an operand first.");
  return { kind: "decimal", precision: 38, scale };
}

export function listOf(item: ValueType): Type {
  if (item.kind === "interval") throw new Mistake("a list cannot hold intervals.");
  return { kind: "list", item: item as Type };
}

export function isTextConstant(node: Node): node is Node & { value: string } {
  return node.op === "constant" && node.type.kind === "text" && node.value !== null;
}

/** Whether its type is left to its use. */
export function isOpen(node: Node): boolean {
  return node.untyped !== undefined || isTextConstant(node) || node.type.kind === "json" || node.type.kind === "null";
}

export function isInteger({ kind }: ValueType): boolean {
  return kind === "int32" || kind === "int64";
}

export function isExact({ kind }: ValueType): boolean {
  return kind === "decimal" || kind === "number";
}

export function isFloat({ kind }: ValueType): boolean {
  return kind === "float32" || kind === "float64";
}

export function isNumeric(type: ValueType): boolean {
  return isInteger(type) || isExact(type) || isFloat(type);
}

/** The text of an argument that must be known before the run. */
export function textOf(node: Node, what: string): string {
  if (isTextConstant(node)) return node.value;
  throw new Mistake(`${what} must be a text in single quotes, or a parameter.`, node.at);
}

export function typeName(type: ValueType): string {
  return formatType(type as Type);
}

export function describe(node: Node): string {
  return node.untyped ? "untyped text" : typeName(node.type);
}
