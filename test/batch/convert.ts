import { type ConvertOptions, converter } from "../../host/src/batch/convert/index.ts";
import { parseType } from "../../host/src/batch/schema.ts";
import type { Type } from "../../host/src/batch/types.ts";
import { columnFromValues, columnToValues } from "../../host/src/batch/values.ts";

const typeOf = (name: string): Type => (name === "number" ? { kind: "number" } : parseType(name));

/** The converted value, or `{ reason }` if it fails. */
export function convert(value: unknown, from: string, to: string, options?: ConvertOptions) {
  const { column, failures } = converter(typeOf(from), typeOf(to), options)(columnFromValues(typeOf(from), [value]));
  return failures.length > 0 ? { reason: failures[0].reason } : columnToValues(column)[0];
}
