// A call's outputs as one JSON object, with a key for each port.
import type { Batch } from "../../batch/batch.ts";
import { asRecords, columnsOf, jsonArray } from "../../batch/texts.ts";
import type { Column } from "../../batch/types.ts";
import type { Outputs } from "./session.ts";

const [NO_ROWS, CLOSING] = ["[]", "}"].map((text) => Buffer.from(text));

export function writeJson(outputs: Outputs): Uint8Array {
  const parts = tablesOf(outputs).flatMap(([port, rows], index) => [
    Buffer.from(`${index === 0 ? "{" : ","}${JSON.stringify(port)}:`),
    rows.length > 0 ? jsonArray(rows) : NO_ROWS,
  ]);
  return Buffer.concat([...parts, CLOSING]);
}

/** What a JSON answer holds: each port's rows, and last the reasons for the rejected ones. */
export function tablesOf({ errors, ...ports }: Outputs): [port: string, rows: Column][] {
  return [
    ...Object.entries(ports).map(([port, batch]): [string, Column] => [port, asRecords(batch)]),
    ["errors", errors.length > 0 ? reasonColumn(errors) : asRecords(errors)],
  ];
}

/** An answer says why each row was rejected, and never repeats the row: no step may have masked it yet. */
export function reasonColumn(errors: Batch): Column {
  return columnsOf(errors)[errors.schema.length - 1];
}
