// A batch as text, by the host's own conversions, so that values read as they do in a written file.
import type { Batch } from "./batch.ts";
import { converter } from "./convert/index.ts";
import { valuesOf } from "./layout.ts";
import { nullColumn } from "./select.ts";
import type { Column, Type } from "./types.ts";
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
  return batch.length === 0 ? [] : (textsOf(asRecords(batch), "json") as string[]);
}

export function asRecords(batch: Batch): Column {
  return { type: { kind: "struct", fields: [...batch.schema] }, length: batch.length, children: columnsOf(batch) };
}

/** The values as one JSON array, in UTF-8. */
export function jsonArray(items: Column): Uint8Array {
  const type: Type = { kind: "list", item: items.type };
  const list = { type, length: 1, offsets: Int32Array.of(0, items.length), children: [items] };
  return valuesOf(converter(type, { kind: "json" })(list).column);
}
