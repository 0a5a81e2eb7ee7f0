// A JSON key that is a number here and a string there has the type json and is `untyped`. It keeps each value's kind
// on its way to JSON output, and is untyped text to whatever computes with it.
import { converter } from "../batch/convert/index.ts";
import type { Column, Field } from "../batch/types.ts";

export function asPlainText<Own extends Field>(field: Own): Own {
  return field.untyped && field.type.kind === "json" ? { ...field, type: { kind: "text" } } : field;
}

/** A json column as text, its strings without their quotes. Any other stays as it is. */
export function unquoted(column: Column): Column {
  return column.type.kind === "json"
    ? converter(column.type, { kind: "text" }, { parse: true })(column).column
    : column;
}
