import type { Type } from "../../batch/types.ts";

/** The type of a value inside an expression. No column can hold an interval, and `null` fits any type. */
export type ValueType = Type | { kind: "interval" } | { kind: "null" };

/** An expression as it was written. `at` is a position in its text. */
export type Syntax = { at: number } & (
  | { kind: "null" }
  | { kind: "bool"; value: boolean }
  | { kind: "number" | "text" | "parameter"; text: string }
  /** A column, and then fields inside it. */
  | { kind: "name"; path: string[] }
  | { kind: "field"; of: Syntax; name: string }
  | { kind: "struct"; names: string[]; args: Syntax[] }
  | { kind: "cast"; of: Syntax; to: ValueType; lenient: boolean }
  | { kind: "call" | "operator"; name: string; args: Syntax[] }
);
