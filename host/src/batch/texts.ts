// A batch as text, by the host's own conversions, so that values read as they do in a written file.
import type { Batch } from "./batch.ts";
import { converter } from "./convert/index.ts";
import { nullColumn } from "./select.ts";
import type { Column } from "./types.ts";
import { columnToValues } from "./values.ts";

export function columnsOf({ schema, data }: Batch): Column[] {
  return schema.map(({ type }, index) => data.columns[index] ?? nullColumn(type, data.rows));
}

/** Each value as plain text or as JSON; a null stays null. */
export function textsOf(column: Column, kind: "text" | "json" = "text"): (string | null)[] {
  const formatted = converter(column.type, { kind })(column).column;
  return columnToValues({ ...formatted, type: { kind: "text" } }) as (string | null)[];
}

/** Each row as a JSON object, with integers and decimals exact. */
export function jsonRows(batch: Batch): string[] {
  if (batch.length === 0) return [];
  const type = { kind: "struct" as const, fields: [...batch.schema] };
  return textsOf({ type, length: batch.length, children: columnsOf(batch) }, "json") as string[];
}
